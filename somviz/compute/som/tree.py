"""The tree-structured SOM: flat maps of growing size, each started from the one before."""

from collections.abc import Iterable

import numpy as np

from somviz.compute.parallel import Progress, quiet
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.trainer import TrainedMap, train_maps

PAPER_SIDES = (4, 16, 64, 256)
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


def train_tree(
    X: np.ndarray, lattices: Iterable[Lattice], *, seed: int, progress: Progress = quiet
) -> dict[Lattice, TrainedMap]:
    """Trains a map on each lattice. A map is the same whichever others are asked for."""
    return {trained.lattice: trained for trained in train_maps(X, list(lattices), seed=seed, progress=progress)}
