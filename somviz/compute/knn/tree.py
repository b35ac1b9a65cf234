"""Exact neighbours in few dimensions, by a k-d tree."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from somviz.compute.knn.heap import empty_heaps, inlined, nearest_first, replace_farthest
from somviz.compute.knn.points import Floats, Ints
from somviz.compute.parallel import kernel, kernel_with

LEAF = 20


class Nodes(NamedTuple):
    """Node n holds the points from `spans[n, 0]` to `spans[n, 1]`, between `boxes[n, 0]` and `boxes[n, 1]`."""

    spans: Ints
    boxes: Floats
    children: Ints
    """The first of two that lie side by side, or 0 for a leaf."""
    depth: int


class Tree:
    batch = 2048

    def __init__(self, places: NDArray[np.floating], keepers: Ints) -> None:
        self.order, self._columns = np.arange(len(places)), np.array(places.T, np.float64, order="C")
        self._nodes = grow(self._columns, self.order, LEAF)
        self._keepers = keepers[self.order]
        self._node_keepers = keepers_of_nodes(self._nodes, self._keepers)

    def nearest(self, queries: Ints, barred: Ints, count: int) -> tuple[Floats, Ints]:
        squares, neighbours = empty_heaps(len(queries), count)
        probes = self._columns.T[queries].copy(order="C")
        _descend(self._nodes, self._node_keepers, self._columns, self._keepers, probes, barred, squares, neighbours)
        return nearest_first(squares, neighbours)


@kernel
def grow(columns: Floats, order: Ints, leaf: int) -> Nodes:
    """Cut each node at the mean of its widest column, until none has more than `leaf` points.

    `columns` has a row per coordinate. It is rearranged into the order of the leaves, and so is `order`.
    """
    room = 2 * len(order)  # most of which is never touched
    spans, boxes = np.empty((room, 2), np.int64), np.empty((room, 2, len(columns)))
    children, depths = np.empty(room, np.int64), np.empty(room, np.int64)
    strays = np.empty((2, len(order) + 1), np.int64)
    spans[0, 0], spans[0, 1], depths[0] = 0, len(order), 1
    node, count = 0, 1
    while node < count:
        start, stop = spans[node, 0], spans[node, 1]
        widest, width, cut = 0, 0.0, 0.0
        for column in range(len(columns)):
            low, high, total = _extent(columns[column, start:stop])
            boxes[node, 0, column], boxes[node, 1, column] = low, high
            if high - low > width:
                mean = total / (stop - start)
                widest, width, cut = column, high - low, mean if low < mean < high else high
        children[node] = 0
        if stop - start > leaf:
            middle = _partition(columns, order, start, stop, widest, cut, strays) if width else (start + stop) // 2
            children[node] = count
            spans[count, 0], spans[count, 1], spans[count + 1, 0], spans[count + 1, 1] = start, middle, middle, stop
            depths[count] = depths[count + 1] = depths[node] + 1
            count += 2
        node += 1
    return Nodes(spans[:count].copy(), boxes[:count].copy(), children[:count].copy(), depths[count - 1])


@kernel_with(fastmath=True)
def _extent(values: Floats) -> tuple[float, float, float]:
    low, high, total = values[0], values[0], 0.0
    for i in range(len(values)):
        low = values[i] if values[i] < low else low
        high = values[i] if values[i] > high else high
        total += values[i]
    return low, high, total


@kernel
def _partition(columns: Floats, order: Ints, start: int, stop: int, column: int, cut: float, strays: Ints) -> int:
    """Move the points below the cut to the front, with no branch that could be mispredicted."""
    values, below = columns[column, start:stop], 0
    for i in range(len(values)):
        below += values[i] < cut
    early = late = 0
    for i in range(below):
        strays[0, early] = start + i
        early += values[i] >= cut
    for i in range(below, len(values)):
        strays[1, late] = start + i
        late += values[i] < cut
    for i in range(early):
        a, b = np.uint64(strays[0, i]), np.uint64(strays[1, i])
        order[a], order[b] = order[b], order[a]
        for c in range(len(columns)):
            columns[c, a], columns[c, b] = columns[c, b], columns[c, a]
    return start + below


@kernel
def keepers_of_nodes(nodes: Nodes, keepers: Ints) -> Ints:
    """The keeper of all a node's points, or −1."""
    result = np.empty(len(nodes.children), np.int64)
    for node in range(len(result) - 1, -1, -1):
        child = nodes.children[node]
        parts = result[child : child + 2] if child else keepers[nodes.spans[node, 0] : nodes.spans[node, 1]]
        result[node] = parts[0]
        for part in parts:
            if part != parts[0]:
                result[node] = -1
                break
    return result


@kernel
def _descend(
    nodes: Nodes,
    node_keepers: Ints,
    columns: Floats,
    keepers: Ints,
    probes: Floats,
    barred: Ints,
    squares: Floats,
    neighbours: Ints,
) -> None:
    spans, boxes, children, depth = nodes
    waiting, gaps = np.empty(depth + 1, np.uint64), np.empty(depth + 1)
    near, near_squares = np.empty(LEAF, np.uint64), np.empty(LEAF)
    one = np.uint64(1)  # numba checks a signed index for being negative
    for q in range(len(probes)):
        waiting[0], gaps[0], top = 0, 0.0, one
        while top:
            top -= one
            node = waiting[top]
            if gaps[top] >= squares[q, 0] or node_keepers[node] == barred[q]:
                continue
            child = np.uint64(children[node])
            if child:
                left = right = 0.0
                for column in range(len(columns)):
                    value = probes[q, column]
                    left += _gap(value, boxes[child, 0, column], boxes[child, 1, column])
                    right += _gap(value, boxes[child + one, 0, column], boxes[child + one, 1, column])
                waiting[top], gaps[top] = child + np.uint64(left <= right), max(left, right)
                top += np.uint64(max(left, right) < squares[q, 0])
                waiting[top], gaps[top] = child + np.uint64(left > right), min(left, right)
                top += one
                continue
            found, limit = np.uint64(0), squares[q, 0]
            for i in range(np.uint64(spans[node, 0]), np.uint64(spans[node, 1])):
                square = 0.0
                for column in range(len(columns)):
                    square += (columns[column, i] - probes[q, column]) ** 2
                near[found], near_squares[found] = i, square
                found += np.uint64((square < limit) & (keepers[i] != barred[q]))
            for i in range(found):
                if near_squares[i] < squares[q, 0]:
                    replace_farthest(squares, neighbours, q, near_squares[i], near[i])


@inlined
def _gap(value: float, low: float, high: float) -> float:
    """The squared distance from a value to a range."""
    return (min(max(value, low), high) - value) ** 2
