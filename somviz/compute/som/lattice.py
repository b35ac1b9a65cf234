"""The geometry of a map: where its units lie, which are adjacent, and how they are grouped in tiles."""

import itertools
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any, Literal, get_args

import numpy as np

Grid = Literal["square", "hex"]
GRIDS: tuple[Grid, ...] = get_args(Grid)
Side = int | str
"""How users name a map of two axes: 16 for 16×16, or "10x14" for 10 rows of 14."""

LANES = 16  # units in a tile, which a kernel measures at once
COARSEST_SIDE = 4
MOST_AXES = 6  # a unit has 3ᵈ − 1 neighbours
SMALLEST_SIDE, LARGEST_SIDE = 2, 512
MOST_UNITS = LARGEST_SIDE**2


@dataclass(frozen=True)
class Lattice:
    """A box of units, numbered in C order. A hexagonal one has two axes, and its odd rows lie half a unit further.

    Points in the plane are given as coordinates are: down the rows first, then across the columns.
    """

    shape: tuple[int, ...]
    grid: Grid = "square"

    @classmethod
    def checked(cls, shape: object, grid: Any = "square") -> "Lattice":
        """Returns the lattice of a shape and a grid that a user gave, or raises ValueError."""
        sides = np.asarray(shape)
        if sides.ndim != 1 or sides.dtype.kind not in "iu" or not 1 <= len(sides) <= MOST_AXES or sides.min() < 1:
            raise ValueError(f"A shape is 1 to {MOST_AXES} positive whole numbers, such as (15, 15), not {shape!r}.")
        if grid not in GRIDS:
            raise ValueError(f"The grid is square or hex, not {grid!r}.")
        if grid == "hex" and len(sides) != 2:
            raise ValueError(f"A hexagonal lattice has two axes, such as (10, 14), not {shape!r}.")
        lattice = cls(tuple(sides.tolist()), grid)
        if lattice.size > MOST_UNITS:
            raise ValueError(f"The lattice {lattice.shape} has {lattice.size:,} units. The most is {MOST_UNITS:,}.")
        return lattice

    @classmethod
    def of_side(cls, side: Any, grid: Any = "square") -> "Lattice":
        """Returns the map that a user named as 16, "16", "10x14" or (10, 14), or raises ValueError."""
        lengths = list(side) if isinstance(side, tuple | list) else [side]
        if isinstance(side, str) and re.fullmatch(r"\d{1,9}([x×]\d{1,9})?", side, re.ASCII | re.IGNORECASE):
            lengths = [int(length) for length in re.findall(r"\d+", side)]
        whole = all(isinstance(length, Integral) and SMALLEST_SIDE <= int(length) <= LARGEST_SIDE for length in lengths)
        if not whole or len(lengths) not in (1, 2):
            raise ValueError(
                f"A side is a whole number from {SMALLEST_SIDE} to {LARGEST_SIDE}, or rows by columns such as 10x14, "
                f"not {side!r}."
            )
        return cls.checked((lengths[0], lengths[-1]), grid)

    @property
    def side(self) -> Side:
        """The name of this map in settings, tables and addresses."""
        return self.shape[0] if len(set(self.shape)) == 1 else "x".join(map(str, self.shape))

    def __str__(self) -> str:
        return str(self.side)

    @property
    def title(self) -> str:
        """Its size for people to read, such as 10×14."""
        return "×".join(map(str, self.shape))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def spacing(self) -> np.ndarray:
        """The distance from one unit to the next along each axis."""
        return np.array([math.sqrt(0.75), 1]) if self.grid == "hex" else np.ones(len(self.shape))

    def coordinates(self, units: np.ndarray) -> np.ndarray:
        """Returns each unit's whole-number index along each axis."""
        return np.stack(np.unravel_index(units, self.shape), axis=-1)

    def positions(self, units: np.ndarray | None = None) -> np.ndarray:
        """Returns the centres of these units, or of all. The nearest units are 1 apart."""
        places = self._places() if units is None else self.coordinates(units)
        return (places + self._shifts(places)) * self.spacing

    def adjacent(self, units: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Tells whether the cells of each pair of units touch, if only at a corner."""
        return np.abs(self.positions(units) - self.positions(others)).max(axis=-1) <= 1

    def neighbours(self) -> np.ndarray:
        """Returns a row for each unit: the units adjacent to it, itself among them, and -1 to fill the row."""
        steps = np.array(list(itertools.product((-1, 0, 1), repeat=len(self.shape))))
        around = self._units_or_none(self._places()[:, None] + steps)
        if self.grid == "hex":
            around[~self.adjacent(np.arange(self.size)[:, None], around.clip(min=0))] = -1
        return around

    @property
    def corners(self) -> np.ndarray:
        """The corners of a unit's cell in the plane, clockwise, measured from its centre."""
        count = 6 if self.grid == "hex" else 4
        angles = (2 * np.arange(count) + 1) * np.pi / count
        return np.column_stack([np.sin(angles), np.cos(angles)]) / (2 * np.cos(np.pi / count))

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The top left corner of the box around all cells, and that box's height and width."""
        half = self.corners.max(axis=0)
        ends = self.positions(np.array([self.size - 1, min(2 * self.shape[1], self.size) - 1]))  # of an odd row too
        return -half, ends.max(axis=0) + 2 * half

    def units_at(self, points: np.ndarray) -> np.ndarray:
        """Returns the unit whose cell holds each point of the plane, or -1 beyond the border."""
        above = np.floor(points / self.spacing) * [1, 0]
        rows = np.stack([above, above + np.array([1, 0])])
        shifts = self._shifts(rows)
        places = rows + np.floor(points - shifts + 0.5) * [0, 1]
        squares = (((places + shifts) * self.spacing - points) ** 2).sum(axis=-1, keepdims=True)
        return self._units_or_none(np.where(squares[0] < squares[1], places[0], places[1]).astype(int))

    def across_edges(self) -> np.ndarray:
        """Returns for each unit, and each edge from one of its `corners` to the next, the unit beyond it or -1."""
        return self.units_at(self.positions()[:, None] + self.corners + np.roll(self.corners, -1, axis=0))

    def coarser(self) -> "Lattice":
        """Returns the lattice that is trained before this one, in the same proportions. The coarsest is its own."""
        if max(self.shape) <= COARSEST_SIDE:
            return self
        return replace(self, shape=tuple(max((side + 1) // 2, min(side, 2)) for side in self.shape))

    def units_on(self, other: "Lattice") -> np.ndarray:
        """Returns for each unit the one at the same place on another lattice stretched over this one."""
        along_axes = [(2 * np.arange(a) + 1) * b // (2 * a) for a, b in zip(self.shape, other.shape, strict=True)]
        return np.ravel_multi_index(np.ix_(*along_axes), other.shape).ravel()

    @property
    def tiling(self) -> "Tiling":
        return _tiling(self)

    def _places(self) -> np.ndarray:
        return self.coordinates(np.arange(self.size))

    def _shifts(self, places: np.ndarray) -> np.ndarray:
        return places[..., :1] % 2 * np.array([0, 0.5]) if self.grid == "hex" else np.zeros_like(places)

    def _clipped_units(self, places: np.ndarray) -> np.ndarray:
        return np.ravel_multi_index(tuple(np.moveaxis(places, -1, 0)), self.shape, mode="clip")

    def _units_or_none(self, places: np.ndarray) -> np.ndarray:
        return np.where(((places >= 0) & (places < self.shape)).all(axis=-1), self._clipped_units(places), -1)


def map_lattices(sides: Iterable[object], grid: Grid = "square") -> tuple[Lattice, ...]:
    """Returns the distinct lattices that these sides name, smallest first, or raises ValueError."""
    lattices = {Lattice.of_side(side, grid) for side in ([sides] if isinstance(sides, str) else sides)}
    if not lattices:
        raise ValueError("Give at least one side, such as 16 or 10x14.")
    return tuple(sorted(lattices, key=lambda lattice: (lattice.size, lattice.shape)))


class Tiling:
    """A lattice cut into boxes of `LANES` units, which are measured together. The tiles form a lattice too."""

    def __init__(self, lattice: Lattice) -> None:
        extent = np.ones(len(lattice.shape), int)
        while extent.prod() < LANES:
            extent[np.argmin(np.where(extent < lattice.shape, extent, LANES))] *= 2
        self._tiles = Lattice(tuple(-(-np.array(lattice.shape) // extent)))
        places = self._tiles._places()[:, None] * extent + Lattice(tuple(extent))._places()
        self.members = lattice._clipped_units(places)
        """The units of each tile. A tile that overhangs the border repeats some."""
        self.homes = self._tiles._clipped_units(lattice._places() // extent)
        """The tile of each unit."""

    @cached_property
    def windows(self) -> np.ndarray:
        """Each tile with those around it."""
        return self._tiles.neighbours()


_tiling = lru_cache(maxsize=32)(Tiling)
