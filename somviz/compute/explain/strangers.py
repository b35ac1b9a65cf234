"""Tells new rows that are unlike any known one."""

import numpy as np
from numpy.typing import NDArray

from somviz.compute.knn.neighbours import nearest_neighbours
from somviz.compute.knn.points import Ints
from somviz.compute.matrices import Matrix, squared_lengths, stacked_rows
from somviz.compute.sampling import seeded_rows

REFERENCES = 2_000
"""Known rows whose distances to the others say what is usual."""
LENGTH_FACTOR = 3


def far_from_all(known: Matrix, new: Matrix, groups: Ints, rate: float, seed: int) -> NDArray[np.bool_]:
    """Marks the new rows that lie further from their nearest known row than all but `rate` of the known ones do.

    A known row is measured to the nearest outside its group, as a new one from a new group would be.
    """
    references = seeded_rows(len(known), REFERENCES, seed)
    usual = nearest_neighbours(known, 1, queries=references, groups=groups)[0]
    if not np.isfinite(usual).any():
        return np.zeros(len(new), bool)
    is_new = np.arange(len(known) + len(new)) >= len(known)
    both = stacked_rows([known, new])
    found = nearest_neighbours(both, 1, queries=np.flatnonzero(is_new), groups=is_new.astype(np.int64))[0]
    return found[:, 0] > np.quantile(usual[np.isfinite(usual)], 1 - rate, method="higher")


def out_of_scale(known: Matrix, new: Matrix) -> NDArray[np.bool_]:
    """Marks the new rows that are several times longer than every known row, or several times shorter.

    Scaling rows to unit length, or values to their ranks, would hide that. Short rows are usual near the origin.
    """
    usual, found = (np.sqrt(squared_lengths(rows)) for rows in (known, new))
    away = usual.min() > np.median(usual) / LENGTH_FACTOR
    return (found > LENGTH_FACTOR * usual.max()) | (away & (found < usual.min() / LENGTH_FACTOR))
