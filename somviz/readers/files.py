"""Files in, a collection out."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from somviz.model import Collection, InputError, PictureFile
from somviz.readers import limits
from somviz.readers.columns.interpret import TableReader
from somviz.readers.errors import explain
from somviz.readers.formats.batches import limit_threads
from somviz.readers.formats.file import Upload
from somviz.readers.formats.numpy import is_sparse
from somviz.readers.formats.registry import find_tables
from somviz.readers.join.assemble import assemble
from somviz.readers.out_of_core.sampling import Large, with_sample
from somviz.readers.pictures.listing import PictureSet
from somviz.readers.sources import NO_NAMES, NO_OPTIONS, PICTURES, ColumnNames, Override, Reading, ReadOptions, Source


def read_files(sources: Sequence[Source], names: ColumnNames = NO_NAMES, options: ReadOptions = NO_OPTIONS) -> Reading:
    """Reads the files as one collection. Bad input raises nothing: the reading then has a problem, and its reports."""
    limit_threads()
    readers, large = [], []
    class_lists: dict[str, list[str]] = {}
    pictures: dict[PictureFile, str] = {}
    with ExitStack() as cleanup:
        for index, source in enumerate(sources):
            if source.shared:
                large.append(Large(source, index, names))
                readers.append(TableReader(large[-1].entry(), index, _corrections(source, ""), "descriptor"))
                continue
            upload = Upload(source, index, cleanup)
            readers += readers_of(upload)
            class_lists |= upload.class_lists
            pictures |= upload.pictures
        try:
            picture_set = _picture_set(pictures, sources) if pictures else None
        except InputError as error:
            return Reading([], None, str(error))
        reading = assemble(readers, names, class_lists, picture_set, options)
    if not reading.collection:
        return reading
    try:
        collection = with_best_forms(reading.collection)
        collection = (
            with_sample(collection, large, options.sample, options.seed) if large or options.sample else collection
        )
        return replace(reading, collection=collection)
    except (InputError, OSError) as error:
        return Reading(reading.tables, None, explain(error))


def readers_of(upload: Upload) -> list[TableReader]:
    """Returns a reader for each table in the file."""
    source = upload.source
    return [
        TableReader(entry, upload.index, _corrections(source, entry.key), source.use) for entry in find_tables(upload)
    ]


def with_best_forms(collection: Collection) -> Collection:
    """Returns the collection with its large, mostly-zero descriptors sparse and the others dense."""
    from somviz.compute.matrices import in_best_form, is_worth_sparse  # loads numba

    made_dense = (one for one in collection.descriptors if is_sparse(one.values) and not is_worth_sparse(one.values))
    limits.check_cells(sum(one.values.shape[0] * len(one.columns) for one in made_dense))
    descriptors = (replace(one, values=in_best_form(one.values)) for one in collection.descriptors)
    return replace(collection, descriptors=tuple(descriptors))


def _picture_set(pictures: Mapping[PictureFile, str], sources: Sequence[Source]) -> PictureSet:
    first, *others = (sources[index] for index in dict.fromkeys(file.source for file in pictures))
    title = first.name + (f" and {len(others):,} more" if others else "")
    return PictureSet.of(pictures, title, _corrections(first, PICTURES))


def _corrections(source: Source, key: str) -> Mapping[str, Override]:
    corrections = source.corrections.get(key)
    return corrections if isinstance(corrections, Mapping) else {}
