"""Nested cross-validation of a choice, so that its score is free of the optimism of choosing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from somviz.compute.folds import FOLDS, deal_folds
from somviz.compute.knn.distances import Distances, MatrixVote, measure, space_of
from somviz.compute.knn.points import Floats
from somviz.compute.knn.scores import Score, merit_weights, merits, no_score, pool, weighted_mean
from somviz.compute.knn.target import Target
from somviz.compute.matrices import Matrix, SparseMatrix
from somviz.compute.parallel import Progress, all_cores, quiet, stage

T = TypeVar("T")

MOST_CHOOSING = 2_000
"""Objects that a choice is made on."""


class Merit(NamedTuple):
    """How well the objects that make a choice do under one candidate."""

    score: float
    criterion: float
    """Half the score, and half the share of the votes that go to the right class, which is less a matter of luck."""
    terms: Floats
    """Each membership's part in the criterion."""


class Trial:
    """The objects that make one choice."""

    def __init__(self, target: Target) -> None:
        self.target, self._vote, self._weights = target, MatrixVote(target), merit_weights(target)

    def merit(self, distances: Distances, weights: Floats) -> Merit:
        """Returns the merit of the sum of the distances with these weights."""
        target, outcome = self.target, self._vote.outcome(distances, weights)
        earned = merits(target, outcome)
        terms = self._weights * ((earned + outcome.share) / 2 if target.measure == "accuracy" else earned)
        return Merit(weighted_mean(earned, self._weights), round(float(terms.sum()), 12), terms)


def first_as_good(candidates: Sequence[Merit], errors: float) -> int:
    """Returns the place of the first candidate that scores as well as the best, to `errors` standard errors."""
    best = max(candidates, key=lambda one: one.criterion)
    margins = (errors * np.sqrt(np.sum((best.terms - one.terms) ** 2)) for one in candidates)
    return next(
        place
        for place, (one, margin) in enumerate(zip(candidates, margins, strict=True))
        if one.score >= best.score or one.criterion + margin >= best.criterion
    )


class Choosers:
    """A sample of a target that makes a choice once without each of its folds, and last as a whole.

    A fold is left out as voters too. Neighbours vote on each other, so its members' votes on the others would
    tell much of how they score themselves.
    """

    def __init__(self, target: Target, X: Matrix) -> None:
        """The folds follow from the rows of X, so that their order changes no score."""
        sample = target.sample(MOST_CHOOSING)
        self.rows = sample.voters
        with np.errstate(all="ignore"):
            rows, mixture = X[self.rows], np.random.default_rng(0).random(int(X.shape[1]))
            sums = np.nan_to_num(rows @ mixture) if isinstance(rows, SparseMatrix) else np.nan_to_num(rows) @ mixture
            ranks = np.unique((sums / np.abs(sums).max(initial=0)).astype(np.float32), return_inverse=True)[1]
        folds = deal_folds(own := sample.renumbered(), ranks=ranks)
        self._targets = [*(own.among(np.flatnonzero(folds != fold)) for fold in range(FOLDS)), own]
        of_group = np.full(target.groups.max() + 1, FOLDS)
        of_group[own.groups] = folds
        self.choice_of = of_group[target.groups]
        """For each object, the place among the choices of one in which its group took no part."""

    def distances(self, tables: Sequence[Callable[[], Matrix]], spreads: Sequence[float]) -> Distances:
        """Returns the distances between the sample's objects in each table, which a call gives the rows of."""
        size = len(self.rows)
        found = Distances(np.empty((len(tables), size, size), np.float32), np.empty((len(tables), size)))

        def fill(place: int) -> None:
            space = [space_of(tables[place](), spreads[place])]
            (found.slack[place],) = measure(space, space, into=found.squares[place, None]).slack

        with all_cores() as cores:
            cores.map(fill, range(len(tables)))
        return found

    def choose(self, choose: Callable[[Trial], T], otherwise: T, progress: Progress = quiet) -> list[T]:
        """Returns the choices. Objects that are too few to score make the choice `otherwise`."""
        with all_cores() as cores:
            return cores.map(
                lambda one: choose(Trial(one)) if one.can_be_scored else otherwise, self._targets, progress
            )


def score_choices(
    target: Target,
    chosen: NDArray[np.integer],
    features: Callable[[int], Matrix],
    progress: Progress = quiet,
) -> Score:
    """Scores each object by the exact vote on the features of its own choice, which have a row for each voter."""
    if not target.can_be_scored:
        return no_score(target)
    parts, distinct = [], np.unique(chosen[target.objects])
    for turn, choice in enumerate(distinct):
        objects = target.objects[chosen[target.objects] == choice]
        report = stage(progress, turn / len(distinct), (turn + 1) / len(distinct))
        parts.append((objects, replace(target, objects=objects).vote(features(choice), report)))
    return pool(target, parts)
