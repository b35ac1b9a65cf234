"""Fields on a map: hits, convolution, and the entropy of each class beside its chance level."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import convolve1d

from somviz.compute.chance import expected_entropies, rungs_around, sample_convolved_entropy
from somviz.compute.entropies import Floats, Ints, convolved_entropies, hit_entropies
from somviz.compute.parallel import Progress, all_cores, chunks, quiet, stage

CLASSES_PER_CHUNK = 16


def hit_field(units: NDArray[np.integer], side: int) -> Floats:
    """P_i, the share of the objects whose unit is i. With no objects, all zeros."""
    return _count_hits(units, side).reshape(side, side) / max(len(units), 1)


def default_radius(side: int) -> int:
    """log₂ of the side, rounded: 2, 4, 6 and 8 for the sides 4, 16, 64 and 256."""
    return max(1, round(float(np.log2(side))))


def convolve(field: ArrayLike, radius: int) -> Floats:
    """Smooth a field along each axis with the triangular mask (r − |i|) / r², for |i| < r.

    The border mirrors, so the sum is kept and a flat field stays flat. Radius 1 changes nothing.
    """
    smooth, weights = _checked(field), _triangle(radius)
    for axis in range(smooth.ndim):
        smooth = convolve1d(smooth, weights / weights.sum(), axis, mode="reflect")
    return smooth


def entropy(field: ArrayLike) -> float:
    """H = −Σ P_i log₂ P_i, in bits, of a field of counts or probabilities. NaN if it is all zeros."""
    values = _checked(field)
    if values.min() < 0:
        raise ValueError("Entropy needs counts or probabilities, but the field has a negative value.")
    if not values.any():
        return np.nan
    shares = values / values.max()
    shares /= shares.sum()
    shares = shares[shares > 0]
    return abs(float((shares * np.log2(shares)).sum()))


def relative_entropy(field: ArrayLike) -> float:
    """H / log₂ K for a field of K units: 0 when one unit has it all, 1 when it is flat. NaN if K is 1."""
    bits, units = entropy(field), np.size(field)
    return min(bits / float(np.log2(units)), 1.0) if units > 1 else np.nan


@dataclass(frozen=True, eq=False)
class ClassEntropies:
    """Relative entropies, one per class, and NaN for an empty class.

    Chance is the mean for as many objects drawn at random: exact before convolution, within 0.01 after.
    """

    entropy: Floats
    entropy_chance: Floats
    convolved: Floats
    convolved_chance: Floats


def class_entropies(
    units: NDArray[np.integer],
    side: int,
    starts: Ints,
    members: Ints,
    *,
    radius: int,
    seed: int,
    progress: Progress = quiet,
) -> ClassEntropies:
    """The entropies of each class `members[starts[c]:starts[c + 1]]`, where `units` places every object on the map."""
    hits, mask = _count_hits(units, side), _mask_matrix(side, radius)
    member_units, starts = np.asarray(units[members], np.int64), np.array(starts, np.int64)
    sizes = np.diff(starts)
    filled = sizes > 0
    rungs = rungs_around(sizes[filled], len(units))
    pool = np.repeat(np.arange(len(hits)), hits)  # sorted, so that chance does not depend on the order of the rows
    convolved, convolved_chance = np.full((2, len(sizes)), np.nan)

    def measure(classes: slice) -> None:
        convolved[classes] = convolved_entropies(member_units, starts[classes.start : classes.stop + 1], mask, radius)

    def sample(size: int) -> float:
        return sample_convolved_entropy(pool, size, mask, radius, seed)

    with all_cores() as cores:
        cores.map(measure, chunks(len(sizes), CLASSES_PER_CHUNK), stage(progress, 0, 0.5))
        samples = cores.map(sample, rungs, stage(progress, 0.5, 1))
    if filled.any():
        convolved_chance[filled] = np.interp(np.log(sizes[filled]), np.log(rungs), samples)
    plain = hit_entropies(member_units, starts)
    plain_chance = np.where(sizes == len(units), plain, expected_entropies(hits, sizes))
    if radius == 1:
        convolved, convolved_chance = plain, plain_chance
    progress(1)
    columns = (plain, plain_chance, convolved, convolved_chance)
    return ClassEntropies(*(np.minimum(bits / np.log2(len(hits)), 1) for bits in columns))


def _triangle(radius: int) -> Floats:
    if not isinstance(radius, int | np.integer) or radius < 1:
        raise ValueError(f"The radius must be a whole number from 1 up, not {radius!r}.")
    return float(radius) - np.abs(np.arange(1 - int(radius), radius))


@lru_cache(maxsize=8)
def _mask_matrix(side: int, radius: int) -> Floats:
    """Row j is a hit at j after convolution along one axis, times r² to keep it whole. The matrix is symmetric."""
    return convolve1d(np.eye(side), _triangle(radius), mode="reflect")


def _count_hits(units: NDArray[np.integer], side: int) -> Ints:
    if len(units) and not 0 <= np.min(units) <= np.max(units) < side**2:
        raise ValueError(f"The units of a map of side {side} run from 0 to {side**2 - 1}.")
    return np.bincount(np.asarray(units, np.int64), minlength=side**2)


def _checked(field: ArrayLike) -> Floats:
    values = np.asarray(field, np.float64)
    if values.ndim == 0 or values.size == 0:
        raise ValueError(f"A field is an array with a value for each unit, not one of shape {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError("The field has a missing or infinite value.")
    return values
