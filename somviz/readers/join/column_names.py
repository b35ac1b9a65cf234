"""What other files tell of a matrix's columns: their names, and how many there are."""

import re
from collections import defaultdict

from somviz.readers.columns.interpret import TableReader
from somviz.readers.table import Table, column_names
from somviz.readers.vocabulary import PART_NAME, words_of

_COLUMN_LIST = re.compile(
    r"(.* )?(features|genes|columns|(feature|gene|column|var) names|(?P<words>vocab(ulary)?|terms))"
)


def name_columns(readers: list[TableReader]) -> None:
    """Gives each listed matrix its columns' names, turning it if they are its rows, and leaves the list out.

    `features.tsv` is such a list for `matrix.mtx`.
    """
    for lister in readers:
        named = _COLUMN_LIST.fullmatch(words_of(lister.entry.name))
        if not (named and (listing := lister.table)) or lister.entry.bundle or any(c.numeric for c in listing.columns):
            continue
        others = [reader.table for reader in readers if reader.table and reader is not lister]
        objects = {table.rows for table in others if not table.matrix or len(table.columns) == 1}
        # A vocabulary names the rows of word vectors, unless another table shows that the objects are something else.
        fitting = [
            reader
            for reader in readers
            if reader.table and _lists(listing, reader.table, objects, is_sure=not named["words"])
        ]
        if not fitting or not lister.leave_out(f"it names the columns of {fitting[0].entry.title}"):
            continue
        # Of a gene's code and its symbol, the symbol comes last.
        cells = next((c for c in listing.columns[::-1] if 2 * c.distinct > listing.rows), listing.columns[0]).cells
        for reader in fitting:
            if reader.table and reader.table.rows == listing.rows:
                reader.load({"orientation": "columns"})
            if reader.table and len(reader.table.columns) == listing.rows:
                for column, name in zip(reader.table.columns, column_names(cells.to_pylist()), strict=True):
                    column.name = name


def fit_spans(readers: list[TableReader]) -> None:
    """Gives parts such as `train` and `test` the same columns, where each has only up to its last that is not zero."""
    families: dict[str, dict[TableReader, range]] = defaultdict(dict)
    for reader in readers:
        if reader.table and reader.table.span:
            families[PART_NAME.sub("*", words_of(reader.entry.title))][reader] = reader.table.span
    for spans in families.values():
        shared = range(min(span.start for span in spans.values()), max(span.stop for span in spans.values()))
        for reader in (reader for reader, span in spans.items() if span != shared):
            reader.load({"span": f"{shared.start} {shared.stop}"})


def _lists(listing: Table, table: Table, objects: set[int], *, is_sure: bool) -> bool:
    rows, width = table.rows, len(table.columns)
    if not table.matrix or rows == width or width == 1:
        return False
    if listing.rows == width:
        return is_sure or rows in objects
    return listing.rows == rows and width in objects
