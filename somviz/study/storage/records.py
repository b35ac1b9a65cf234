"""The manifest's records of a study's files, and of what was read from them."""

from dataclasses import dataclass, field
from typing import Any

from somviz.model import AnnotationKind, Scaling, Shard
from somviz.readers.sources import Override

EMBEDDING = "DINOv2"


@dataclass(frozen=True)
class StoredFile:
    name: str
    digest: str
    size: int
    uploaded: bool = False
    """Came through the page, so the study may hold the only copy."""
    labels_only: bool = False
    corrections: dict[str, dict[str, Override]] = field(default_factory=dict)
    folder: str | None = None
    """The folder that it stands for, whose pictures were not copied. It is never opened for an uploaded file."""
    shared: str | None = None
    """Likewise, the .npy or the folder of Parquet files that it stands for."""
    annotations_only: bool = False


@dataclass(frozen=True)
class StoredWhole:
    """Where the rows of all objects are: in the shards of a file, or else in the part."""

    part: str
    source: int = 0
    shards: tuple[Shard, ...] = ()
    fields: tuple[str, ...] = ()


@dataclass(frozen=True)
class StoredSample:
    part: str
    objects: int


@dataclass(frozen=True)
class StoredAnnotation:
    name: str
    part: str
    kind: AnnotationKind


@dataclass(frozen=True)
class StoredLeak:
    """The columns of a descriptor that give a labelling away, and what the descriptor is without them."""

    columns: dict[str, str]
    """Each with how it does so."""
    annotations: tuple[StoredAnnotation, ...]
    part: str
    varying_columns: int
    default_scaling: Scaling


@dataclass(frozen=True)
class DescriptorEdits:
    """What the user has changed about a descriptor and its twins, by what each adds to the descriptor's name."""

    titles: dict[str, str] = field(default_factory=dict)
    removed: tuple[str, ...] = ()
    scales: dict[str, Any] = field(default_factory=dict)
    twins: tuple[Scaling, ...] = ()


@dataclass(frozen=True)
class StoredDescriptor:
    name: str
    """As it was read. Settings, renamings and removals refer to it by this name."""
    part: str
    """Empty while the pictures that it comes from wait to be described."""
    columns: int
    varying_columns: int
    default_scaling: Scaling
    warnings: tuple[str, ...]
    unscaled_warning: str | None
    saw_labels: tuple[str, ...] = ()
    """The labellings whose classes are defined by the same words as its values."""
    twin_of: str | None = None
    of_pictures: bool = False
    whole: StoredWhole | None = None
    incomplete: bool = False
    """It lacks objects that others have, so removing or restoring it changes which objects there are."""
    missing: int = 0
    """How many of its values are."""
    origin: str = ""
    """Its file's digest and its place in that file, which stay the same when its name does not."""
    leaks: dict[str, StoredLeak] = field(default_factory=dict)
    """By labelling."""

    @property
    def read_as(self) -> str:
        """Its name or, for a twin, that of the descriptor that it scales another way."""
        return self.twin_of or self.name

    @property
    def is_embedding(self) -> bool:
        return self.of_pictures and self.read_as == EMBEDDING


@dataclass(frozen=True)
class StoredLabelling:
    name: str
    part: str
    classes: int
    overlapping: bool
    is_quantity: bool = False
    corrects: str | None = None
    """The labelling of which this is a copy with the user's corrections."""

    @property
    def origin(self) -> str:
        """The name under which it, or the labelling that it corrects, was read."""
        return self.corrects or self.name


@dataclass(frozen=True)
class StoredGroups:
    name: str
    part: str
    count: int
    guessed: bool = False
    unfit: tuple[str, ...] = ()
    """The labellings that are scored without these groups."""


@dataclass(frozen=True)
class StoredPictures:
    part: str
    described: bool
    batches: tuple[str, ...] = ()
    thumbnails: str | None = None
    """The part that says where in the batches each object's is. None until they have been looked at."""
    faults: tuple[str, ...] = ()
    """Which pictures could not be read, and why."""


@dataclass(frozen=True)
class StoredCollection:
    objects: int
    ids_part: str
    descriptors: tuple[StoredDescriptor, ...]
    labellings: tuple[StoredLabelling, ...]
    notes: tuple[str, ...]
    groups: StoredGroups | None = None
    pictures: StoredPictures | None = None
    sample: StoredSample | None = None
    annotations: tuple[StoredAnnotation, ...] = ()
    details: tuple[str, ...] = ()
    """Those of the notes that are routine."""
