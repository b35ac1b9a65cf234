"""A role that the user gave to a column holds for the same column in every other table."""

from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import are_generic, words_of

COLUMN_ROLES = ("ignored", "annotations", "labels", "group", "id")
_FIRST_ROWS = 20


def twin_roles(logs: Mapping[Table, ReadLog]) -> dict[Column, str]:
    """Returns the role that each column takes from its twin. The corrections of its own table come first."""
    found: dict[Column, str] = {}
    for table, log in logs.items():
        given = {name: role for role in COLUMN_ROLES for name in log.named(role)}
        marked = [column for column in table.columns if column.name in given and not column.sparse]
        for other in (other for other in logs if marked and other is not table):
            own = set(logs[other].named(*COLUMN_ROLES, "categories"))
            twins = _twins(marked, table, other)
            found |= {twin: given[column.name] for twin, column in twins.items() if twin.name not in own}
    return found


def _twins(marked: list[Column], table: Table, other: Table) -> dict[Column, Column]:
    """Returns the other table's columns that equal a marked one row by row, or share its name and its values."""
    counted = are_generic([column.name for column in table.columns])
    by_name = {words_of(c.name): c for c in marked if c.header and not (counted and c.name[-1].isdigit())}
    by_start = {_start(column): column for column in marked if column.distinct > 1 and table.rows == other.rows}
    twins = {}
    for twin in (column for column in other.columns if not (column.item_of or column.sparse)):
        if ((column := by_name.get(words_of(twin.header or ""))) and _share_values(column, twin)) or (
            by_start and (column := by_start.get(_start(twin))) and _are_equal(column, twin)
        ):
            twins[twin] = column
    return twins


def _start(column: Column) -> bytes | tuple[str, ...]:
    if column.numeric:
        return np.asarray(column.values[:_FIRST_ROWS], np.float32).tobytes()
    return tuple(column.first_cells(_FIRST_ROWS))


def _are_equal(a: Column, b: Column) -> bool:
    equal = np.array_equal(a.values, b.values, equal_nan=True) if a.numeric else a.cells.equals(b.cells)
    return bool(equal) and len(a.cells) >= _FIRST_ROWS


def _share_values(a: Column, b: Column) -> bool:
    if a.numeric and b.numeric:
        return max(np.isin(a.values, b.values).mean(), np.isin(b.values, a.values).mean()) > 0.5
    return any(2 * pc.is_in(x.cells, y.cells).true_count > len(x.cells) for x, y in ((a, b), (b, a)))
