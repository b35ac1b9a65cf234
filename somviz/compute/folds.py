"""Scores on objects that the reducer never saw."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from somviz.compute.knn.points import Ints
from somviz.compute.knn.poll import Poll, prepare_poll, take_rows
from somviz.compute.knn.scores import Score, no_score, summarise
from somviz.compute.knn.vote import Outcome
from somviz.compute.parallel import Progress, kernel, quiet, stage

FOLDS = 5

Fit = Callable[[NDArray, Progress], Callable[[NDArray], NDArray]]
"""Fits a reducer to the rows that it is given, and gives the function from any rows to their features."""


def score_held_out(
    X: NDArray[np.floating],
    starts: Ints,
    members: Ints,
    fit: Fit,
    *,
    overlapping: bool,
    k: int = 5,
    seed: int,
    groups: Ints | None = None,
    progress: Progress = quiet,
) -> Score:
    """Score the same objects as `score_classes`, each by a reducer and by voters from the other folds."""
    poll = prepare_poll(len(X), starts, members, overlapping=overlapping, seed=seed, groups=groups)
    if not len(poll.objects):
        return no_score(poll)
    folds = deal_folds(poll, FOLDS, seed)
    tested = np.unique(folds[poll.objects])
    outcomes = []
    for turn, fold in enumerate(tested):
        report = stage(progress, turn / len(tested), (turn + 1) / len(tested))
        training = folds != fold
        reduce = fit(X[training], stage(report, 0, 0.8))
        unseen = poll.objects[~training[poll.objects]]
        voters = np.flatnonzero((poll.marks(poll.voters) & training) | poll.marks(unseen))
        # As one group, the unseen objects cannot vote on each other.
        trial = replace(poll.among(voters), objects=unseen, groups=training.astype(np.int64), grouped=True)
        outcomes.append(trial.vote(np.asarray(reduce(take_rows(X, voters))), k, stage(report, 0.8, 1)))
    place = np.argsort(np.argsort(folds[poll.owners[poll.scored]], kind="stable"))
    return summarise(poll, Outcome(*(np.concatenate(parts)[place] for parts in zip(*outcomes, strict=True))), k)


def deal_folds(poll: Poll, count: int, seed: int) -> Ints:
    """The fold of each object. Groups stay whole, and each class is spread as evenly as they allow.

    Groups with a class are dealt first, so they share a fold only if there are more of them than folds.
    """
    strata, sizes = _group_strata(poll), np.bincount(poll.groups)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.lexsort((-sizes[shuffled], strata[shuffled]))]
    return _deal(order, strata, sizes, count)[poll.groups]


def _group_strata(poll: Poll) -> Ints:
    """For each group, the class of which it holds the largest share, or a number past the last if it holds none."""
    class_count = len(poll.sizes)
    pairs, counts = np.unique(poll.groups[poll.owners] * class_count + poll.classes, return_counts=True)
    groups, classes = np.divmod(pairs, class_count)
    order = np.lexsort((-counts / poll.sizes[classes], groups))
    firsts = order[np.diff(groups[order], prepend=-1) > 0]
    strata = np.full(poll.groups.max() + 1, class_count)
    strata[groups[firsts]] = classes[firsts]
    return strata


@kernel
def _deal(order: Ints, strata: Ints, sizes: Ints, count: int) -> Ints:
    """Give each group in turn to the fold with the fewest objects of its stratum, and then the fewest in all."""
    folds = np.empty(len(order), np.int64)
    of_stratum, in_all = np.zeros(count, np.int64), np.zeros(count, np.int64)
    stratum = -1
    for group in order:
        if strata[group] != stratum:
            stratum = strata[group]
            of_stratum[:] = 0
        best = 0
        for fold in range(1, count):
            if (of_stratum[fold], in_all[fold]) < (of_stratum[best], in_all[best]):
                best = fold
        folds[group] = best
        of_stratum[best] += sizes[group]
        in_all[best] += sizes[group]
    return folds
