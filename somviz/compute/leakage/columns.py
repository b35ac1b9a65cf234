"""Finds the columns of a descriptor that give the target away."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.matrices import SparseMatrix
from somviz.compute.sampling import seeded_rows

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]
Leak = Literal["classes", "one-hot", "quantity", "row number"]

FEWEST_ROWS = 30
_SCREENED_ROWS = 64
_RUNS_PER_CLASS = 3  # as when sorted training, validation and test sets are stacked
_TOO_MANY_TIES = 10  # that measurements would be expected to have, so that a column with none is a count
_SAME_ORDER = 0.9999  # a rank correlation of 1, but for the ties that rounding makes


def leaked_columns(values: Any, codes: Ints, quantity: Floats | None = None) -> dict[int, Leak]:
    """Returns the columns that restate the target, or count rows that are sorted by it, each with its kind.

    `codes` has each row's class, or its band if the target is a `quantity`, or −1. Columns are screened on a few
    rows, so that only suspects are read whole. Missing cells are passed over, if they are under half.
    """
    rows = np.flatnonzero(codes >= 0)
    if len(rows) < FEWEST_ROWS:
        return {}
    found: dict[int, Leak] = dict.fromkeys(_row_numbers(values, rows, codes[rows]), "row number")
    if quantity is None:
        return found | _class_codes(values, rows, codes[rows])
    return found | dict.fromkeys(_restated(values, rows, quantity[rows]), "quantity")


def leaked_memberships(values: Any, members: Sequence[Ints]) -> dict[int, Leak]:
    """Returns the columns of 0 and 1 that mark the `members` of overlapping classes, if each class has one."""
    members = [rows for rows in members if len(rows)]
    if len(values) < FEWEST_ROWS or len(members) < 2:
        return {}
    # Whole weights add up exactly, so a column marks a class if their weighted sums are equal.
    weights = np.random.default_rng(0).integers(1, 2**53 // len(values), len(values)).astype(float)
    sums = weights @ values.stored if isinstance(values, SparseMatrix) else np.einsum("i,ij", weights, values)
    wanted = [weights[rows].sum() for rows in members]
    return (
        dict.fromkeys(np.flatnonzero(np.isin(sums, wanted)).tolist(), "one-hot") if np.isin(wanted, sums).all() else {}
    )


def _cells(values: Any, rows: Ints, columns: Ints | None = None) -> Floats:
    return np.asarray(values[rows] if columns is None else values[:, columns][rows])


def _mostly_known(cells: Floats) -> NDArray[np.bool_]:
    return np.isnan(cells).mean(axis=0) < 0.5


def _class_codes(values: Any, rows: Ints, codes: Ints) -> dict[int, Leak]:
    """Finds columns that map one to one onto the classes, or together make a one-hot code of them."""
    _, firsts, codes = np.unique(codes, return_index=True, return_inverse=True)
    classes, others = len(firsts), np.setdiff1d(np.arange(len(rows)), firsts)
    if classes < 2 or len(others) < FEWEST_ROWS // 2:  # any column is constant within a class of one
        return {}
    some = others[seeded_rows(len(others), _SCREENED_ROWS, 0)]
    cells = _cells(values, rows[some])
    differs = np.abs(cells - _cells(values, rows[firsts[codes[some]]])) > 0  # which a missing cell does not
    suspects = np.flatnonzero(~differs.any(axis=0) & _mostly_known(cells))
    by_classes = _cells(values, rows[firsts], suspects)
    found: dict[int, Leak] = {}
    marks: dict[int, int] = {}
    for column in suspects[(by_classes != by_classes[0]).any(axis=0)].tolist():
        cells, by_class = values[:, column][rows], np.full(classes, np.nan)
        known = ~np.isnan(cells)
        by_class[codes[known]] = cells[known]
        if np.isnan(by_class).any() or (cells != by_class[codes])[known].any():
            continue
        _, places, counts = np.unique(by_class, return_index=True, return_counts=True)
        if len(counts) == classes:
            found[column] = "classes"
        elif len(counts) == 2 and counts.min() == 1:
            marks[column] = places[counts.argmin()]
    marked = len(set(marks.values()))
    # Dummy coding leaves one class out. Its columns stand side by side, unlike traits that each mark a class.
    is_code = marked == classes or (marked == classes - 1 > 2 and np.ptp(list(marks)) == marked - 1)
    return found | (dict.fromkeys(marks, "one-hot") if is_code else {})


def _restated(values: Any, rows: Ints, quantity: Floats) -> list[int]:
    """Finds columns that put the rows in the order of the quantity, or its reverse."""
    _, distinct = np.unique(quantity, return_index=True)
    some = _cells(values, rows[distinct[seeded_rows(len(distinct), _SCREENED_ROWS, 0)]])
    steps = np.diff(some, axis=0)
    suspects = np.flatnonzero(((steps > 0).any(axis=0) ^ (steps < 0).any(axis=0)) & _mostly_known(some))
    target = pd.Series(quantity)
    columns = ((column, pd.Series(values[:, column][rows])) for column in suspects.tolist())
    return [column for column, cells in columns if abs(cells.corr(target, "spearman")) >= _SAME_ORDER]


def _row_numbers(values: Any, rows: Ints, codes: Ints) -> list[int]:
    """Finds columns of whole numbers that count the rows, in whose order the classes lie in runs."""
    some = np.sort(_cells(values, rows[seeded_rows(len(rows), _SCREENED_ROWS, 0)]), axis=0)
    suspects = np.flatnonzero((some == np.rint(some)).all(axis=0) & (some[1:] > some[:-1]).all(axis=0))
    most_runs, found = min(_RUNS_PER_CLASS * len(np.unique(codes)), len(rows) // 2), []
    for column in suspects.tolist():
        cells = values[:, column][rows]
        order, steps = np.argsort(cells), np.diff(cells)
        # Rows may have been shuffled, and some taken out, since they were numbered.
        crowded = len(cells) ** 2 > 2 * _TOO_MANY_TIES * np.ptp(cells) and np.diff(cells[order]).all()
        counts = (steps > 0).all() or (steps < 0).all() or crowded
        if counts and (cells == np.rint(cells)).all() and np.count_nonzero(np.diff(codes[order])) < most_runs:
            found.append(column)
    return found
