"""The exact nearest neighbours of points among themselves: by a tree in few dimensions, by a scan in many."""

from typing import Protocol

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.parallel import chunks, kernel

Singles = NDArray[np.float32]

TILE = 1024  # points in one matrix product
STRETCH = 64  # points passed over at once if none of them can be near


class Search(Protocol):
    order: Ints
    """All points, in the order in which it is quickest to ask about them."""
    batch: int
    """How many to ask about at a time."""

    def nearest(self, queries: Ints, count: int) -> tuple[Floats, Ints]:
        """The distances and numbers of the `count` nearest points to each query point, nearest first."""


def neighbour_search(places: NDArray[np.floating]) -> Search:
    """A tree prunes well only if the points far outnumber the 2^D corners of their space."""
    points, columns = places.shape
    return Tree(places) if columns <= 6 or points >> columns >= 128 else Scan(places)


class Tree:
    batch = 2048

    def __init__(self, places: NDArray[np.floating]) -> None:
        self._tree = KDTree(places, leafsize=16, balanced_tree=False, compact_nodes=False)
        self.order = self._tree.indices

    def nearest(self, queries: Ints, count: int) -> tuple[Floats, Ints]:
        distances, neighbours = self._tree.query(self._tree.data.take(queries, axis=0), count)
        return distances.reshape(-1, count), neighbours.reshape(-1, count)


class Scan:
    """Rules out nearly every pair by a float32 matrix product, and measures the rest in float64.

    ‖q − p‖² / 2 = ‖q‖² / 2 + ‖p‖² / 2 − q·p. Rounding moves the right side by less than the share
    (D + 8) ε of its first two terms, so taking that share off them gives a lower bound.
    """

    batch = 256

    def __init__(self, places: NDArray[np.floating]) -> None:
        points, columns = places.shape
        self._places = places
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

    def nearest(self, queries: Ints, count: int) -> tuple[Floats, Ints]:
        probes = -self._rough[self._rank[queries]]
        halves = -probes[:, -1].astype(np.float64)
        probes[:, -1] = 1
        squares, neighbours = np.full((len(queries), count), np.inf), np.zeros((len(queries), count), np.int64)
        for tile in chunks(len(self.order), TILE):
            bounds = probes @ self._rough[tile].T
            _sift(bounds, halves, self._scale**2 / 2, self._places, queries, self.order[tile], squares, neighbours)
        rising = np.argsort(squares, axis=1)
        return np.sqrt(np.take_along_axis(squares, rising, 1)), np.take_along_axis(neighbours, rising, 1)


@kernel
def _sift(
    bounds: Singles,
    halves: Floats,
    factor: float,
    places: NDArray[np.floating],
    queries: Ints,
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
                if bounds[q, j] <= limit:
                    square = _squared_distance(places, queries[q], points[j])
                    if square < squares[q, 0]:
                        _replace_farthest(squares[q], neighbours[q], square, points[j])


@numba.njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _squared_distance(places: NDArray[np.floating], a: int, b: int) -> float:
    total = 0.0
    for column in range(places.shape[1]):
        difference = np.float64(places[a, column]) - np.float64(places[b, column])
        total += difference * difference
    return total


@kernel
def _replace_farthest(squares: Floats, neighbours: Ints, square: float, point: int) -> None:
    parent, child = 0, 1
    while child < len(squares):
        if child + 1 < len(squares) and squares[child + 1] > squares[child]:
            child += 1
        if squares[child] <= square:
            break
        squares[parent], neighbours[parent] = squares[child], neighbours[child]
        parent, child = child, 2 * child + 1
    squares[parent], neighbours[parent] = square, point
