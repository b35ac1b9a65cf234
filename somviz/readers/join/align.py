"""Which row of each table is which object."""

from collections.abc import Collection
from itertools import combinations

import numpy as np
import pyarrow.compute as pc

from somviz.model import InputError
from somviz.readers.columns.contents import counts_rows
from somviz.readers.columns.parsed import Alignment, ParsedTable
from somviz.readers.table import Column, spelled
from somviz.readers.vocabulary import SPLIT_NAME, words_of
from somviz.text import counted, quoted

GIVE_IDS = "Give every file an id column, or study the files one at a time."


def align(parts: list[ParsedTable], optional: Collection[ParsedTable] = ()) -> Alignment:
    """Joins the tables by id if all have ids, and otherwise by position. The `optional` ones may lack objects."""
    keyed = _keyed(parts)
    if len(keyed) == len(parts) > 1:
        return _by_id(parts, optional)
    first = next((part for part in parts if part.describes), parts[0])
    _check_splits(parts)
    for part in parts:
        if part.table.rows != first.table.rows:
            held = "row" if part.descriptors or not part.labels else "label"
            raise InputError(
                f"{part.title} has {counted(part.table.rows, held)}, but {first.title} has "
                f"{counted(first.table.rows, 'row')}, so they cannot be joined by position. {part.table.count_hint}"
                "Look for a missing or extra row, give every file an id column, or study the files one at a time."
                + _stacking_hint(parts)
            )
    _check_positions(parts, keyed)
    rows = np.arange(first.table.rows)
    named = keyed or [part for part in parts if part.ids is not None]
    ids = named[0].ids if named else spelled(rows + 1)
    return Alignment(ids, dict.fromkeys(parts, rows), named_by=next(iter(named), None))


def _stacking_hint(parts: list[ParsedTable]) -> str:
    offered = any("stack" in part.log.guesses and not part.stacked for part in parts)
    return " If they hold different objects, press Stack on the Data page." if offered else ""


def _keyed(parts: list[ParsedTable]) -> list[ParsedTable]:
    """Returns the parts whose ids say which object a row is.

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


def _check_splits(parts: list[ParsedTable]) -> None:
    """Refuses `train.csv` beside `test.csv` where they could not be stacked, even if they are equally long."""
    seen: dict[str, ParsedTable] = {}
    for part in (part for part in parts if part.describes):
        other = seen.setdefault(SPLIT_NAME.sub("*", words_of(part.title)), part)
        if words_of(other.title) != words_of(part.title) and not any("stack" in p.log.corrected for p in parts):
            raise InputError(
                f"{other.title} and {part.title} seem to hold different objects. They can be stacked only if they "
                "have the same features, and each other file covers both." + _stacking_hint(parts)
            )


def _check_positions(parts: list[ParsedTable], keyed: list[ParsedTable]) -> None:
    if keyed and not keyed[0].counts_rows and counts_rows(Column(None, text=keyed[0].ids), in_order=False):
        for bare in (part for part in parts if part not in keyed):
            bare.log.warn(
                f"It has no ids, so it was taken to be in the order of {keyed[0].title}, whose ids are shuffled. "
                "If it is in the order of the ids instead, sort that file by them."
            )
    for part in keyed[1:]:
        if (row := pc.index(pc.equal(part.keys, keyed[0].keys), False).as_py()) >= 0:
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
                "with no value. Say which under Blank rows on the Data page."
            )


def _by_id(parts: list[ParsedTable], optional: Collection[ParsedTable]) -> Alignment:
    needed = [part for part in parts if part not in optional]
    first = next((part for part in needed if part.describes), needed[0])
    largest = max(needed, key=lambda part: (bool(part.descriptors), part.describes, part.table.rows))
    common = np.ones(first.table.rows, dtype=bool)
    found = {part: _rows_of(first, part) for part in parts}
    for part in parts:
        has = found[part] >= 0
        if part.counts_rows and first.counts_rows and part.table.rows == first.table.rows and not has.all():
            raise InputError(
                f"The ids of {first.title} count from {_id(first, 0)} and those of {part.title} from {_id(part, 0)}, "
                "so a join may be off by one row. Number both alike or, to join them by position, set Id column to "
                "None on the Data page."
            )
        common = common if part in optional else common & has
        shared, most = (has, min(part, first, key=lambda p: p.table.rows)) if part in optional else (common, largest)
        if 2 * shared.sum() < most.table.rows and part is not first:
            raise InputError(
                f"{first.title} and {part.title} have too few ids in common: {shared.sum():,} of the "
                f"{most.table.rows:,} in {most.title} are in every file. Their ids look like "
                f"{_id(first, int(shared.argmin()))} and {_id(part, 0)}. Check Id column on the Data page "
                "(--id-column), or study the files one at a time." + _stacking_hint(parts)
            )
    # Removing a descriptor that lacks no object must not reorder the others.
    leader = next((part for part in parts if part.describes and (found[part][common] >= 0).all()), first)
    objects = np.flatnonzero(common)[np.argsort(found[leader][common])]
    left_out: dict[str, str] = {}
    for part in needed:
        assert part.ids is not None
        absent = np.ones(part.table.rows, dtype=bool)
        absent[found[part][objects]] = False
        left_out |= zip(part.keys.filter(absent).to_pylist(), part.ids.filter(absent).to_pylist(), strict=True)
    for part in parts:
        if part.numbered and part.counts_rows:
            part.log.highlight(
                "Its row numbers served as ids, which is right unless it was numbered again after sorting."
            )
        if not part.describes and (lacking := int((found[part][objects] < 0).sum())):
            part.log.highlight(f"It has no row for {counted(lacking, 'object')}, which are kept all the same.")
    assert leader.ids is not None
    rows = {part: found[part][objects] for part in parts}
    return Alignment(leader.ids.take(rows[leader]), rows, True, list(left_out.values()), leader)


def _rows_of(first: ParsedTable, part: ParsedTable) -> np.ndarray:
    """Returns the row of `part` that has each id of `first`, or -1. Ids as written are tried before bare numbers."""
    assert first.ids is not None
    if first.ids.equals(part.ids):
        return np.arange(first.table.rows)
    rows = pc.index_in(first.ids, part.ids).fill_null(-1).to_numpy()
    if rows.min() >= 0:
        return np.asarray(rows)
    bare = pc.index_in(first.keys, part.keys).fill_null(-1).to_numpy()
    return np.asarray(max(rows, bare, key=lambda found: np.count_nonzero(found >= 0)))


def _id(part: ParsedTable, row: int) -> str:
    assert part.ids is not None
    return quoted(part.ids[row].as_py())
