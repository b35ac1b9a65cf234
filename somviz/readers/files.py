"""Files in, a collection out."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from somviz.model import InputError, PictureFile
from somviz.readers.album import Album
from somviz.readers.assembly import assemble
from somviz.readers.containers import Finder
from somviz.readers.draft import Draft, explain
from somviz.readers.large import Large, with_sample
from somviz.readers.sources import PICTURES, Answer, ColumnNames, Reading, Source

_UNNAMED = ColumnNames()


def read_files(sources: Sequence[Source], names: ColumnNames = _UNNAMED, sample: int | None = None) -> Reading:
    """Never raises for bad input: the reading then has a problem, and reports on the tables as far as they got."""
    drafts, large = [], []
    class_lists: dict[str, list[str]] = {}
    pictures: dict[PictureFile, str] = {}
    with ExitStack() as cleanup:
        for index, source in enumerate(sources):
            if source.shared:
                large.append(Large(source, index, names))
                drafts.append(Draft(large[-1].entry(), index, _answers(source, ""), "descriptor"))
                continue
            finder = Finder(source, index, cleanup)
            for entry in finder.entries():
                use = "labels" if source.labels_only else None
                drafts.append(Draft(entry, index, _answers(source, entry.key), use))
            class_lists |= finder.class_lists
            pictures |= finder.pictures
        try:
            album = _album(pictures, sources) if pictures else None
        except InputError as error:
            return Reading([], None, str(error))
        reading = assemble(drafts, names, class_lists, album)
    if not (reading.collection and (large or sample)):
        return reading
    try:
        return replace(reading, collection=with_sample(reading.collection, large, sample))
    except (InputError, OSError) as error:
        return Reading(reading.tables, None, explain(error))


def _album(pictures: Mapping[PictureFile, str], sources: Sequence[Source]) -> Album:
    first, *others = (sources[index] for index in dict.fromkeys(file.source for file in pictures))
    title = first.name + (f" and {len(others):,} more" if others else "")
    return Album.of(pictures, title, _answers(first, PICTURES))


def _answers(source: Source, key: str) -> Mapping[str, Answer]:
    corrections = source.corrections.get(key)
    return corrections if isinstance(corrections, Mapping) else {}
