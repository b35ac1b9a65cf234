"""Search by example: marks on objects become fields on the maps, and the fields score every object."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somviz.compute.entropies import Floats, Ints
from somviz.compute.fields import convolve, default_radius, hit_field
from somviz.compute.som.lattice import Lattice, Side


def relevance_field(relevant_units: ArrayLike, rejected_units: ArrayLike, side: Side | Lattice) -> Floats:
    """Returns +1/n at the units of n relevant objects and −1/m at those of m rejected ones, convolved."""
    lattice = side if isinstance(side, Lattice) else Lattice.of_side(side)
    liked, unliked = (hit_field(np.asarray(units, np.int64), lattice) for units in (relevant_units, rejected_units))
    return convolve(liked - unliked, default_radius(lattice), lattice.grid)


def rank(
    maps: Sequence[tuple[Side | Lattice, NDArray[np.integer]]], fields: Sequence[Floats], seen: ArrayLike, count: int
) -> tuple[Ints, Floats]:
    """Returns the `count` best objects not in `seen`, best first, and their scores.

    A map is its side and the unit of every object. An object's score is the sum of the fields at its units.
    """
    if not maps:
        raise ValueError("A search needs at least one map.")
    scores = np.zeros(len(maps[0][1]))
    for (_, units), field in zip(maps, fields, strict=True):
        scores += field.ravel()[units]
    best = best_unseen(scores, seen, count)
    return best, scores[best]


def best_unseen(scores: Floats, seen: ArrayLike, count: int) -> Ints:
    """Returns the unseen objects that score highest. A fixed shuffle breaks ties, as rows are often sorted by class."""
    if count < 0:
        raise ValueError(f"The number of objects to show cannot be {count}.")
    unseen = np.ones(len(scores), bool)
    unseen[np.asarray(seen, np.int64)] = False
    shuffled = np.random.default_rng(0).permutation(len(scores))
    candidates = shuffled[unseen[shuffled]]
    costs = -scores[candidates]
    if count < len(candidates):
        close = costs <= np.partition(costs, count)[count]
        candidates, costs = candidates[close], costs[close]
    return candidates[np.argsort(costs, kind="stable")[:count]]
