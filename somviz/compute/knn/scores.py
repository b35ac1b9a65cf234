"""From the vote to accuracy, recall and precision."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somviz.compute.knn.vote import Floats, Ints, vote
from somviz.compute.parallel import Progress, quiet

MOST_SCORED = 10_000


@dataclass(frozen=True, eq=False)
class Score:
    """How well neighbours agree on the classes. The numbers are NaN if there is nothing to score."""

    score: float
    """Accuracy, or precision where classes overlap."""
    recall: float
    """The mean over classes of the accuracy on their members. NaN where classes overlap."""
    chance: float
    """The largest class's share, or the mean prevalence where classes overlap."""
    objects: Ints
    """The objects that were scored, in rising order."""
    scores: Floats
    """A score for each membership of those objects, by object and then class. Without overlap, one per object."""
    owners: Ints
    """The object of each of `scores`."""
    classes: Ints
    """The class of each of `scores`."""


def knn_accuracy(X: ArrayLike, y: ArrayLike, k: int = 5) -> float:
    """Leave-one-out accuracy of the k nearest neighbours by Euclidean distance, from 0 to 1.

    Objects tied at the k-th distance share their votes, and classes tied for the most votes share the
    point, so the result depends on neither row order nor class names. An object labelled None, NaN
    or "" takes no part. With k or fewer other objects, all of them vote.
    """
    X, codes = np.asarray(X), _class_codes(y)
    if X.ndim != 2 or len(X) != len(codes):
        raise ValueError(f"X must be a table with a row for each of the {len(codes):,} labels, not of shape {X.shape}.")
    labelled = np.flatnonzero(codes >= 0)
    if len(labelled) < 2:
        raise ValueError("Leaving one out takes at least two objects with a label.")
    everyone = np.arange(len(labelled))
    return _mean(vote(_rows(X, labelled), everyone, codes[labelled], everyone, k=k).credit)


def score_classes(
    X: NDArray[np.floating],
    starts: Ints,
    members: Ints,
    *,
    overlapping: bool,
    k: int = 5,
    seed: int,
    progress: Progress = quiet,
) -> Score:
    """Score the classes `members[starts[c]:starts[c + 1]]` on the features `X`.

    Without overlap the score is accuracy, and objects with no class take no part. With overlap they
    vote as non-members, and the score is precision: the share of a member's votes that come from its
    class, averaged over members, then over classes of two or more. Above 10,000 objects, a seeded
    10,000 are scored against all; which ones depends on the classes and the seed, and not on `X`.
    """
    sizes = np.diff(starts)
    by_object = np.argsort(members, kind="stable")
    owners, classes = np.asarray(members[by_object]), np.repeat(np.arange(len(sizes)), sizes)[by_object]
    if overlapping:
        owners, classes = owners[sizes[classes] >= 2], classes[sizes[classes] >= 2]
    if len(owners) < 2:
        return Score(np.nan, np.nan, np.nan, owners[:0], np.empty(0), owners[:0], classes[:0])

    objects = owners[np.diff(owners, prepend=-1) > 0]
    if len(objects) > MOST_SCORED:
        objects = np.sort(np.random.default_rng(seed).choice(objects, MOST_SCORED, replace=False))
    scored = np.flatnonzero(np.isin(owners, objects))

    if overlapping:
        scores = vote(X, owners, classes, scored, k=k, progress=progress).share
        score, recall = _mean_over_classes(scores, classes[scored]), np.nan
        chance = sizes[np.unique(classes[scored])].mean() / len(X)
    else:
        scores = vote(_rows(X, owners), np.arange(len(owners)), classes, scored, k=k, progress=progress).credit
        score, recall = _mean(scores), _mean_over_classes(scores, classes[scored])
        chance = sizes.max() / len(owners)
    return Score(score, recall, float(chance), objects, scores, owners[scored], classes[scored])


def _rows(X: NDArray, rising: Ints) -> NDArray:
    return X if len(rising) == len(X) else X[rising]


def _mean(scores: Floats) -> float:
    return float(np.sort(scores).mean())  # sorted, so that not even the last digit depends on the order of the rows


def _mean_over_classes(scores: Floats, classes: Ints) -> float:
    counts = np.bincount(classes)
    return _mean(np.bincount(classes, scores)[counts > 0] / counts[counts > 0])


def _class_codes(y: ArrayLike) -> Ints:
    """A number from 0 up for each distinct label, and −1 for an empty one."""
    labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if labels.ndim != 1:
        raise ValueError(f"y must hold one label per object, not an array of shape {labels.shape}.")
    if labels.dtype == object:  # of mixed types perhaps, which cannot be sorted
        seen: dict[Hashable, int] = {}
        codes = np.array([seen.setdefault(label, len(seen)) for label in labels], np.int64)
        names = np.fromiter(seen, object)
    else:
        names, codes = np.unique(labels, return_inverse=True)
    return np.where(np.array([_is_empty(name) for name in names], bool)[codes], -1, codes)


def _is_empty(label: object) -> bool:
    same = label == label  # false for NaN, and neither true nor false for pandas' NA
    return label is None or not isinstance(same, bool | np.bool_) or not same or label == ""
