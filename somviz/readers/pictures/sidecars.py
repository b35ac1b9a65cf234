"""Which tables among pictures are no data. Folders of pictures gather notes, lists of classes and logs."""

import re

from somviz.readers.columns.interpret import TableReader
from somviz.readers.pictures.listing import PictureSet

_DATA = re.compile(r".*\.(csv|tsv|xlsx|xlsm|np[yz]|parquet|mat|arff)(\.gz)?", re.IGNORECASE)


def leave_out_strays(readers: list[TableReader], picture_set: PictureSet) -> None:
    """Leaves out the tables that are no data. A file given by itself, or damaged data, is never left out."""
    sources = {file.source for file in picture_set.files}
    readers = [reader for reader in readers if reader.table or reader.problem]
    beside = [reader for reader in readers if reader.source in sources and not reader.use]
    for reader in beside:
        if _lists_classes(reader, picture_set):
            reader.leave_out("it lists names, and not the pictures")
    naming = [reader for reader in readers if names_pictures(reader, picture_set)]
    others = [reader for reader in readers if reader not in naming and (reader.table or reader.problem)]
    if any(_holds_objects(reader, picture_set) for reader in others):
        return
    for reader in others:
        if reader not in beside or reader.log.of_labels or any(_goes_with(reader, other) for other in naming):
            continue
        if reader.table:
            reader.leave_out("it names none of the pictures")
        elif not _DATA.fullmatch(reader.entry.key):
            reader.leave_out("it cannot be read as a table")
    if not any(reader.table for reader in others):
        for reader in naming:
            if (
                reader in beside
                and (part := reader.part)
                and not (part.describes or part.labels or part.groups or part.annotations)
            ):
                reader.leave_out("it only lists pictures")


def names_pictures(reader: TableReader, picture_set: PictureSet) -> bool:
    """Tells whether the table's rows are about these pictures."""
    if not (roles := reader.roles):
        return False
    numbered = reader.part and reader.part.numbered and _is_short(reader, picture_set)
    return bool(roles.files or (roles.id and not numbered and picture_set.share_naming(roles.id)))


def _is_short(reader: TableReader, picture_set: PictureSet) -> bool:
    return reader.table is not None and 2 * reader.table.rows < len(picture_set.files)


def _lists_classes(reader: TableReader, picture_set: PictureSet) -> bool:
    table, roles = reader.table, reader.roles
    if not (table and roles) or roles.files or roles.features or table.rows >= len(picture_set.files):
        return False
    return (_is_short(reader, picture_set) or not roles.id) and all(
        column.distinct == table.rows for column in table.columns
    )


def _holds_objects(reader: TableReader, picture_set: PictureSet) -> bool:
    """Tells whether it is a descriptor, beside which the pictures may be the strays."""
    return bool(reader.roles and (reader.roles.features or reader.roles.texts)) and not _is_short(reader, picture_set)


def _goes_with(reader: TableReader, other: TableReader) -> bool:
    if not (reader.table and other.table and reader.roles and other.roles):
        return False
    ids = [roles.id.header for roles in (reader.roles, other.roles) if roles.id and roles.id.header]
    return reader.table.rows == other.table.rows or (len(ids) == 2 and ids[0] == ids[1])
