"""How far to trust a score: intervals, paired tests, and classes beside chance."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc, ndtri, stdtr, stdtrit

if TYPE_CHECKING:  # pages call this module, and need not wait for numba
    from somviz.compute.knn import Score

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

WIDENING = 2.0  # of variances: neighbours vote on each other, so their scores tend to come in pairs
TAIL = 0.025
LEAST_DISPERSION = 0.2  # that of five independent votes
BLOCK_CELLS = 2**18


@dataclass(frozen=True, eq=False)
class ClassScores:
    """An entry for each class of the labelling."""

    score: Floats
    """The mean over its scored members, or NaN if it has none."""
    chance: Floats
    scored: Ints
    above_chance: NDArray[np.bool_]
    judgeable: NDArray[np.bool_]
    """Whether the best score that it could have had would be clearly above chance."""


def standard_error(score: "Score") -> float:
    """Clustered and widened. NaN if there is nothing to score."""
    if not len(score.scores):
        return np.nan
    return float(np.sqrt(WIDENING * _variance(score.scores, _strata(score), score.clusters)))


def interval(score: "Score") -> tuple[float, float]:
    """The 95% interval of a score, or NaNs.

    It is Wilson's, with the measured variance in place of the binomial one, so it stays within 0 and 1.
    It spans two counts of trials: the one that the variance implies, and a cautious one, which leaves
    room for failures that a small sample happened not to hold.
    """
    if not len(score.scores):
        return np.nan, np.nan
    value, weights = float(score.score), _weights(_strata(score))
    clusters = _effective_count(weights, score.clusters)
    # Groups may fail as wholes, so each is one trial, unless both hits and misses are seen spread over many.
    mixing = min(_effective_count(weights * part, score.clusters) for part in (score.scores, 1 - score.scores))
    count = min(clusters * mixing, _effective_count(weights, score.owners) / WIDENING)
    margin = stdtrit(max(clusters - 1, 1), TAIL) * standard_error(score)
    pulls = np.array([1 / (1 + count / ndtri(TAIL) ** 2), margin**2 / (margin**2 + value * (1 - value) or 1)])
    centres, reaches = value + pulls * (0.5 - value), np.hypot((1 - pulls) * margin, pulls / 2)
    return float(np.clip(min(centres - reaches), 0, value)), float(np.clip(max(centres + reaches), value, 1))


def p_value(a: "Score", b: "Score") -> float:
    """The two-sided paired test of two scores of one labelling, on the memberships that both scored."""
    keys_a, keys_b = (score.owners * len(a.class_chance) + score.classes for score in (a, b))
    _, in_a, in_b = np.intersect1d(keys_a, keys_b, assume_unique=True, return_indices=True)
    differences = np.round(a.scores[in_a] - b.scores[in_b], 12)  # shared votes add up with rounding
    if not differences.any():
        return 1.0
    strata, clusters = _strata(a)[in_a], a.clusters[in_a]
    weights = _weights(strata)
    freedom = _effective_count(weights, clusters) - 1
    if freedom < 1e-9:
        return 1.0
    # McNemar's variance is the floor, or a few differences that happen to be equal would prove anything.
    floor = float(np.sum(np.bincount(_dense(a.owners[in_a]), weights * differences) ** 2))
    variance = WIDENING * max(_variance(differences, strata, clusters), floor)
    return float(2 * stdtr(freedom, -abs(weights @ differences) / np.sqrt(variance))) if variance else 1.0


def holm(p_values: ArrayLike) -> Floats:
    """Each p-value, adjusted for all the others by Holm's step-down rule. NaN stays so, and is no test."""
    values = np.asarray(p_values, np.float64)
    rising = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    adjusted = np.full(len(values), np.nan)
    adjusted[rising] = np.minimum(np.maximum.accumulate(values[rising] * np.arange(len(rising), 0, -1)), 1)
    return adjusted


def by_class(score: "Score") -> ClassScores:
    """Each class beside its chance level, by a one-sided binomial test at 2.5% on its independent members."""
    size, chance = len(score.class_chance), np.array(score.class_chance)
    scored = np.bincount(score.classes, minlength=size)
    with np.errstate(invalid="ignore", divide="ignore"):
        means = np.bincount(score.classes, score.scores, size) / scored
        cell_of, cell_classes = _cells(score.classes, score.clusters)
        clusters = scored**2 / np.bincount(cell_classes, np.bincount(cell_of) ** 2, size)
        trials = np.minimum(clusters, scored / WIDENING) / _dispersion(score, means)

        def clear(rates: Floats, level: Floats) -> NDArray[np.bool_]:
            return (rates > level) & (betainc(rates * trials, (1 - rates) * trials + 1, level) < TAIL)

        # A vote that never erred would give each class its own share of the objects.
        level = chance if score.overlapping else scored / scored.sum()
        above = clear(means, chance)
        return ClassScores(means, chance, scored, above, above | clear(score.class_best, level))


def join(a: NDArray[np.floating], b: NDArray[np.floating]) -> NDArray[np.floating]:
    """Two descriptors side by side, each with a total variance of 1, or of 0 if it is constant."""
    if len(a) != len(b):
        raise ValueError(f"The descriptors have {len(a):,} and {len(b):,} rows, so they are not of the same objects.")
    # The vote allows for rounding by dtype, so the coarser one rules.
    kind = np.float32 if np.float32 in (a.dtype, b.dtype) else np.float64
    joined: NDArray = np.empty((len(a), a.shape[1] + b.shape[1]), kind)
    for part, target in ((a, joined[:, : a.shape[1]]), (b, joined[:, a.shape[1] :])):
        _write_with_unit_variance(part, target)
    return joined


def _write_with_unit_variance(X: NDArray[np.floating], target: NDArray[np.floating]) -> None:
    if not X.size:
        return
    step = max(1, BLOCK_CELLS // X.shape[1])
    blocks = [slice(start, start + step) for start in range(0, len(X), step)]
    # From the first row and in units of the largest value, no square overflows or drowns in an offset.
    origin, size = X[0].astype(np.float64), float(max(X.max(), -X.min())) or 1.0
    sums, squares = np.zeros(X.shape[1]), 0.0
    for rows in blocks:
        moved = (X[rows] - origin) / size
        sums += moved.sum(axis=0)
        squares += np.einsum("ij,ij->", moved, moved)
    spread = size * np.sqrt(max(squares / len(X) - np.sum((sums / len(X)) ** 2), 0)) or 1.0
    narrowed = target.dtype != X.dtype  # an offset would then use up the digits
    for rows in blocks:
        target[rows] = (X[rows] - (origin if narrowed else np.zeros(1))) / spread


def _dispersion(score: "Score", means: Floats) -> float:
    """The variance of scores within classes, over that of a coin. A share of several votes varies less than a coin."""
    expected = means[score.classes]
    of_coins = np.sum(expected * (1 - expected))
    if not score.overlapping or of_coins < 1e-9:
        return 1.0
    return max(float(np.sum((score.scores - expected) ** 2) / of_coins), LEAST_DISPERSION)


def _strata(score: "Score") -> Ints:
    """A score is the mean of the means of its strata: the classes for precision, and all objects for accuracy."""
    return score.classes if score.overlapping else np.zeros_like(score.classes)


def _weights(strata: Ints) -> Floats:
    counts = np.bincount(strata)
    return 1 / (counts[strata] * np.count_nonzero(counts))


def _variance(values: Floats, strata: Ints, clusters: Ints) -> float:
    """The variance of the mean of the strata's means, if only the clusters are independent."""
    weights = _weights(strata)
    means = np.bincount(strata, values)[strata] / np.bincount(strata)[strata]
    # A cluster that makes up the share h of a stratum pulls the stratum's mean towards itself.
    cell_of, _ = _cells(strata, clusters)
    rest = 1 - np.bincount(cell_of)[cell_of] / np.bincount(strata)[strata]
    residuals = np.where(rest > 0, (values - means) / np.sqrt(np.where(rest > 0, rest, 1)), values - weights @ values)
    return float(np.sum(np.bincount(_dense(clusters), weights * residuals) ** 2))


def _effective_count(weights: Floats, clusters: Ints) -> float:
    """Kish's number of equal clusters that these are worth, and 1 if they weigh nothing."""
    totals = np.bincount(_dense(clusters), weights)
    return float(totals.sum() ** 2 / np.sum(totals**2)) if totals.any() else 1.0


def _cells(strata: Ints, clusters: Ints) -> tuple[Ints, Ints]:
    """A cell is the part of one cluster in one stratum. Gives the cell of each entry, and the stratum of each cell."""
    width = int(clusters.max(initial=0)) + 1
    cells, cell_of = np.unique(strata * width + clusters, return_inverse=True)
    return cell_of, cells // width


def _dense(codes: Ints) -> Ints:
    return np.unique(codes, return_inverse=True)[1]
