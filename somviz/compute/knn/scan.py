"""Exact neighbours in many dimensions. Three tests, each dearer than the last, rule out a pair of points.

1. The box or the ball around a leaf of a k-d tree over the sketches is too far from the query.
2. The sketches are too far apart, by a float32 matrix product.
3. The points are too far apart, by direct differences in float64.

‖q − p‖² / 2 = ‖q‖² / 2 + ‖p‖² / 2 − q·p. Rounding moves the right side by less than the share `slack`
of its first two terms, so taking that share off them leaves a lower bound.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from somviz.compute.knn.heap import empty_heaps, inlined, nearest_first, replace_farthest
from somviz.compute.knn.points import Floats, Ints
from somviz.compute.knn.sketch import Singles, gather, sketch, squared_distances, squared_lengths
from somviz.compute.knn.tree import grow, keepers_of_nodes
from somviz.compute.parallel import chunks, kernel, kernel_with
from somviz.compute.som.lanes import LANES, at_most, first_lane, load

LEAF = 384
BOXED = 16  # leading columns of the sketch


class Leaves(NamedTuple):
    """The points in the order of the tree. Leaf n holds those from `spans[n, 0]` to `spans[n, 1]`."""

    points: Ints
    keepers: Ints
    sketches: Singles
    spans: Ints
    boxes: Singles
    radii: Floats
    leaf_keepers: Ints
    factor: float
    """From a squared distance between points to half of one between sketches."""
    slack: float


class Scan:
    batch = 256

    def __init__(self, places: NDArray[np.floating], keepers: Ints) -> None:
        sketches, scale = sketch(places)
        slack = (sketches.shape[1] + 8 + np.sqrt(places.shape[1])) * 2.0**-22
        sketches[:, -1] *= 1 - slack
        coordinates = sketches[:, :-1]
        self.order = np.arange(len(places))
        nodes = grow(_tree_columns(coordinates), self.order, LEAF)
        leaves = np.flatnonzero(nodes.children == 0)
        leaves = leaves[np.argsort(nodes.spans[leaves, 0])]
        keepers, sketches, spans = keepers[self.order], sketches.take(self.order, axis=0), nodes.spans[leaves]
        self._centres, radii = np.empty((len(leaves), coordinates.shape[1])), np.empty(len(leaves))
        for leaf, (start, stop) in enumerate(spans):
            inside = sketches[start:stop, :-1].astype(np.float64)
            self._centres[leaf] = inside.mean(axis=0)
            radii[leaf] = np.sqrt(squared_lengths(inside - self._centres[leaf]).max())
        boxes, leaf_keepers = nodes.boxes[leaves, :, 1:].astype(np.float32), keepers_of_nodes(nodes, keepers)[leaves]
        self._leaves = Leaves(self.order, keepers, sketches, spans, boxes, radii, leaf_keepers, scale**2 / 2, slack)
        self._places = places

    def nearest(self, queries: Ints, barred: Ints, count: int) -> tuple[Floats, Ints]:
        probes = self._leaves.sketches[queries]
        corners = probes[:, : self._leaves.boxes.shape[2]].T.copy()
        apart = squared_distances(self._centres, probes[:, :-1].astype(np.float64))
        route = np.argsort(apart.min(axis=1))  # near leaves first, as they tighten the limits that rule out the rest
        homes = np.searchsorted(self._leaves.spans[:, 1], queries, side="right")
        halves = probes[:, -1].astype(np.float64)
        probes *= -1
        probes[:, -1] = 1
        squares, neighbours = empty_heaps(len(queries), count)
        batch = Batch(queries, barred, homes, probes, corners, apart, halves, squares, neighbours)
        _visit(np.unique(homes), True, self._leaves, self._places, batch)
        _visit(route, False, self._leaves, self._places, batch)
        return nearest_first(squares, neighbours)


def _tree_columns(coordinates: Singles) -> Floats:
    """The boxed coordinates, after a cell number that is spread so wide that the tree cuts by it first."""
    boxed = coordinates[:, :BOXED]
    columns = np.empty((boxed.shape[1] + 1, len(boxed)))
    for block in chunks(len(boxed), 1_024):
        columns[1:, block] = boxed[block].T
    columns[0] = gather(coordinates) * 2 * np.ptp(columns[1:])
    return columns


class Batch(NamedTuple):
    queries: Ints
    barred: Ints
    homes: Ints
    """The leaf of each query."""
    probes: Singles
    """Times a sketch, and plus `halves`, it gives the lower bound."""
    corners: Singles
    """The boxed coordinates, with a row per column."""
    apart: Floats
    """The squared distance from the centre of each leaf to each query."""
    halves: Floats
    squares: Floats
    neighbours: Ints


@kernel
def _visit(route: Ints, at_home: bool, leaves: Leaves, places: NDArray[np.floating], batch: Batch) -> None:
    """Search these leaves, either for the queries that lie in them or for the others."""
    points, keepers, sketches, spans, boxes, radii, leaf_keepers, factor, slack = leaves
    queries, barred, homes, probes, corners, apart, halves, squares, neighbours = batch
    room = len(queries) + LANES
    gaps, limits, near = np.empty(len(queries), np.float32), np.empty(room, np.float32), np.empty(room, np.int64)
    gathered, held = np.zeros((room, probes.shape[1]), np.float32), np.full(room, -1)
    bounds = np.empty(room * LEAF, np.float32)
    for leaf in route:
        _measure_gaps(boxes[leaf], corners, radii[leaf], apart[leaf], gaps)
        count = 0
        for q in range(len(queries)):
            reach = _reach(squares[q, 0], factor, slack)
            near[count], limits[count] = q, reach - halves[q]
            wanted = ((homes[q] == leaf) == at_home) & (leaf_keepers[leaf] != barred[q])
            count += wanted & (gaps[q] / 2 <= reach + 4 * slack * halves[q])
        if not count:
            continue
        lines = (count + LANES - 1) // LANES
        for i in range(count):
            if held[i] != near[i]:
                q = held[i] = near[i]
                for column in range(probes.shape[1]):
                    gathered[i, column] = probes[q, column]
        limits[count : lines * LANES] = -np.inf

        start, size = spans[leaf, 0], spans[leaf, 1] - spans[leaf, 0]
        product = bounds[: size * lines * LANES].reshape(size, lines * LANES)
        np.dot(sketches[start : start + size], gathered[: lines * LANES].T, product)
        for row in range(size):
            for line in range(lines):
                passing = at_most(load(bounds, row * lines + line), load(limits, line))
                while passing:
                    i = line * LANES + first_lane(passing)
                    passing &= passing - 1
                    q, point = near[i], start + row
                    if keepers[point] == barred[q]:
                        continue
                    square = _squared_distance(places, points[queries[q]], points[point])
                    if square < squares[q, 0]:
                        replace_farthest(squares, neighbours, q, square, point)
                        limits[i] = _reach(squares[q, 0], factor, slack) - halves[q]


@inlined
def _reach(square: float, factor: float, slack: float) -> float:
    return factor * square * (1 + 4 * slack) + 1e-30  # allows for underflow


@kernel
def _measure_gaps(box: Singles, corners: Singles, radius: float, apart: Floats, gaps: Singles) -> None:
    """The squared distance from each query to a leaf's box or to its ball, whichever is greater."""
    for q in range(len(gaps)):
        gaps[q] = 0
    for column in range(len(corners)):
        low, high = box[0, column], box[1, column]
        for q in range(len(gaps)):
            gap = min(max(corners[column, q], low), high) - corners[column, q]
            gaps[q] += gap * gap
    for q in range(len(gaps)):
        gaps[q] = max(gaps[q], max(np.sqrt(abs(apart[q])) - radius, 0.0) ** 2)


@kernel_with(fastmath={"reassoc", "contract"})
def _squared_distance(places: NDArray[np.floating], a: int, b: int) -> float:
    total = 0.0
    for column in range(places.shape[1]):
        difference = np.float64(places[a, column]) - np.float64(places[b, column])
        total += difference * difference
    return total
