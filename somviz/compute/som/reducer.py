"""The SOM as a reducer: an object's d features are the coordinates of its unit on a d-dimensional lattice."""

import numpy as np

from somviz.compute.parallel import Progress, quiet
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.trainer import train_maps

SIDES = {1: 2_500, 2: 50, 3: 15, 4: 7}  # the paper's: about as many units for each d


def lattice_shape(d: int) -> tuple[int, ...]:
    if d not in SIDES:
        raise ValueError(f"A lattice gives 1 to {max(SIDES)} features, not {d}.")
    return (SIDES[d],) * d


def som_features(X: np.ndarray, d: int, *, seed: int, progress: Progress = quiet) -> np.ndarray:
    """The lattice coordinates of each row, as floats of shape (n, d)."""
    (trained,) = train_maps(X, [Lattice(lattice_shape(d))], seed=seed, progress=progress)
    return trained.lattice.coordinates(trained.units).astype(np.float64)
