"""The coordinates in which maps are trained and searched: centred, scaled, float32, and no wider than needed."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from somviz.compute.parallel import Cores, Progress, chunks, kernel, quiet
from somviz.compute.pca import principal_axes

LIMIT = 2.0**50  # a sum of squares of such values still fits float32
NARROW = 64  # so few columns cost less to keep than to project
SHORT = 256  # and so do the columns of so few rows
RESIDUAL_SHARE = 0.12  # of the variance, that the principal axes may leave out
MOST_AXES = 255
CENTRE_SAMPLE, AXES_SAMPLE = 63, 1_024  # rows
BLOCK_CELLS = 1 << 17
FENCE = 8  # times the distance from the centre that holds 99% of the rows


@dataclass(frozen=True)
class Frame:
    """Turns rows into points that, but for rounding, are never farther apart than the rows times `scale`.

    With `axes`, a point is a row's leading principal components and then the length of what they leave out.
    """

    centre: np.ndarray
    scale: float  # a power of two, so that it rounds nothing
    fence: float = LIMIT  # no value pulls a unit from farther out than this
    axes: np.ndarray | None = None

    @property
    def width(self) -> int:
        """How many of a point's coordinates are linear in its row, and so can be averaged."""
        return len(self.centre if self.axes is None else self.axes)

    @property
    def rounding(self) -> float:
        """The most that rounding moves a point, as a share of its length."""
        return 2.0**-22 * (1 if self.axes is None else math.sqrt(len(self.centre)))

    def points(self, X: np.ndarray, cores: Cores, progress: Progress = quiet) -> tuple[np.ndarray, bool]:
        """Returns the point of each row, and whether any value is missing. Those stay NaN, and spoil a projection."""
        points = np.empty((len(X), self.width + (self.axes is not None)), np.float32)

        def place(rows: slice) -> bool:
            if self.axes is None:
                return self._standardise(X[rows], points[rows])
            block = np.empty(X[rows].shape)
            gaps = self._standardise(X[rows], block)
            points[rows, :-1] = scores = block @ self.axes.T
            points[rows, -1] = np.sqrt(np.maximum(np.vecdot(block, block) - np.vecdot(scores, scores), 0))
            return gaps

        return points, any(cores.map(place, chunks(len(X), max(64, BLOCK_CELLS // X.shape[1])), progress))

    def rows(self, points: np.ndarray) -> np.ndarray:
        """Returns points, given by their first `width` coordinates, in the caller's columns."""
        return self.centre + (points.astype(np.float64) if self.axes is None else points @ self.axes) / self.scale

    def _standardise(self, X: np.ndarray, out: np.ndarray) -> bool:
        """Fills `out`, and tells whether X has missing values."""
        if _standardise(frozen(X), self.centre, self.scale, out):
            return False
        if np.isinf(X).any():
            raise ValueError("A map needs values that are finite or missing (NaN), and these hold infinity.")
        out[np.isnan(X)] = np.nan
        return True


def fit_frame(X: np.ndarray, order: np.ndarray, progress: Progress = quiet) -> Frame:
    """Returns a frame that suits X, judged on the first rows in `order`. Quantiles keep outliers from deciding it."""
    few = np.nan_to_num(X[order[:CENTRE_SAMPLE]].astype(np.float64), nan=np.nan, posinf=0, neginf=0)  # refused below
    centre = np.sort(few, axis=0)[np.isfinite(few).sum(axis=0) // 2, np.arange(X.shape[1])]  # NaN sorts last
    unseen = np.isnan(centre)
    centre[unseen] = np.nan_to_num(np.fmin.reduce(X[:, unseen]))
    spread = _quantile(_farthest(few, centre), 0.5) or _farthest([np.fmin.reduce(X), np.fmax.reduce(X)], centre).max()
    frame = Frame(centre, 2.0 ** -max(math.frexp(spread)[1], -1_000))

    sample = np.empty((min(len(X), AXES_SAMPLE), X.shape[1]))
    if gaps := frame._standardise(X[order[:AXES_SAMPLE]], sample):
        sample = np.nan_to_num(sample)
    lengths = np.sqrt(np.vecdot(sample, sample))
    radius = _quantile(lengths, 0.99) or LIMIT
    frame = replace(frame, fence=min(FENCE * radius, LIMIT))
    if gaps or X.shape[1] <= NARROW or len(X) <= SHORT:
        return frame
    sample *= (radius / np.maximum(lengths, radius))[:, None]
    return replace(frame, axes=_leading_axes(sample, progress))


def frozen(X: np.ndarray) -> np.ndarray:
    """A read-only, contiguous view in floats: numba would compile again for each other kind of array."""
    view = np.ascontiguousarray(X, np.float32 if X.dtype == np.float32 else np.float64).view()
    view.flags.writeable = False
    return view


def _farthest(rows: ArrayLike, centre: np.ndarray) -> np.ndarray:
    """Returns how far each row is from the centre in any one column that it has."""
    return np.fmax.reduce(np.abs(np.subtract(rows, centre)), axis=1, initial=0)


def _quantile(distances: np.ndarray, share: float) -> float:
    """Returns a quantile of the distances that are not zero, since most rows may be the same."""
    ranked = np.sort(distances[distances > 0])
    return float(ranked[int(share * (len(ranked) - 1))]) if len(ranked) else 0.0


def _leading_axes(sample: np.ndarray, progress: Progress) -> np.ndarray | None:
    """Principal axes that hold most of the variance, if far fewer of them will do than there are columns."""
    variances = sample.var(axis=0)
    columns = int(np.count_nonzero(variances > 1e-20 * variances.max()))
    if columns <= NARROW:
        return None
    found = principal_axes(sample, min(columns // 2, len(sample), MOST_AXES), progress=progress)
    held = np.cumsum(found.variances) * (len(sample) - 1) / len(sample)
    needed = int(np.searchsorted(held, (1 - RESIDUAL_SHARE) * variances.sum())) + 1
    # With the residual's length, the points fill whole vector registers.
    return found.axes[: max(needed | 15, 31)] if needed <= len(held) else None


@kernel
def _standardise(X: np.ndarray, centre: np.ndarray, scale: float, out: np.ndarray) -> bool:
    """Fills `out`, and tells whether all of X is finite."""
    finite = True
    for row in range(X.shape[0]):
        for column in range(X.shape[1]):
            out[row, column] = min(max((X[row, column] - centre[column]) * scale, -LIMIT), LIMIT)
            finite &= abs(X[row, column]) < np.inf
    return finite
