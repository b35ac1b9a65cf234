"""The tree-structured SOM: square maps of growing side, each started from the one before."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np

from somviz.compute.parallel import Progress, quiet
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.trainer import TrainedMap, train_maps

PAPER_SIDES = (4, 16, 64, 256)
SMALLEST_SIDE, LARGEST_SIDE = 2, 512
UNITS_PER_OBJECT = 1.1


def default_sides(objects: int) -> tuple[int, ...]:
    """The paper's sides while the objects can fill them, then half of the next if they can fill that."""
    sides: list[int] = []
    for side in PAPER_SIDES:
        if side**2 > UNITS_PER_OBJECT * objects:
            if not sides or (side // 2) ** 2 <= UNITS_PER_OBJECT * objects:
                sides.append(side // 2)
            break
        sides.append(side)
    return tuple(sides)


def train_tree(X: np.ndarray, sides: Iterable[int], *, seed: int, progress: Progress = quiet) -> dict[int, TrainedMap]:
    """A map of each side, smallest first. A map is the same whichever other sides are asked for."""
    sides = tuple(sides)
    if not sides or not all(isinstance(side, Integral) and SMALLEST_SIDE <= side <= LARGEST_SIDE for side in sides):
        raise ValueError(f"Sides must be whole numbers from {SMALLEST_SIDE} to {LARGEST_SIDE}, not {sides}.")
    sides = sorted(set(map(int, sides)))
    maps = train_maps(X, [Lattice((side, side)) for side in sides], seed=seed, progress=progress)
    return dict(zip(sides, maps, strict=True))
