"""The batch rule: each unit moves to the mean of the rows, weighted by a Gaussian of lattice distance to their units.

    w_j = Σ_i h(j, unit_i) x_i / Σ_i h(j, unit_i)

Both sums are a total per unit, blurred along each axis of the lattice in turn. Where values are missing, each
column's sums run over the rows that have it.
"""

import math
from functools import lru_cache

import numpy as np

from somviz.compute.parallel import Cores, Progress, chunks, kernel
from somviz.compute.som.frame import Frame, frozen
from somviz.compute.som.lattice import Lattice

STRIP_CELLS = 1 << 18  # of a field that is blurred in one go, and should stay in the cache
SPAN = 2_048  # cells that every tap is applied to before the next ones, for the same reason
INTERPOLATION_WIDTH = 0.8  # blurs a doubled lattice about as bilinear interpolation does


class Neighbourhood:
    """The rule for one assignment of `rows` to `units`, with a Gaussian whose deviation is `width` units."""

    def __init__(self, lattice: Lattice, width: float, rows: np.ndarray, units: np.ndarray) -> None:
        self._lattice, self._width, self._rows, self._units = lattice, width, rows, units
        self.hits = np.bincount(units, minlength=lattice.size)
        self._weights = blur(self.hits.astype(np.float32)[:, None], lattice, width)
        self.unreached = np.flatnonzero(self._weights == 0)
        """The units with no row near enough to have a mean."""
        self._weights[self.unreached] = 1

    def means(
        self, X: np.ndarray, frame: Frame, dtype: type, cores: Cores, progress: Progress, *, gaps: bool = False
    ) -> np.ndarray:
        """Returns each unit's mean of the rows of X, which are summed in the frame to keep their digits.

        With `gaps`, X may hold NaN, and a mean is NaN where no row within reach has that column.
        """
        X, size, width = frozen(X), self._lattice.size, len(frame.centre)
        means: np.ndarray = np.empty((size, width), dtype)

        def average(columns: slice) -> None:
            totals = np.zeros((size, columns.stop - columns.start), np.float32)
            counts = np.zeros_like(totals) if gaps else None
            _add_rows(X, columns.start, frame.centre, frame.scale, frame.fence, self._rows, self._units, totals, counts)
            totals = blur(totals, self._lattice, self._width)
            if counts is not None:
                present = blur(counts, self._lattice, self._width) / self._weights
                totals /= np.where(present > 0, present, np.nan)
            _divide(totals, self._weights, columns.start, frame.centre, frame.scale, means)

        # Columns are independent, so strips of them suit both the cache and the threads.
        strips = math.ceil(max(size, len(self._rows) / 4) * width / STRIP_CELLS)
        cores.map(average, chunks(width, 16 * math.ceil(width / strips / 16)), progress)
        return means


def interpolate(codebook: np.ndarray, coarse: Lattice, fine: Lattice) -> np.ndarray:
    """Spreads a coarse lattice's codebook over a finer one."""
    copies = codebook.take(fine.units_on(coarse), axis=0)
    weights = np.ones((fine.size, 1), np.float32)
    return blur(copies, fine, INTERPOLATION_WIDTH) / blur(weights, fine, INTERPOLATION_WIDTH)


def blur(fields: np.ndarray, lattice: Lattice, width: float) -> np.ndarray:
    """Convolves each column, a value per unit, with a Gaussian of distance in the plane. It overwrites `fields`."""
    *others, last = _separable_gaussian(lattice, width)
    parts = [_along_axes(fields.copy(), lattice, taps) for taps in others]
    blurred = _along_axes(fields, lattice, last)
    for part in parts:
        blurred += part
    return blurred


def _along_axes(fields: np.ndarray, lattice: Lattice, taps: list[np.ndarray]) -> np.ndarray:
    spare, lines = np.empty_like(fields), 1
    for side, own in zip(lattice.shape, taps, strict=True):
        _convolve(fields.reshape(lines, -1), fields.size // (lines * side), own, spare.reshape(lines, -1))
        fields, spare, lines = spare, fields, lines * side
    return fields


@lru_cache(maxsize=256)
def _separable_gaussian(lattice: Lattice, width: float) -> list[list[np.ndarray]]:
    """Returns terms that add up to the Gaussian, each with the taps for every axis."""
    reach = math.ceil(2.5 * width)
    steps = np.arange(-reach, reach + 1)[None]

    def taps(distances: np.ndarray, used: np.ndarray | bool = True) -> np.ndarray:
        return (np.exp(-0.5 * (distances / width) ** 2) * used).astype(np.float32)

    if lattice.grid == "square":
        return [[taps(steps)] * len(lattice.shape)]
    # Rows an even number apart line up. The others lie half a unit to the right of even rows, and left of odd ones.
    down, odd, shifted = steps * lattice.spacing[0], steps % 2 == 1, steps + np.array([[0.5], [-0.5]])
    return [[taps(down, ~odd), taps(steps)], [taps(down, odd), taps(shifted, abs(shifted) < reach)]]


@kernel
def _convolve(lines: np.ndarray, step: int, taps: np.ndarray, out: np.ndarray) -> None:
    """Convolves each line, whose neighbouring units lie `step` cells apart. Lines take the rows of `taps` in turn."""
    length = lines.shape[1]
    for line in range(len(lines)):
        for start in range(0, length, SPAN):
            stop = min(start + SPAN, length)
            for cell in range(np.uint64(start), np.uint64(stop)):
                out[line, cell] = 0
            for tap in range(taps.shape[1]):
                shift, weight = (tap - taps.shape[1] // 2) * step, taps[line % len(taps), tap]
                if weight == 0:
                    continue
                first, last = max(start, -shift), min(stop, length - shift)
                # Unsigned indices cannot count from the end, which lets the loop vectorise.
                for cell in range(last - first):
                    out[line, np.uint64(first + cell)] += weight * lines[line, np.uint64(first + shift + cell)]


@kernel
def _add_rows(
    X: np.ndarray,
    first: int,
    centre: np.ndarray,
    scale: float,
    fence: float,
    rows: np.ndarray,
    units: np.ndarray,
    totals: np.ndarray,
    counts: np.ndarray | None,
) -> None:
    """Adds each row to its unit's totals. With `counts`, it skips missing values and counts the rest."""
    for at in range(len(rows)):
        row, unit = rows[at], units[at]
        for k in range(totals.shape[1]):
            column = np.uint64(first + k)
            value = np.float32(min(max((X[row, column] - centre[column]) * scale, -fence), fence))
            if counts is not None:
                missing = np.isnan(X[row, column])
                counts[unit, k] += np.float32(not missing)
                value = np.float32(0) if missing else value
            totals[unit, k] += value


@kernel
def _divide(
    totals: np.ndarray, weights: np.ndarray, first: int, centre: np.ndarray, scale: float, means: np.ndarray
) -> None:
    for unit in range(len(totals)):
        factor = 1 / np.float64(weights[unit, 0])
        for k in range(totals.shape[1]):
            column = np.uint64(first + k)
            means[unit, column] = centre[column] + totals[unit, k] * factor * (1 / scale)
