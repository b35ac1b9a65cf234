"""Edge Histogram: five kinds of edge in each cell of a 4×4 grid."""

import numpy as np
from numpy.typing import NDArray

from somviz.compute.imaging.layout import EDGES, GRID
from somviz.compute.parallel import kernel

BLOCKS = 1_100
"""About as many blocks would tile the picture, whatever its size."""
THRESHOLD = 10.99 / 255  # the standard's 11 grey levels, clear of rounding
NO_EDGE = len(EDGES)


def edge_histogram(grey: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each cell, row by row, and each of `EDGES`, the root of the share of its blocks that show that edge."""
    half = max(1, min(int(np.sqrt(grey.size / BLOCKS) / 2), min(grey.shape) // (2 * GRID)))
    counts = _count_edges(grey, half)
    shares = counts[:, :, :NO_EDGE] / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    return np.sqrt(shares).astype(np.float32).ravel()


@kernel
def _count_edges(grey: NDArray[np.float32], half: int) -> NDArray[np.int64]:
    """A block of 2×2 squares of side `half` stands at every pixel, and counts for the cell that holds its centre."""
    height, width = grey.shape
    means = _square_means(grey, half)
    counts = np.zeros((GRID, GRID, NO_EDGE + 1), np.int64)
    # A centre on the line between two cells counts half for each, which keeps the grid symmetric.
    lefts, rights = (GRID * np.arange(width) - 1) // width, GRID * np.arange(width) // width
    for y in range(half, height - half + 1):
        band = np.zeros((GRID, NO_EDGE + 1), np.int64)
        for x in range(half, width - half + 1):
            edge = _strongest_edge(means[y - half, x - half], means[y - half, x], means[y, x - half], means[y, x])
            band[lefts[x], edge] += 1
            band[rights[x], edge] += 1
        counts[(GRID * y - 1) // height] += band
        counts[GRID * y // height] += band
    return counts


@kernel
def _square_means(grey: NDArray[np.float32], side: int) -> NDArray[np.float64]:
    height, width = grey.shape
    sums = np.zeros((height + 1, width + 1))
    for y in range(height):
        along = 0.0
        for x in range(width):
            along += grey[y, x]
            sums[y + 1, x + 1] = sums[y, x + 1] + along
    return (sums[side:, side:] - sums[side:, :-side] - sums[:-side, side:] + sums[:-side, :-side]) / side**2


@kernel
def _strongest_edge(top_left: float, top_right: float, bottom_left: float, bottom_right: float) -> int:
    falling, rising = top_left - bottom_right, top_right - bottom_left
    strengths = (
        abs(falling - rising),
        abs(falling + rising),
        abs(falling) * 2**0.5,
        abs(rising) * 2**0.5,
        abs(top_left + bottom_right - top_right - bottom_left) * 2,
    )
    strongest, strength = NO_EDGE, THRESHOLD
    for edge, candidate in enumerate(strengths):
        if candidate > strength + 1e-6:  # so that rounding settles no tie
            strongest, strength = edge, candidate
    return strongest
