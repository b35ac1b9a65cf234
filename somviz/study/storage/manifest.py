"""study.json: everything about a study but its arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from somviz.fileutils import replacing
from somviz.model import SCALING_WORDS, Origin, Scaling
from somviz.readers.sources import ColumnNames
from somviz.settings import Settings
from somviz.study.storage.records import (
    DescriptorEdits,
    StoredAnnotation,
    StoredCollection,
    StoredDescriptor,
    StoredFile,
    StoredGroups,
    StoredLabelling,
    StoredLeak,
    StoredPictures,
    StoredSample,
)
from somviz.text import listed

FORMAT = 2
MANIFEST = "study.json"
_NEVER = datetime.fromtimestamp(0, UTC)


class StoredResult(NamedTuple):
    output: str
    """Empty for a result that only other tasks read."""
    about: str | tuple[str | int, ...]
    key: str


@dataclass(frozen=True)
class StoredRun:
    """The run whose results are shown: what it was given, which algorithms it used, and where its results are."""

    inputs: "Manifest"
    settings: Settings
    """Stored whole, with the defaults of its release."""
    sides: tuple[int | str, ...]
    release: str
    versions: dict[str, int]
    results: tuple[StoredResult, ...]
    finished: bool = False
    tables: str | None = None
    """The part that holds its tables, once it has finished."""
    register: str | None = None
    """The part that holds the objects' lasting numbers, unless they are their rows."""

    @property
    def parts(self) -> set[str]:
        return (
            self.inputs.input_parts
            | {result.key for result in self.results}
            | set(filter(None, [self.tables, self.register]))
        )


@dataclass(frozen=True)
class Manifest:
    """A study's data and settings as last edited. They are a draft until a run has been made from them."""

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
    absent_edits: dict[str, DescriptorEdits] = field(default_factory=dict)
    """By origin, for descriptors that are left out at present."""
    selections: dict[str, str] = field(default_factory=dict)
    """The part that holds the lasting numbers of each saved selection."""
    decisions: dict[str, dict[int, str]] = field(default_factory=dict)
    """By labelling and lasting number, the class that the user gave to a doubtful object, or confirmed."""
    corrected: dict[str, StoredLabelling] = field(default_factory=dict)
    """Corrected labellings, by the part of the original. One lapses when its original changes."""
    run: StoredRun | None = None
    exported: dict[str, tuple[str, ...]] | None = field(default_factory=dict)
    """The digests of the files that somviz wrote beside the study, by name. None if a release kept no record."""

    @property
    def inputs(self) -> "Manifest":
        """What a run depends on, and nothing else."""
        return replace(self, name="", created=_NEVER, selections={}, decisions={}, run=None, exported={})

    @property
    def has_changes(self) -> bool:
        """Whether the data or the settings differ from those of the run."""
        return bool(self.run and self.inputs != self.run.inputs)

    @property
    def as_run(self) -> "Manifest":
        """The study with the data and settings that its results come from."""
        return replace(self.with_inputs(self.run.inputs), settings=self.run.settings) if self.run else self

    def with_inputs(self, inputs: "Manifest") -> "Manifest":
        kept: dict[str, Any] = {
            name: getattr(self, name) for name in ("name", "created", "selections", "decisions", "run", "exported")
        }
        return replace(inputs, **kept)

    @property
    def all_files(self) -> set[str]:
        """The digests of the files that the draft or the run was read from."""
        return {file.digest for file in (*self.files, *self.as_run.files)}

    @property
    def all_parts(self) -> set[str]:
        return self.input_parts | (self.run.parts if self.run else set())

    @property
    def descriptors(self) -> tuple[StoredDescriptor, ...]:
        """Those that were read, each followed by its twins."""
        found = {d.name: d for d in self.collection.descriptors} if self.collection else {}
        for name, leak in self.leaks.items():
            rest: dict[str, Any] = {
                field: getattr(leak, field) for field in ("part", "varying_columns", "default_scaling")
            }
            found[name] = replace(found[name], **rest)
        if not self.settings.embedding:
            found = {name: d for name, d in found.items() if not d.is_embedding}
        return tuple(one for d in found.values() for one in (d, *self._twins(d)) if found.get(one.name, one) is one)

    @property
    def groups(self) -> StoredGroups | None:
        """The groups that scores respect. Guessed ones are set aside for a target whose classes have too few."""
        groups = self.collection.groups if self.collection else None
        return None if groups and self.labelling and self.labelling.origin in groups.unfit else groups

    @property
    def unused(self) -> list[str]:
        """The descriptors that keep no object out."""
        return unused_descriptors(self.removed, self.settings.twins)

    @property
    def leaks(self) -> dict[str, StoredLeak]:
        """The columns that are set aside, by descriptor. None are if that would leave nothing to study."""
        if not (self.collection and self.labelling and self.settings.drop_leaks):
            return {}
        target, used = self.labelling.origin, [d for d in self.collection.descriptors if d.name not in self.unused]
        anything_left = any(d.leaks[target].varying_columns if target in d.leaks else d.varying_columns for d in used)
        return {d.name: d.leaks[target] for d in used if target in d.leaks and anything_left}

    @property
    def annotations(self) -> tuple[StoredAnnotation, ...]:
        """Those that were read, and the leaked columns."""
        leaked = (one for leak in self.leaks.values() for one in leak.annotations)
        return (*(self.collection.annotations if self.collection else ()), *leaked)

    @property
    def pictures(self) -> StoredPictures | None:
        return self.collection.pictures if self.collection else None

    @property
    def sample(self) -> StoredSample | None:
        return self.collection.sample if self.collection else None

    @property
    def describes_pictures(self) -> bool:
        return bool(self.pictures and self.pictures.described)

    @property
    def wants_embedding(self) -> bool:
        return any(d.is_embedding for d in self.studied.values())

    @property
    def awaits_pictures(self) -> bool:
        return bool(self.pictures and not (self.pictures.thumbnails and all(d.part for d in self.studied.values())))

    @property
    def labellings(self) -> tuple[StoredLabelling, ...]:
        read = self.collection.labellings if self.collection else ()
        corrected = (self.corrected.get(original.part) for original in read)
        return (
            *read,
            *(one for one, original in zip(corrected, read, strict=True) if one and one.corrects == original.name),
        )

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
        if self.files and self.unread and not self.collection:
            return "The files have not been read yet. The Data page reads them."
        if not self.collection:
            return "There is no data yet. Add at least one file."
        if self.collection.objects < 2:
            return "There is nothing to map: the data has only one row."
        if not any(descriptor.varying_columns for descriptor in self.descriptors):
            return "There is nothing to map: all rows are the same."
        return None if self.studied else "There is nothing to map: every descriptor has been removed."

    @property
    def why_no_scores(self) -> str | None:
        if not self.labelling:
            return "The ranking and the curves need labels, in a column or in a file of their own."
        if self.labelling.classes < 2 and not self.labelling.is_quantity:
            return "The ranking and the curves need at least two classes, and these labels have one."
        if self.groups and self.groups.count < 2:
            return "The ranking and the curves need at least two groups, since no object votes within its own."
        return None

    @property
    def input_parts(self) -> set[str]:
        parts = [self.reading_part, *self.selections.values(), *(one.part for one in self.corrected.values())]
        if collection := self.collection:
            stored = (*collection.descriptors, *collection.labellings, collection.groups, collection.pictures)
            sampled = (collection.sample, *(descriptor.whole for descriptor in collection.descriptors))
            parts += [collection.ids_part, *(one.part for one in (*stored, *sampled, *collection.annotations) if one)]
            leaks = [leak for descriptor in collection.descriptors for leak in descriptor.leaks.values()]
            parts += [leak.part for leak in leaks] + [one.part for leak in leaks for one in leak.annotations]
        if self.pictures:
            parts += [self.pictures.thumbnails, *self.pictures.batches]
        return set(filter(None, parts))

    def origin_of(self, origin: Origin | None) -> str:
        """Returns a descriptor's origin in the form that outlasts the removal of other files."""
        return (
            f"{self.files[origin[0]].digest[:16]}/{self.files[origin[0]].name}/{origin[1]}"
            if origin and self.files
            else ""
        )

    def title(self, descriptor: StoredDescriptor) -> str:
        return self.renamed.get(descriptor.name, descriptor.name)

    def fixed_scaling(self, descriptor: StoredDescriptor) -> Scaling | None:
        """Returns the scaling that the user gave a descriptor, or None if the study chooses."""
        general = descriptor.default_scaling if descriptor.twin_of else self.settings.scale
        asked = self.settings.scales.get(descriptor.name, general)
        return None if asked == "auto" else asked

    def warnings(self, descriptor: StoredDescriptor) -> tuple[str, ...]:
        if leak := self.leaks.get(descriptor.read_as):
            return (*descriptor.warnings, f"Set aside, for giving the target away: {listed(list(leak.columns))}.")
        is_guarded = self.settings.drop_leaks and descriptor.name not in self.removed
        if is_guarded and self.labelling and self.labelling.origin in descriptor.leaks:
            return (
                *descriptor.warnings,
                "It only restates the target, and stays since there is nothing else to study.",
            )
        if descriptor.unscaled_warning and self.fixed_scaling(descriptor) in ("none", "unit", "centred"):
            return (*descriptor.warnings, descriptor.unscaled_warning)
        if self.labelling and self.labelling.origin in descriptor.saw_labels:
            return (*descriptor.warnings, "Its words define the classes too, so it cannot win the ranking.")
        return descriptor.warnings

    def _twins(self, descriptor: StoredDescriptor) -> list[StoredDescriptor]:
        name = descriptor.name
        return [
            replace(descriptor, name=f"{name} ({SCALING_WORDS[scaling]})", default_scaling=scaling, twin_of=name)
            for scaling in self.settings.twins.get(name, ())
        ]


@dataclass(frozen=True)
class _Version:
    format: int


def unused_descriptors(removed: Sequence[str], twins: Mapping[str, Sequence[Scaling]]) -> list[str]:
    """Returns the removed descriptors whose twins, if they have any, are removed too."""
    return [name for name in removed if all(f"{name} ({SCALING_WORDS[one]})" in removed for one in twins.get(name, ()))]


def format_of(text: bytes) -> int:
    return msgspec.json.decode(text, type=_Version).format


def encode_manifest(manifest: Manifest) -> bytes:
    """Returns the JSON. It leaves out the settings that are at their defaults, so that those follow a new release."""
    fields, defaults = msgspec.to_builtins(manifest), msgspec.to_builtins(Settings())
    for one in (fields, *([fields["run"]["inputs"]] if manifest.run else [])):
        one["settings"] = {name: value for name, value in one["settings"].items() if value != defaults[name]}
    return msgspec.json.format(msgspec.json.encode(fields))


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / MANIFEST) as file:
        file.write(encode_manifest(manifest))
