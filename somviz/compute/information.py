"""How much two maps of the same objects say about each other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from somviz.compute.chance import expected_entropies
from somviz.compute.entropies import Floats, Ints, hit_entropies


@dataclass(frozen=True)
class SharedInformation:
    """All three are NaN if either map has a single occupied unit."""

    relative: float
    chance: float
    """The mean of `relative` over all shuffles of the objects on one map."""
    adjusted: float
    """(relative − chance) / (1 − chance). NaN if chance is 1, as when every object has a unit to itself."""


def relative_mutual_information(units_a: ArrayLike, units_b: ArrayLike) -> float:
    """Returns I(A, B) / min(H(A), H(B)) for two maps.

    Parameters
    ----------
    units_a, units_b : array of shape (n,)
        Each object's unit on each map.

    Returns
    -------
    float
        From 0 to 1, or NaN if either entropy is 0.
    """
    maps = _MapPair(units_a, units_b)
    return maps.relative(maps.entropies_of_b_within_a())


def shared_information(units_a: ArrayLike, units_b: ArrayLike) -> SharedInformation:
    """Relative mutual information beside its chance level, which is exact."""
    maps = _MapPair(units_a, units_b)
    relative = maps.relative(maps.entropies_of_b_within_a())
    # After a shuffle, the objects on a unit of A are a random class on B.
    chance = maps.relative(expected_entropies(maps.hits_b, maps.hits_a))
    if chance > 1 - 1e-9:
        return SharedInformation(relative, 1.0, np.nan)
    return SharedInformation(relative, chance, (relative - chance) / (1 - chance))


class _MapPair:
    def __init__(self, units_a: ArrayLike, units_b: ArrayLike) -> None:
        a, b = np.asarray(units_a), np.asarray(units_b)
        if a.ndim != 1 or a.shape != b.shape or not a.size:
            raise ValueError(f"Give one unit per object on each map, not arrays of shapes {a.shape} and {b.shape}.")
        (self.a, self.hits_a), (self.b, self.hits_b) = _renumber(a), _renumber(b)

    def entropies_of_b_within_a(self) -> Floats:
        """H(B | A = i) for each occupied unit i."""
        narrow = self.a.astype(np.min_scalar_type(len(self.hits_a) - 1))  # up to 16 bits get a radix sort
        return hit_entropies(self.b[np.argsort(narrow, kind="stable")], np.append(0, np.cumsum(self.hits_a)))

    def relative(self, conditional: Floats) -> float:
        """I / min(H(A), H(B)), where I = H(B) − Σ P_i H(B | A = i)."""
        everything = np.array([0, len(self.a)])
        entropy_a, entropy_b = (hit_entropies(units, everything)[0] for units in (self.a, self.b))
        if min(entropy_a, entropy_b) == 0:
            return np.nan
        information = entropy_b - np.average(conditional, weights=self.hits_a)
        return float(np.clip(information / min(entropy_a, entropy_b), 0, 1))


def _renumber(units: np.ndarray) -> tuple[Ints, Ints]:
    """Number the occupied units from 0. Gives each object's new number, and the hits of each."""
    if units.dtype.kind == "f" and not np.isfinite(units).all():
        raise ValueError("Every object needs a unit on both maps, but one is missing or infinite.")
    if units.dtype.kind not in "iu" or units.min() < 0 or units.max() > 2**20:
        units = np.unique(units, return_inverse=True)[1]
    hits = np.bincount(units.astype(np.int64, copy=False))
    return (np.cumsum(hits > 0) - 1)[units], hits[hits > 0]
