"""Statistics of the columns of a table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from somviz.compute.matrices import Matrix, SparseMatrix
from somviz.compute.parallel import all_cores, chunks

R = TypeVar("R")
Floats = NDArray[np.float64]

CHUNK_CELLS = 2**17


def rounding(dtype: DTypeLike) -> float:
    """Returns the relative difference that rounding explains: the 8th digit of float32, or else the 16th."""
    return 2.0**-22 if np.dtype(dtype) == np.float32 else 1e-14


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """Statistics of each column over the values that are present. A column with none has mean and spread 0."""

    mean: Floats
    spread: Floats
    """The standard deviation."""
    low: Floats
    missing: NDArray[np.int64]
    constant: NDArray[np.bool_]
    """Constant, varying only by rounding, or wholly missing."""
    zero_share: float

    def packed(self) -> Floats:
        """Returns one array that holds it all, with a row for each statistic."""
        return np.array(np.broadcast_arrays(*vars(self).values()), np.float64)

    @classmethod
    def unpacked(cls, packed: Floats) -> "ColumnProfile":
        mean, spread, low, missing, constant, zero_share = packed
        return cls(mean, spread, low, missing.astype(np.int64), constant > 0, float(zero_share[0]))


def profile_columns(values: Matrix) -> ColumnProfile:
    """Describes the columns of a table in which NaN marks a missing value."""
    if isinstance(values, SparseMatrix):
        return _profile_sparse(values)

    def survey(rows: slice) -> tuple[NDArray, NDArray, NDArray, np.integer]:
        block = values[rows]
        return np.fmin.reduce(block), np.fmax.reduce(block), np.isnan(block).sum(axis=0), np.count_nonzero(block == 0)

    lows, highs, gaps, zeros = zip(*map_chunks(survey, values), strict=True)
    low, high = (np.nan_to_num(end).astype(np.float64) for end in (np.fmin.reduce(lows), np.fmax.reduce(highs)))
    missing = np.sum(gaps, axis=0)
    present = len(values) - missing

    # Measured from its lowest value in units of its largest, a column neither overflows nor drowns in an offset.
    size = np.ldexp(0.5, np.frexp(np.maximum(-low, high))[1])
    low, high = low / size, high / size

    def moment(origin: Floats, power: int) -> Floats:
        def total(rows: slice) -> Floats:
            block = values[rows] / size - origin
            if missing.any():
                block[np.isnan(block)] = 0
            return np.einsum("ij->j", block**power)

        return np.sum(map_chunks(total, values), axis=0) / np.maximum(present, 1)

    mean = low + moment(low, 1)
    return ColumnProfile(
        mean=mean * size,
        spread=np.sqrt(moment(mean, 2)) * size,
        low=low * size,
        missing=missing,
        constant=high - low <= rounding(values.dtype) * np.maximum(-low, high),
        zero_share=float(sum(zeros) / max(present.sum(), 1)),
    )


def _profile_sparse(values: SparseMatrix) -> ColumnProfile:
    """Describes a matrix whose rows all have the same shift, from its stored values and the count of the rest."""
    (rows, count), known = values.shape, ~np.isnan(values.stored.data)
    data, columns = values.stored.data[known].astype(np.float64), values.stored.indices[known].astype(np.intp)
    missing = np.bincount(values.stored.indices[~known], minlength=count)
    zeros, present = rows - missing - np.bincount(columns, minlength=count), np.maximum(rows - missing, 1)
    low, high = np.tile(np.where(zeros, 0, np.nan), (2, 1))
    np.fmin.at(low, columns, data)
    np.fmax.at(high, columns, data)
    low, high = np.nan_to_num(low), np.nan_to_num(high)
    size = np.ldexp(0.5, np.frexp(np.maximum(-low, high))[1])
    data /= size[columns]
    mean = np.bincount(columns, data, count) / present
    squares = np.bincount(columns, np.square(data - mean[columns]), count) + zeros * mean**2
    return ColumnProfile(
        mean=mean * size - values.shift,
        spread=np.sqrt(squares / present) * size,
        low=low - values.shift,
        missing=missing,
        constant=high - low <= rounding(values.dtype) * np.maximum(-low, high),
        zero_share=float((zeros.sum() + np.sum(data == 0)) / max(np.sum(rows - missing), 1)),
    )


def map_chunks(work: Callable[[slice], R], values: NDArray[np.floating]) -> list[R]:
    """Returns what `work` gives for each block of rows, in order."""
    with all_cores() as cores:
        return cores.map(work, chunks(len(values), max(64, CHUNK_CELLS // max(values.shape[1], 1))))
