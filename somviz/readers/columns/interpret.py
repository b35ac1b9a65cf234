"""One table on its way from a file into the collection, and the report on it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.columns.annotations import read_annotations
from somviz.readers.columns.contents import holds_dates, label_cells
from somviz.readers.columns.features import read_descriptors
from somviz.readers.columns.heuristics import NEUTRAL, UNLIKELY, Context, odd_edges, target_rank
from somviz.readers.columns.labels import Labels, as_written, read_labels
from somviz.readers.columns.parsed import ParsedTable
from somviz.readers.columns.remarks import remark_on_roles
from somviz.readers.columns.roles import USES, Roles, assign_roles, find_column
from somviz.readers.errors import explain
from somviz.readers.formats.numpy import ORIENTATIONS
from somviz.readers.read_log import PREVIEW_COLUMNS, PREVIEW_ROWS, ReadLog
from somviz.readers.sources import Override, PreviewColumn, TableReport
from somviz.readers.table import Column, Entry, Table
from somviz.readers.vocabulary import sounds_like
from somviz.text import counted

_GUESS_ORDER = (
    *("use", "stack", "labels", "target", "id", "files", "group", "keywords", "categories", "annotations", "ignored"),
    *("list", "spellings", "split", "starts", "header", "separator", "decimal"),
)
_WITNESSES = 20


@dataclass(eq=False)
class TableReader:
    """Loads one table, gives its columns their roles, and keeps what went wrong for the report."""

    entry: Entry
    source: int = 0
    corrections: Mapping[str, Override] = field(default_factory=dict)
    use: str | None = None
    """What the caller gave it as."""
    log: ReadLog = field(default_factory=ReadLog)
    loaded: ReadLog = field(default_factory=ReadLog)
    """The log as loading left it, from which each interpretation starts."""
    table: Table | None = None
    stacked: Labels | None = None
    """The file that each row came from, once other tables were stacked under this one."""
    roles: Roles | None = None
    part: ParsedTable | None = None
    problem: str | None = None

    @property
    def fixed(self) -> bool:
        """Whether it was given as a descriptor of its own, or as an item of a cell array, and so is never stacked."""
        return self.use == "descriptor" or self.entry.view

    def load(self, inferred: Mapping[str, str] | None = None) -> None:
        """Reads the table. `inferred` holds the answers that follow from the other tables."""
        of_labels = self.use == "labels" or sounds_like(self.entry.name, "label file")
        self.log = self.loaded = ReadLog(self.corrections, inferred or {}, of_labels)
        self.table = None
        if self.leave_out(self.entry.unused):
            return
        with self._reporting():
            table = self.entry.load(self.log)
            self.table = table if "orientation" in self.log.guesses or table.matrix else _oriented(table, self.log)

    def leave_out(self, reason: str) -> bool:
        """Drops the table if there is a reason to and the user has not asked for it, or if the user says so."""
        if self.log.ask("use", "Use as", "none" if reason else self.use or "descriptor", USES) != "none":
            return False
        note = "Left out." if "use" in self.log.corrected else f"Left out, because {reason}."
        self.log = ReadLog(
            self.corrections, guesses={"use": self.log.guesses["use"]}, notes=[note], preview=self.log.preview
        )
        self.table = self.roles = self.part = self.problem = None
        return True

    def stack_under(self, title: str) -> None:
        """Gives up the table, whose rows now follow those of another. How it was loaded can still be corrected."""
        assert self.table
        note = f"Its {counted(self.table.rows, 'row')} were stacked under {title}."
        self.log = replace(self.loaded, notes=[note, *self.loaded.notes], preview=self.log.preview)
        self.table = self.roles = self.part = None

    def interpret(self, context: Context) -> None:
        """Gives the columns their roles, and makes of them what the table adds to the collection."""
        table, name = self.table, self.entry.name
        assert table
        log = self.log = deepcopy(self.loaded)
        self.roles = self.part = self.problem = None
        with self._reporting():
            self.roles = roles = assign_roles(table, context, log)
            remark_on_roles(table, roles, context, log)
            log.preview = _preview(table, roles)
            if roles.use == "descriptor" and not (roles.features or roles.categories or roles.texts):
                raise InputError(
                    "No column of numbers is left as a feature. On the Data page, check Separator and the roles of "
                    "the columns, or change Use as."
                )
            part = ParsedTable(
                self.entry.title, table, log, roles.use, self.source, self.entry.key, stacked=self.stacked
            )
            part.declared = self.use == "descriptor"
            part.features, part.texts, part.files = roles.features, roles.texts, roles.files
            found = read_labels(roles.labels, name, log)
            part.labels = [replace(labels, rank=_rank(labels, table, roles, context)) for labels in found]
            part.groups = replace(_codes(roles.group, name), plain=True) if roles.group else None
            part.subjects = [_codes(column, name) for column in roles.subjects]
            part.subjects += [self.stacked] if self.stacked and sounds_like(self.stacked.name, "subject") else []
            part.annotations = read_annotations(roles.annotations, name, roles.group, log)
            others = {roles.id, *roles.features}
            part.witnesses = odd_edges(roles.features) + [c for c in table.columns if c not in others][:_WITNESSES]
            part.descriptors = [
                replace(d, origin=part.origin_of(d.name, name)) for d in read_descriptors(table, roles, name, log)
            ]
            if roles.id:
                part.set_ids(roles.id, chosen="id" in log.corrected or context.names.id is not None)
            self.part = part

    def notes(self) -> dict[str, bool]:
        """Returns the notes on the table, and for each whether it could change the verdict."""
        title, traits = self.entry.title, self.log.traits
        return ({f"{title}: Format: {', '.join(traits)}.": False} if traits and self.table else {}) | self.log.titled(
            title
        )

    def report(self) -> TableReport:
        """Returns what the Data page shows of the table."""
        sizes = [counted(self.table.rows, "row")] if self.table else []
        if roles := self.roles:
            kinds = {
                "feature": [*roles.features, *roles.categories],
                "label": roles.labels,
                "annotation": roles.annotations,
            }
            sizes += [counted(len(columns), f"{kind} column") for kind, columns in kinds.items() if columns]
        summary = ", ".join([*sizes, *self.log.traits]) if self.table or self.problem else self.log.notes[0]
        ranks = {key: rank for rank, key in enumerate(_GUESS_ORDER)}
        guesses = sorted(self.log.guesses.values(), key=lambda guess: ranks.get(guess.key.split(":")[0], len(ranks)))
        entry, log = self.entry, self.log
        return TableReport(
            self.source, entry.key, entry.title, summary, log.preview, guesses, log.warnings, self.problem, log.switches
        )

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001  (the other tables are still reported on)
            self.problem = f"{self.entry.title}: {explain(error)}"


def _codes(column: Column, table_name: str) -> Labels:
    return as_written(column.name if column.header else table_name, label_cells(column))


def _rank(labels: Labels, table: Table, roles: Roles, context: Context) -> float:
    """Returns how likely a labelling is the target. The user's word counts most, then its name, then its place."""
    given = 10 * (context.use == "labels")
    if not (column := labels.column):  # columns of 0 and 1
        listed = any(one.name in context.class_columns for one in roles.labels)
        return given + (5 if listed else target_rank(labels.name) if roles.use == "labels" else NEUTRAL)
    if column is find_column(table, context.names.label):
        return np.inf
    if column in roles.marked:
        return 100 + roles.marked.index(column)
    if column.name in context.class_columns:
        return given + 5
    if holds_dates(column):
        return UNLIKELY
    rank = target_rank("label" if labels.plain and roles.use == "labels" else labels.name)
    follows_features = column is table.columns[-1] and table.columns[-2:-1] == roles.features[-1:] != []
    return given + rank + 0.5 * (rank == NEUTRAL and (follows_features or column.role in ("label", "list")))


def _oriented(table: Table, log: ReadLog) -> Table:
    """Turns the table if its objects are columns: the header then gives the ids, and a first column the names."""
    names = table.columns[0] if table.columns[0].block is None else None
    columns = table.columns[1:] if names else table.columns
    if len(columns) < 2 or table.rows > limits.COLUMNS or any(column.block is None for column in columns):
        return table
    answer = log.ask("orientation", "Orientation", "rows", ORIENTATIONS)
    if answer == "rows":
        if table.rows == 1:
            table.alternatives[len(columns)] = {"orientation": "columns"}
        return table
    values = table.features(columns).T
    headers = names.cells.to_pylist() if names else [None] * table.rows
    turned = [Column(header, values, position) for position, header in enumerate(headers)]
    if columns[0].header is not None:
        turned.insert(0, Column("id", text=pa.array([column.header for column in columns]), role="id"))
    log.notes.append(f"Each column was read as an object, which gives {len(columns):,} objects.")
    return Table(turned, len(columns))


def _preview(table: Table, roles: Roles) -> list[PreviewColumn]:
    kinds = (
        dict.fromkeys(roles.annotations, "annotation")
        | dict.fromkeys([*roles.features, *roles.categories], "feature")
        | dict.fromkeys(roles.texts, "keywords")
        | dict.fromkeys(roles.labels, "label")
    )
    keys = {
        column: kind for column, kind in ((roles.files, "picture"), (roles.group, "group"), (roles.id, "id")) if column
    }
    kinds |= keys
    # Hundreds of 0/1 label columns must leave room for some features.
    wanted = [*keys, *roles.labels[: PREVIEW_COLUMNS - 4], *table.columns[:PREVIEW_COLUMNS]]
    shown = set(list(dict.fromkeys(wanted))[:PREVIEW_COLUMNS])
    return [
        PreviewColumn(column.name, kind, column.first_cells(PREVIEW_ROWS, as_numbers=kind == "feature"))
        for column in table.columns
        if column in shown and (kind := kinds.get(column, "ignored"))
    ]
