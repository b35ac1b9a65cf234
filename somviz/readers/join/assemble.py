"""Reads the tables together, since what one is for, and which way it lies, can depend on the others."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.columns.heuristics import Context
from somviz.readers.columns.interpret import TableReader
from somviz.readers.columns.roles import find_column
from somviz.readers.columns.twins import twin_roles
from somviz.readers.join.bundles import complete_bundles, leave_out_extras, name_classes, withheld_columns
from somviz.readers.join.column_names import fit_spans, name_columns
from somviz.readers.join.merge import join
from somviz.readers.join.stack import stack_parts
from somviz.readers.pictures.listing import PictureSet
from somviz.readers.pictures.match import complete_paths
from somviz.readers.pictures.sidecars import leave_out_strays, names_pictures
from somviz.readers.sources import NO_COLUMN, NO_OPTIONS, ColumnNames, Reading, ReadOptions
from somviz.readers.table import Table
from somviz.readers.vocabulary import sounds_like
from somviz.text import listed, quoted


def assemble(
    readers: list[TableReader],
    names: ColumnNames,
    class_lists: Mapping[str, list[str]],
    picture_set: PictureSet | None = None,
    options: ReadOptions = NO_OPTIONS,
) -> Reading:
    """Returns the collection that the tables and pictures make, or the problem, with a report on each table.

    `class_lists` holds, by file, the names of columns that are classes.
    """
    _load(readers)
    fit_spans(readers)
    name_columns(readers)
    class_names = leave_out_extras(readers)
    _find_numbered_headers(readers)
    _fit_row_counts(readers)
    tables = list(_tables(readers).values())
    class_columns = {name for columns in class_lists.values() for name in columns} | withheld_columns(readers)
    context = Context("", names, class_columns=class_columns)
    if picture_set:
        context = replace(context, share_naming=picture_set.share_naming)
        for table in tables:
            complete_paths(table, picture_set)
    _interpret(readers, context)
    if picture_set:
        leave_out_strays(readers, picture_set)
    if stack_parts(readers):
        _interpret(readers, context)
    complete_bundles(readers)
    if picture_set:
        picture_set.choose_use(beside_features=any(_has_own_descriptor(reader, picture_set) for reader in readers))
    read: list[PictureSet | TableReader] = [picture_set, *readers] if picture_set else [*readers]
    try:
        if problem := next((reader.problem for reader in readers if reader.problem), None):
            raise InputError(problem)
        _check_named_columns(tables, names, class_lists)
        parts = [reader.part for reader in readers if reader.part]
        name_classes(parts, class_names)
        used = picture_set if picture_set and picture_set.use != "none" else None
        collection, left_out = join(parts, used, options, guess_groups=names.group != NO_COLUMN)
    except InputError as error:
        return Reading([one.report() for one in read], None, str(error))
    notes = {note: matters for one in read for note, matters in one.notes().items()}
    notes |= {note: note not in collection.details for note in collection.notes}
    ordered = tuple(sorted(notes, key=lambda note: not notes[note]))
    collection = replace(collection, notes=ordered, details=tuple(note for note in notes if not notes[note]))
    return Reading([one.report() for one in read], collection, None, left_out)


def _interpret(readers: list[TableReader], shared: Context) -> None:
    """Gives each table its roles. A table is only about the objects if something else describes them."""
    tables = _tables(readers)
    twins = twin_roles({table: reader.log for reader, table in tables.items()})

    def interpret(reader: TableReader, *, described: bool) -> None:
        others = [table for other, table in tables.items() if other is not reader]
        alone = not (others or shared.share_naming)
        own = replace(shared, name=reader.entry.name, use=reader.use, alone=alone, others=others)
        reader.interpret(replace(own, twins=twins, described=described))

    for reader in tables:
        interpret(reader, described=True)
    remarks = [reader for reader in tables if reader.roles and reader.roles.use == "annotations"]
    for by_name in (False, True):
        if not (shared.share_naming or any(reader.roles and reader.roles.features for reader in tables)):
            for reader in remarks:
                if sounds_like(reader.entry.name, "metadata") == by_name:
                    interpret(reader, described=False)


def _has_own_descriptor(reader: TableReader, picture_set: PictureSet) -> bool:
    """Tells whether the table gives a descriptor. Captions of the pictures are there to be compared with them."""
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


def _find_numbered_headers(readers: list[TableReader]) -> None:
    """Reads the first rows as headers if they count the columns in every table, too often for chance."""
    tables = _tables(readers)
    telling = len(tables) > 1 or any(len(table.columns) > 2 for table in tables.values())
    if telling and all(table.counts_columns for table in tables.values()):
        for reader, table in tables.items():
            reader.load(table.alternatives[table.rows - 1])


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


def _check_named_columns(tables: list[Table], names: ColumnNames, class_lists: Mapping[str, list[str]]) -> None:
    present = list(dict.fromkeys(column.name for table in tables if not table.matrix for column in table.columns))
    for role, name in vars(names).items():
        if name not in (None, NO_COLUMN) and not any(find_column(table, name) for table in tables):
            choice = f"Choose from {listed(present, 12)}." if present else "Arrays have no named columns."
            raise InputError(f"No table has the {role} column {quoted(name)}. {choice}")
    known = set(present)
    for title, columns in class_lists.items():
        if absent := [name for name in columns if name not in known]:
            raise InputError(f"{title}: No table has the label columns {listed(absent)}. Add the ARFF file it is for.")
