"""From the vote to accuracy, recall and precision."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.knn.poll import Poll, prepare_poll, read_labels, take_rows
from somviz.compute.knn.vote import Outcome
from somviz.compute.parallel import Progress, quiet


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
    clusters: Ints
    """What counts as independent, for each of `scores`: a number for its group, or else its object."""
    class_chance: Floats
    """What each class would score if the features did not tell its members from other objects. NaN if not scored.

    That is the share of all scored objects that the vote gives to it, or its share of the voters where classes overlap.
    """
    class_best: Floats
    """What each class would score if it lay apart from all others. Below 1 if its members cannot fill the vote."""
    confused_from: Ints
    confused_to: Ints
    confused_share: Floats
    """The share of the scored members of one class that the vote gives to another, largest first."""

    @property
    def overlapping(self) -> bool:
        return bool(np.isnan(self.recall))


def knn_accuracy(X: ArrayLike, y: ArrayLike, k: int = 5) -> float:
    """Leave-one-out accuracy of the k nearest neighbours by Euclidean distance, from 0 to 1.

    Objects tied at the k-th distance share their votes, and classes tied for the most votes share the
    point, so the result depends on neither row order nor class names. An object labelled None, NaN
    or "" takes no part. With k or fewer other objects, all of them vote.
    """
    X, poll = read_labels(X, y)
    return _mean(poll.vote(take_rows(X, poll.voters), k, name_winners=False).credit)


def score_classes(
    X: NDArray[np.floating],
    starts: Ints,
    members: Ints,
    *,
    overlapping: bool,
    k: int = 5,
    seed: int,
    groups: Ints | None = None,
    progress: Progress = quiet,
) -> Score:
    """Score the classes `members[starts[c]:starts[c + 1]]` on the features `X`.

    Without overlap the score is accuracy, and objects with no class take no part. With overlap they
    vote as non-members, and the score is precision: the share of a member's votes that come from its
    class, averaged over members, then over classes of two or more. Above 10,000 objects, a seeded
    10,000 are scored against all; which ones depends on the classes and the seed, and not on `X`.
    No object votes on one with the same code in `groups`, unless that code is negative.
    """
    poll = prepare_poll(len(X), starts, members, overlapping=overlapping, seed=seed, groups=groups)
    if not len(poll.objects):
        return no_score(poll)
    return summarise(poll, poll.vote(take_rows(X, poll.voters), k, progress), k)


def no_score(poll: Poll) -> Score:
    none, unknown = np.empty(0, np.int64), np.full(len(poll.sizes), np.nan)
    return Score(np.nan, np.nan, np.nan, none, np.empty(0), none, none, none, unknown, unknown, none, none, np.empty(0))


def summarise(poll: Poll, outcome: Outcome, k: int) -> Score:
    """`outcome` has an entry for each of the poll's scored memberships."""
    scored, sizes = poll.scored, poll.sizes
    owners, classes = poll.owners[scored], poll.classes[scored]
    counts = np.bincount(classes, minlength=len(sizes))
    given, taken, amounts = _count_wins(classes, outcome.winners, len(sizes))
    allies, voters = _count_voters(poll, scored)
    cast = np.minimum(k, voters)
    if poll.overlapping:
        scores = outcome.share
        score, recall = mean_over_classes(scores, classes), np.nan
        chance = sizes[counts > 0].mean() / len(poll.voters)
        class_chance = np.bincount(classes, allies / voters, len(sizes)) / np.maximum(counts, 1)
        best = np.minimum(allies / cast, 1)
    else:
        scores = outcome.credit
        score, recall = _mean(scores), mean_over_classes(scores, classes)
        chance = sizes.max() / len(poll.voters)
        unnamed = np.mean(outcome.winners[:, 0] < 0)  # in ties too wide to list
        class_chance = (np.bincount(taken, amounts, len(sizes)) + unnamed * counts) / len(scores)
        best = 2 * allies > cast
    shares = amounts / counts[given]
    wrong = np.flatnonzero(given != taken)
    wrong = wrong[np.argsort(-shares[wrong], kind="stable")]
    return Score(
        score=score,
        recall=recall,
        chance=float(chance),
        objects=poll.objects,
        scores=scores,
        owners=owners,
        classes=classes,
        clusters=poll.groups[owners],
        class_chance=np.where(counts > 0, class_chance, np.nan),
        class_best=np.bincount(classes, best, len(sizes)) / np.where(counts > 0, counts, np.nan),
        confused_from=given[wrong],
        confused_to=taken[wrong],
        confused_share=shares[wrong],
    )


def mean_over_classes(scores: Floats, classes: Ints) -> float:
    counts = np.bincount(classes)
    return _mean(np.bincount(classes, scores)[counts > 0] / counts[counts > 0])


def _mean(scores: Floats) -> float:
    return float(np.sort(scores).mean())  # sorted, so that not even the last digit depends on the order of the rows


def _count_wins(classes: Ints, winners: Ints, class_count: int) -> tuple[Ints, Ints, Floats]:
    """Each pair of a true and a winning class that occurs, and its objects. One that m classes win counts 1/m."""
    rows, places = np.nonzero(winners >= 0)
    pairs, pair_of = np.unique(classes[rows] * class_count + winners[rows, places], return_inverse=True)
    objects = np.bincount(pair_of, 1 / np.bincount(rows)[rows]).astype(np.float64)
    return pairs // class_count, pairs % class_count, objects


def _count_voters(poll: Poll, scored: Ints) -> tuple[Ints, Ints]:
    """For each of these memberships, how many may vote on its object: from its class, and in all."""
    groups, classes = poll.groups[poll.owners[scored]], poll.classes[scored]
    pairs = np.sort(poll.groups[poll.owners] * len(poll.sizes) + poll.classes)
    first, past = (np.searchsorted(pairs, groups * len(poll.sizes) + classes + step) for step in (0, 1))
    return poll.sizes[classes] - (past - first), len(poll.voters) - np.bincount(poll.groups[poll.voters])[groups]
