"""The table that every format is read into, before its columns have roles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.model import InputError
from somviz.readers.cells import to_numbers
from somviz.readers.read_log import ReadLog
from somviz.text import made_unique, quoted


@dataclass(eq=False)
class Column:
    """Numbers, text, or both where the spelling may matter. The numbers are a column of a shared block."""

    header: str | None
    block: Any = None
    """A NumPy array, or a SciPy sparse one."""
    position: int = 0
    text: pa.Array | None = None
    decimal: str = "."
    stray: tuple[int, str] | None = None
    """The row and text of the first cell of the block's column that was no number."""
    role: str | None = None
    """`id`, `group`, `label`, `list` (of labels), `picture` or `annotation` (no feature), if the format says so."""
    item_of: str = ""
    """The list column that this one was an item of."""
    name: str = ""

    @cached_property
    def parsed(self) -> tuple[NDArray, tuple[int, str] | None]:
        """The values, and the first cell that is no number."""
        if self.sparse:
            return self.block[:, [self.position]].toarray().ravel(), self.stray
        if self.block is not None:
            return self.block[:, self.position], self.stray
        values, strays = to_numbers(self.cells, self.decimal)
        row = int(strays.argmax())
        return values, (row, self.cells[row].as_py()) if strays[row] else None

    @property
    def sparse(self) -> bool:
        """Whether its block is sparse. Its values then cost a dense copy, so a sweep over all columns skips it."""
        return hasattr(self.block, "toarray")

    @property
    def values(self) -> NDArray:
        return self.parsed[0]

    @cached_property
    def numeric(self) -> bool:
        """Whether it was read as numbers, or every cell is one. Words are told from the first cells."""
        if self.block is not None:
            return True
        return not to_numbers(self.cells[:100], self.decimal)[1].any() and self.parsed[1] is None

    @cached_property
    def whole(self) -> bool:
        if not self.numeric:
            return False
        present = self.values[~np.isnan(self.values)]
        return self.parsed[1] is None and len(present) > 0 and bool((present == np.round(present * 1.0)).all())

    @cached_property
    def binary(self) -> bool:
        return self.whole and not ((self.values < 0) | (self.values > 1)).any()

    @cached_property
    def cells(self) -> pa.Array:
        return self.text if self.text is not None else spelled(self.values)

    @cached_property
    def distinct(self) -> int:
        return int(pc.count_distinct(self.cells).as_py())

    def first_cells(self, count: int, *, as_numbers: bool = False) -> list[str]:
        written = self.text is not None and not (as_numbers and self.parsed[1] is None)
        return (self.cells[:count] if written else spelled(self.values[:count])).to_pylist()


@dataclass(eq=False)
class Table:
    columns: list[Column]
    rows: int
    lines: NDArray[np.int64] | None = None
    """Each row's number in the file."""
    matrix: bool = False
    """It was a bare array, in which every column is a feature."""
    indexed: bool = False
    """It was a data frame with the default index, which is not among the columns."""
    alternatives: dict[int, dict[str, str]] = field(default_factory=dict)
    """Other numbers of rows that it could have, with the answers that would give them."""
    blanks: tuple[int, ...] = ()
    """The rows before which a blank one was skipped."""
    span: range | None = None
    """The numbers of its columns, where the format leaves out those at either end that are all zero."""
    counts_columns: bool = False
    """Its first row, read as values, is 0, 1 and so on, which may be the header that pandas writes."""
    count_hint: str = ""
    """A guess that its number of rows rests on, to be mentioned if that number does not fit."""

    def __post_init__(self) -> None:
        if not self.rows or not self.columns:
            raise InputError("It has no rows of values. Check that it was saved in full.")
        for column, name in zip(self.columns, column_names([c.header for c in self.columns]), strict=True):
            column.name = name

    @property
    def stored(self) -> int:
        """The number of values that it holds, without the zeros of a sparse block."""
        sparse = {id(column.block): column.block.nnz for column in self.columns if column.sparse}
        return sum(sparse.values()) + self.rows * sum(not column.sparse for column in self.columns)

    def line(self, row: int) -> int:
        return int(row + 1 if self.lines is None else self.lines[row])

    def place(self, row: int, column: Column) -> str:
        return f"Row {self.line(row):,}, " + (f"column {quoted(column.name)}" if column.header else column.name)

    def features(self, columns: Sequence[Column]) -> Any:
        """Returns these columns as a matrix, with no copy if they make up one block. It is CSR if any is sparse."""
        if strays := [(stray, c) for c in columns if (stray := c.parsed[1] if c.block is None else c.stray)]:
            (row, text), column = min(strays, key=lambda found: found[0][0])
            raise InputError(
                f"{self.place(row, column)}: {quoted(text)} is not a number. Write it plainly, like "
                f"-1234{column.decimal[-1]}5, or leave the cell empty. On the Data page, Numbers sets how they are "
                "written, and a column that is no feature goes under Label columns or Ignored columns."
            )
        pieces = [_gather(list(run)) for _, run in groupby(columns, lambda column: id(column.block))]
        kind = (
            np.float32 if all(piece.dtype.kind == "f" and piece.dtype.itemsize <= 4 for piece in pieces) else np.float64
        )
        if any(column.sparse for column in columns):
            values = _sparse_rows(pieces, kind)
            stored = values.data
        else:
            stored = values = np.require(
                pieces[0] if len(pieces) == 1 else np.hstack(pieces, dtype=kind), kind, ["C", "W", "E"]
            )
        if any(np.isinf(extreme.reduce(stored, axis=None, initial=0)) for extreme in (np.fmax, np.fmin)):
            row, index = (int(places[0]) for places in (abs(values) == np.inf).nonzero())
            raise InputError(f"{self.place(row, columns[index])}: the value is infinite. Correct it or leave it empty.")
        return values


@dataclass(frozen=True)
class Entry:
    """A table that has been found but not yet read."""

    key: str
    title: str
    name: str
    load: Callable[[ReadLog], Table]
    bundle: str = ""
    """Name of the workbook or file of variables that it shares with others."""
    view: bool = False
    """It is an item of a cell array, whose items describe the same objects."""
    unused: str = ""
    """Why it is left out unless the user asks for it."""


def column_names(headers: Sequence[str | None]) -> list[str]:
    return made_unique(header or f"column {number}" for number, header in enumerate(headers, 1))


def spelled(values: NDArray) -> pa.Array:
    """Numbers as text: whole ones with no point, missing ones empty."""
    if values.dtype.kind != "f":
        return pa.array(values.astype(values.dtype.newbyteorder("="))).cast(pa.string())
    floats: NDArray = values.astype(np.float32 if values.itemsize == 4 else np.float64)
    whole = (floats == np.round(floats)) & (np.abs(floats) < 2.0**63)
    integers = pa.array(np.where(whole, floats, 0).astype(np.int64)).cast(pa.string())
    return pc.if_else(whole, integers, pa.array(floats, from_pandas=True).cast(pa.string())).fill_null("")


def _sparse_rows(pieces: list[Any], kind: type) -> Any:
    """Returns the pieces side by side as a CSR array with sorted indices and no stored zeros."""
    import scipy.sparse

    parts = [scipy.sparse.csr_array(piece, dtype=kind) for piece in pieces]
    values = parts[0] if len(parts) == 1 else scipy.sparse.hstack(parts, format="csr")
    if not (values.has_canonical_format and values.data.all()):
        values = values.copy()  # it may be the caller's own
        values.sum_duplicates()
        values.eliminate_zeros()
    return values


def _gather(run: list[Column]) -> Any:
    block = run[0].block
    if block is None:
        return np.column_stack([column.values for column in run])
    positions = [column.position for column in run]
    if positions == list(range(block.shape[1])):
        return block
    return block[:, positions] if run[0].sparse else block.take(positions, axis=1)
