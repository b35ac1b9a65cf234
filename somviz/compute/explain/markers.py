"""How each column differs between some rows and the rest, by the area under the ROC curve."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.matrices import Matrix, SparseMatrix, with_values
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
        table = csr_array(values.stored if isinstance(values, SparseMatrix) else values, dtype=np.float64, copy=True)
        table.eliminate_zeros()
        self._rows, columns = table.shape
        by_column = with_values(table, np.arange(table.nnz)).tocsc()
        cells, starts = by_column.data, by_column.indptr.astype(np.int64)
        ranks, self._zero_ranks = np.zeros(table.nnz), np.empty(columns)

        def rank(part: slice) -> None:
            for start, stop in pairwise(starts[part.start : part.stop + 1].tolist()):
                if stop - start > 1:
                    cells[start:stop] = cells[start:stop][table.data[cells[start:stop]].argsort()]  # NaN sorts last
            _rank(table.data, cells, starts[part.start :], self._rows, ranks, self._zero_ranks[part])

        with all_cores() as cores:
            cores.map(rank, chunks(columns, 64))
        missing = np.isnan(table.data)
        layers = np.where(missing, 0, table.data), ranks, missing.astype(np.float64)
        self._layers = [with_values(table, data) for data in layers]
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
def _rank(data: Floats, cells: Ints, starts: Ints, rows: int, ranks: Floats, zero_ranks: Floats) -> None:
    """Writes each column's mean rank of zero, and how far each stored value's mean rank lies from it.

    `cells` lists the places in `data` of each column's values, in rising order.
    """
    for column in range(len(zero_ranks)):
        order = cells[starts[column] : starts[column + 1]]
        zeros, negative, known = rows - len(order), 0, 0
        for cell in order:
            negative += data[cell] < 0
            known += data[cell] == data[cell]
        zero_ranks[column] = negative + (zeros + 1) / 2
        first = 0
        while first < known:
            value, past = data[order[first]], first + 1
            while past < known and data[order[past]] == value:
                past += 1
            for place in range(first, past):
                ranks[order[place]] = (first + past + 1) / 2 + zeros * (value > 0) - zero_ranks[column]
            first = past
