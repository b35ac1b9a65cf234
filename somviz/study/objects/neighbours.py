"""One object's nearest neighbours under a descriptor."""

import numpy as np
from numpy.typing import NDArray

from somviz.compute.matrices import SparseMatrix, squared_lengths
from somviz.compute.parallel import all_cores, chunks
from somviz.study.analyses.scaling import scaler_of
from somviz.study.objects.cache import cached
from somviz.study.results import MAPS, Results

_BLOCK_CELLS = 2**21


def neighbours_of(results: Results, index: int, descriptor: str, count: int) -> NDArray[np.int64]:
    """Returns the nearest other objects, nearest first, or none if the study does not hold this one's values.

    Dense rows are scaled a block at a time, so memory does not grow with them.
    """
    row = int(np.searchsorted(results.sample, index))
    if index not in results.sample[row : row + 1]:
        return np.empty(0, np.int64)
    values = results.values(descriptor)["values"]
    scaler = cached(lambda: scaler_of(results, descriptor), "scaler", results.keys(MAPS)[descriptor])

    if isinstance(values, SparseMatrix):
        features = (scaled := scaler.apply(values)).scaled(1 / scaled.largest, np.float64)
        squares = squared_lengths(features) - 2 * (features @ features[row])  # but for this row's own
    else:
        own = scaler.apply(values[row : row + 1]).astype(np.float64)
        with all_cores() as cores:
            blocks = chunks(len(values), max(1, _BLOCK_CELLS // values.shape[1]))
            squares = np.concatenate(cores.map(lambda rows: squared_lengths(scaler.apply(values[rows]) - own), blocks))
    squares[row], count = np.inf, min(count, len(squares) - 1)
    nearest = np.sort(np.argpartition(squares, count)[:count])
    return results.sample[nearest[np.argsort(squares[nearest], kind="stable")]]
