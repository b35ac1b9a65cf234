"""Fields on a map: hits, convolution, and the entropy of each class beside its chance level."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somviz.compute.chance import expected_entropies, rungs_around, sample_convolved_entropy
from somviz.compute.entropies import Floats, Ints, hit_entropies
from somviz.compute.parallel import Progress, all_cores, chunks, quiet, stage
from somviz.compute.som.lattice import Grid, Lattice
from somviz.compute.som.masks import mask_on, mirrored_convolution

CLASSES_PER_CHUNK = 16


def hit_field(units: NDArray[np.integer], lattice: Lattice) -> Floats:
    """Returns P_i, the share of the objects whose unit is i, in the lattice's shape. With no objects, all zeros."""
    return count_hits(units, lattice).reshape(lattice.shape) / max(len(units), 1)


def count_hits(units: NDArray[np.integer], lattice: Lattice) -> Ints:
    """Counts the objects on each unit."""
    if len(units) and not 0 <= np.min(units) <= np.max(units) < lattice.size:
        raise ValueError(f"The units of a {lattice.title} map run from 0 to {lattice.size - 1}.")
    return np.bincount(np.asarray(units, np.int64), minlength=lattice.size)


def default_radius(lattice: Lattice) -> int:
    """Returns log₂ of the mean side, rounded: 2, 4, 6 and 8 for the sides 4, 16, 64 and 256."""
    return max(1, round(float(np.log2(lattice.size)) / 2))


def convolve(field: ArrayLike, radius: int, grid: Grid = "square") -> Floats:
    """Smooths a field with the triangular mask. Its sum is kept, and a flat field stays flat.

    Parameters
    ----------
    field : array-like of shape (rows, columns)
        A value for each unit. A square grid may have any number of axes.
    radius : int
        The mask weighs r − |i| at |i| < r steps: along each axis in turn on a square grid, and in any direction on
        a hexagonal one. Radius 1 changes nothing.
    grid : {"square", "hex"}

    Returns
    -------
    ndarray of the field's shape
    """
    values, radius = _checked(field), _checked_radius(radius)
    if grid == "square":
        return mirrored_convolution(values, radius)
    return mask_on(Lattice.checked(values.shape, grid), radius).convolve(values)


def entropy(field: ArrayLike) -> float:
    """Returns H = −Σ P_i log₂ P_i.

    Parameters
    ----------
    field : array-like
        Counts or probabilities, one for each unit.

    Returns
    -------
    float
        In bits. NaN if the field is all zeros.
    """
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
    """Returns H / log₂ K for a field of K units.

    Parameters
    ----------
    field : array-like
        Counts or probabilities, one for each unit.

    Returns
    -------
    float
        0 when one unit has it all, and 1 when the field is flat. NaN if it is all zeros, or K is 1.
    """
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
    compactness: Floats
    """Chance less the convolved entropy, both with a mask that spills over the border, so that no place is favoured."""


def class_entropies(
    units: NDArray[np.integer],
    lattice: Lattice,
    starts: Ints,
    members: Ints,
    *,
    radius: int,
    seed: int,
    progress: Progress = quiet,
) -> ClassEntropies:
    """Measures each class `members[starts[c]:starts[c + 1]]`, where `units` places every object on the map."""
    hits, radius = count_hits(units, lattice), _checked_radius(radius)
    member_units, starts = np.asarray(units[members], np.int64), np.array(starts, np.int64)
    sizes = np.diff(starts)
    filled = sizes > 0
    rungs = rungs_around(sizes[filled], len(units))
    pool = np.repeat(np.arange(len(hits)), hits)  # sorted, so that chance does not depend on the order of the rows
    plain = hit_entropies(member_units, starts)
    plain_chance = np.where(sizes == len(units), plain, expected_entropies(hits, sizes))

    def beside_chance(spill: bool, report: Progress) -> tuple[Floats, Floats]:
        if radius == 1:
            return plain, plain_chance
        entropies = mask_on(lattice, radius, spill=spill).entropies
        bits, chance = np.full((2, len(sizes)), np.nan)

        def measure(classes: slice) -> None:
            bits[classes] = entropies(member_units, starts[classes.start : classes.stop + 1])

        def sample(size: int) -> float:
            return sample_convolved_entropy(pool, size, entropies, lattice.size, seed)

        with all_cores() as cores:
            cores.map(measure, chunks(len(sizes), CLASSES_PER_CHUNK), stage(report, 0, 0.5))
            samples = cores.map(sample, rungs, stage(report, 0.5, 1))
        if filled.any():
            chance[filled] = np.interp(np.log(sizes[filled]), np.log(rungs), samples)
        return bits, chance

    convolved, convolved_chance = beside_chance(False, stage(progress, 0, 0.5))
    spilled, spilled_chance = beside_chance(True, stage(progress, 0.5, 1))
    progress(1)
    most = np.log2(lattice.size)
    relative = np.minimum(np.array([plain, plain_chance, convolved, convolved_chance]) / most, 1)
    return ClassEntropies(*np.vstack([relative, (spilled_chance - spilled) / most]))


def _checked_radius(radius: int) -> int:
    if not isinstance(radius, int | np.integer) or radius < 1:
        raise ValueError(f"The radius must be a whole number from 1 up, not {radius!r}.")
    return int(radius)


def _checked(field: ArrayLike) -> Floats:
    values = np.asarray(field, np.float64)
    if values.ndim == 0 or values.size == 0:
        raise ValueError(f"A field is an array with a value for each unit, not one of shape {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError("The field has a missing or infinite value.")
    return values
