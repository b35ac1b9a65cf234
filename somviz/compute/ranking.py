"""How far to trust a score: intervals, paired tests, and classes beside chance."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc, ndtri, stdtr, stdtrit

if TYPE_CHECKING:  # pages call this module, and need not wait for numba
    from somviz.compute.knn import Score

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

WIDENING = 2.0  # of variances: neighbours vote on each other, so their scores tend to come in pairs
SIGNIFICANT = 0.05
TAIL = SIGNIFICANT / 2
LEAST_DISPERSION = 0.2  # that of five independent votes
WIDEST_LOG = 3.0  # keeps the interval of R² finite with two or three groups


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
    """Returns the clustered and widened standard error, or NaN if there is nothing to score."""
    if not len(score.scores):
        return np.nan
    # R² is a ratio, whose denominator moves with the objects too.
    values = score.scores + (1 - score.score) * score.baseline if score.measure == "r2" else score.scores
    return float(np.sqrt(WIDENING * _variance(values, score.weights, _strata(score), score.clusters)))


def interval(score: "Score", tail: float = TAIL) -> tuple[float, float]:
    """Returns the 95% interval of a score, or one with another chance in each `tail`. NaNs if nothing was scored.

    For a share it is Wilson's, with the measured variance in place of the binomial one, so it stays within 0 and 1.
    It spans two counts of trials: the one that the variance implies, and a cautious one, which leaves
    room for failures that a small sample happened not to hold. For R² it is symmetric in log(1 − R²).
    """
    if not len(score.scores):
        return np.nan, np.nan
    value, weights = float(score.score), score.weights
    clusters = _effective_count(weights, score.clusters)
    margin = -stdtrit(max(clusters - 1, 1), tail) * standard_error(score)
    if score.measure == "r2":
        factor = np.exp(min(margin / (1 - value), WIDEST_LOG)) if value < 1 else 1.0
        return float(1 - (1 - value) * factor), float(1 - (1 - value) / factor)
    # Groups may fail as wholes, so each is one trial, unless both hits and misses are seen spread over many.
    mixing = min(_effective_count(weights * part, score.clusters) for part in (score.scores, 1 - score.scores))
    count = min(clusters * mixing, _effective_count(weights, score.owners) / WIDENING)
    pulls = np.array([1 / (1 + count / ndtri(tail) ** 2), margin**2 / (margin**2 + value * (1 - value) or 1)])
    centres, reaches = value + pulls * (0.5 - value), np.hypot((1 - pulls) * margin, pulls / 2)
    return float(np.clip(min(centres - reaches), 0, value)), float(np.clip(max(centres + reaches), value, 1))


def is_above_chance(score: "Score", descriptors: int = 1) -> bool:
    """Tells whether a score is clearly above chance, by Bonferroni's rule over a vote and a probe per descriptor."""
    return bool(interval(score, SIGNIFICANT / (2 * descriptors))[0] > score.chance)


def is_better(a: "Score", b: "Score") -> bool:
    """Tells whether one score of a target is clearly above another."""
    return difference(a, b) > 0 and p_value(a, b) < SIGNIFICANT


def difference(a: "Score", b: "Score") -> float:
    """Returns how far one score of a target lies above another, on the memberships that both scored."""
    _, differences, weights = _paired(a, b)
    return float(np.sum(weights * differences)) if len(weights) else np.nan


def aligned(score: "Score", reference: "Score") -> "Score":
    """Returns a score of fewer objects than the reference's, moved by the luck that the reference had on them."""
    if not 0 < len(score.scores) < len(reference.scores):
        return score
    luck = score.score - difference(score, reference) - reference.score
    lowest = -np.inf if score.measure == "r2" else 0
    moved = np.clip(np.array([score.score, score.accuracy, score.recall]) - luck, lowest, 1).tolist()
    return replace(score, score=moved[0], accuracy=moved[1], recall=moved[2])


def p_value(a: "Score", b: "Score") -> float:
    """Returns the p-value of the two-sided paired test of two scores, on the memberships that both scored."""
    gap, error, freedom = _paired_test(a, b)
    return float(2 * stdtr(freedom, -abs(gap) / error)) if error and freedom else 1.0


def largest_loss(score: "Score", reference: "Score") -> float:
    """Returns the upper end of the paired 95% interval of how far a score lies below a reference, at most 1."""
    gap, error, freedom = _paired_test(reference, score)
    # By the rule of three, since objects that all agree give no error to go by.
    return min(gap + max(-stdtrit(freedom, TAIL) * error, 3 / len(score.objects)), 1.0) if freedom else 1.0


def _paired_test(a: "Score", b: "Score") -> tuple[float, float, float]:
    """Returns how far one score lies above another, the standard error of that, and the degrees of freedom."""
    in_a, differences, weights = _paired(a, b)
    clusters = a.clusters[in_a]
    freedom = round(_effective_count(weights, clusters) - 1, 9)
    if not differences.any():
        return 0.0, 0.0, freedom
    # McNemar's variance is the floor, or a few differences that happen to be equal would prove anything.
    floor = float(np.sum(np.bincount(_dense(a.owners[in_a]), weights * differences) ** 2))
    variance = WIDENING * max(_variance(differences, weights, _strata(a)[in_a], clusters), floor)
    return float(weights @ differences), float(np.sqrt(variance)), freedom


def holm(p_values: ArrayLike) -> Floats:
    """Returns each p-value, adjusted for the others by Holm's step-down rule. NaN stays so, and is no test."""
    values = np.asarray(p_values, np.float64)
    rising = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    adjusted = np.full(len(values), np.nan)
    adjusted[rising] = np.minimum(np.maximum.accumulate(values[rising] * np.arange(len(rising), 0, -1)), 1)
    return adjusted


def by_class(score: "Score") -> ClassScores:
    """Compares each class with its chance level, by a one-sided binomial test at 2.5% on its independent members."""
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


def _paired(a: "Score", b: "Score") -> tuple[Ints, Floats, Floats]:
    """Returns the memberships that both scored, by their place in `a`, with their differences and weights."""
    keys_a, keys_b = (score.owners * len(a.class_chance) + score.classes for score in (a, b))
    _, in_a, in_b = np.intersect1d(keys_a, keys_b, assume_unique=True, return_indices=True)
    weights = np.maximum(a.weights[in_a], b.weights[in_b])  # those of the smaller sample
    differences = np.round(a.scores[in_a] - b.scores[in_b], 12)  # shared votes add up with rounding
    return in_a, differences, weights / (weights.sum() or 1)


def _dispersion(score: "Score", means: Floats) -> float:
    """Returns the variance of scores within classes, over that of a coin. A share of several votes varies less."""
    expected = means[score.classes]
    of_coins = np.sum(expected * (1 - expected))
    if not score.overlapping or of_coins < 1e-9:
        return 1.0
    return max(float(np.sum((score.scores - expected) ** 2) / of_coins), LEAST_DISPERSION)


def _strata(score: "Score") -> Ints:
    """Returns the parts within which scores vary by luck: the classes for precision, and otherwise all objects.

    In a tiny class the members vote for each other, and are right or wrong together, so its own variance is no guide.
    """
    return score.classes if score.overlapping else np.zeros_like(score.classes)


def _variance(values: Floats, weights: Floats, strata: Ints, clusters: Ints) -> float:
    """Returns the variance of a weighted mean, if only the clusters are independent."""
    counted = weights > 0
    values, weights, strata, clusters = values[counted], weights[counted], strata[counted], clusters[counted]
    totals = np.bincount(strata, weights)[strata]
    means = np.bincount(strata, weights * values)[strata] / totals
    # A cluster that makes up the share h of a stratum pulls the stratum's mean towards itself.
    cell_of, _ = _cells(strata, clusters)
    rest = 1 - np.bincount(cell_of, weights)[cell_of] / totals
    alone = rest < 1e-12
    residuals = np.where(alone, values - weights @ values, (values - means) / np.sqrt(np.where(alone, 1, rest)))
    return float(np.sum(np.bincount(_dense(clusters), weights * residuals) ** 2))


def _effective_count(weights: Floats, clusters: Ints) -> float:
    """Returns Kish's number of equal clusters that these are worth, and 1 if they weigh nothing."""
    totals = np.bincount(_dense(clusters), weights)
    return float(totals.sum() ** 2 / np.sum(totals**2)) if totals.any() else 1.0


def _cells(strata: Ints, clusters: Ints) -> tuple[Ints, Ints]:
    """Returns the cell of each entry and the stratum of each cell. A cell is one cluster's part of one stratum."""
    width = int(clusters.max(initial=0)) + 1
    cells, cell_of = np.unique(strata * width + clusters, return_inverse=True)
    return cell_of, cells // width


def _dense(codes: Ints) -> Ints:
    return np.unique(codes, return_inverse=True)[1]
