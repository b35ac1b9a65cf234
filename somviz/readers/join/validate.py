"""What several tables say of an object must agree: that is the check on a join."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.model import InputError
from somviz.readers.cells import is_meant_as_number
from somviz.readers.columns.contents import tidy_cells
from somviz.readers.columns.labels import Labels
from somviz.readers.columns.parsed import Alignment, ParsedTable
from somviz.readers.join.align import GIVE_IDS
from somviz.readers.table import Column
from somviz.readers.vocabulary import sounds_like, words_of
from somviz.text import quoted

_ANSWERS = {"", "0", "1", "yes", "no", "y", "n", "true", "false"}


def merge_labels(claims: list[tuple[ParsedTable, Labels]], alignment: Alignment) -> list[tuple[ParsedTable, Labels]]:
    """Returns every labelling once, in the order of the objects, with the first table that gives it."""
    kept: list[tuple[ParsedTable, Labels]] = []
    for part, labels in ((part, labels.at(alignment.rows[part])) for part, labels in claims):
        for index, (owner, known) in enumerate(kept):
            numeric = known.numbers is not None and labels.numbers is not None
            if owner is part and numeric and len(known.sets) != len(labels.sets):
                continue  # spares comparing two quantities as classes
            both = _in_shared_codes(known, labels)
            given = (both[0].codes > 0) & (both[1].codes > 0)
            differing = np.flatnonzero(given & (both[0].codes != both[1].codes) & ~_rounded_alike(known, labels))
            twins = owner is not part and _should_agree(known, labels)
            if twins and len(differing):
                row = int(differing[0])
                cells = [";".join(one.sets[one.codes[row]]) for one in (known, labels)]
                raise _disagreement("the label", dict(zip((owner, part), cells, strict=True)), row, alignment)
            if twins or np.array_equal(both[0].codes, both[1].codes):
                own, numbers = both[0].codes > 0, None
                if known.numbers is not None and labels.numbers is not None:
                    numbers = np.where(own, known.numbers, labels.numbers)
                kept[index] = (
                    owner,
                    replace(both[0], codes=np.where(own, both[0].codes, both[1].codes), numbers=numbers),
                )
                break
        else:
            kept.append((part, labels))
    return kept


def _rounded_alike(a: Labels, b: Labels) -> np.ndarray:
    """Tells for each row whether two measured values differ by no more than writing fewer digits would explain."""
    if a.numbers is None or b.numbers is None or not any(one.column and not one.column.whole for one in (a, b)):
        return np.zeros(len(a.codes), dtype=bool)
    return np.isclose(a.numbers, b.numbers, rtol=0, atol=0.01 * np.nan_to_num(np.ma.masked_invalid(a.numbers).std()))


def check_witnesses(parts: list[ParsedTable], alignment: Alignment) -> None:
    """Refuses a join after which two tables hold the same column in different orders.

    Only ids that merely count the rows are in doubt, since a table may have been numbered again after sorting.
    """
    if len(parts) < 2 or (alignment.by_id and not any(p.counts_rows and "id" not in p.log.corrected for p in parts)):
        return
    seen: dict[int, list[tuple[ParsedTable, Column, pa.Array]]] = {}
    for part in (part for part in parts if alignment.rows[part].min() >= 0):
        for column in part.witnesses:
            cells = tidy_cells(column).take(alignment.rows[part])
            alike = seen.setdefault(hash(tuple(cells.sort().to_pylist())), [])
            if not any(cells.equals(known) for _, _, known in alike):
                for owner, other, known in alike:
                    if owner is not part and _same_subject({owner: other, part: column}, alignment.by_id):
                        row = pc.index(pc.equal(cells, known), False).as_py()
                        claims = {owner: known[row].as_py(), part: cells[row].as_py()}
                        raise _disagreement(quoted(column.name), claims, row, alignment)
            alike.append((part, column, cells))


def _same_subject(columns: dict[ParsedTable, Column], by_id: bool) -> bool:
    """Tells whether two columns with the same values, as often each, are one column and no coincidence."""
    names = [words_of(c.header or (part.title if len(part.table.columns) == 1 else "")) for part, c in columns.items()]
    if names[0] == names[1]:
        return True
    measured = any(column.name in one.columns for part, column in columns.items() for one in part.descriptors)
    if by_id or measured or any(sounds_like(name, "partition") for name in names):
        return False
    column = next(iter(columns.values()))
    values, counts = pc.value_counts(tidy_cells(column)).flatten()
    if column.numeric and all(sounds_like(name, "label file") for name in names):
        return True
    answers = {value.lower() for value in values.to_pylist()} <= _ANSWERS
    return not answers and (not column.numeric or (len(values) > 2 and len(counts.unique()) > 1))


def _in_shared_codes(a: Labels, b: Labels) -> list[Labels]:
    """Returns both with the same code for the same classes, and 0 for none."""
    sets = list(dict.fromkeys([(), *a.sets, *b.sets]))
    index = {classes: code for code, classes in enumerate(sets)}
    overlapping = a.overlapping or b.overlapping
    return [
        replace(one, codes=np.array([index[s] for s in one.sets])[one.codes], sets=sets, overlapping=overlapping)
        for one in (a, b)
    ]


def _should_agree(a: Labels, b: Labels) -> bool:
    """Tells whether two tables' labels are meant to be the same labelling."""
    if words_of(a.name) != words_of(b.name) and not (a.plain and b.plain):
        return False
    if _rounded_alike(a, b).mean() > 0.5:
        return True
    sizes, other_sizes = a.sizes(), b.sizes()
    shared = sizes.keys() & other_sizes.keys()
    numbers = all(map(is_meant_as_number, shared))
    pairs = len(np.unique(a.codes.astype(np.int64) * len(b.sets) + b.codes))
    if numbers and sizes.keys() != other_sizes.keys() and pairs == len(sizes) == len(other_sizes):
        return False  # the same classes under other names, such as numbers from 0 and from 1
    return bool(shared) or (
        words_of(a.name) == words_of(b.name) and sorted(sizes.values()) == sorted(other_sizes.values())
    )


def _disagreement(subject: str, claims: dict[ParsedTable, str], index: int, alignment: Alignment) -> InputError:
    first, second = (
        f"{quoted(cell)} in row {part.table.line(alignment.rows[part][index]):,} of {part.title}"
        for part, cell in claims.items()
    )
    if alignment.by_id:
        return InputError(
            f"The files disagree on the id {quoted(alignment.ids[index].as_py())}: {subject} is {first}, but {second}. "
            "Correct it or, on the Data page, change Id column or take it out of one table's Label columns."
        )
    return InputError(f"The rows do not line up: {subject} is {first}, but {second}. {GIVE_IDS}")
