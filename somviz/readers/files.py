"""Files in, a collection out."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from somviz.readers.assembly import assemble
from somviz.readers.containers import Finder
from somviz.readers.draft import Draft
from somviz.readers.sources import ColumnNames, Reading, Source


def read_files(sources: Sequence[Source], names: ColumnNames = ColumnNames()) -> Reading:  # noqa: B008  (frozen)
    """Never raises for bad input: the reading then has a problem, and reports on the tables as far as they got."""
    drafts = []
    class_lists: dict[str, list[str]] = {}
    with ExitStack() as cleanup:
        for index, source in enumerate(sources):
            finder = Finder(source, cleanup)
            for entry in finder.entries():
                corrections = source.corrections.get(entry.key)
                answers = corrections if isinstance(corrections, Mapping) else {}
                drafts.append(Draft(entry, index, answers, "labels" if source.labels_only else None))
            class_lists |= finder.class_lists
        return assemble(drafts, names, class_lists)
