"""From the vote to accuracy, precision or R²."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.knn.tally import Outcome
from somviz.compute.knn.target import Measure, Target, read_labels, take_rows
from somviz.compute.matrices import Matrix
from somviz.compute.parallel import Progress, quiet


def _no_floats() -> Floats:
    return np.empty(0)


def _no_ints() -> Ints:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Score:
    """How well a target is predicted. The numbers are NaN if there is nothing to score."""

    measure: Measure
    class_chance: Floats
    """What each class would score if the features did not tell its members from other objects. NaN if not scored.

    That is the share of all objects that the vote gives to it, or its share of the voters where classes overlap.
    """
    class_best: Floats
    """What each class would score if it lay apart from all others. Below 1 if its members cannot carry the vote."""
    k: int
    score: float = np.nan
    """The mean of `scores` by their `weights`."""
    accuracy: float = np.nan
    """That of the plain vote. NaN unless each object has one class, as is `recall`."""
    recall: float = np.nan
    """The mean over classes of the accuracy on their members."""
    chance: float = np.nan
    """What features that say nothing reach at best."""
    objects: Ints = field(default_factory=_no_ints)
    """The objects that were scored, in rising order."""
    scores: Floats = field(default_factory=_no_floats)
    """One for each membership of those objects, by object and then class. Without overlap, one per object."""
    weights: Floats = field(default_factory=_no_floats)
    """Of each of `scores`. They add up to 1."""
    owners: Ints = field(default_factory=_no_ints)
    """The object of each of `scores`."""
    classes: Ints = field(default_factory=_no_ints)
    """The class of each of `scores`."""
    clusters: Ints = field(default_factory=_no_ints)
    """What counts as independent, for each of `scores`: a number for its group, or else its object."""
    predicted: NDArray = field(default_factory=_no_ints)
    """Each object's predicted value, or a winning class, or −1 in a very wide tie. Empty where classes overlap."""
    baseline: Floats = field(default_factory=_no_floats)
    """For R², how far each object moves the variance that the errors are divided by."""
    confused_from: Ints = field(default_factory=_no_ints)
    confused_to: Ints = field(default_factory=_no_ints)
    confused_share: Floats = field(default_factory=_no_floats)
    """The share of the scored members of one class that the vote gives to another, largest first."""

    @property
    def overlapping(self) -> bool:
        return self.measure == "precision"


def knn_accuracy(X: ArrayLike, y: ArrayLike, k: int = 5) -> float:
    """Returns the leave-one-out accuracy of the k nearest neighbours, by Euclidean distance.

    Objects tied at the k-th distance share their votes, and classes tied for the most votes share the
    point, so the result depends on neither row order nor class names.

    Parameters
    ----------
    X : array-like of shape (n_objects, n_columns)
        The features, taken as given.
    y : array-like of shape (n_objects,)
        The labels. An object labelled None, NaN or "" takes no part.
    k : int, default=5
        How many neighbours vote. With k or fewer other objects, all of them do.

    Returns
    -------
    float
        The share of the labelled objects that the vote puts in their own class.
    """
    X, target = read_labels(X, y, k)
    credit = target.vote(take_rows(X, target.voters), name_winners=False).credit
    return float(np.sort(credit).mean())  # sorted, so that not even the last digit depends on the order of the rows


def score_features(X: Matrix, target: Target, progress: Progress = quiet) -> Score:
    """Scores the target by a leave-one-out vote on `X`, which has a row for each object of the collection."""
    if not target.can_be_scored:
        return no_score(target)
    return summarise(target, target.vote(take_rows(X, target.voters), progress))


def no_score(target: Target) -> Score:
    unknown = np.full(target.class_count, np.nan)
    return Score(target.measure, unknown, unknown, target.k)


def pool(target: Target, parts: Sequence[tuple[Ints, Outcome]]) -> Score:
    """Scores outcomes that were reached apart. Each part has some objects, and the outcome for their memberships."""
    owners = np.concatenate([target.owners[target.marks(objects)[target.owners]] for objects, _ in parts])
    order = np.argsort(owners, kind="stable")
    outcome = Outcome._make(np.concatenate(each)[order] for each in zip(*(part for _, part in parts), strict=True))
    return summarise(replace(target, objects=np.unique(owners)), outcome)


def merits(target: Target, outcome: Outcome) -> Floats:
    """Returns what each scored membership earns: its credit, its share of the votes, or 1 less its squared error."""
    if target.quantity is None:
        return outcome.share if target.overlapping else outcome.credit
    errors = outcome.share - target.quantity[target.owners[target.scored]]
    return 1 - (errors / target.deviation) ** 2


def merit_weights(target: Target) -> Floats:
    """Returns the weight of each scored membership in the score."""
    classes = target.classes[target.scored]
    if target.quantity is not None:
        return np.full(len(classes), 1 / len(classes))
    return spread_over(classes, target.counted if target.balanced or target.overlapping else target.sizes)


def spread_over(classes: Ints, class_weights: NDArray) -> Floats:
    """Returns weights that add up to 1, and that share each class's weight equally among its entries."""
    weights = class_weights[classes] / np.bincount(classes)[classes]
    return weights / (weights.sum() or 1)


def weighted_mean(values: Floats, weights: Floats) -> float:
    """Returns the mean, rounded so that it depends on no order and a perfect score is exactly 1."""
    return round(float(np.sum(values * weights)), 12)


def summarise(target: Target, outcome: Outcome) -> Score:
    """Returns the score of an outcome that has an entry for each of the target's scored memberships."""
    owners, classes = target.owners[target.scored], target.classes[target.scored]
    scores, weights = merits(target, outcome), merit_weights(target)
    found = replace(no_score(target), score=weighted_mean(scores, weights), scores=scores, weights=weights)
    found = replace(found, objects=target.objects, owners=owners, classes=classes, clusters=target.groups[owners])
    if target.quantity is not None:
        values = target.quantity[target.voters]
        baseline = ((target.quantity[owners] - values.mean()) / target.deviation) ** 2 * len(owners) / len(values)
        return replace(found, chance=0.0, predicted=outcome.share, baseline=baseline)
    classmates = target.classmates[target.scored]
    voters = len(target.voters) - np.bincount(target.groups[target.voters])[found.clusters]
    cast = np.minimum(target.k, voters)
    if not target.overlapping:
        return _with_winners(found, target, outcome, np.minimum(classmates, cast), cast)
    return replace(
        found,
        chance=float(weights @ target.sizes[classes]) / len(target.voters),
        class_chance=_class_means(found, classmates / voters),
        class_best=_class_means(found, np.minimum(classmates / cast, 1)),
    )


def _with_winners(found: Score, target: Target, outcome: Outcome, classmates: Ints, cast: Ints) -> Score:
    """Adds what follows from one winning class per object. `classmates` could fill that many of the `cast` votes."""
    classes, sizes, vote_weights = found.classes, target.sizes, target.choices[1].weights
    counts = np.bincount(classes, minlength=len(sizes))
    given, taken, amounts = _count_wins(classes, outcome.winners, len(sizes))
    shares = amounts / counts[given]
    wrong = np.flatnonzero(given != taken)
    wrong = wrong[np.argsort(-shares[wrong], kind="stable")]
    population = spread_over(classes, sizes)  # a sample holds more than their share of the rare classes
    prevalence = np.bincount(classes, population, len(sizes))
    unnamed = population @ (outcome.winners[:, 0] < 0)  # in ties too wide to list
    won = np.bincount(taken, shares * prevalence[given], len(sizes)) + unnamed * prevalence
    carried = classmates * vote_weights[classes] > (cast - classmates) * np.median(vote_weights[classes])
    return replace(
        found,
        accuracy=weighted_mean(outcome.plain_credit, population),
        recall=weighted_mean(found.scores, spread_over(classes, target.counted)),
        chance=float(1 / np.sum(target.counted & (counts > 0)) if target.balanced else sizes.max() / sizes.sum()),
        predicted=outcome.winners[:, 0].copy(),
        class_chance=np.where(counts > 0, won, np.nan),
        class_best=_class_means(found, carried),
        confused_from=given[wrong],
        confused_to=taken[wrong],
        confused_share=shares[wrong],
    )


def _class_means(score: Score, values: NDArray) -> Floats:
    counts = np.bincount(score.classes, minlength=len(score.class_chance))
    return np.bincount(score.classes, values, len(counts)) / np.where(counts > 0, counts, np.nan)


def _count_wins(classes: Ints, winners: Ints, class_count: int) -> tuple[Ints, Ints, Floats]:
    """Counts the objects of each pair of a true and a winning class. One that m classes win counts 1/m."""
    rows, places = np.nonzero(winners >= 0)
    pairs, pair_of = np.unique(classes[rows] * class_count + winners[rows, places], return_inverse=True)
    objects = np.bincount(pair_of, 1 / np.bincount(rows)[rows]).astype(np.float64)
    return pairs // class_count, pairs % class_count, objects
