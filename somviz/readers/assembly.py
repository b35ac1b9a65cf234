"""Reads the tables together, since what one is for, and which way it lies, can depend on the others."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.album import Album
from somviz.readers.clues import Context
from somviz.readers.draft import Draft
from somviz.readers.joining import join
from somviz.readers.roles import find_column
from somviz.readers.sources import ColumnNames, Reading
from somviz.readers.strays import leave_out_strays, names_pictures
from somviz.readers.table import Table
from somviz.readers.vocabulary import names_a_role, sounds_like
from somviz.readers.wording import listed, quoted


def assemble(
    drafts: list[Draft], names: ColumnNames, class_lists: Mapping[str, list[str]], album: Album | None = None
) -> Reading:
    """`class_lists` holds, by file, the names of columns that are classes."""
    _load(drafts)
    _leave_out_extras(drafts)
    _fit_row_counts(drafts)
    tables = _tables(drafts)
    class_columns = {name for columns in class_lists.values() for name in columns}
    for draft, table in tables.items():
        others = [other for other in tables.values() if other is not table]
        alone, pictures = not (others or album), album.bare_names if album else ()
        draft.interpret(Context(draft.entry.name, names, draft.use, alone, class_columns, others, pictures))
    _complete_bundles(drafts)
    if album:
        leave_out_strays(drafts, album)
        album.choose_use(beside_features=any(_has_own_descriptor(draft, album) for draft in drafts))
    read: list[Album | Draft] = [album, *drafts] if album else [*drafts]
    try:
        if problem := next((draft.problem for draft in drafts if draft.problem), None):
            raise InputError(problem)
        _check_named_columns(list(tables.values()), names, class_lists)
        leading = [draft for draft, table in tables.items() if find_column(table, names.label)]
        leading += [draft for draft in drafts if draft.use == "labels"]
        leading += [draft for draft in drafts if draft.part and any(labels.plain for labels in draft.part.labels)]
        parts = [draft.part for draft in drafts if draft.part]
        used = album if album and album.use != "none" else None
        collection, left_out = join(parts, used, labels_first=[draft.part for draft in leading if draft.part])
    except InputError as error:
        return Reading([one.report() for one in read], None, str(error))
    notes = (*(note for one in read for note in one.notes()), *collection.notes)
    return Reading([one.report() for one in read], replace(collection, notes=notes), None, left_out)


def _has_own_descriptor(draft: Draft, album: Album) -> bool:
    """Captions of the pictures are none: they are there to be compared with what the pictures give."""
    part = draft.part
    return bool(part and (part.descriptors or (part.texts and not names_pictures(draft, album))))


def _tables(drafts: list[Draft]) -> dict[Draft, Table]:
    return {draft: draft.table for draft in drafts if draft.table}


def _load(drafts: list[Draft]) -> None:
    cells = 0
    for draft in drafts:
        try:
            if cells <= limits.CELLS:
                draft.load()
                cells += draft.table.rows * len(draft.table.columns) if draft.table else 0
            limits.check_cells(cells)
        except InputError as error:
            if not draft.leave_out(""):
                draft.table, draft.problem = None, f"{draft.entry.title}: {error}"


def _leave_out_extras(drafts: list[Draft]) -> None:
    """Workbooks and files of variables also hold settings, notes and lists of class names."""
    for draft, table in _tables(drafts).items():
        bundle = [other.table for other in drafts if other.table and _share_a_bundle(draft, other)]
        rows = max((other.rows for other in bundle), default=0)
        sizes = {size for other in bundle if other is not table for size in (other.rows, *other.alternatives)}
        slight = len(table.columns) == 1 or not any(column.numeric for column in table.columns)
        labels = sounds_like(draft.entry.name, "plain label") and table.columns[0].distinct < table.rows
        if slight and not labels and 2 * table.rows < rows and table.rows not in sizes:
            draft.leave_out("it is too short to have a row per object")
        elif len(bundle) > 1 and not names_a_role(draft.entry.name) and _picks_rows(table, max(sizes)):
            draft.leave_out("it lists row numbers, as a training set or a shuffle does")


def _picks_rows(table: Table, rows: int) -> bool:
    column = table.columns[0]
    if len(table.columns) > 1 or not column.whole or column.distinct < max(table.rows, 10):
        return False
    return bool(column.values.min() >= 0 and column.values.max() <= rows)


def _share_a_bundle(a: Draft, b: Draft) -> bool:
    return bool(a.entry.bundle) and (a.source, a.entry.bundle) == (b.source, b.entry.bundle)


def _fit_row_counts(drafts: list[Draft]) -> None:
    """Reads tables another way, turned or with a header, if that gives all the same number of rows."""
    tables = _tables(drafts)
    if not tables:
        return
    possible = set.intersection(*({table.rows, *table.alternatives} for table in tables.values()))
    as_read = Counter(table.rows for table in tables.values())
    # Two matrices of equal width are more likely different objects than both turned, unless one cell array holds them.
    if not all(draft.entry.view for draft in tables):
        possible &= set(as_read)
    if rows := max(possible, key=lambda rows: (as_read[rows], rows), default=0):
        for draft, table in tables.items():
            if table.rows != rows:
                draft.load(table.alternatives[rows])


def _complete_bundles(drafts: list[Draft]) -> None:
    """A variable of ids serves the others in its file, and a file's only descriptor takes the file's name."""
    for draft in drafts:
        bundle = [other.part for other in drafts if other.part and _share_a_bundle(draft, other)]
        if not (part := draft.part) or not bundle:
            continue
        if part.ids is not None and not (part.descriptors or part.labels or part.groups):
            for other in bundle:
                if other.ids is None and other.table.rows == part.table.rows:
                    other.ids, other.numbered, other.counts_rows = part.ids, part.numbered, part.counts_rows
        if part.descriptors and sum(len(other.descriptors) for other in bundle) == 1:
            part.descriptors = [replace(part.descriptors[0], name=draft.entry.bundle.rpartition("/")[2])]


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
