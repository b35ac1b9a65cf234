"""The nearest points found so far, with the farthest of them on top.

numba's cache does not watch this file: after changing it, touch `tree.py` and `scan.py`.
"""

import numba
import numpy as np

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.parallel import kernel


def empty_heaps(queries: int, count: int) -> tuple[Floats, Ints]:
    return np.full((queries, count), np.inf), np.full((queries, count), -1)


@numba.njit(nogil=True, cache=True, inline="always")
def replace_farthest(squares: Floats, neighbours: Ints, q: int, size: int, square: float, point: int) -> None:
    """In the heap that fills the first `size` places of row q."""
    parent, child = 0, 1
    while child < size:
        child += squares[q, min(child + 1, size - 1)] > squares[q, child]
        if squares[q, child] <= square:
            break
        squares[q, parent], neighbours[q, parent] = squares[q, child], neighbours[q, child]
        parent, child = child, 2 * child + 1
    squares[q, parent], neighbours[q, parent] = square, point


@kernel
def sort_heaps(squares: Floats, neighbours: Ints) -> None:
    """Put the nearest first."""
    for q in range(len(squares)):
        for last in range(squares.shape[1] - 1, 0, -1):
            square, point = squares[q, last], neighbours[q, last]
            squares[q, last], neighbours[q, last] = squares[q, 0], neighbours[q, 0]
            replace_farthest(squares, neighbours, q, last, square, point)
