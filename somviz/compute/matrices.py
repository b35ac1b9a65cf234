"""Dense and sparse matrices behind the same few operations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array, issparse, vstack

from somviz.compute.parallel import chunks, kernel

Floats = NDArray[np.float64]

FEWEST_CELLS = 2**23  # of a matrix that is worth keeping sparse
MOST_STORED = 0.1  # as a share of its cells
COMMON = 1 / 8  # a column with values in this share of the rows is quicker to multiply as a dense one


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A sparse matrix that may be centred: row i is `stored[i] - factors[i] * shift`.

    It has an array's `shape`, `dtype`, `len`, indexing by rows and columns, and `@` with a dense matrix on
    either side. `np.asarray` makes it dense, so take the few rows or columns first.
    """

    stored: csr_array
    shift: Floats
    factors: Floats

    ndim = 2
    __array_ufunc__ = None  # so that `dense @ sparse` comes here, and nothing is made dense by accident

    @classmethod
    def of(cls, stored: csr_array) -> "SparseMatrix":
        """Returns the matrix with these values and no shift."""
        return cls(stored, np.zeros(stored.shape[1]), np.ones(stored.shape[0]))

    @property
    def shape(self) -> tuple[int, int]:
        return self.stored.shape

    @property
    def dtype(self) -> np.dtype:
        return self.stored.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        """Returns these rows, or these rows of these columns. A single row or column comes dense."""
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        taken = self
        if not _is_everything(rows):
            some = rows if isinstance(rows, slice) else np.ravel(rows)
            taken = SparseMatrix(self.stored[some], self.shift, self.factors[some])
        if not _is_everything(columns):
            some = columns if isinstance(columns, slice) else np.ravel(columns)
            taken = SparseMatrix(taken.stored[:, some].sorted_indices(), self.shift[some], taken.factors)
        kept = tuple(0 if isinstance(one, int | np.integer) else slice(None) for one in (rows, columns))
        return np.asarray(taken)[kept] if 0 in kept else taken

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        values = self.stored.toarray()
        if self.shift.any():
            values -= np.outer(self.factors, self.shift)
        return np.asarray(values, dtype)

    def __matmul__(self, other: NDArray) -> NDArray:
        product = self.stored @ other
        product -= np.multiply.outer(self.factors, self.shift @ other, dtype=product.dtype)
        return product

    def __rmatmul__(self, other: NDArray) -> NDArray:
        product = self.stored.T @ other.T  # turned, as SciPy lays it out, so that the shift follows its memory
        product -= np.multiply.outer(self.shift, other @ self.factors, dtype=product.dtype)
        return product.T

    def scaled(self, factors: float | Floats, dtype: DTypeLike | None = None) -> "SparseMatrix":
        """Returns the matrix with each row multiplied by its factor, or all by one."""
        stored, own = self.stored, np.broadcast_to(np.asarray(factors, np.float64), len(self))
        values = (stored.data * np.repeat(own, np.diff(stored.indptr))).astype(dtype or self.dtype)
        size = np.abs(self.shift).max(initial=0) or 1.0  # the factors take it, so that both fit float32 if values do
        return SparseMatrix(with_values(stored, values), self.shift / size, self.factors * own * size)

    @property
    def largest(self) -> float:
        """The size of the largest stored value, or 1 if there is none."""
        return float(np.abs(self.stored.data).max(initial=0)) or 1.0

    @cached_property
    def along_shift(self) -> Floats:
        return self.stored @ self.shift

    @cached_property
    def by_column(self) -> "_Columns":
        """The form in which its rows are multiplied with others."""
        is_common = np.bincount(self.stored.indices, minlength=self.shape[1]) > COMMON * len(self)
        common, rare = np.flatnonzero(is_common), self.stored.copy()
        rare.data[is_common[rare.indices]] = 0
        rare.eliminate_zeros()
        rare = rare.tocsc()
        crossed = self.factors * (self.shift @ self.shift) - self.along_shift
        dense = np.column_stack([self.stored[:, common].toarray(), *np.array([crossed, -self.factors], self.dtype)])
        return _Columns(common, dense, rare.indptr.astype(np.int64), rare.indices.astype(np.uint32), rare.data)


class _Columns(NamedTuple):
    common: NDArray[np.int64]
    dense: NDArray[np.floating]
    """The common columns, and two that allow for the shift."""
    starts: NDArray[np.int64]
    """Of each other column's `rows` and `values`."""
    rows: NDArray[np.uint32]
    values: NDArray[np.floating]


Matrix: TypeAlias = NDArray[np.floating] | SparseMatrix


def is_worth_sparse(values: Any) -> bool:
    """Tells whether a dense or SciPy matrix is large and mostly zeros."""
    cells = values.shape[0] * values.shape[1]
    if cells < FEWEST_CELLS or issparse(values):
        return bool(cells >= FEWEST_CELLS and values.nnz <= MOST_STORED * cells)
    # By blocks, so that a dense matrix is told from its first rows.
    counts = (np.count_nonzero(values[rows] != 0) for rows in chunks(len(values), 1 + len(values) // 64))
    return all(count <= MOST_STORED * cells for count in accumulate(counts))


def in_best_form(values: Any) -> Matrix:
    """Returns a dense or SciPy matrix in the form that its values suit, so that how it was saved changes nothing."""
    if is_worth_sparse(values):
        return SparseMatrix.of(csr_array(values))
    return values.toarray() if issparse(values) else values


def in_form_of(values: Matrix, other: Matrix) -> Matrix:
    """Returns unscaled values as dense or as sparse as others, and in their precision."""
    if isinstance(other, SparseMatrix):
        stored = values.stored if isinstance(values, SparseMatrix) else csr_array(values)
        return SparseMatrix.of(stored.astype(other.dtype))
    return np.asarray(values, other.dtype)


def with_values(matrix: csr_array, values: NDArray[np.floating]) -> csr_array:
    """Returns a matrix with other values in the same cells."""
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def products(a: Matrix, b: Matrix, out: NDArray[np.floating] | None = None) -> NDArray[np.floating]:
    """Returns the inner product of each row of `a` with each row of `b`. Sparse ones must have the same shift."""
    if not isinstance(b, SparseMatrix):
        return np.matmul(np.asarray(a), b.T, out=out)
    assert isinstance(a, SparseMatrix)
    stored, (common, dense, *rare) = a.stored, b.by_column
    own = np.column_stack([stored[:, common].toarray(), *np.array([a.factors, a.along_shift], b.dtype)])
    found = np.matmul(own.astype(b.dtype), dense.T, out=out)
    _add_rare(
        stored.indptr.astype(np.int64), stored.indices.astype(np.int64), stored.data.astype(b.dtype), *rare, found
    )
    return found


def squared_lengths(X: Matrix, dtype: Any = None) -> NDArray[np.floating]:
    """Returns the sum of the squares of each row."""
    if not isinstance(X, SparseMatrix):
        return np.einsum("ij,ij->i", X, X, dtype=dtype)
    squares = with_values(X.stored, np.square(X.stored.data, dtype=np.float64)).sum(axis=1)
    squares += X.factors * (X.factors * (X.shift @ X.shift) - 2 * X.along_shift)
    return squares.clip(min=0).astype(dtype or X.dtype)


def row_hashes(values: Matrix) -> NDArray[np.int64]:
    """Returns a hash of each row, which holds within this process. Sorting the rows would copy the whole matrix."""
    if isinstance(values, SparseMatrix):
        stored = values.stored
        spans = map(slice, stored.indptr[:-1], stored.indptr[1:])
        rows = (stored.indices[span].astype(np.int64).tobytes() + stored.data[span].tobytes() for span in spans)
    else:
        rows = ((row + 0).tobytes() for row in values)  # or the −0 that rounding leaves would differ from 0
    return np.fromiter(map(hash, rows), np.int64)


def equal_rows(values: Matrix) -> NDArray[np.int64]:
    """Returns a code per row that equal rows share. It is the number of the first of them."""
    _, firsts, codes = np.unique(row_hashes(values), return_index=True, return_inverse=True)
    return firsts[codes]


def column_means(X: Matrix) -> Floats:
    """Returns the mean of each column, in float64."""
    if isinstance(X, SparseMatrix):
        return np.full(len(X), 1 / len(X)) @ X
    return X.mean(axis=0, dtype=np.float64)


def stacked_rows(parts: Sequence[Matrix]) -> Matrix:
    """Returns matrices that were scaled alike, one below the other, with the dtype of the first."""
    first = parts[0]
    if not isinstance(first, SparseMatrix):
        return np.vstack([np.asarray(part, first.dtype) for part in parts])
    sparse = [part for part in parts if isinstance(part, SparseMatrix)]
    assert len(sparse) == len(parts)
    stored = vstack([part.stored for part in sparse], "csr", first.dtype)
    return SparseMatrix(stored, first.shift, np.concatenate([part.factors for part in sparse]))


def _is_everything(index: Any) -> bool:
    return isinstance(index, slice) and index == slice(None)


@kernel
def _add_rare(
    ends: NDArray, columns: NDArray, own: NDArray, starts: NDArray, rows: NDArray, values: NDArray, out: NDArray
) -> None:
    """Adds to `out` the products of rows, in CSR form, with the rows of a matrix in CSC form."""
    for row in range(len(out)):
        sums = out[row]
        for cell in range(ends[row], ends[row + 1]):
            value, column = own[cell], columns[cell]
            for other in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                sums[rows[other]] += value * values[other]
