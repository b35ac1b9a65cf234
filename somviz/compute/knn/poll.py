"""Who votes and who is scored. None of it depends on the features."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from somviz.compute.knn.points import Ints
from somviz.compute.knn.vote import Outcome, vote
from somviz.compute.parallel import Progress, quiet

MOST_SCORED = 10_000
WIDEST_TIE = 64  # classes; naming all of a wider one could take memory in the square of the classes


@dataclass(frozen=True, eq=False)
class Poll:
    """The memberships that can be scored, by object and then class: `owners[i]` is a member of `classes[i]`."""

    owners: Ints
    classes: Ints
    sizes: Ints
    overlapping: bool
    groups: Ints
    """The group of each object, numbered from 0. An object with no group has a number to itself."""
    grouped: bool
    voters: Ints
    """The objects that vote, in rising order."""
    objects: Ints
    """The objects to score, in rising order."""

    @property
    def scored(self) -> Ints:
        """The memberships of the objects to score."""
        return np.flatnonzero(self.marks(self.objects)[self.owners])

    def marks(self, objects: Ints) -> NDArray[np.bool_]:
        """For each object of the collection, whether it is one of these."""
        marked = np.zeros(len(self.groups), bool)
        marked[objects] = True
        return marked

    def among(self, voters: Ints) -> "Poll":
        """As if there were only these objects. Whichever of them has a class is scored."""
        kept = self.marks(voters)[self.owners]
        owners = self.owners[kept]
        return replace(self, owners=owners, classes=self.classes[kept], voters=voters, objects=_distinct(owners))

    def renumbered(self) -> "Poll":
        """For a table that holds the rows of the voters alone."""
        owners, objects = np.searchsorted(self.voters, self.owners), np.searchsorted(self.voters, self.objects)
        voters = np.arange(len(self.voters))
        return replace(self, owners=owners, groups=self.groups[self.voters], voters=voters, objects=objects)

    def vote(self, features: NDArray, k: int, progress: Progress = quiet, *, name_winners: bool = True) -> Outcome:
        """The outcome for each of `scored`, given a row of features for each of `voters`."""
        rows = (np.cumsum(self.marks(self.voters)) - 1)[self.owners]
        groups = self.groups[self.voters] if self.grouped else None
        named = min(len(self.sizes), WIDEST_TIE) if name_winners and not self.overlapping else 0
        return vote(features, rows, self.classes, self.scored, k=k, groups=groups, named=named, progress=progress)


def prepare_poll(count: int, starts: Ints, members: Ints, *, overlapping: bool, seed: int, groups: Ints | None) -> Poll:
    """The classes `members[starts[c]:starts[c + 1]]` of `count` objects. A negative group is no group."""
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
    if (codes[voters] == codes[voters[:1]]).all():  # nobody has anyone to vote on them
        objects = objects[:0]
    if len(objects) > MOST_SCORED:
        objects = np.sort(np.random.default_rng(seed).choice(objects, MOST_SCORED, replace=False))
    return Poll(owners, classes, sizes, overlapping, codes, groups is not None, voters, objects)


def read_labels(X: ArrayLike, y: ArrayLike) -> tuple[NDArray, Poll]:
    """A caller's table, and a poll that scores every object which has a label."""
    X, codes = np.asarray(X), _class_codes(y)
    if X.ndim != 2 or len(X) != len(codes):
        raise ValueError(f"X must be a table with a row for each of the {len(codes):,} labels, not of shape {X.shape}.")
    labelled = np.flatnonzero(codes >= 0)
    if len(labelled) < 2:
        raise ValueError("Leaving one out takes at least two objects with a label.")
    classes = codes[labelled]
    return X, Poll(labelled, classes, np.bincount(classes), False, np.arange(len(X)), False, labelled, labelled)


def take_rows(X: NDArray, rising: Ints) -> NDArray:
    """With no copy if they are all the rows."""
    return X if len(rising) == len(X) else X[rising]


def _distinct(rising: Ints) -> Ints:
    return rising[np.diff(rising, prepend=-1) > 0]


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
