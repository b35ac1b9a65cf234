"""The triangular masks that convolve fields on a map, one for each grid.

A mask either keeps all of a field on the map, or lets it `spill` over the border, where every hit spreads alike.
"""

from functools import lru_cache

import numpy as np
from scipy.ndimage import convolve1d

from somviz.compute.entropies import Floats, Ints, separable_entropies, stamped_entropies
from somviz.compute.som.lattice import Lattice

BALANCING_ROUNDS = 40  # each about halves the error in the sum


@lru_cache(maxsize=16)
def mask_on(lattice: Lattice, radius: int, *, spill: bool = False) -> "SquareMask | HexMask":
    """Returns the mask of this radius for a lattice of two axes."""
    return (HexMask if lattice.grid == "hex" else SquareMask)(lattice, radius, spill)


def mirrored_convolution(field: Floats, radius: int) -> Floats:
    """Smooths along each axis with the weights (r − |i|) / r², mirroring at the border."""
    weights = _triangle(radius)
    for axis in range(field.ndim):
        field = convolve1d(field, weights / weights.sum(), axis, mode="reflect")
    return field


class SquareMask:
    """The paper's mask: a triangle along each axis, mirrored at the border."""

    def __init__(self, lattice: Lattice, radius: int, spill: bool) -> None:
        self._radius, margin = radius, (radius - 1) * spill
        shape = tuple(side + 2 * margin for side in lattice.shape)
        self._cells = np.ravel_multi_index(tuple(np.indices(lattice.shape) + margin), shape).ravel()
        # Row j is a hit at j after convolution along one axis, times r² to keep it whole.
        self._down, self._across = (convolve1d(np.eye(side), _triangle(radius), mode="reflect") for side in shape)

    def convolve(self, field: Floats) -> Floats:
        return mirrored_convolution(field, self._radius)

    def entropies(self, units: Ints, starts: Ints) -> Floats:
        """Returns the entropy in bits of each group `units[starts[g]:starts[g + 1]]` after convolution."""
        return separable_entropies(self._cells[units], starts, self._down, self._across, self._radius)


class HexMask:
    """The weight (r − d) / r³ at d steps from a hit.

    Hexagons have no mirror along a border. There the weights are scaled instead, so that a field keeps its sum and
    a flat one stays flat. The map lies on a sheared canvas, where a step in any direction is one offset for all units.
    """

    def __init__(self, lattice: Lattice, radius: int, spill: bool) -> None:
        (height, width), (rows, columns) = lattice.shape, np.indices(lattice.shape)
        self._radius, self._stride = radius, width + height // 2 + 2 * radius
        self._cells = (rows + radius) * self._stride + columns - rows // 2 + height // 2 + radius
        down, across = np.indices((2 * radius - 1,) * 2) - (radius - 1)
        weights = radius - np.abs([down, across, down + across]).max(axis=0)
        self._offsets, self._weights = (down * self._stride + across)[weights > 0], weights[weights > 0] / radius**3
        self._gains = np.full((height + 2 * radius) * self._stride, float(spill))
        self._gains[self._cells] = 1
        for _ in range(0 if spill else BALANCING_ROUNDS):  # Sinkhorn's scaling, kept symmetric
            self._gains[self._cells] = np.sqrt(self._gains[self._cells] / self._spread(self._gains)[self._cells])

    def convolve(self, field: Floats) -> Floats:
        canvas = np.zeros_like(self._gains)
        canvas[self._cells] = field
        return (self._spread(canvas * self._gains) * self._gains)[self._cells]

    def entropies(self, units: Ints, starts: Ints) -> Floats:
        """Returns the entropy in bits of each group `units[starts[g]:starts[g + 1]]` after convolution."""
        return stamped_entropies(self._cells.ravel()[units], starts, self._offsets, self._weights, self._gains)

    def _spread(self, canvas: Floats) -> Floats:
        """Applies the mask as three moving averages, in directions 120° apart."""
        for step in (1, self._stride - 1, -self._stride):
            canvas = sum((np.roll(canvas, step * count) for count in range(1, self._radius)), canvas) / self._radius
        return canvas


def _triangle(radius: int) -> Floats:
    return float(radius) - np.abs(np.arange(1 - radius, radius))
