"""Tables that say something of the others: lists of ids or of class names, and the extras of a file of variables."""

from collections import defaultdict
from dataclasses import replace
from string import digits

import numpy as np
import pyarrow.compute as pc

from somviz.readers.columns.annotations import read_annotations
from somviz.readers.columns.contents import tidy_cells
from somviz.readers.columns.interpret import TableReader
from somviz.readers.columns.parsed import ParsedTable
from somviz.readers.table import Table
from somviz.readers.vocabulary import SPLIT_NAME, mask_part, names_a_role, sounds_like, split_of, words_of
from somviz.text import quoted


def leave_out_extras(readers: list[TableReader]) -> dict[TableReader, list[str]]:
    """Leaves out the settings, notes and lists that workbooks and files of variables also hold.

    Returns the lists of class names among all the tables, which are left out too.
    """
    tables = {reader: reader.table for reader in readers if reader.table}
    longest, class_names = max((table.rows for table in tables.values()), default=0), {}
    for reader, table in tables.items():
        bundle = [other.table for other in readers if other.table and _share_a_bundle(reader, other)]
        rows = max((other.rows for other in bundle), default=0)
        sizes = {size for other in bundle if other is not table for size in (other.rows, *other.alternatives)}
        slight = len(table.columns) == 1 or not any(column.numeric for column in table.columns)
        labels = sounds_like(reader.entry.name, "plain label") and table.columns[0].distinct < table.rows
        if _lists_class_names(reader, table) and 2 * table.rows <= longest:
            if reader.leave_out("it lists the classes, and not the objects"):
                class_names[reader] = tidy_cells(table.columns[0]).to_pylist()
        elif len(tables) > 1 and not reader.use and sounds_like(reader.entry.name, "submission"):
            reader.leave_out("it holds a competition's example answers, which are not true labels")
        elif slight and not labels and 2 * table.rows < rows and table.rows not in sizes:
            reader.leave_out("it is too short to have a row per object")
        elif len(bundle) > 1 and not names_a_role(reader.entry.name) and _picks_rows(table, max(sizes)):
            reader.leave_out("it lists row numbers, as a training set or a shuffle does")
    return class_names


def _lists_class_names(reader: TableReader, table: Table) -> bool:
    column = table.columns[0]
    is_list = len(table.columns) == 1 and not column.numeric and column.distinct == table.rows
    return is_list and not reader.use and sounds_like(reader.entry.name, "class names")


def name_classes(parts: list[ParsedTable], class_names: dict[TableReader, list[str]]) -> None:
    """Names the classes that are numbered from 0 or from 1, if a list has exactly one name for each."""
    for reader, names in class_names.items():
        for part in parts:
            for place, labels in enumerate(part.labels):
                numbers = [] if labels.numbers is None else np.unique(labels.numbers[labels.labelled]).tolist()
                first = 1 if numbers[:1] == [1] else 0
                if labels.rank > 0 and numbers == list(range(first, first + len(names))):
                    sets = [tuple(names[int(float(code)) - first] for code in codes) for codes in labels.sets]
                    part.labels[place] = replace(labels, sets=sets, numbers=None)
                    part.log.notes.append(f"The classes of {quoted(labels.name)} were named by {reader.entry.title}.")


def withheld_columns(readers: list[TableReader]) -> set[str]:
    """Returns the targets of competitions: the one column that a training table has and its test table lacks.

    It is none if the test table has labels, or if it is an id or one of a numbered run of features.
    """
    splits: dict[str, dict[str | None, set[str]]] = defaultdict(dict)
    for reader in readers:
        if reader.table and (found := SPLIT_NAME.search(words_of(reader.entry.name))):
            splits[mask_part(reader.entry.title)][split_of(found[0])] = {c.header or "" for c in reader.table.columns}
    withheld = set()
    for train, test in ((one.get("train", set()), one.get("test", set())) for one in splits.values()):
        if test and len(lacking := train - test) == 1 and test < train:
            name, stems = lacking.pop(), {other.rstrip(digits) for other in test}
            labelled = any(sounds_like(other, "plain label") and other.lower() != "y" for other in test)
            if not (labelled or name.rstrip(digits) in stems or sounds_like(name, "id", "counter")):
                withheld.add(name)
    return withheld


def _picks_rows(table: Table, rows: int) -> bool:
    column = table.columns[0]
    if len(table.columns) > 1 or not column.whole or column.distinct < max(table.rows, 10):
        return False
    return bool(column.values.min() >= 0 and column.values.max() <= rows)


def _share_a_bundle(a: TableReader, b: TableReader) -> bool:
    return bool(a.entry.bundle) and (a.source, a.entry.bundle) == (b.source, b.entry.bundle)


def complete_bundles(readers: list[TableReader]) -> None:
    """Lets a variable of ids serve the others in its file, and gives a file's only descriptor the file's name."""
    _keep_one_list_of_ids(readers)
    for reader in readers:
        bundle = [other.part for other in readers if other.part and _share_a_bundle(reader, other)]
        if not (part := reader.part) or not bundle:
            continue
        if part.ids is not None and not (part.descriptors or part.labels or part.groups):
            for other in bundle:
                if other.ids is None and other.table.rows == part.table.rows:
                    other.ids, other.numbered, other.counts_rows = part.ids, part.numbered, part.counts_rows
        if part.descriptors and not part.stacked and sum(len(other.descriptors) for other in bundle) == 1:
            part.descriptors = [replace(part.descriptors[0], name=reader.entry.bundle.rpartition("/")[2])]


def _keep_one_list_of_ids(readers: list[TableReader]) -> None:
    """Of lists that name the objects in different ways, such as `ids` and `paths`, all but one are annotations."""
    lists = {r: r.part for r in readers if r.part and r.part.ids is not None and len(r.part.table.columns) == 1}
    ranked = sorted(lists, key=lambda reader: not sounds_like(reader.entry.name, "id"))
    for place, reader in enumerate(ranked):
        part = lists[reader]
        for better in ranked[:place]:
            named = sounds_like(better.entry.name, "id") and not sounds_like(reader.entry.name, "id")
            ids = lists[better].ids
            comparable = (named or _share_a_bundle(reader, better)) and ids is not None and len(ids) == part.table.rows
            if comparable and not pc.is_in(part.ids, ids).true_count:
                part.annotations = read_annotations(part.table.columns, reader.entry.name, None, part.log)
                part.ids = None
                break
