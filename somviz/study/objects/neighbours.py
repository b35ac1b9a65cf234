"""One object's nearest neighbours under a descriptor."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from somviz.compute.parallel import all_cores, chunks
from somviz.study.analyses.scaling import scaler_of
from somviz.study.objects.cache import cached
from somviz.study.results import MAPS, Results

_BLOCK_CELLS = 2**21


def neighbours_of(results: Results, index: int, descriptor: str, count: int) -> NDArray[np.int64]:
    """Returns the nearest other objects, nearest first, or none if the study does not hold this one's values.

    The rows are scaled a block at a time, so memory does not grow with them.
    """
    row = int(np.searchsorted(results.sample, index))
    if index not in results.sample[row : row + 1]:
        return np.empty(0, np.int64)
    values = results.values(descriptor)["values"]
    scaler = cached(lambda: scaler_of(results, descriptor), "scaler", results.keys(MAPS)[descriptor])

    def scaled(rows: slice) -> NDArray[np.floating]:
        block = scaler.apply(values[rows])
        return block.toarray() if issparse(block) else block

    own = scaled(slice(row, row + 1)).astype(np.float64)
    with all_cores() as cores:
        blocks = chunks(values.shape[0], max(1, _BLOCK_CELLS // values.shape[1]))
        squares = np.concatenate(cores.map(lambda rows: np.square(scaled(rows) - own).sum(axis=1), blocks))
    squares[row], count = np.inf, min(count, len(squares) - 1)
    nearest = np.sort(np.argpartition(squares, count)[:count])
    return results.sample[nearest[np.argsort(squares[nearest], kind="stable")]]
