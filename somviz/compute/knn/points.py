"""The distinct rows of a table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from somviz.compute.matrices import Matrix, SparseMatrix, equal_rows, squared_lengths
from somviz.compute.parallel import kernel
from somviz.compute.scaling import rounding

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Points:
    """Row r lies at `places[of_row[r]]`, and `copies` counts the rows at each place."""

    places: Matrix
    of_row: Ints
    copies: Ints

    def blur(self, points: Ints) -> Floats:
        """Returns how far rounding may have moved each of these points."""
        return rounding(self.places.dtype) * np.sqrt(squared_lengths(self.places[points], np.float64))


def merge_duplicates(X: Matrix) -> Points:
    """Returns the distinct rows, in the order in which they first appear."""
    if isinstance(X, SparseMatrix):
        firsts, of_row = np.unique(equal_rows(X), return_inverse=True)
        return Points(X[firsts], of_row, np.bincount(of_row))
    X = _measurable(X)
    slots = np.full(2 << len(X).bit_length(), -1)
    of_row, firsts = _number_rows(X.view(np.uint32), slots)
    return Points(X if len(firsts) == len(X) else read_only(X[firsts]), of_row, np.bincount(of_row))


def _measurable(X: NDArray) -> NDArray[np.floating]:
    """X as floats with squares that are in range, and without constant columns, which would only add to the blur."""
    X = np.asarray(X, np.float32 if X.dtype == np.float32 else np.float64)
    size = float(np.maximum(-X.min(initial=0), X.max(initial=0)))
    if not np.isfinite(size):
        raise ValueError("X has a missing or infinite value.")
    varies = (X[:100] != X[:1]).any(axis=0)  # which nearly always settles it
    if not varies.all():
        varies = X.min(axis=0) < X.max(axis=0)
    if not varies.any():
        return read_only(np.zeros((len(X), 1)))
    if not varies.all():
        return _measurable(X.compress(varies, axis=1))
    return read_only(X if 1e-100 < size < 1e100 else X / size)


def read_only(X: NDArray[np.floating]) -> NDArray[np.floating]:
    """Returns a read-only view in C order, since numba compiles anew for each layout and for writable arrays."""
    view = np.ascontiguousarray(X).view()
    view.flags.writeable = False
    return view


@kernel
def _number_rows(words: NDArray[np.uint32], slots: Ints) -> tuple[Ints, Ints]:
    """Number the distinct rows as they appear, by a hash table. Gives each row's number and each number's first row."""
    numbers, firsts = np.empty(len(words), np.int64), np.empty(len(words), np.int64)
    count = 0
    for row in range(len(words)):
        slot = np.int64(0)
        for word in words[row]:
            slot = (slot ^ np.int64(word)) * 0x2545F4914F6CDD1D
            slot ^= slot >> 32
        while True:
            slot &= len(slots) - 1
            if slots[slot] < 0:
                slots[slot], firsts[count] = count, row
                count += 1
                break
            first, column = firsts[slots[slot]], 0
            while column < words.shape[1] and words[first, column] == words[row, column]:
                column += 1
            if column == words.shape[1]:
                break
            slot += 1
        numbers[row] = slots[slot]
    return numbers, firsts[:count]
