"""The correlation dimension: the share of pairs within a distance r grows as r to that power."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from somviz.compute.knn.points import merge_duplicates
from somviz.compute.matrices import Matrix, SparseMatrix, products, squared_lengths
from somviz.compute.parallel import all_cores, chunks
from somviz.compute.sampling import seeded_rows

Floats = NDArray[np.float64]

FEWEST_SAMPLED, MOST_OBJECTS = 300, 3_000
MOST_WORK = 10**9  # pairs × columns
NEAREST_SHARE, SPAN = 0.001, 20  # the scaling range runs from this share of the pairs to SPAN times as many
FEWEST_PAIRS = 10  # at its near end, so with few objects it moves outwards
LARGEST_SHARE = 0.25  # at its far end: beyond that the curve shows the outline of the data
STEPS = 12  # points of the curve across the scaling range
TIE = 1e-5  # distances this close, as a share, differ by rounding


@dataclass(frozen=True, eq=False)
class CorrelationCurve:
    distances: Floats
    """Rising, and all above 0."""
    shares: Floats
    """Of the pairs, at most each distance apart."""
    fitted: NDArray[np.bool_]
    """The scaling range."""
    dimension: float
    """The slope of the fit. NaN with too few objects, or too few different distances in the scaling range."""
    intercept: float
    """ln share = intercept + dimension × ln distance."""
    objects: int
    """The distinct rows that were used."""


def fractal_dimension(X: ArrayLike) -> float:
    """Estimates the correlation dimension of the rows of X, from the nearest 0.1% to 2% of their pairs.

    Parameters
    ----------
    X : array of shape (n, D)
        Duplicate rows count once, and long or wide data is sampled.

    Returns
    -------
    float
        NaN for 40 distinct rows or fewer, and where the nearest pairs are all at one or two distances.
    """
    return correlation_curve(np.asarray(X)).dimension


def correlation_curve(X: Matrix, *, seed: int = 0) -> CorrelationCurve:
    """Returns the points of the log-log plot, and the line through its scaling range."""
    rows = _distinct_sample(X, seed)
    pairs = _pair_distances(rows)
    if not len(pairs):
        return CorrelationCurve(pairs, pairs, np.zeros(0, bool), np.nan, np.nan, len(rows))
    first = max(round(NEAREST_SHARE * len(pairs)), FEWEST_PAIRS)
    ranks = np.rint(first * SPAN ** (np.arange(-3 * STEPS, 3 * STEPS) / STEPS)).astype(int).clip(1, len(pairs))
    counts = np.unique(np.searchsorted(pairs, pairs[ranks - 1] * (1 + TIE), side="right"))
    distances, shares = pairs[counts - 1], counts / len(pairs)
    fitted = (counts >= first) & (counts <= SPAN * first)
    if fitted.sum() < 3 or SPAN * first > LARGEST_SHARE * len(pairs):
        return CorrelationCurve(distances, shares, np.zeros_like(fitted), np.nan, np.nan, len(rows))
    slope, intercept = np.polyfit(np.log(distances[fitted]), np.log(shares[fitted]), 1)
    return CorrelationCurve(distances, shares, fitted, float(slope), float(intercept), len(rows))


def _distinct_sample(X: Matrix, seed: int) -> Matrix:
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X must be a table with a row for each object, not of shape {X.shape}.")
    _, firsts = np.unique(merge_duplicates(X).of_row, return_index=True)
    most = min(max(math.isqrt(2 * MOST_WORK // X.shape[1]), FEWEST_SAMPLED), MOST_OBJECTS)
    return X[firsts[seeded_rows(len(firsts), most, seed)]]


def _pair_distances(rows: Matrix) -> Floats:
    """Returns all that are above 0, in rising order. Dense rows give differences, since products blur the smallest."""
    if isinstance(rows, SparseMatrix):
        points = rows.scaled(1 / rows.largest, np.float64)
        squares = np.add.outer(*[squared_lengths(points)] * 2) - 2 * products(points, points)
        return np.sort(np.sqrt(squares[np.tril(squares > 0, -1)])) * rows.largest
    unit = np.ldexp(0.5, np.frexp(np.abs(rows).max())[1])  # so that no square leaves the range of floats
    dense = rows / np.float64(unit)

    def to_earlier_rows(part: slice) -> Floats:
        distances = np.tril(cdist(dense[part], dense[: part.stop]), part.start - 1)
        return distances[distances > 0]

    with all_cores() as cores:
        return np.sort(np.concatenate(cores.map(to_earlier_rows, chunks(len(dense), 32)))) * float(unit)
