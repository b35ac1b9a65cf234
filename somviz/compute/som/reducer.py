"""The SOM as a reducer: an object's d features are the coordinates of its unit on a d-dimensional lattice.

The units needed grow exponentially with d, so past `LARGEST_LATTICE` the columns are split among 2-D maps.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from somviz.compute.parallel import Progress, quiet, stage
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.search import nearest_units
from somviz.compute.som.trainer import train_maps

SIDES = {1: 2_500, 2: 50, 3: 15, 4: 7}  # the paper's: about as many units for each d
LARGEST_LATTICE = max(SIDES)

Layout = list[tuple[slice, Lattice]]
"""The lattice on which each group of columns is mapped."""


@dataclass(frozen=True, eq=False)
class JoinedMaps:
    """A map for each group of columns. Their coordinates, side by side, are the features."""

    layout: Layout
    codebooks: Sequence[np.ndarray]

    def transform(self, X: np.ndarray) -> np.ndarray:
        maps = zip(self.layout, self.codebooks, strict=True)
        return self.join(nearest_units(X[:, columns], codebook, lattice) for (columns, lattice), codebook in maps)

    def join(self, units: Iterable[np.ndarray]) -> np.ndarray:
        """The coordinates of a unit on each map. All axes have the same side, and so the same range."""
        places = [lattice.coordinates(own) for (_, lattice), own in zip(self.layout, units, strict=True)]
        return np.hstack(places, dtype=np.float64)


def som_layout(columns: int, d: int, side: int | None = None) -> Layout:
    """One lattice of d axes while that is feasible, and else the split."""
    if d > LARGEST_LATTICE:
        return split_layout(columns, d, SIDES[2] if side is None else side)
    return [(slice(None), Lattice.checked((SIDES[d] if side is None else side,) * d))]


def split_layout(columns: int, d: int, side: int) -> Layout:
    """⌈d/2⌉ runs of columns, in proportion to their axes. Each gets a square map, but the last a chain if d is odd."""
    axes = [(first, min(first + 2, d)) for first in range(0, d, 2)]
    return [(slice(a * columns // d, b * columns // d), Lattice.checked((side,) * (b - a))) for a, b in axes]


def train_joined(
    X: np.ndarray, layout: Layout, *, seed: int, progress: Progress = quiet
) -> tuple[JoinedMaps, np.ndarray]:
    """The maps, and the features of the rows of X."""
    codebooks, units = [], []
    for index, (columns, lattice) in enumerate(layout):
        report = stage(progress, index / len(layout), (index + 1) / len(layout))
        (trained,) = train_maps(X[:, columns], [lattice], seed=seed, as_features=True, progress=report)
        codebooks.append(trained.codebook)
        units.append(trained.units)
    maps = JoinedMaps(layout, codebooks)
    return maps, maps.join(units)
