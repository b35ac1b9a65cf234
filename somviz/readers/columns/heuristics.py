"""What a column's name and values suggest about its role."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from somviz.readers import limits
from somviz.readers.formats.members import is_picture
from somviz.readers.pictures.names import bare_name, parts_of
from somviz.readers.sources import ColumnNames
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import names_a_role, sounds_like, words_of

_TELLING_ROWS = 10  # in fewer rows, numbers count up or differ by chance
_SAMPLED_CELLS = 1_000


@dataclass(frozen=True)
class Context:
    """What the user and the other tables say about this one."""

    name: str
    names: ColumnNames
    use: str | None = None
    alone: bool = True
    class_columns: Collection[str] = ()
    """Columns that a Mulan label list names."""
    others: Sequence[Table] = ()
    pictures: Collection[str] = ()
    """The bare names of the pictures that came with the tables."""


def is_special(column: Column, context: Context) -> bool:
    """Whether anything suggests that the column is not a feature."""
    if column.block is None or column.role or column.name in context.class_columns:
        return True
    if column.header is None or column.item_of:
        return False
    return names_a_role(column.header) or sounds_like(column.header, "indicator")


def holds_labels(column: Column, table: Table, context: Context) -> bool:
    if column.role not in (None, "annotation") or column.name in context.class_columns:
        return column.role != "id"
    if sounds_like(column.name, "label"):
        return not _is_coordinate(column, table) and (
            column.whole or not column.numeric or has_few_values(column, table)
        )
    if column.numeric:
        grouping = sounds_like(column.name, "id") and words_of(column.name) != "id" and repeats(column, table)
        return (grouping and column.whole) or (sounds_like(column.name, "indicator") and column.binary)
    if words_of(column.name) == "id":
        return False
    lists = pc.match_substring_regex(column.cells, r"\w[;|]\w").true_count > 0
    small = table.rows <= 2 * _TELLING_ROWS and column.distinct < table.rows and not names_a_role(column.name)
    return column.distinct <= limits.CLASSES and (repeats(column, table) or small or lists)


def holds_captions(column: Column) -> bool:
    """A few phrases that recur, as under `label_text`, are the names of classes."""
    if not sounds_like(column.name, "caption") or column.numeric:
        return False
    phrases = pc.match_substring_regex(column.cells, r"\S\s+\S|[^\x00-\x{2fff}]{3}").true_count
    filled = pc.not_equal(column.cells, "").true_count
    return 2 * phrases > filled and not _are_few(column.distinct, filled)


def guess_files(table: Table, special: list[Column], chosen_id: Column | None, context: Context) -> Column | None:
    """The column that names each row's picture. Numbers do so only under a header that says so."""
    ranked = {}
    headed = [column for column in table.columns[:100] if sounds_like(column.name, "picture")]
    for column in dict.fromkeys([*special, *headed]) if context.pictures else ():
        if column.numeric and not (column in headed and column.whole):
            continue
        sample, share = _sample(column), share_naming(column, context.pictures)
        endings = 2 * sum(map(is_picture, sample)) > len(sample)
        if endings or (share and column in headed) or (share > 0.5 and not repeats(column, table)):
            ranked[column] = share > 0, column is chosen_id and not column.numeric, endings, column in headed, share
    return max(ranked, key=ranked.__getitem__, default=None)


def share_naming(column: Column, pictures: Collection[str]) -> float:
    """The share of its cells that may be names of these pictures."""
    sample = _sample(column)
    return sum(bare_name(parts_of(cell)) in pictures for cell in sample) / max(len(sample), 1)


def _sample(column: Column) -> list[str]:
    filled = column.cells.filter(pc.not_equal(column.cells, ""))
    return [cell.strip() for cell in filled[:: len(filled) // _SAMPLED_CELLS + 1].to_pylist()]


def repeats(column: Column, table: Table) -> bool:
    return 2 * column.distinct <= table.rows


def has_few_values(column: Column, table: Table) -> bool:
    return _are_few(column.distinct, table.rows)


def _are_few(distinct: int, cells: int) -> bool:
    return distinct <= 100 and 5 * distinct <= cells


def _is_coordinate(column: Column, table: Table) -> bool:
    return column.name.lower() == "y" and column.numeric and any(c.name.lower() == "x" for c in table.columns)


def is_measurement(column: Column, table: Table) -> bool:
    """Whether a column with a telling name, or with words in it, is a feature after all."""
    if not column.numeric or column.role == "annotation" or sounds_like(column.name, "id"):
        return False
    if sounds_like(column.name, "label"):
        return _is_coordinate(column, table)
    if column.header and sounds_like(column.header, "unnamed"):
        return not column.whole
    if column.header == "":
        return not column.whole or column is not table.columns[0]
    return not (names_a_role(column.name) and column.whole and column.distinct == table.rows)


def empty_columns(table: Table, taken: set[Column | None]) -> list[Column]:
    """Columns with no value. Only those whose first cell is empty are looked at in full."""
    numeric = (c for c in table.columns if c not in taken and c.numeric and not (c.stray or c.sparse))
    return [column for column in numeric if column.values[0] != column.values[0] and np.isnan(column.values).all()]


def guess_id(table: Table, special: list[Column], labels: list[Column | None], context: Context) -> Column | None:
    free = [column for column in dict.fromkeys([table.columns[0], *special, table.columns[-1]]) if column not in labels]
    ranked = {column: rank for column in free if (rank := _id_rank(column, table, context))}
    elsewhere = {words_of(c.header) for other in context.others for c in other.columns[:100] if c.header}
    return max(ranked, key=lambda c: (ranked[c] > 1, words_of(c.name) in elsewhere, ranked[c]), default=None)


def _id_rank(column: Column, table: Table, context: Context) -> int:
    """How surely the column is the id: 0 for not at all, 1 for a row number."""
    if column.role == "id":
        return 5
    if (column.numeric and not column.whole) or column.item_of or (table.matrix and len(table.columns) > 1):
        return 0
    nameless = column.header is None and len(table.columns) == 1
    name = context.name if nameless else column.name
    if nameless and (context.use or (sounds_like(name, "label file") and not sounds_like(name, "id"))):
        return 0
    if sounds_like(name, "id"):
        return 4
    unique = column.distinct == table.rows
    # Between files, a few repeats among names are a fault to report. They are no reason to join by position.
    nearly = unique or (not context.alone and column.distinct > 0.8 * table.rows)
    if sounds_like(name, "maybe id") and (unique if column.numeric else nearly):
        return 3
    if not column.numeric:
        return 2 if unique or (nearly and column is table.columns[0]) else 0
    return int(unique and _numbers_objects(column, table, context))


def _numbers_objects(column: Column, table: Table, context: Context) -> bool:
    """Whether whole numbers that never repeat are a row index or a code."""
    leads = column is table.columns[0]
    if column.header is not None and (leads or column.header) and sounds_like(column.header, "counter"):
        return True
    if table.rows < _TELLING_ROWS:
        return False
    if counts_rows(column, in_order=False):  # at the end of a row, that may as well be a ranking
        namesakes = (c for other in context.others for c in (other.columns[0], other.columns[-1]))
        return leads or any(c.header == column.header and counts_rows(c, in_order=False) for c in namesakes)
    return _recurs(column, context.others)


def _recurs(column: Column, others: Sequence[Table]) -> bool:
    """Whether another table starts or ends with much the same whole numbers, each once. Measurements do not."""
    edges = [c for one in others for c in (one.columns[0], one.columns[-1]) if c.whole and c.distinct == one.rows]
    return any(np.isin(column.values, edge.values).mean() > 0.5 for edge in edges)


def row_counters(table: Table, taken: set[Column | None]) -> list[Column]:
    """Named columns that count the rows. Only those whose last value fits are looked at in full."""
    named = (c for c in table.columns if c.header and c not in taken and c.numeric and table.rows >= _TELLING_ROWS)
    named = (column for column in named if not (column.sparse or column.item_of))
    return [column for column in named if column.values[-1] in (table.rows - 1, table.rows) and counts_rows(column)]


def odd_edges(features: list[Column]) -> list[Column]:
    """Whole numbers at either end of fractions, which may be ids or classes that no header gives away."""
    if any(column.sparse for column in features[:1] + features[-1:]):
        return []
    middle = features[1:-1] or features
    edges = dict.fromkeys([*features[:1], *features[-1:]])
    return [] if all(column.whole for column in middle[:20]) else [column for column in edges if column.whole]


def counts_rows(column: Column, *, in_order: bool = True) -> bool:
    """Whether the column holds 0, 1, 2 and so on, or the same from 1."""
    if not column.whole:
        return False
    values = column.values if in_order else np.sort(column.values)
    return values[0] in (0, 1) and bool((np.diff(values * 1.0) == 1).all())
