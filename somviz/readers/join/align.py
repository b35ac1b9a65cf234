"""Which row of each table is which object."""

import re
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.model import Descriptor, InputError
from somviz.readers.cells import mask
from somviz.readers.columns.heuristics import counts_rows
from somviz.readers.columns.labels import Labels, tidy_cells
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table, spelled
from somviz.readers.vocabulary import sounds_like, words_of
from somviz.text import counted, listed, quoted

GIVE_IDS = "Give every file an id column, or study the files one at a time."


@dataclass(eq=False)
class ParsedTable:
    """What one table adds to the collection, in its own row order."""

    title: str
    table: Table
    log: ReadLog
    descriptors: list[Descriptor] = field(default_factory=list)
    labels: list[Labels] = field(default_factory=list)
    ids: pa.Array | None = None
    numbered: bool = False
    """The ids are a row index, such as pandas and R write, and may mean nothing outside this file."""
    counts_rows: bool = False
    groups: Labels | None = None
    witnesses: list[Column] = field(default_factory=list)
    """Columns that another table may repeat, and which then show whether the rows line up."""
    texts: list[Column] = field(default_factory=list)
    """Keywords or captions, to be made into descriptors."""
    files: Column | None = None
    """Names each row's picture."""

    @property
    def describes(self) -> bool:
        return bool(self.descriptors or self.texts)


@dataclass(frozen=True)
class Alignment:
    ids: pa.Array
    rows: dict[ParsedTable, NDArray[np.integer]]
    """Each object's row in each part."""
    by_id: bool
    left_out: list[str]
    notes: list[str]
    named_by: ParsedTable | None = None
    """The part that gave the ids, unless the objects were just numbered."""


def set_ids(part: ParsedTable, column: Column, *, chosen: bool) -> None:
    ids = tidy_cells(column)
    if (row := pc.index(ids, "").as_py()) >= 0:
        raise InputError(f"{part.table.place(row, column)}: the id is empty. Fill it in, or remove the row.")
    firsts = pc.index_in(ids, ids).to_numpy()
    if len(repeats := np.flatnonzero(firsts != np.arange(len(ids)))):
        row = int(repeats[0])
        raise InputError(
            f"{part.table.place(row, column)}: the id {quoted(ids[row].as_py())} is repeated from row "
            f"{part.table.line(firsts[row]):,}. Give each object its own id, or choose another id column."
        )
    part.ids, part.counts_rows = ids, counts_rows(column)
    part.numbered = not chosen and column.whole and not column.role and not sounds_like(column.name, "id", "maybe id")


def align(parts: list[ParsedTable]) -> Alignment:
    keyed = _keyed(parts)
    if len(keyed) == len(parts) > 1:
        return _by_id(parts)
    first = next((part for part in parts if part.describes), parts[0])
    _check_samples(parts)
    for part in parts:
        if part.table.rows != first.table.rows:
            held = "row" if part.descriptors or not part.labels else "label"
            raise InputError(
                f"{part.title} has {counted(part.table.rows, held)}, but {first.title} has "
                f"{counted(first.table.rows, 'row')}, so they cannot be joined by position. {part.table.count_hint}"
                "Look for a missing or extra row, give every file an id column, or study the files one at a time."
            )
    _check_positions(parts, keyed)
    rows = np.arange(first.table.rows)
    named = keyed or [part for part in parts if part.ids is not None]
    ids = named[0].ids if named else spelled(rows + 1)
    notes = ["The tables were joined by position, as not all have ids: their rows must be in the same order."]
    return Alignment(ids, dict.fromkeys(parts, rows), False, [], notes if parts[1:] else [], next(iter(named), None))


def _keyed(parts: list[ParsedTable]) -> list[ParsedTable]:
    """The parts whose ids say which object a row is.

    An index that only counts the rows does so only beside a shuffled or thinned copy of itself.
    """
    if any(part.numbered and not part.counts_rows for part in parts):
        for part in parts:
            if part.ids is None and part.table.indexed:
                part.ids, part.numbered, part.counts_rows = spelled(np.arange(part.table.rows)), True, True
    counters = [part for part in parts if part.numbered and part.counts_rows]
    keyed = [part for part in parts if part.ids is not None and part not in counters]
    telling = [part for part in keyed if not part.counts_rows]
    for counter in counters:
        if telling and not any(pc.is_in(part.ids, counter.ids).false_count for part in telling):
            keyed.append(counter)
        elif clash := next((part for part in telling if part.numbered), None):
            raise InputError(f"The row numbers of {counter.title} and {clash.title} do not match. {GIVE_IDS}")
    return [part for part in parts if part in keyed]


def _check_samples(parts: list[ParsedTable]) -> None:
    """`train.csv` and `test.csv` are one descriptor of different objects, even if they are equally long."""
    seen: dict[str, ParsedTable] = {}
    for part in (part for part in parts if part.describes):
        name = re.sub(r"\b(train(ing)?|test(ing)?|val(id(ation)?)?)\b", "*", words_of(part.title))
        if words_of((other := seen.setdefault(name, part)).title) != words_of(part.title):
            raise InputError(
                f"{other.title} and {part.title} seem to hold different objects, but every table must describe "
                "the same ones. Stack them into one table, or study them one at a time."
            )


def _check_positions(parts: list[ParsedTable], keyed: list[ParsedTable]) -> None:
    if keyed and not keyed[0].counts_rows and counts_rows(Column(None, text=keyed[0].ids), in_order=False):
        for bare in (part for part in parts if part not in keyed):
            bare.log.warn(
                f"It has no ids, so it was taken to be in the order of {keyed[0].title}, whose ids are shuffled. "
                "If it is in the order of the ids instead, sort that file by them."
            )
    for part in keyed[1:]:
        if (row := pc.index(pc.equal(part.ids, keyed[0].ids), False).as_py()) >= 0:
            bare = next(other for other in parts if other not in keyed)
            raise InputError(
                f"{bare.title} has no ids, and its order is unknown, because {keyed[0].title} and {part.title} "
                f"differ: object {row + 1:,} is {_id(keyed[0], row)} in one and {_id(part, row)} in the other. "
                + GIVE_IDS
            )
    for a, b in combinations([part for part in parts if part.table.blanks], 2):
        if a.table.blanks != b.table.blanks:
            raise InputError(
                f"{a.title} and {b.title} have blank rows in different places, which may be spacing or objects "
                "with no value. Remove the rows that are spacing, and write NA in the others."
            )


def _by_id(parts: list[ParsedTable]) -> Alignment:
    first = next((part for part in parts if part.describes), parts[0])
    largest = max(parts, key=lambda part: (bool(part.descriptors), part.describes, part.table.rows))
    common = np.ones(first.table.rows, dtype=bool)
    found = {part: pc.index_in(first.ids, part.ids).fill_null(-1).to_numpy() for part in parts}
    for part in parts:
        common &= found[part] >= 0
        if part.counts_rows and first.counts_rows and part.table.rows == first.table.rows and not common.all():
            raise InputError(
                f"The ids of {first.title} count from {_id(first, 0)} and those of {part.title} from {_id(part, 0)}, "
                "so a join may be off by one row. Number both alike."
            )
        if 2 * common.sum() < largest.table.rows and part is not first:
            raise InputError(
                f"{first.title} and {part.title} have too few ids in common: {common.sum():,} of the "
                f"{largest.table.rows:,} in {largest.title} are in every file. Their ids look like "
                f"{_id(first, int(common.argmin()))} and {_id(part, 0)}. Check the id columns, or study the files "
                "one at a time."
            )
    assert first.ids is not None
    ids = first.ids.filter(common)
    everyone = pc.unique(pa.chunked_array([part.ids for part in parts]))
    left_out = everyone.filter(~mask(pc.is_in(everyone, ids))).to_pylist()
    notes = ["The tables were joined by id."]
    notes += [
        f"{part.title}: Its row numbers served as ids, which is right unless it was numbered again after sorting."
        for part in parts
        if part.numbered and part.counts_rows
    ]
    if left_out:
        notes.append(f"Left out {counted(len(left_out), 'object')} that some files lack: {listed(left_out)}.")
    return Alignment(ids, {part: rows[common] for part, rows in found.items()}, True, left_out, notes, first)


def _id(part: ParsedTable, row: int) -> str:
    assert part.ids is not None
    return quoted(part.ids[row].as_py())
