"""Which tables among pictures are no data. Folders of pictures gather notes, lists of classes and logs."""

import re

from somviz.readers.album import Album
from somviz.readers.clues import share_naming
from somviz.readers.draft import Draft

_DATA = re.compile(r".*\.(csv|tsv|xlsx|xlsm|np[yz]|parquet|mat|arff)(\.gz)?", re.IGNORECASE)


def leave_out_strays(drafts: list[Draft], album: Album) -> None:
    """A file that was given by itself, or that looks like data and cannot be read, is never one."""
    sources = {file.source for file in album.files}
    drafts = [draft for draft in drafts if draft.table or draft.problem]
    beside = [draft for draft in drafts if draft.source in sources and not draft.use]
    for draft in beside:
        if _lists_classes(draft, album):
            draft.leave_out("it lists names, and not the pictures")
    naming = [draft for draft in drafts if names_pictures(draft, album)]
    others = [draft for draft in drafts if draft not in naming and (draft.table or draft.problem)]
    if any(_holds_objects(draft, album) for draft in others):
        return
    for draft in others:
        if draft not in beside or draft.form.of_labels or any(_goes_with(draft, other) for other in naming):
            continue
        if draft.table:
            draft.leave_out("it names none of the pictures")
        elif not _DATA.fullmatch(draft.entry.key):
            draft.leave_out("it cannot be read as a table")
    if not any(draft.table for draft in others):
        for draft in naming:
            if draft in beside and (part := draft.part) and not (part.describes or part.labels or part.groups):
                draft.leave_out("it only lists pictures")


def names_pictures(draft: Draft, album: Album) -> bool:
    if not (roles := draft.roles):
        return False
    numbered = draft.part and draft.part.numbered and _is_short(draft, album)
    return bool(roles.files or (roles.id and not numbered and share_naming(roles.id, album.bare_names)))


def _is_short(draft: Draft, album: Album) -> bool:
    return draft.table is not None and 2 * draft.table.rows < len(album.files)


def _lists_classes(draft: Draft, album: Album) -> bool:
    table, roles = draft.table, draft.roles
    if not (table and roles) or roles.files or roles.features or table.rows >= len(album.files):
        return False
    return (_is_short(draft, album) or not roles.id) and all(column.distinct == table.rows for column in table.columns)


def _holds_objects(draft: Draft, album: Album) -> bool:
    """Whether it is a descriptor, beside which the pictures may be the strays."""
    return bool(draft.roles and (draft.roles.features or draft.roles.texts)) and not _is_short(draft, album)


def _goes_with(draft: Draft, other: Draft) -> bool:
    if not (draft.table and other.table and draft.roles and other.roles):
        return False
    ids = [roles.id.header for roles in (draft.roles, other.roles) if roles.id and roles.id.header]
    return draft.table.rows == other.table.rows or (len(ids) == 2 and ids[0] == ids[1])
