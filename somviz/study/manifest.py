"""study.json: everything about a study but its arrays."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import msgspec

from somviz.model import InputError, Scaling, Settings
from somviz.readers.sources import Answer, ColumnNames
from somviz.study.atomic import replacing

FORMAT = 1
MANIFEST = "study.json"


@dataclass(frozen=True)
class StoredFile:
    name: str
    digest: str
    size: int
    uploaded: bool = False
    """Came through the page, so the study may hold the only copy."""
    labels_only: bool = False
    corrections: dict[str, dict[str, Answer]] = field(default_factory=dict)


@dataclass(frozen=True)
class StoredDescriptor:
    name: str
    """As it was read. Settings, renamings and removals refer to it by this name."""
    part: str
    columns: int
    varying_columns: int
    default_scaling: Scaling
    warnings: tuple[str, ...]
    unscaled_warning: str | None


@dataclass(frozen=True)
class StoredLabelling:
    name: str
    part: str
    classes: int
    overlapping: bool


@dataclass(frozen=True)
class StoredCollection:
    objects: int
    ids_part: str
    descriptors: tuple[StoredDescriptor, ...]
    labellings: tuple[StoredLabelling, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Manifest:
    format: int
    name: str
    created: datetime
    settings: Settings = field(default_factory=Settings)
    files: tuple[StoredFile, ...] = ()
    column_names: ColumnNames = field(default_factory=ColumnNames)
    unread: bool = False
    """The files, or the corrections to them, changed since they were last read."""
    reading_part: str | None = None
    problem: str | None = None
    collection: StoredCollection | None = None
    """From the last reading that had no problem, so that a bad file added later costs no results."""
    renamed: dict[str, str] = field(default_factory=dict)
    removed: tuple[str, ...] = ()

    @property
    def descriptors(self) -> tuple[StoredDescriptor, ...]:
        return self.collection.descriptors if self.collection else ()

    @property
    def labellings(self) -> tuple[StoredLabelling, ...]:
        return self.collection.labellings if self.collection else ()

    @property
    def labelling(self) -> StoredLabelling | None:
        """The one that is scored."""
        chosen = [labelling for labelling in self.labellings if labelling.name == self.settings.labelling]
        return next(iter(chosen or self.labellings), None)

    @property
    def studied(self) -> dict[str, StoredDescriptor]:
        """The descriptors that get maps, by the name that is shown."""
        return {self.title(d): d for d in self.descriptors if d.varying_columns and d.name not in self.removed}

    @property
    def obstacle(self) -> str | None:
        """Why the study cannot run, if it cannot."""
        if self.problem:
            return self.problem
        if not self.collection:
            return "There is no data yet. Add at least one file."
        if self.collection.objects < 2:
            return "There is nothing to map: the data has only one row."
        if not any(descriptor.varying_columns for descriptor in self.descriptors):
            return "There is nothing to map: all rows are the same."
        return None if self.studied else "There is nothing to map: every descriptor has been removed."

    @property
    def input_parts(self) -> set[str]:
        parts = {stored.part for stored in self.descriptors} | {stored.part for stored in self.labellings}
        return parts | set(filter(None, [self.reading_part, self.collection.ids_part if self.collection else None]))

    def title(self, descriptor: StoredDescriptor) -> str:
        return self.renamed.get(descriptor.name, descriptor.name)

    def scaling(self, descriptor: StoredDescriptor) -> Scaling:
        return self.settings.scales.get(descriptor.name) or self.settings.scale or descriptor.default_scaling

    def warnings(self, descriptor: StoredDescriptor) -> tuple[str, ...]:
        if descriptor.unscaled_warning and self.scaling(descriptor) != "standard":
            return (*descriptor.warnings, descriptor.unscaled_warning)
        return descriptor.warnings

    def holding(self, collection: StoredCollection | None) -> "Manifest":
        """With another collection. A renaming gives way to a new descriptor that was read under that name."""
        names = {descriptor.name for descriptor in collection.descriptors} if collection else set()
        arrived = names - {descriptor.name for descriptor in self.descriptors}
        renamed = {} if arrived & set(self.renamed.values()) else self.renamed
        return replace(
            self,
            collection=collection,
            renamed={name: title for name, title in renamed.items() if name in names},
            removed=tuple(name for name in self.removed if name in names),
        )


@dataclass(frozen=True)
class _Version:
    format: int


def read_manifest(folder: Path) -> Manifest:
    try:
        text = (folder / MANIFEST).read_bytes()
        version = msgspec.json.decode(text, type=_Version).format
        if version > FORMAT:
            raise InputError(f"{folder.name}: this study has format {version}. Upgrade somviz to open it.")
        return msgspec.json.decode(text, type=Manifest)
    except FileNotFoundError:
        raise InputError(f"{folder.name}: there is no study in this folder.") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{folder.name}: {MANIFEST} is damaged ({error}). Restore it from a backup.") from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / MANIFEST) as file:
        file.write(msgspec.json.format(msgspec.json.encode(manifest)))
