"""How each column differs between some rows and the rest, by the area under the ROC curve."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.matrices import Matrix, SparseMatrix
from somviz.compute.parallel import all_cores, chunks, kernel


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
        table = csc_array(values.stored if isinstance(values, SparseMatrix) else values, dtype=np.float64)
        table.eliminate_zeros()
        self._rows, columns = table.shape
        ranks, self._zero_ranks = np.zeros(table.nnz), np.empty(columns)
        starts = table.indptr.astype(np.int64)
        with all_cores() as cores:
            cores.map(
                lambda part: _rank(table.data, starts[part.start :], self._rows, ranks, self._zero_ranks[part]),
                chunks(columns, 64),
            )
        missing = np.isnan(table.data)
        layers = np.where(missing, 0, table.data), ranks, missing.astype(np.float64)
        self._layers = [csc_array((data, table.indices, table.indptr), table.shape).tocsr() for data in layers]
        self._totals = [layer.sum(axis=0) for layer in self._layers]

    def contrast(self, rows: Ints) -> Contrast:
        """Compares these rows with all others."""
        sums, ranks, gaps = (layer[rows].sum(axis=0) for layer in self._layers)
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
def _rank(data: Floats, starts: Ints, rows: int, ranks: Floats, zero_ranks: Floats) -> None:
    """Writes each column's mean rank of zero, and how far each stored value's mean rank lies from it."""
    for column in range(len(zero_ranks)):
        own, out = data[starts[column] : starts[column + 1]], ranks[starts[column] : starts[column + 1]]
        order, known = np.argsort(own), len(own) - np.isnan(own).sum()  # NaN sorts last
        zeros = rows - len(own)
        zero_ranks[column] = (own < 0).sum() + (zeros + 1) / 2
        first = 0
        while first < known:
            value, past = own[order[first]], first + 1
            while past < known and own[order[past]] == value:
                past += 1
            for place in range(first, past):
                out[order[place]] = (first + past + 1) / 2 + zeros * (value > 0) - zero_ranks[column]
            first = past
