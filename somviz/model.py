"""The collection and the settings: what every other layer passes around."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

Scaling = Literal["standard", "unit", "none"]
SCALINGS: tuple[Scaling, ...] = get_args(Scaling)
SIDES = range(2, 513)
DIMS = range(1, 5)
SEEDS = range(2**32)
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
class Collection:
    """Objects, their descriptors and their labellings. `notes` words every guess and repair."""

    ids: NDArray[np.object_]
    descriptors: tuple[Descriptor, ...]
    labellings: tuple[Labelling, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    """How a collection is studied. None leaves the choice to the data."""

    sides: tuple[int, ...] | None = None
    scale: Scaling | None = None
    dims: tuple[int, ...] = tuple(DIMS)
    seed: int = 0
    labelling: str | None = None
    scales: Mapping[str, Scaling] = field(default_factory=dict)
    """Exceptions to `scale`, by descriptor."""

    def __post_init__(self) -> None:
        if self.sides is not None:
            object.__setattr__(self, "sides", _whole_numbers("A side", self.sides, SIDES))
            if not self.sides:
                raise InputError("Give at least one side, such as 16.")
        object.__setattr__(self, "dims", _whole_numbers("A dimension d", self.dims, DIMS))
        object.__setattr__(self, "seed", _whole_numbers("The seed", [self.seed], SEEDS)[0])
        for scaling in (self.scale, *self.scales.values()):
            if scaling not in (None, *SCALINGS):
                raise InputError(f"There is no scaling {scaling!r}. Choose from {', '.join(SCALINGS)}.")


def _whole_numbers(what: str, values: Sequence[int], allowed: range) -> tuple[int, ...]:
    for value in values:
        if not isinstance(value, int | np.integer) or int(value) not in allowed:
            raise InputError(f"{what} must be a whole number from {allowed[0]} to {allowed[-1]:,}, not {value!r}.")
    return tuple(sorted({int(value) for value in values}))


def parse_numbers(text: str) -> tuple[int, ...]:
    """A list as people type it: `4,16`, `4 16` or `none`."""
    words = text.replace(",", " ").replace(";", " ").split()
    if [word.lower() for word in words] == ["none"]:
        return ()
    if not all(word.isdecimal() for word in words):
        raise InputError(f"{text!r} is not a list of whole numbers, such as 2,4.")
    return tuple(map(int, words))
