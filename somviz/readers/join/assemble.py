"""Reads the tables together, since what one is for, and which way it lies, can depend on the others."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.columns.heuristics import Context
from somviz.readers.columns.interpret import TableReader
from somviz.readers.columns.roles import find_column
from somviz.readers.join.merge import join
from somviz.readers.pictures.listing import PictureSet
from somviz.readers.pictures.sidecars import leave_out_strays, names_pictures
from somviz.readers.sources import ColumnNames, Reading
from somviz.readers.table import Table
from somviz.readers.vocabulary import names_a_role, sounds_like
from somviz.text import listed, quoted


def assemble(
    readers: list[TableReader],
    names: ColumnNames,
    class_lists: Mapping[str, list[str]],
    picture_set: PictureSet | None = None,
) -> Reading:
    """`class_lists` holds, by file, the names of columns that are classes."""
    _load(readers)
    _leave_out_extras(readers)
    _fit_row_counts(readers)
    tables = _tables(readers)
    class_columns = {name for columns in class_lists.values() for name in columns}
    for reader, table in tables.items():
        others = [other for other in tables.values() if other is not table]
        alone, pictures = not (others or picture_set), picture_set.bare_names if picture_set else ()
        reader.interpret(Context(reader.entry.name, names, reader.use, alone, class_columns, others, pictures))
    _complete_bundles(readers)
    if picture_set:
        leave_out_strays(readers, picture_set)
        picture_set.choose_use(beside_features=any(_has_own_descriptor(reader, picture_set) for reader in readers))
    read: list[PictureSet | TableReader] = [picture_set, *readers] if picture_set else [*readers]
    try:
        if problem := next((reader.problem for reader in readers if reader.problem), None):
            raise InputError(problem)
        _check_named_columns(list(tables.values()), names, class_lists)
        leading = [reader for reader, table in tables.items() if find_column(table, names.label)]
        leading += [reader for reader in readers if reader.use == "labels"]
        leading += [reader for reader in readers if reader.part and any(labels.plain for labels in reader.part.labels)]
        parts = [reader.part for reader in readers if reader.part]
        used = picture_set if picture_set and picture_set.use != "none" else None
        collection, left_out = join(parts, used, labels_first=[reader.part for reader in leading if reader.part])
    except InputError as error:
        return Reading([one.report() for one in read], None, str(error))
    notes = (*(note for one in read for note in one.notes()), *collection.notes)
    return Reading([one.report() for one in read], replace(collection, notes=notes), None, left_out)


def _has_own_descriptor(reader: TableReader, picture_set: PictureSet) -> bool:
    """Captions of the pictures are none: they are there to be compared with what the pictures give."""
    part = reader.part
    return bool(part and (part.descriptors or (part.texts and not names_pictures(reader, picture_set))))


def _tables(readers: list[TableReader]) -> dict[TableReader, Table]:
    return {reader: reader.table for reader in readers if reader.table}


def _load(readers: list[TableReader]) -> None:
    cells = 0
    for reader in readers:
        try:
            if cells <= limits.CELLS:
                reader.load()
                cells += reader.table.stored if reader.table else 0
            limits.check_cells(cells)
        except InputError as error:
            if not reader.leave_out(""):
                reader.table, reader.problem = None, f"{reader.entry.title}: {error}"


def _leave_out_extras(readers: list[TableReader]) -> None:
    """Workbooks and files of variables also hold settings, notes and lists of class names."""
    for reader, table in _tables(readers).items():
        bundle = [other.table for other in readers if other.table and _share_a_bundle(reader, other)]
        rows = max((other.rows for other in bundle), default=0)
        sizes = {size for other in bundle if other is not table for size in (other.rows, *other.alternatives)}
        slight = len(table.columns) == 1 or not any(column.numeric for column in table.columns)
        labels = sounds_like(reader.entry.name, "plain label") and table.columns[0].distinct < table.rows
        if slight and not labels and 2 * table.rows < rows and table.rows not in sizes:
            reader.leave_out("it is too short to have a row per object")
        elif len(bundle) > 1 and not names_a_role(reader.entry.name) and _picks_rows(table, max(sizes)):
            reader.leave_out("it lists row numbers, as a training set or a shuffle does")


def _picks_rows(table: Table, rows: int) -> bool:
    column = table.columns[0]
    if len(table.columns) > 1 or not column.whole or column.distinct < max(table.rows, 10):
        return False
    return bool(column.values.min() >= 0 and column.values.max() <= rows)


def _share_a_bundle(a: TableReader, b: TableReader) -> bool:
    return bool(a.entry.bundle) and (a.source, a.entry.bundle) == (b.source, b.entry.bundle)


def _fit_row_counts(readers: list[TableReader]) -> None:
    """Reads tables another way, turned or with a header, if that gives all the same number of rows."""
    tables = _tables(readers)
    if not tables:
        return
    possible = set.intersection(*({table.rows, *table.alternatives} for table in tables.values()))
    as_read = Counter(table.rows for table in tables.values())
    # Two matrices of equal width are more likely different objects than both turned, unless one cell array holds them.
    if not all(reader.entry.view for reader in tables):
        possible &= set(as_read)
    if rows := max(possible, key=lambda rows: (as_read[rows], rows), default=0):
        for reader, table in tables.items():
            if table.rows != rows:
                reader.load(table.alternatives[rows])


def _complete_bundles(readers: list[TableReader]) -> None:
    """A variable of ids serves the others in its file, and a file's only descriptor takes the file's name."""
    for reader in readers:
        bundle = [other.part for other in readers if other.part and _share_a_bundle(reader, other)]
        if not (part := reader.part) or not bundle:
            continue
        if part.ids is not None and not (part.descriptors or part.labels or part.groups):
            for other in bundle:
                if other.ids is None and other.table.rows == part.table.rows:
                    other.ids, other.numbered, other.counts_rows = part.ids, part.numbered, part.counts_rows
        if part.descriptors and sum(len(other.descriptors) for other in bundle) == 1:
            part.descriptors = [replace(part.descriptors[0], name=reader.entry.bundle.rpartition("/")[2])]


def _check_named_columns(tables: list[Table], names: ColumnNames, class_lists: Mapping[str, list[str]]) -> None:
    present = list(dict.fromkeys(column.name for table in tables if not table.matrix for column in table.columns))
    for role, name in vars(names).items():
        if name is not None and not any(find_column(table, name) for table in tables):
            choice = f"Choose from {listed(present, 12)}." if present else "Arrays have no named columns."
            raise InputError(f"No table has the {role} column {quoted(name)}. {choice}")
    known = set(present)
    for title, columns in class_lists.items():
        if absent := [name for name in columns if name not in known]:
            raise InputError(f"{title}: No table has the label columns {listed(absent)}. Add the ARFF file it is for.")
