"""How each column differs between some rows and the rest, by the area under the ROC curve."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, hstack

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.matrices import Matrix, SparseMatrix
from somviz.compute.parallel import all_cores, chunks, kernel

BLOCK_CELLS = 2**18


class Contrast(NamedTuple):
    """A value for each column. It is NaN where either side has no value."""

    inside: Floats
    outside: Floats
    auc: Floats
    """The chance that a row inside has the higher value than a row outside, with half for a tie."""
    z: Floats
    """How many standard errors `auc` lies from a half. Ties make it err on the low side."""


class RankedColumns:
    """A dense or sparse table, ranked once so that any number of row sets can be compared with the rest.

    Ranks are kept relative to that of zero, so a sparse table stays sparse. It must not be centred.
    Missing values take no part.
    """

    def __init__(self, values: Matrix) -> None:
        self._rows, columns = values.shape
        self._zero_ranks = np.empty(columns)
        width = columns if isinstance(values, SparseMatrix) else BLOCK_CELLS // max(self._rows, 1)
        with all_cores() as cores:
            blocks = cores.map(lambda part: self._layers_of(values, part), chunks(columns, max(width, 1)))
        self._layers = [hstack(layer, "csr") for layer in zip(*blocks, strict=True)]
        self._totals = [np.ones(self._rows) @ layer for layer in self._layers]

    def _layers_of(self, values: Matrix, part: slice) -> list[csr_array]:
        """Returns some columns' values that are present, their ranks, and a 1 for each that is missing."""
        table = csc_array(values.stored if isinstance(values, SparseMatrix) else values[:, part])
        table.eliminate_zeros()
        data, starts = table.data.astype(np.float64), table.indptr.astype(np.int64)
        order, ranks = np.zeros(len(data), np.int64), np.zeros(len(data))
        for start, stop in pairwise(starts.tolist()):
            if stop - start > 1:
                order[start:stop] = data[start:stop].argsort()  # NaN sorts last
        _rank(data, order, starts, self._rows, ranks, self._zero_ranks[part])
        missing = np.isnan(data)
        # Ranks are whole or half, so single precision holds those of four million rows.
        layers = np.where(missing, 0, table.data), ranks.astype(np.float32), missing
        found = [csc_array((layer, table.indices, table.indptr), table.shape).tocsr() for layer in layers]
        found[-1].eliminate_zeros()
        return found

    def contrast(self, rows: Ints) -> Contrast:
        """Compares these rows with all others."""
        sums, ranks, gaps = (np.ones(len(rows)) @ layer[rows] for layer in self._layers)
        inside = len(rows) - gaps
        outside = self._rows - self._totals[2] - inside
        with np.errstate(divide="ignore", invalid="ignore"):
            pairs = np.where(inside * outside > 0, inside * outside, np.nan)
            auc = (ranks + inside * self._zero_ranks - inside * (inside + 1) / 2) / pairs
            z = (auc - 0.5) / np.sqrt((inside + outside + 1) / (12 * pairs))
            return Contrast(sums / inside, np.where(outside, self._totals[0] - sums, np.nan) / outside, auc, z)


def share_z(hits: NDArray, inside: int, other_hits: NDArray, outside: int) -> Floats:
    """Returns the signed root of the G statistic for two shares. Unlike a z-test, it holds for rare things."""
    observed = np.array([hits, inside - hits, other_hits, outside - other_hits], np.float64)
    share = (hits + other_hits) / (inside + outside)
    expected = np.array([inside * share, inside * (1 - share), outside * share, outside * (1 - share)])
    ratios = np.divide(observed, expected, out=np.ones_like(observed), where=observed > 0)
    return np.sign(hits - expected[0]) * np.sqrt(np.abs(2 * (observed * np.log(ratios)).sum(axis=0)))


@kernel
def _rank(data: Floats, orders: Ints, starts: Ints, rows: int, ranks: Floats, zero_ranks: Floats) -> None:
    """Writes each column's mean rank of zero, and how far each stored value's mean rank lies from it.

    `orders` holds, for each column, the places of its values in rising order.
    """
    for column in range(len(zero_ranks)):
        cells = slice(starts[column], starts[column + 1])
        own, order, out = data[cells], orders[cells], ranks[cells]
        zeros, negative, known = rows - len(own), 0, 0
        for value in own:
            negative += value < 0
            known += value == value
        zero_ranks[column] = negative + (zeros + 1) / 2
        first = 0
        while first < known:
            value, past = own[order[first]], first + 1
            while past < known and own[order[past]] == value:
                past += 1
            for place in range(first, past):
                out[order[place]] = (first + past + 1) / 2 + zeros * (value > 0) - zero_ranks[column]
            first = past
