"""Exact neighbours in a sparse matrix, by the products of each query with all points."""

import numpy as np

from somviz.compute.knn.heap import empty_heaps, nearest_first, replace_farthest
from somviz.compute.knn.points import Floats, Ints
from somviz.compute.matrices import SparseMatrix, products, squared_lengths
from somviz.compute.parallel import kernel

BLOCK_CELLS = 2**20  # products held at a time by one thread


class SparseScan:
    """Works in float64, so that distances which tie in the values still tie."""

    def __init__(self, places: SparseMatrix, keepers: Ints) -> None:
        self._size = places.largest
        self._places, self._keepers = places.scaled(1 / self._size, np.float64), keepers
        self._lengths = squared_lengths(self._places)
        self.order, self.batch = np.arange(len(places)), int(np.clip(BLOCK_CELLS // len(places), 16, 256))

    def nearest(self, queries: Ints, barred: Ints, count: int) -> tuple[Floats, Ints]:
        squares, neighbours = empty_heaps(len(queries), count)
        found = products(self._places[queries], self._places)
        _keep_nearest(found, queries, self._lengths, self._keepers, barred, squares, neighbours)
        distances, neighbours = nearest_first(squares, neighbours)
        return distances * self._size, neighbours


@kernel
def _keep_nearest(
    products: Floats, queries: Ints, lengths: Floats, keepers: Ints, barred: Ints, squares: Floats, neighbours: Ints
) -> None:
    for q in range(len(queries)):
        row, own, limit = products[q], lengths[queries[q]], np.inf
        row[queries[q]] = own  # so that rounding leaves a point at no distance from itself
        for point in range(len(row)):
            square = own + lengths[point] - 2 * row[point]
            if square < limit and keepers[point] != barred[q]:
                replace_farthest(squares, neighbours, q, max(square, 0.0), point)
                limit = squares[q, 0]
