"""The collection: what every other layer passes around."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

Scaling = Literal["standard", "unit", "none"]
SCALINGS: tuple[Scaling, ...] = get_args(Scaling)
EVERYTHING = "(all)"  # the whole collection, where it stands among the classes


class InputError(ValueError):
    """Something the user can put right. The message gives file, place, cause and remedy."""


@dataclass(frozen=True, eq=False)
class Descriptor:
    """One feature set as it was read: a row per object, NaN where a value is missing."""

    name: str
    values: NDArray[np.floating]
    columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Labelling:
    """Named classes, which may overlap and may leave objects out.

    Class `c` holds the objects `members[starts[c]:starts[c + 1]]`, in rising order.
    """

    name: str
    classes: tuple[str, ...]
    starts: NDArray[np.int64]
    members: NDArray[np.int64]
    overlapping: bool = False
    """Classes overlap, or come from keywords or 0/1 columns: they are scored by precision, not accuracy."""

    @classmethod
    def from_pairs(
        cls,
        name: str,
        classes: Sequence[str],
        objects: NDArray[np.integer],
        codes: NDArray[np.integer],
        *,
        overlapping: bool = False,
    ) -> Self:
        """Object `objects[i]` is in class `classes[codes[i]]`. No pair comes twice."""
        starts = np.concatenate([[0], np.cumsum(np.bincount(codes, minlength=len(classes)))])
        members = objects[np.lexsort((objects, codes))]
        return cls(name, tuple(classes), starts.astype(np.int64), members.astype(np.int64), overlapping)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def members_of(self, index: int) -> NDArray[np.int64]:
        return self.members[self.starts[index] : self.starts[index + 1]]


@dataclass(frozen=True, eq=False)
class Groups:
    """Related objects, such as one patient's, share a code. They never vote for each other."""

    name: str
    codes: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Collection:
    """Objects, their descriptors and their labellings. `notes` words every guess and repair."""

    ids: NDArray[np.object_]
    descriptors: tuple[Descriptor, ...]
    labellings: tuple[Labelling, ...] = ()
    notes: tuple[str, ...] = ()
    groups: Groups | None = None
