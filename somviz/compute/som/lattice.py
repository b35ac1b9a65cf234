"""Where the units are: their coordinates, who neighbours whom, and their division into tiles."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from somviz.compute.som.lanes import LANES

COARSEST_SIDE = 4
MOST_AXES = 6  # a unit has 3ᵈ − 1 neighbours
MOST_UNITS = 512**2


@dataclass(frozen=True)
class Lattice:
    """A box of units, numbered in C order."""

    shape: tuple[int, ...]

    @classmethod
    def checked(cls, shape: object) -> "Lattice":
        """The lattice of a shape that a user gave."""
        sides = np.asarray(shape)
        if sides.ndim != 1 or sides.dtype.kind not in "iu" or not 1 <= len(sides) <= MOST_AXES or sides.min() < 1:
            raise ValueError(f"A shape is 1 to {MOST_AXES} positive whole numbers, such as (15, 15), not {shape!r}.")
        lattice = cls(tuple(sides.tolist()))
        if lattice.size > MOST_UNITS:
            raise ValueError(f"The lattice {lattice.shape} has {lattice.size:,} units. The most is {MOST_UNITS:,}.")
        return lattice

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def coordinates(self, units: np.ndarray) -> np.ndarray:
        return np.stack(np.unravel_index(units, self.shape), axis=-1)

    def adjacent(self, units: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Whether each pair of units is at most one step apart along every axis."""
        return np.abs(self.coordinates(units) - self.coordinates(others)).max(axis=-1) <= 1

    def neighbours(self) -> np.ndarray:
        """A row for each unit: the units adjacent to it, itself among them, and -1 for each beyond the border."""
        steps = np.array(list(itertools.product((-1, 0, 1), repeat=len(self.shape))))
        places = self._places()[:, None] + steps
        return np.where(((places >= 0) & (places < self.shape)).all(axis=-1), self._units_at(places), -1)

    def coarser(self) -> "Lattice":
        """The lattice that is trained before this one. The coarsest is its own."""
        return Lattice(tuple(side if side <= COARSEST_SIDE else (side + 1) // 2 for side in self.shape))

    def units_on(self, other: "Lattice") -> np.ndarray:
        """For each unit, the one at the same place on another lattice stretched over this one."""
        along_axes = [(2 * np.arange(a) + 1) * b // (2 * a) for a, b in zip(self.shape, other.shape, strict=True)]
        return np.ravel_multi_index(np.ix_(*along_axes), other.shape).ravel()

    @property
    def tiling(self) -> "Tiling":
        return _tiling(self)

    def _places(self) -> np.ndarray:
        return self.coordinates(np.arange(self.size))

    def _units_at(self, places: np.ndarray) -> np.ndarray:
        return np.ravel_multi_index(tuple(np.moveaxis(places, -1, 0)), self.shape, mode="clip")


class Tiling:
    """A lattice cut into boxes of `LANES` units, which are measured together. The tiles form a lattice too."""

    def __init__(self, lattice: Lattice) -> None:
        extent = np.ones(len(lattice.shape), int)
        while extent.prod() < LANES:
            extent[np.argmin(np.where(extent < lattice.shape, extent, LANES))] *= 2
        self._tiles = Lattice(tuple(-(-np.array(lattice.shape) // extent)))
        self.members = lattice._units_at(self._tiles._places()[:, None] * extent + Lattice(tuple(extent))._places())
        """The units of each tile. A tile that overhangs the border repeats some."""
        self.homes = self._tiles._units_at(lattice._places() // extent)
        """The tile of each unit."""

    @cached_property
    def windows(self) -> np.ndarray:
        """Each tile with those around it."""
        return self._tiles.neighbours()


_tiling = lru_cache(maxsize=32)(Tiling)
