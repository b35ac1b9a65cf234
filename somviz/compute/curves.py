"""Scores reducers against the number of features, on objects that they never saw or else on all."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from somviz.compute.folds import deal_folds
from somviz.compute.knn.distances import Distances, MatrixVote, measure, query_blocks, space_of, total_spread
from somviz.compute.knn.points import Ints
from somviz.compute.knn.scores import Score, pool
from somviz.compute.knn.tally import Outcome
from somviz.compute.knn.target import Target
from somviz.compute.matrices import Matrix
from somviz.compute.parallel import Progress, all_cores, quiet, stage
from somviz.compute.pca import is_exact
from somviz.compute.reducers import REDUCERS, WIDEST, Reduction, Source

USUAL_DIMS = (1, 2, 3, 4)
MOST_OBJECTS = 10_000  # that take part in held-out curves
# Folds are scored until this many objects have been: by a reducer that is fitted once for all d, or for each.
ENOUGH_NESTED, ENOUGH_TRAINED = 2_000, 200
MOST_COMPONENTS, MOST_ITERATED = 1_024, 256  # that are tried by default


class Fold(NamedTuple):
    source: Source
    """Its first rows are those of the target's voters. Any others have no class."""
    target: Target
    """Its objects are those that the fold scores."""


@dataclass(frozen=True, eq=False)
class Folds:
    """What all the curves of one descriptor share."""

    folds: list[Fold]
    all_columns: Score


class Curve(NamedTuple):
    dims: list[int]
    scores: list[Score]
    seconds: float
    """That one fit took."""
    first_fit: Reduction


def prepare_folds(X: Matrix, target: Target, *, held_out: bool, largest: int = 0, progress: Progress = quiet) -> Folds:
    """Deals the folds, finds each one's principal components, and scores all columns.

    Unless `held_out`, there is one fold, which is fitted to all objects and scores each by all the others.
    `largest` is the largest d, if it may be past the default ones. `progress` starts anew with each stage.
    """
    target = target.sample(MOST_OBJECTS) if held_out else target
    others = np.random.default_rng(target.seed).permutation(np.flatnonzero(~target.marks(target.voters)))
    rows = np.append(target.voters, others[: MOST_OBJECTS - len(target.voters)] if held_out else others)
    X, own = X if np.array_equal(rows, np.arange(len(X))) else X[rows], target.renumbered()
    splits = [(np.ones(len(X), bool), own)]
    if held_out:
        dealt = deal_folds(target)[rows]
        tested = dealt[own.objects]
        splits = [(dealt != fold, replace(own, objects=own.objects[tested == fold])) for fold in np.unique(tested)]
    count = max(MOST_COMPONENTS if is_exact(X) else MOST_ITERATED, WIDEST)
    folds = [
        Fold(Source.of(X, max(min(count, int(training.sum()) - 1), largest, 1), training, progress), scored)
        for training, scored in splits[: _needed([scored for _, scored in splits], ENOUGH_NESTED)]
    ]
    (all_columns,) = _pooled(folds, [_vote(fold, X, [X.shape[1]], progress) for fold in folds])
    return Folds(folds, all_columns)


def score_curve(
    shared: Folds, method: str, dims: Sequence[int] | None, progress: Progress = quiet, **options: Any
) -> Curve:
    """Scores one of `REDUCERS` at one d or, if it is nested, at several: by default, doubling as far as it goes."""
    reducer, folds = REDUCERS[method], shared.folds
    columns = folds[0].source.X.shape[1]
    if not reducer.nested:
        folds = folds[: _needed([fold.target for fold in folds], ENOUGH_TRAINED)]
    reach = min(fold.source.components.shape[1] for fold in folds) if reducer.needs_axes else columns
    dims = [min(d, columns) for d in dims] if dims else doubling(reach)
    fewer = [d for d in dims if d < columns or not reducer.nested]  # all D lose nothing, turned or not
    fits, outcomes, seconds = [], [], 0.0
    for turn, fold in enumerate(folds):
        start, report = time.perf_counter(), stage(progress, turn / len(folds), (turn + 1) / len(folds))
        fits.append(reducer.reduce(fold.source, dims[-1], progress=report, **options))
        seconds += time.perf_counter() - start + fold.source.seconds * (reducer.nested and reducer.needs_axes)
        outcomes.append(_vote(fold, fits[-1].features, fewer, report if reducer.nested else quiet))
    scores = _pooled(folds, outcomes) + [shared.all_columns] * (len(dims) - len(fewer))
    return Curve(dims, scores, seconds / len(folds), replace(fits[0], converged=all(fit.converged for fit in fits)))


def doubling(most: int) -> list[int]:
    """Returns 1, 2, 3, 4, 8, 16 and so on, ending with `most`."""
    return [d for d in (*USUAL_DIMS, *(2**power for power in range(3, most.bit_length()))) if d < most] + [most]


def _needed(targets: Sequence[Target], enough: int) -> int:
    """Counts the folds that it takes to score enough objects."""
    return int(np.searchsorted(np.cumsum([len(target.objects) for target in targets]), enough)) + 1


def _pooled(folds: Sequence[Fold], outcomes: Sequence[Sequence[Outcome]]) -> list[Score]:
    """Returns a score for each d, from each fold's outcome at each d."""
    objects: list[Ints] = [fold.target.objects for fold in folds]
    return [pool(folds[0].target, list(zip(objects, own, strict=True))) for own in zip(*outcomes, strict=True)]


def _vote(fold: Fold, features: Matrix, dims: Sequence[int], progress: Progress = quiet) -> list[Outcome]:
    """Returns the fold's outcome on the first d features, for each d."""
    target = fold.target
    features, training = features[: len(target.voters)], fold.source.training[: len(target.voters)]
    if training.all():
        return [target.vote(features[:, :d], progress) for d in dims]
    # In few dimensions a tree is quicker, and neighbours lie too close for products to tell them apart.
    few, many = [d for d in dims if d <= USUAL_DIMS[-1]], [d for d in dims if d > USUAL_DIMS[-1]]
    outcomes = [target.vote(np.asarray(features[:, :d]), training=training) for d in few]
    return outcomes + _vote_on_runs(features, replace(target, voters=np.flatnonzero(training)), many, progress)


def _vote_on_runs(features: Matrix, target: Target, dims: Sequence[int], progress: Progress) -> list[Outcome]:
    """Returns the same by adding up the squared distances in one run of columns after another."""
    if not dims:
        return []
    vote, objects, spread = MatrixVote(target), target.objects, total_spread(features)
    runs = [space_of(features[:, start:stop], spread) for start, stop in pairwise([0, *dims])]
    outcomes = [Outcome.empty(len(target.scored), target.most_winners) for _ in dims]

    def settle(block: slice) -> None:
        asked, total = objects[block], None
        for run, outcome in zip(runs, outcomes, strict=True):
            added = measure([run], [run], asked)
            if total is not None:
                added = Distances(np.add(added.squares, total.squares, out=added.squares), added.slack + total.slack)
            total = added
            vote.write(outcome, total, np.arange(len(asked)), asked, np.ones((len(asked), 1)))

    with all_cores() as cores:
        cores.map(settle, query_blocks(len(objects), runs[:1]), progress)
    return outcomes
