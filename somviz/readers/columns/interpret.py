"""One table on its way from a file into the collection, and the report on it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa

from somviz.model import Descriptor, InputError
from somviz.readers import limits
from somviz.readers.columns.features import split_features
from somviz.readers.columns.groups import read_groups
from somviz.readers.columns.heuristics import Context, odd_edges
from somviz.readers.columns.labels import read_labels
from somviz.readers.columns.remarks import remark_on_roles
from somviz.readers.columns.roles import USES, Roles, assign_roles
from somviz.readers.errors import explain
from somviz.readers.formats.numpy import ORIENTATIONS
from somviz.readers.join.align import ParsedTable, set_ids
from somviz.readers.read_log import PREVIEW_COLUMNS, PREVIEW_ROWS, ReadLog
from somviz.readers.sources import Override, PreviewColumn, TableReport
from somviz.readers.table import Column, Entry, Table
from somviz.readers.vocabulary import sounds_like
from somviz.text import counted

_GUESS_ORDER = "use labels id files group keywords ignored list split starts header separator decimal".split()  # noqa: SIM905
_WITNESSES = 20


@dataclass(eq=False)
class TableReader:
    entry: Entry
    source: int = 0
    corrections: Mapping[str, Override] = field(default_factory=dict)
    use: str | None = None
    """What the caller gave it as."""
    log: ReadLog = field(default_factory=ReadLog)
    table: Table | None = None
    roles: Roles | None = None
    part: ParsedTable | None = None
    problem: str | None = None

    def load(self, inferred: Mapping[str, str] | None = None) -> None:
        of_labels = self.use == "labels" or sounds_like(self.entry.name, "label file")
        self.log, self.table = ReadLog(self.corrections, inferred or {}, of_labels), None
        if self.leave_out(self.entry.unused):
            return
        with self._reporting():
            table = self.entry.load(self.log)
            self.table = table if "orientation" in self.log.guesses or table.matrix else _oriented(table, self.log)

    def leave_out(self, reason: str) -> bool:
        """Drops the table if there is a reason to and the user has not asked for it, or if the user says so."""
        if self.log.ask("use", "Use as", "none" if reason else self.use or "descriptor", USES) != "none":
            return False
        self.log.notes = ["Left out." if "use" in self.log.corrected else f"Left out, because {reason}."]
        self.log.guesses, self.log.warnings = {"use": self.log.guesses["use"]}, []
        self.table = self.roles = self.part = self.problem = None
        return True

    def interpret(self, context: Context) -> None:
        table, name = self.table, self.entry.name
        assert table
        with self._reporting():
            self.roles = roles = assign_roles(table, context, self.log)
            remark_on_roles(table, roles, self.log)
            self.log.preview = _preview(table, roles)
            part = ParsedTable(self.entry.title, table, self.log, labels=read_labels(roles.labels, name, self.log))
            part.texts, part.files = roles.texts, roles.files
            part.groups = read_groups(roles.group) if roles.group else None
            others = {roles.id, *roles.features}
            part.witnesses = odd_edges(roles.features) + [c for c in table.columns if c not in others][:_WITNESSES]
            if roles.use == "descriptor" and not (roles.features or roles.texts):
                raise InputError("No column of numbers is left as a feature. Check the separator and the roles.")
            for title, columns in split_features(roles.features, name, self.log) if roles.features else ():
                part.descriptors.append(Descriptor(title, table.features(columns), tuple(c.name for c in columns)))
            if roles.id:
                set_ids(part, roles.id, chosen="id" in self.log.corrected or context.names.id is not None)
            self.part = part

    def notes(self) -> list[str]:
        written = [f"Format: {', '.join(self.log.traits)}."] if self.log.traits and self.table else []
        return [f"{self.entry.title}: {note}" for note in (*written, *self.log.notes)]

    def report(self) -> TableReport:
        sizes = [counted(self.table.rows, "row")] if self.table else []
        if roles := self.roles:
            kind, columns = ("feature", roles.features) if roles.features else ("label", roles.labels)
            sizes.append(counted(len(columns), f"{kind} column") if columns else "no features or labels")
            sizes[1:] = (
                [counted(len(roles.texts), "column") + " of words"] if roles.texts and not columns else sizes[1:]
            )
        summary = ", ".join([*sizes, *self.log.traits]) if self.table or self.problem else self.log.notes[0]
        ranks = {key: rank for rank, key in enumerate(_GUESS_ORDER)}
        guesses = sorted(self.log.guesses.values(), key=lambda guess: ranks.get(guess.key.split(":")[0], len(ranks)))
        entry, log = self.entry, self.log
        return TableReport(
            self.source, entry.key, entry.title, summary, log.preview, guesses, log.warnings, self.problem
        )

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001  (the other tables are still reported on)
            self.problem = f"{self.entry.title}: {explain(error)}"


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
        dict.fromkeys(roles.features, "feature")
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
