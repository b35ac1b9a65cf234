"""Sequential floating forward selection of columns, with the vote as its criterion."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somviz.compute.folds import deal_folds
from somviz.compute.knn.points import Floats, Ints
from somviz.compute.knn.scores import merit_weights, merits, score_features, summarise, weighted_mean
from somviz.compute.knn.target import Target, read_labels
from somviz.compute.matrices import Matrix, SparseMatrix
from somviz.compute.parallel import Progress, all_cores, quiet, stage
from somviz.compute.ranking import interval, largest_loss, standard_error
from somviz.compute.screening import screen_columns

MOST_CHOOSING = 1_000  # objects, in a study
MOST_CANDIDATES = 48
MOST_SCREENED = 4_096  # columns of a sparse table: those with the most values

Subset = tuple[int, ...]
Merit = tuple[float, float]  # the criterion, and the share of right votes to settle a tie


@dataclass(frozen=True, eq=False)
class Subsets:
    """The best columns found, for each number of them from 1 up."""

    subsets: dict[int, Ints]
    accuracies: dict[int, float]
    """On the objects that made the choice, which flatters them."""
    chosen_on: int
    candidates: int


@dataclass(frozen=True, eq=False)
class Selection:
    """Entry m − 1 is about the best m columns. The entries end at the largest size that was reached."""

    columns: Ints
    """A row for each size, padded with −1."""
    choosing: Floats
    """The criterion, on the objects that made the choice."""
    score: Floats
    """On objects that took no part in the choice."""
    low: Floats
    high: Floats
    all_columns: float
    """On the same objects as `score`."""
    largest_loss: Floats
    """Against `all_columns`."""
    estimate: int
    """The smallest size whose score is within one standard error of the best, or 0 if there are no entries."""
    chosen_on: int
    scored_on: int
    candidates: int
    """How many columns were tried."""


def select_features(
    X: ArrayLike,
    y: ArrayLike,
    max_features: int = 10,
    *,
    k: int = 5,
    max_objects: int = 2_000,
    max_candidates: int = MOST_CANDIDATES,
    random_state: int = 0,
) -> Subsets:
    """Finds the subsets of columns with the best leave-one-out accuracy, by a floating search.

    Parameters
    ----------
    X : array of shape (n, D)
        Taken as given, so scale it first. A constant column is never chosen.
    y : array of shape (n,)
        The classes.
    max_features : int
        The size of the largest subset.
    k : int
        The neighbours that vote.
    max_objects : int
        Longer data is sampled down to this many rows.
    max_candidates : int
        Wider data is screened down to this many columns, or twice `max_features` if that is more.
    random_state : int
        Seeds the sample.

    Returns
    -------
    object
        Its `subsets[m]` holds m column indices in rising order.
    """
    _check_count("max_features", max_features, 1)
    _check_count("max_objects", max_objects, 2)
    X, target = read_labels(X, y, k)
    choosers = target.among(_sample(target, target.voters, max_objects, random_state))
    found, candidates = _choose(X, choosers, max_features, max_candidates, quiet)
    subsets = {len(columns): columns for columns, _ in found}
    return Subsets(subsets, {len(columns): merit for columns, merit in found}, len(choosers.voters), candidates)


def select_for_target(X: Matrix, target: Target, *, max_features: int, progress: Progress = quiet) -> Selection:
    """Chooses columns on up to half of the objects, and scores them on the others, as `score_features` would."""
    _check_count("max_features", max_features, 1)
    parts = _split(target)
    if parts is None:
        none = np.empty(0)
        return Selection(np.empty((0, 0), np.int64), none, none, none, none, np.nan, none, 0, 0, 0, 0)
    choosers, judges = parts
    found, candidates = _choose(X, choosers, max_features, MOST_CANDIDATES, stage(progress, 0, 0.7))
    columns, reference = np.full((len(found),) * 2, -1), score_features(X, judges)
    choosing, score, low, high, errors, losses = np.empty((6, len(found)))
    for row, (subset, merit) in enumerate(found):
        report = stage(progress, 0.7 + 0.3 * row / len(found), 0.7 + 0.3 * (row + 1) / len(found))
        result = summarise(judges, judges.vote(np.asarray(X[:, subset][judges.voters]), report))
        columns[row, : row + 1], choosing[row], score[row] = subset, merit, result.score
        (low[row], high[row]), errors[row] = interval(result), standard_error(result)
        losses[row] = largest_loss(result, reference)
    progress(1)
    estimate = 0
    if found:
        best = np.argmax(score)
        estimate = int(np.argmax(score >= score[best] - errors[best])) + 1
    counts = len(choosers.voters), len(judges.objects), candidates
    return Selection(columns, choosing, score, low, high, reference.score, losses, estimate, *counts)


def floating_search(
    best_of: Callable[[list[Subset]], tuple[Merit, Subset]], candidates: int, most: int, progress: Progress = quiet
) -> list[tuple[Merit, Subset]]:
    """Pudil's search: add the best column, then drop columns for as long as that beats the best smaller subset."""
    best: dict[int, tuple[Merit, Subset]] = {}
    subset: Subset = ()
    reach = min(most + 2, candidates)  # two further, so that the largest subset can trade two of its columns
    while len(subset) < reach:
        progress(len(best) / reach)
        grown = best_of([tuple(sorted((*subset, new))) for new in range(candidates) if new not in subset])
        size = len(subset) + 1
        if size not in best or grown[0] > best[size][0]:
            best[size] = grown
        subset = best[size][1]
        while len(subset) > 2:
            shrunk = best_of([subset[:place] + subset[place + 1 :] for place in range(len(subset))])
            if shrunk[0] <= best[len(subset) - 1][0]:
                break
            best[len(subset) - 1], subset = shrunk, shrunk[1]
    return [best[size] for size in range(1, min(most, candidates) + 1)]


def _choose(
    X: Matrix, choosers: Target, most: int, most_candidates: int, progress: Progress
) -> tuple[list[tuple[Ints, float]], int]:
    """Returns the best columns of each size with their criterion, and how many columns were tried."""
    rows, columns = X[choosers.voters], np.arange(X.shape[1])
    if isinstance(rows, SparseMatrix):  # a column with a few values can tell little
        counts = np.bincount(rows.stored.indices, minlength=len(columns))
        columns = np.sort(np.argsort(-counts, kind="stable")[:MOST_SCREENED])
        rows = rows[:, columns]
    table: NDArray = np.asarray(rows, np.float32 if X.dtype == np.float32 else np.float64)
    if not np.isfinite(table).all():
        raise ValueError("X has a missing or infinite value.")
    choosers = choosers.renumbered()
    candidates = screen_columns(table, choosers.owners, choosers.classes, max(most_candidates, 2 * most))
    table, weights = table[:, candidates], merit_weights(choosers)

    @cache
    def merit(subset: Subset) -> Merit:
        outcome = choosers.vote(table.take(subset, axis=1), name_winners=False)
        shares = outcome.share if choosers.quantity is None else np.zeros(1)
        return weighted_mean(merits(choosers, outcome), weights), round(float(shares.mean()), 12)

    with all_cores() as cores:

        def best_of(subsets: list[Subset]) -> tuple[Merit, Subset]:
            return max(zip(cores.map(merit, subsets), subsets, strict=True), key=lambda pair: pair[0])

        found = floating_search(best_of, len(candidates), most, progress)
    return [(columns[candidates[list(subset)]], criterion) for (criterion, _), subset in found], len(candidates)


def _split(target: Target) -> tuple[Target, Target] | None:
    """Those who choose and those who are scored, with no group in both. None if there are too few for that."""
    if not target.can_be_scored:
        return None
    halves = deal_folds(target, 2)[target.voters]
    for side in (halves == 0, halves == 1):  # of three groups, the half with two must choose
        choosers = target.among(_sample(target, target.voters[side], MOST_CHOOSING, target.seed))
        involved = np.isin(target.groups[target.objects], target.groups[choosers.voters])
        judges = replace(target, objects=target.objects[~involved])
        if choosers.can_be_scored and judges.can_be_scored:
            return choosers, judges
    return None


def _sample(target: Target, objects: Ints, count: int, seed: int) -> Ints:
    """At most `count` of the objects. Those with a class come first, up to half, in case they are rare."""
    if len(objects) <= count:
        return objects
    shuffled = np.random.default_rng(seed).permutation(objects)
    classed = target.marks(target.owners)[shuffled]
    early = classed & (np.cumsum(classed) <= count // 2)
    return np.sort(shuffled[np.argsort(~early, kind="stable")[:count]])


def _check_count(name: str, value: int, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}.")
