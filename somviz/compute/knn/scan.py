"""Exact neighbours in many dimensions, by matrix products."""

import numba
import numpy as np
from numpy.typing import NDArray

from somviz.compute.knn.heap import empty_heaps, replace_farthest, sort_heaps
from somviz.compute.knn.points import Floats, Ints
from somviz.compute.parallel import chunks, kernel

Singles = NDArray[np.float32]

TILE = 1024  # points in one matrix product
STRETCH = 64  # points passed over at once if none of them can be near


class Scan:
    """Rules out nearly every pair by a float32 matrix product, and measures the rest in float64.

    ‖q − p‖² / 2 = ‖q‖² / 2 + ‖p‖² / 2 − q·p. Rounding moves the right side by less than the share
    (D + 8) ε of its first two terms, so taking that share off them gives a lower bound.
    """

    batch = 256

    def __init__(self, places: NDArray[np.floating], keepers: Ints) -> None:
        points, columns = places.shape
        self._places, self._keepers = places, keepers
        # In sorted data each point might be nearer than the last, and all would have to be measured.
        self.order = np.random.default_rng(0).permutation(points)
        self._rank = np.argsort(self.order)
        centre = np.median(places[self.order[:101]].astype(np.float64), axis=0)
        self._scale = 1 / max((places.max(axis=0) - centre).max(), (centre - places.min(axis=0)).max())
        self._rough = np.empty((points, columns + 1), np.float32)  # p, then ‖p‖² / 2
        for tile in chunks(points, TILE):
            moved = (places[self.order[tile]] - centre) * self._scale
            self._rough[tile, :-1] = moved
            self._rough[tile, -1] = np.einsum("ij,ij->i", moved, moved) / 2 * (1 - (columns + 8) * 2.0**-22)

    def nearest(self, queries: Ints, barred: Ints, count: int) -> tuple[Floats, Ints]:
        probes = -self._rough[self._rank[queries]]
        halves = -probes[:, -1].astype(np.float64)
        probes[:, -1] = 1
        squares, neighbours = empty_heaps(len(queries), count)
        for tile in chunks(len(self.order), TILE):
            bounds = probes @ self._rough[tile].T
            _sift(
                bounds,
                halves,
                self._scale**2 / 2,
                self._places,
                self._keepers,
                queries,
                barred,
                self.order[tile],
                squares,
                neighbours,
            )
        sort_heaps(squares, neighbours)
        return np.sqrt(squares), neighbours


@kernel
def _sift(
    bounds: Singles,
    halves: Floats,
    factor: float,
    places: NDArray[np.floating],
    keepers: Ints,
    queries: Ints,
    barred: Ints,
    points: Ints,
    squares: Floats,
    neighbours: Ints,
) -> None:
    """Keep each query's nearest in a heap, given that factor · ‖q − p‖² ≥ bounds[q, p] + halves[q]."""
    for q in range(len(queries)):
        for start in range(0, len(points), STRETCH):
            limit = np.float32(factor * squares[q, 0] * (1 + 1e-6) - halves[q] + 1e-30)  # allows for underflow
            first, last = np.uint64(start), np.uint64(min(start + STRETCH, len(points)))
            near = np.int32(0)
            for j in range(first, last):
                near = np.int32(near + np.int32(bounds[q, j] <= limit))  # 32 bits wide, for SIMD
            if not near:
                continue
            for j in range(first, last):
                if bounds[q, j] <= limit and keepers[points[j]] != barred[q]:
                    square = _squared_distance(places, queries[q], points[j])
                    if square < squares[q, 0]:
                        replace_farthest(squares, neighbours, q, squares.shape[1], square, points[j])


@numba.njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _squared_distance(places: NDArray[np.floating], a: int, b: int) -> float:
    total = 0.0
    for column in range(places.shape[1]):
        difference = np.float64(places[a, column]) - np.float64(places[b, column])
        total += difference * difference
    return total
