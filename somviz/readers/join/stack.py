"""Tells files that hold different objects from descriptors of the same ones, and stacks the first kind."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import combinations, groupby, takewhile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.columns.interpret import TableReader
from somviz.readers.columns.labels import Labels
from somviz.readers.columns.parsed import ParsedTable
from somviz.readers.columns.twins import COLUMN_ROLES
from somviz.readers.join.evidence import SAMPLED_ROWS, agreement, sampled, squared_distances, standardised
from somviz.readers.table import Column, Table, spelled
from somviz.readers.vocabulary import PART_NAME, SPLIT_NAME, are_generic, mask_part, sounds_like, words_of
from somviz.text import listed, made_unique, natural_order

ANSWERS = {"stack": "Different objects", "join": "The same objects"}
_COMPARED = 4

Family = list[TableReader]
"""Tables with the same columns, in the order in which they would be stacked."""


def stack_parts(readers: list[TableReader]) -> bool:
    """Makes one table of each family that holds different objects, and tells whether there was any.

    Families whose names differ alike, as `X_train`, `X_test` and `y_train`, `y_test` do, are decided together.
    """
    sets: dict[tuple[str, ...], list[Family]] = defaultdict(list)
    for family in _families([reader for reader in readers if reader.part and not reader.fixed]):
        sets[_distinguishing([reader.entry.title for reader in family])].append(family)
    stacked = False
    for tags, families in sets.items():
        families.sort(key=lambda family: not _parts(family)[0].describes)
        members = [reader for family in families for reader in family]
        others = [reader.part for reader in readers if reader.part and reader not in members]
        guess = hold_different_objects([_parts(family) for family in families], others)
        asked = next((reader for reader in members if "stack" in reader.corrections), members[0])
        answer = asked.corrections.get("stack")
        stack = answer == "stack" if answer in tuple(ANSWERS) else guess
        if stack or _parts(families[0])[0].describes:
            _record(asked, families[0], stack=stack)
        if stack:
            origin = _origin(families, tags)
            for family in families:
                _stack(family, origin)
            stacked = True
    return stacked


def hold_different_objects(
    families: Sequence[list[ParsedTable]], others: Sequence[ParsedTable] = (), *, likely: bool = False
) -> bool:
    """Tells whether tables with the same columns are parts of one table, rather than descriptors of the same objects.

    Their names must say so, or their columns must have names of their own, or the caller must find it `likely`.
    Nothing may suggest the same objects: the same ids, another table of one's length, or rows that agree.
    """
    first = families[0]
    by_name = len({mask_part(part.title) for part in first}) == 1 and len({words_of(part.title) for part in first}) > 1
    by_header = any(len(names := _features(family[0])) > 1 and not are_generic(names) for family in families)
    if not (by_name or by_header or likely):
        return False
    if {part.table.rows for part in others} & {part.table.rows for part in first}:
        return False
    pairs = (pair for family in families for pair in combinations(family[:_COMPARED], 2))
    return not any(_may_be_the_same(a, b, named_as_parts=by_name) for a, b in pairs)


def _may_be_the_same(a: ParsedTable, b: ParsedTable, *, named_as_parts: bool) -> bool:
    if a.ids is not None and b.ids is not None:
        restart = a.counts_rows and b.counts_rows and (named_as_parts or a.numbered)  # each file numbers its own rows
        if not restart:
            return bool(10 * pc.is_in(a.ids, b.ids).true_count > min(len(a.ids), len(b.ids)))
    x, y = (next((one.values for one in part.descriptors), None) for part in (a, b))
    comparable = x is not None and y is not None and x.shape[1] == y.shape[1]
    if isinstance(x, np.ndarray) and isinstance(y, np.ndarray) and comparable and _share_rows(x, y):
        return True
    if a.table.rows != b.table.rows:
        return False
    labels = [(one, other) for one in a.labels for other in b.labels if one.name == other.name and len(one.sets) > 1]
    if not named_as_parts and any(one.sizes() == other.sizes() for one, other in labels):
        return True
    if any(_in_one_order(one, other) for one, other in labels):
        return True
    if not comparable or a.table.rows < 10:
        return False
    return _rows_agree(
        x, y, named_as_parts=named_as_parts, is_split=all(SPLIT_NAME.search(words_of(p.title)) for p in (a, b))
    )


def _in_one_order(a: Labels, b: Labels) -> bool:
    """Tells whether two tables give the same labels row by row, in an order that is neither sorted nor in turns."""
    if a.sets != b.sets or not np.array_equal(a.codes, b.codes):
        return False
    runs, count = a.codes[np.flatnonzero(np.diff(a.codes, prepend=-2))], len(a.sets)
    lengths = np.diff(np.flatnonzero(np.diff(a.codes)))
    in_turns = np.array_equal(runs[count:], runs[:-count]) and len(set(lengths)) <= count
    return len(runs) > 2 * count + 10 and not in_turns


def _rows_agree(x: Any, y: Any, *, named_as_parts: bool, is_split: bool) -> bool:
    """Tells whether equally long matrices seem to be of the same objects. The surer the names, the more it takes.

    Parts that are sorted alike by class agree weakly too.
    """
    rows = np.arange(0, x.shape[0], -(-x.shape[0] // SAMPLED_ROWS))
    with np.errstate(all="ignore"):
        other_units = abs(np.ma.median(np.ma.log(sampled(x, rows).std(axis=0) / sampled(y, rows).std(axis=0)))) > 2
    x, y = standardised(x, rows), standardised(y, rows)
    across, others = squared_distances(x, y), ~np.eye(len(rows), dtype=bool)
    if np.mean((across <= across.diagonal()[:, None]).sum(axis=1) <= 1 + len(rows) // 100) > 0.5:
        return True  # most rows are nearest to the same row of the other table
    within = [np.where(others, squared_distances(one, one), np.inf) for one in (x, y)]
    if not is_split and len(rows) >= 30 and np.mean(within[0].argmin(axis=1) == within[1].argmin(axis=1)) > 0.25:
        return True
    return not named_as_parts and (bool(other_units) or agreement(within[0], within[1], others) > 4)


def _share_rows(x: np.ndarray, y: np.ndarray) -> bool:
    """Tells whether most rows of the shorter are in the longer too, as in two versions of a file."""
    short, long = sorted((x, y), key=len)
    sample = short[:: len(short) // SAMPLED_ROWS + 1]
    wanted = {row.tobytes() for row in sample}
    found = wanted & {row.tobytes() for row in long[np.isin(long[:, 0], sample[:, 0])]}
    return len(wanted) > 0.9 * len(sample) and 2 * len(found) > len(wanted)


def _families(readers: list[TableReader]) -> list[Family]:
    """Groups the tables by their columns and, where names say that they are parts, by the rest of the name."""
    by_name: dict[tuple[Hashable, str], Family] = defaultdict(list)
    by_columns: dict[tuple[Hashable, str], Family] = defaultdict(list)
    corrected = {name for reader in readers for name in reader.log.named(*COLUMN_ROLES)}
    for reader in readers:
        by_name[_signature(reader, corrected), mask_part(reader.entry.title)].append(reader)
    for (signature, name), family in by_name.items():
        by_columns[signature, name if len(family) > 1 else ""] += family
    return [sorted(family, key=_place) for family in by_columns.values() if len(family) > 1]


def _signature(reader: TableReader, corrected: set[str]) -> Hashable:
    """Returns what the tables of a family share. A role that the user gave in one of them does not set it apart."""
    assert reader.roles
    assert reader.table
    roles = reader.roles
    described = [*roles.features, *roles.texts, *(column for column in roles.ignored if column.numeric)]
    columns = described if roles.features or roles.texts else [roles.files] if roles.files else reader.table.columns
    return roles.use == "descriptor", frozenset(column.name for column in columns) - corrected


def _place(reader: TableReader) -> tuple:
    """Sorts by name, with the training rows first and the test rows last."""
    split = SPLIT_NAME.search(words_of(reader.entry.title.rpartition("›")[2]))
    return ({"tr": 0, "te": 2}.get(split[0][:2], 1) if split else 0), natural_order(reader.entry.title)


def _parts(family: Family) -> list[ParsedTable]:
    return [reader.part for reader in family if reader.part]


def _features(part: ParsedTable) -> list[str]:
    return [name for descriptor in part.descriptors for name in descriptor.columns]


def _distinguishing(titles: list[str]) -> tuple[str, ...]:
    """Returns each title without the words that all start or end with."""
    words = [words_of(title).split() for title in titles]
    start = _shared_length(words)
    end = _shared_length([own[start:][::-1] for own in words])
    return tuple(" ".join(own[start : len(own) - end]) for own in words)


def _shared_length(lists: list[list[str]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))))


def _origin(families: list[Family], tags: tuple[str, ...]) -> Labels:
    """Returns a class per table, under the name of what the tables are: a split, a donor or the like, or a file."""
    names = [reader.entry.name for reader in families[0]]
    if all(SPLIT_NAME.search(tag) for tag in tags):
        kind, names = "split", list(tags)
    else:
        found = PART_NAME.search(words_of(families[0][0].entry.title))
        kind = found["kind"] if found and sounds_like(found["kind"] or "", "subject") else "file"
        names = names if len(families) == 1 and len(set(names)) == len(names) else [tag or kind for tag in tags]
    return Labels(kind, np.arange(len(names)), [(name,) for name in made_unique(names)])


def _record(asked: TableReader, family: Family, *, stack: bool) -> None:
    """Puts the question, and the one click that changes its answer, into the log of one of the tables."""
    others = listed([reader.entry.title for reader in family if reader is not asked], 3)
    for log in (asked.log, asked.loaded):
        log.ask("stack", "Tables with these columns hold", "stack" if stack else "join", ANSWERS)
        if stack:
            log.offer("The tables hold different objects, so their rows were stacked.", "Do not stack", "stack", "join")
        else:
            log.offer(
                f"It is taken to describe the same objects as {others}.", "Stack", "stack", "stack", guessed=False
            )


def _stack(family: Family, origin: Labels) -> None:
    """Gives the first reader the rows of all, and the others none."""
    leader, parts = family[0], _parts(family)
    sizes = [part.table.rows for part in parts]
    try:
        columns = _stacked_columns(family, ["".join(names) for names in origin.sets])
    except InputError as error:
        leader.problem = f"{leader.entry.title}: {error}"
        return
    lines = [np.arange(1, p.table.rows + 1) if p.table.lines is None else p.table.lines for p in parts]
    more = f"{len(family) - 1:,} more" if len(family) > 2 else family[1].entry.title
    names = [re.findall(r"[^\W_]+", reader.entry.name) for reader in family]
    unmasked = mask_part(leader.entry.name)
    name = " ".join(word for word in names[0] if words_of(word) in unmasked and all(word in own for own in names))
    for reader in family[1:]:
        reader.stack_under(leader.entry.title)
    leader.entry = replace(leader.entry, title=f"{leader.entry.title} and {more}", name=name or "features")
    leader.table = Table(columns, sum(sizes), np.concatenate(lines), matrix=all(p.table.matrix for p in parts))
    leader.stacked = replace(origin, codes=np.repeat(origin.codes, sizes))


def _stacked_columns(family: Family, tags: list[str]) -> list[Column]:
    """Returns each column that any table has. Its cells are empty for a table that lacks it."""
    tables = [part.table for part in _parts(family)]
    named = [{column.name: column for column in table.columns} for table in tables]
    models = {name: column for own in reversed(named) for name, column in own.items()}
    ordered = [models[name] for name in dict.fromkeys(name for own in named for name in own)]
    limits.check_shape(sum(table.rows for table in tables), len(ordered), stored=sum(t.stored for t in tables))

    def block_of(model: Column) -> int | None:
        pieces = [own.get(model.name) for own in named]
        return id(model.block) if all(c and c.block is not None and not c.stray for c in pieces) else None

    columns = []
    for shared, found in groupby(ordered, block_of):
        run, block = list(found), None
        if shared:
            block = _vstack([t.features([own[c.name] for c in run]) for t, own in zip(tables, named, strict=True)])
        for position, model in enumerate(run):
            pieces = [own.get(model.name) for own in named]
            written = not shared or all(column and column.text is not None for column in pieces)
            cells = [_cells(c, t.rows) for c, t in zip(pieces, tables, strict=True)] if written else None
            text = pa.concat_arrays(cells) if cells else None
            columns.append(Column(model.header, block, position, text, role=model.role, item_of=model.item_of))
    return _with_own_ids(columns, [column.name for column in ordered], family, tags)


def _vstack(blocks: list) -> object:
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.vstack(blocks)
    import scipy.sparse

    return scipy.sparse.vstack(list(map(scipy.sparse.csr_array, blocks)), format="csr")


def _cells(column: Column | None, rows: int) -> pa.Array:
    if column is None:
        return pa.repeat("", rows)
    return spelled(column.values) if column.decimal != "." and column.parsed[1] is None else column.cells


def _with_own_ids(columns: list[Column], names: list[str], family: Family, tags: list[str]) -> list[Column]:
    """Puts the table's name before ids that several tables use. Row numbers that start again are dropped."""
    parts, first = _parts(family), family[0].roles
    if not (first and first.id) or any(part.ids is None for part in parts):
        return columns
    place = names.index(first.id.name)
    if columns[place].distinct == len(columns[place].cells):
        columns[place].role = None if parts[0].numbered else "id"
    elif parts[0].numbered and len(columns) > 1:
        del columns[place]
    else:
        ids = [pc.binary_join_element_wise(tag, part.ids, "/") for tag, part in zip(tags, parts, strict=True)]
        columns[place] = Column(first.id.header, text=pa.concat_arrays(ids), role="id")
    return columns
