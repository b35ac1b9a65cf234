"""What the readers are given, and what they give back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from somviz.model import Collection, Origin, TargetKind
from somviz.settings import Settings

Override = str | list[str]
PICTURES = "(pictures)"
"""The key under which a file's pictures are reported and corrected, as a table is."""
NO_COLUMN = "(none)"
"""The answer that gives a role to no column."""


@dataclass(frozen=True)
class Source:
    """A file to read. `name` is what the user calls it: it tells the format, and never chooses a path."""

    path: Path
    name: str
    labels_only: bool = False
    corrections: Mapping[str, Mapping[str, Override]] = field(default_factory=dict)
    """The user's answers, by `TableReport.key` and then `Guess.key`."""
    folder: Path | None = None
    """Where its pictures are, if the file stands for a folder."""
    shared: Path | None = None
    """Where the data is, if the file stands for a .npy or a folder of Parquet files that stays in place."""
    annotations_only: bool = False

    @property
    def use(self) -> str | None:
        """What the user gave it as, if not as data."""
        return "labels" if self.labels_only else "annotations" if self.annotations_only else None


@dataclass(frozen=True)
class ColumnNames:
    """Roles that the user named for all files at once."""

    label: str | None = None
    id: str | None = None
    group: str | None = None
    keyword: str | None = None


@dataclass(frozen=True)
class ReadOptions:
    """The choices of a study that change how its data is read. All but `removed` are settings."""

    sample: int | None = None
    seed: int = 0
    labelling: str | None = None
    target: TargetKind | None = None
    removed: tuple[str | Origin, ...] = ()
    """The descriptors, by name or by origin, that keep no object out. They stay listed, with gaps for those."""

    @classmethod
    def of(cls, settings: Settings, removed: Iterable[str | Origin] = ()) -> Self:
        """Returns the options that follow from the settings."""
        return cls(settings.sample, settings.seed, settings.labelling, settings.target, tuple(removed))


@dataclass(frozen=True)
class Guess:
    """A decision about a table that the user can overrule. A list as `answer` allows several options."""

    key: str
    question: str
    answer: Override
    options: dict[str, str]
    """Each possible answer, with its wording."""


@dataclass(frozen=True)
class Switch:
    """A decision that shapes the verdict, and the one answer to a `Guess` that reverses it."""

    text: str
    action: str
    """The wording of the button."""
    key: str
    answer: Override


@dataclass(frozen=True)
class PreviewColumn:
    name: str
    role: str
    """One of `id`, `label`, `group`, `picture`, `keywords`, `feature`, `annotation` and `ignored`."""
    cells: list[str]


@dataclass(frozen=True)
class TableReport:
    """How one table was read. A file holds one, or several as sheets, variables or members of a zip."""

    source: int
    """Index of the file among the sources."""
    key: str
    """Names the table within its file, the same on every reading."""
    title: str
    summary: str = ""
    preview: list[PreviewColumn] = field(default_factory=list)
    guesses: list[Guess] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problem: str | None = None
    switches: list[Switch] = field(default_factory=list)


@dataclass(frozen=True)
class Reading:
    """Either a collection or the problem that prevents one, and in both cases a report on each table."""

    tables: list[TableReport]
    collection: Collection | None
    problem: str | None = None
    left_out: list[str] = field(default_factory=list)
    """Ids that some files lack."""


NO_NAMES, NO_OPTIONS = ColumnNames(), ReadOptions()
