"""The nearest points found so far: a heap for each query, with the farthest on top.

numba's cache does not watch this file: after changing it, touch `tree.py` and `scan.py`.
"""

import numpy as np

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.parallel import kernel_with

SHORT = 16  # a heap up to this size is kept in falling order, which takes no branches

inlined = kernel_with(inline="always")


def empty_heaps(queries: int, count: int) -> tuple[Floats, Ints]:
    return np.full((queries, count), np.inf), np.full((queries, count), -1)


@inlined
def replace_farthest(squares: Floats, neighbours: Ints, q: int, square: float, point: int) -> None:
    one, place = np.uint64(1), np.uint64(0)
    if squares.shape[1] <= SHORT:
        for j in range(one, np.uint64(squares.shape[1])):
            farther = np.uint64(squares[q, j] > square)
            source = j - one + farther
            squares[q, j - one], neighbours[q, j - one] = squares[q, source], neighbours[q, source]
            place += farther
    else:
        size, child = squares.shape[1], 1
        while child < size:
            child += squares[q, min(child + 1, size - 1)] > squares[q, child]
            if squares[q, child] <= square:
                break
            squares[q, place], neighbours[q, place] = squares[q, child], neighbours[q, child]
            place, child = np.uint64(child), 2 * child + 1
    squares[q, place], neighbours[q, place] = square, point


def nearest_first(squares: Floats, neighbours: Ints) -> tuple[Floats, Ints]:
    """The distances and the neighbours in the heaps, sorted."""
    if squares.shape[1] <= SHORT:
        return np.sqrt(squares[:, ::-1]), neighbours[:, ::-1].copy()
    rising = np.argsort(squares, axis=1)
    return np.sqrt(np.take_along_axis(squares, rising, 1)), np.take_along_axis(neighbours, rising, 1)
