"""What is predicted, who votes and who is scored. None of it depends on the features."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.knn.tally import Outcome, Rule
from somviz.compute.knn.vote import vote
from somviz.compute.matrices import Matrix
from somviz.compute.parallel import Progress, quiet
from somviz.compute.sampling import stratified_rows

Measure = Literal["accuracy", "precision", "r2"]
M = TypeVar("M", bound=Matrix)

USUAL_K = 5
MOST_SCORED = 10_000
WIDEST_TIE = 64  # classes; naming all of a wider one could take memory in the square of the classes


@dataclass(frozen=True, eq=False)
class Target:
    """Classes or a quantity to predict. Memberships run by object and then class: `owners[i]` is in `classes[i]`."""

    owners: Ints
    classes: Ints
    class_count: int
    groups: Ints
    """The group of each object, numbered from 0. An object with no group has a number to itself."""
    voters: Ints
    """The objects that vote, in rising order."""
    objects: Ints
    """The objects to score, in rising order."""
    k: int = USUAL_K
    seed: int = 0
    grouped: bool = False
    overlapping: bool = False
    balanced: bool = False
    """Each vote is divided by the size of its class, and each class weighs the same in the score."""
    quantity: Floats | None = None
    """A value for each object. The classes are then its bands, which only spread the folds."""

    @property
    def measure(self) -> Measure:
        return "r2" if self.quantity is not None else "precision" if self.overlapping else "accuracy"

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.classes, minlength=self.class_count)

    @cached_property
    def scored(self) -> Ints:
        """The memberships of the objects to score."""
        return np.flatnonzero(self.marks(self.objects)[self.owners])

    @cached_property
    def classmates(self) -> Ints:
        """For each membership, how many members of its class may vote on its object."""
        cells = self.groups[self.owners] * self.class_count + self.classes
        _, cell_of, counts = np.unique(cells, return_inverse=True, return_counts=True)
        return self.sizes[self.classes] - counts[cell_of]

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        """Whether each class counts in the score. In a balanced one, a class with no possible voter does not."""
        classes = self.classes[self.classmates > 0] if self.balanced else self.classes
        return np.bincount(classes, minlength=self.class_count) > 0

    @property
    def can_be_scored(self) -> bool:
        if not self.counted[self.classes[self.scored]].any():
            return False
        if (self.groups[self.voters] == self.groups[self.voters[0]]).all():  # nobody has anyone to vote on them
            return False
        if self.quantity is not None:
            return bool(np.ptp(self.quantity[self.voters]))
        return self.overlapping or not self.balanced or bool(self.counted.sum() > 1)

    @cached_property
    def choices(self) -> tuple[Ints, Rule]:
        """What each membership votes for, and how the votes are counted."""
        if self.quantity is not None:
            values, codes = np.unique(self.quantity[self.owners], return_inverse=True)
            return codes, Rule(np.ones(len(values)), values)
        if not self.balanced:
            return self.classes, Rule(np.ones(self.class_count), np.empty(0))
        # A class that does not count wins only where no other has a vote.
        sizes = np.where(self.counted, self.sizes, 1e6 * len(self.groups))
        return self.classes, Rule(1 / sizes, np.empty(0))

    @cached_property
    def deviation(self) -> float:
        """The standard deviation of the quantity among the voters."""
        assert self.quantity is not None
        size = np.ptp(values := self.quantity[self.voters])  # in units of which no square overflows
        return float(size * (values / size).std())

    @property
    def most_winners(self) -> int:
        return min(self.class_count, WIDEST_TIE) if self.measure == "accuracy" else 0

    def marks(self, objects: Ints) -> NDArray[np.bool_]:
        """Returns, for each object of the collection, whether it is one of these."""
        marked = np.zeros(len(self.groups), bool)
        marked[objects] = True
        return marked

    def among(self, voters: Ints) -> "Target":
        """Returns the target as if there were only these objects. Whichever of them has a class is scored."""
        kept = self.marks(voters)[self.owners]
        owners = self.owners[kept]
        return replace(self, owners=owners, classes=self.classes[kept], voters=voters, objects=_distinct(owners))

    def sample(self, most: int) -> "Target":
        """Returns the target among at most `most` voters, with the classes as nearly equal as their sizes allow.

        Objects that are not scored come first, so that a choice made on the sample seldom rests on a scored one.
        """
        shuffled = np.random.default_rng(self.seed).permutation(self.voters)
        shuffled = shuffled[np.argsort(self.marks(self.objects)[shuffled], kind="stable")]
        return self.among(self._draw(shuffled, most))

    def scoring_at_most(self, most: int) -> "Target":
        """Returns the target with the same voters and at most `most` objects to score, rare classes first."""
        return replace(self, objects=self._draw(np.random.default_rng(self.seed).permutation(self.objects), most))

    def renumbered(self) -> "Target":
        """Returns the target for a table that holds the rows of the voters alone."""
        owners, objects = np.searchsorted(self.voters, self.owners), np.searchsorted(self.voters, self.objects)
        quantity = None if self.quantity is None else self.quantity[self.voters]
        voters, groups = np.arange(len(self.voters)), self.groups[self.voters]
        return replace(self, owners=owners, groups=groups, voters=voters, objects=objects, quantity=quantity)

    def vote(
        self,
        features: Matrix,
        progress: Progress = quiet,
        *,
        training: NDArray[np.bool_] | None = None,
        name_winners: bool = True,
    ) -> Outcome:
        """Returns the outcome for each of `scored`, given a row of features for each of `voters`.

        With `training`, only the objects that it marks vote, and none of them may be scored.
        """
        rows = (np.cumsum(self.marks(self.voters)) - 1)[self.owners]
        groups = self.groups[self.voters] if self.grouped else None
        if training is not None:  # as one group, the others cannot vote on each other
            groups = training[self.voters].astype(np.int64)
        (codes, rule), named = self.choices, self.most_winners if name_winners else 0
        return vote(features, rows, codes, self.scored, rule, k=self.k, groups=groups, named=named, progress=progress)

    def _draw(self, shuffled: Ints, most: int) -> Ints:
        # In runs that fill a vote: of very many classes, a few whole ones say more than one object of each.
        inside, least = self.marks(shuffled)[self.owners], most if self.quantity is None else 0
        return stratified_rows(shuffled, self.owners[inside], self.classes[inside], most, least=least, run=self.k + 1)


def prepare_target(
    count: int,
    starts: Ints,
    members: Ints,
    *,
    overlapping: bool = False,
    seed: int = 0,
    groups: Ints | None = None,
    quantity: Floats | None = None,
    k: int | None = None,
    balanced: bool = True,
) -> Target:
    """Returns the target of `count` objects, of which `members[starts[c]:starts[c + 1]]` are in class c.

    Without overlap, objects with no class take no part. With overlap they vote as non-members, and a class
    needs two members. No object votes on one with the same code in `groups`, unless that code is negative.
    Above 10,000 objects, a seeded 10,000 are scored against all. By default k is 5, or fewer for tiny classes.
    """
    if groups is not None and np.shape(groups) != (count,):
        raise ValueError(f"groups must hold a code for each of the {count:,} objects, not {np.shape(groups)}.")
    sizes = np.diff(starts).astype(np.int64)
    by_object = np.argsort(members, kind="stable")
    owners, classes = np.asarray(members[by_object], np.int64), np.repeat(np.arange(len(sizes)), sizes)[by_object]
    if overlapping:
        owners, classes = owners[sizes[classes] >= 2], classes[sizes[classes] >= 2]

    codes = np.arange(count)
    if groups is not None:
        codes = np.unique(np.where(groups < 0, -1 - codes, groups), return_inverse=True)[1]
    objects = _distinct(owners)
    voters = np.arange(count) if overlapping else objects
    target = Target(
        *(owners, classes, len(sizes), codes, voters, objects),
        seed=seed,
        grouped=groups is not None,
        overlapping=overlapping,
        balanced=balanced and quantity is None,
        quantity=None if quantity is None else np.asarray(quantity, np.float64),
    )
    if not target.can_be_scored:
        return replace(target, objects=objects[:0])
    return replace(target, k=_default_k(target) if k is None else _checked(k)).scoring_at_most(MOST_SCORED)


def read_labels(X: ArrayLike, y: ArrayLike, k: int) -> tuple[NDArray, Target]:
    """Returns a caller's table, and a target that scores every labelled object by the plain vote."""
    X, codes = np.asarray(X), _class_codes(y)
    if X.ndim != 2 or len(X) != len(codes):
        raise ValueError(f"X must be a table with a row for each of the {len(codes):,} labels, not of shape {X.shape}.")
    labelled = np.flatnonzero(codes >= 0)
    if len(labelled) < 2:
        raise ValueError("Leaving one out takes at least two objects with a label.")
    return X, Target(labelled, codes[labelled], codes.max() + 1, np.arange(len(X)), labelled, labelled, _checked(k))


def _default_k(target: Target) -> int:
    """Returns 5, or the classmates of the median object if they are fewer. Objects weigh as they do in the score."""
    voted_on = target.classmates > 0
    if target.quantity is not None or not voted_on.any():
        return USUAL_K
    weights = 1 / target.sizes[target.classes[voted_on]] if target.balanced else None
    median = np.quantile(-target.classmates[voted_on], 0.5, weights=weights, method="inverted_cdf")
    return int(min(-median, USUAL_K))


def _checked(k: int) -> int:
    if not isinstance(k, int | np.integer) or k < 1:
        raise ValueError(f"k must be a whole number from 1 up, not {k!r}.")
    return int(k)


def take_rows(X: M, rising: Ints) -> M:
    """Returns these rows, with no copy if they are all the rows."""
    return X if len(rising) == len(X) else cast(M, X[rising])


def _distinct(rising: Ints) -> Ints:
    return rising[np.diff(rising, prepend=-1) > 0]


def _class_codes(y: ArrayLike) -> Ints:
    """Returns a number from 0 up for each distinct label, and −1 for an empty one."""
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
