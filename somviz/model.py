"""The collection: what every other layer passes around."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:  # a command's help need not wait for numba
    from somviz.compute.matrices import Matrix

Scaling = Literal["standard", "unit", "none", "clipped", "robust", "centred", "hellinger", "centred-hellinger", "rank"]
SCALINGS: tuple[Scaling, ...] = get_args(Scaling)
ScalingSetting = Literal[Scaling, "auto"]
SCALING_WORDS: dict[Scaling, str] = {
    "none": "unscaled",
    "standard": "standardised",
    "clipped": "clipped",
    "robust": "clipped and standardised",
    "unit": "unit rows",
    "centred": "centred unit rows",
    "hellinger": "Hellinger",
    "centred-hellinger": "centred Hellinger",
    "rank": "ranks",
}
TargetKind = Literal["classes", "quantity"]
Origin = tuple[int, str]
"""The index of a descriptor's file, and a text that names it within that file on every reading."""
EVERYTHING = "(all)"  # the whole collection, where it stands among the classes


class InputError(ValueError):
    """Something the user can put right. The message gives file, place, cause and remedy."""


class Shard(NamedTuple):
    """Some rows of a file that is never read whole."""

    member: str
    """Its name in the folder. Empty if there is just the file."""
    start: int
    rows: int
    stamp: str


@dataclass(frozen=True, eq=False)
class Sharded:
    source: int
    shards: tuple[Shard, ...]
    fields: tuple[str, ...]
    """The Parquet columns that hold features."""
    rows: NDArray[np.int64]
    """Each object's row, counting through the shards."""


@dataclass(frozen=True, eq=False)
class Descriptor:
    """One feature set as it was read: a row per object, NaN where a value is missing."""

    name: str
    values: "Matrix"
    columns: tuple[str, ...]
    scaling: Scaling | None = None
    """The default, where its kind decides that and not its values."""
    texts: NDArray[np.object_] | None = None
    """The keywords or captions that it was made from."""
    saw_labels: tuple[str, ...] = ()
    """The labellings whose classes are defined by the same words."""
    whole: "Sharded | Matrix | None" = None
    """The rows of all objects, if `values` holds only the collection's sample."""
    weights: NDArray[np.float64] | None = None
    """A factor per column, by which the one-hot columns of a category weigh as one column once standardised."""
    incomplete: bool = False
    """It lacks objects that other descriptors have, so using it keeps them out."""
    origin: Origin | None = None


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
    quantity: NDArray[np.float64] | None = None
    """A measured value per object, or NaN. The target is then this quantity, and the classes are its quantile bands."""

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

    def among(self, kept: NDArray[np.bool_]) -> Self:
        """For the kept objects, numbered anew. A class with none of them is gone."""
        inside = kept[self.members]
        present, codes = np.unique(np.repeat(np.arange(len(self.classes)), self.sizes)[inside], return_inverse=True)
        objects = (np.cumsum(kept) - 1)[self.members[inside]]
        classes = [self.classes[index] for index in present]
        subset = self.from_pairs(self.name, classes, objects, codes, overlapping=self.overlapping)
        return replace(subset, quantity=None if self.quantity is None else self.quantity[kept])


AnnotationKind = Literal["text", "category", "number", "date"]


@dataclass(frozen=True, eq=False)
class Annotation:
    """A column about the objects that is shown and never trained on."""

    name: str
    kind: AnnotationKind
    values: NDArray
    """A value per object: floats with NaN for numbers, and otherwise strings with None. Dates are in ISO 8601."""


@dataclass(frozen=True, eq=False)
class Groups:
    """Related objects, such as one patient's, share a code. They never vote for each other."""

    name: str
    codes: NDArray[np.int64]
    guessed: bool = False
    """The column was taken for the groups by its name. The user did not name it."""
    unfit: tuple[str, ...] = ()
    """The labellings that are scored without these groups, since their classes have too few of them."""


class PictureFile(NamedTuple):
    source: int
    """Index of the file that it came in."""
    member: str
    """Its name in that zip or folder. Empty if the file is the picture."""
    size: int
    stamp: str
    """Changes when the picture does."""


@dataclass(frozen=True, eq=False)
class Pictures:
    """Listed, and not yet opened."""

    files: tuple[PictureFile, ...]
    rows: NDArray[np.int64]
    """Each object's place among the files, or −1."""
    described: bool
    """They give descriptors, and not just thumbnails."""


@dataclass(frozen=True, eq=False)
class Collection:
    """Objects, their descriptors and their labellings. `notes` words every guess and repair."""

    ids: NDArray[np.object_]
    descriptors: tuple[Descriptor, ...]
    labellings: tuple[Labelling, ...] = ()
    notes: tuple[str, ...] = ()
    groups: Groups | None = None
    pictures: Pictures | None = None
    sample: NDArray[np.int64] | None = None
    """The objects that are trained on and scored, if there are too many for memory."""
    annotations: tuple[Annotation, ...] = ()
    details: tuple[str, ...] = ()
    """Those of the notes that are routine. The others could change the verdict."""
