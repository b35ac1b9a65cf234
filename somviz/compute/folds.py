"""Folds that keep groups whole, and scores on one of them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from somviz.compute.knn.points import Ints
from somviz.compute.knn.scores import Score, no_score, summarise
from somviz.compute.knn.target import Target, take_rows
from somviz.compute.parallel import Progress, kernel, quiet

FOLDS = 5

Marks = NDArray[np.bool_]


def score_split(X: NDArray[np.floating], target: Target, training: Marks, progress: Progress = quiet) -> Score:
    """Scores the objects that `training` does not mark, by the votes of those that it does. X has all rows."""
    if not target.can_be_scored or training[target.objects].all() or not training[target.voters].any():
        return no_score(target)
    unseen = replace(target, objects=target.objects[~training[target.objects]])
    return summarise(unseen, unseen.vote(take_rows(X, target.voters), progress, training=training))


def deal_folds(target: Target, count: int = FOLDS, ranks: Ints | None = None) -> Ints:
    """Returns the fold of each object. Groups stay whole, and each class is spread as evenly as they allow.

    Groups with a class are dealt first, so they share a fold only if there are more of them than folds.
    With `ranks`, one for each object, the folds follow from those and not from the order of objects or classes.
    """
    rng, sizes = np.random.default_rng(target.seed), np.bincount(target.groups)
    if ranks is None:
        shuffled = rng.permutation(len(sizes))
    else:
        lots = rng.integers(2**30, size=len(ranks))[ranks]
        shuffled = np.argsort(np.bincount(target.groups, lots), kind="stable")
        class_lots = np.bincount(target.classes, lots[target.owners], target.class_count)
        target = replace(target, classes=np.argsort(np.argsort(class_lots))[target.classes])
    strata = _group_strata(target)
    order = shuffled[np.lexsort((-sizes[shuffled], strata[shuffled]))]
    return _deal(order, strata, sizes, count)[target.groups]


def _group_strata(target: Target) -> Ints:
    """Returns, for each group, the class of which it holds the largest share, or one past the last if it has none."""
    class_count = target.class_count
    pairs, counts = np.unique(target.groups[target.owners] * class_count + target.classes, return_counts=True)
    groups, classes = np.divmod(pairs, class_count)
    order = np.lexsort((-counts / target.sizes[classes], groups))
    firsts = order[np.diff(groups[order], prepend=-1) > 0]
    strata = np.full(target.groups.max() + 1, class_count)
    strata[groups[firsts]] = classes[firsts]
    return strata


@kernel
def _deal(order: Ints, strata: Ints, sizes: Ints, count: int) -> Ints:
    """Gives each group in turn to the fold with the fewest objects of its stratum, and then the fewest in all."""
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
