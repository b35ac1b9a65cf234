"""The notes and doubts on the roles that a table's columns were given."""

from somviz.readers.columns.heuristics import counts_rows, has_few_values, odd_edges
from somviz.readers.columns.roles import Roles
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table
from somviz.text import listed, quoted


def remark_on_roles(table: Table, roles: Roles, log: ReadLog) -> None:
    if roles.group:
        log.notes.append(f"Read {quoted(roles.group.name)} as groups: no object votes within its own.")
    elif len(table.columns) == 1 and not (roles.features or roles.texts):
        log.notes.append("Read as labels." if roles.labels else "Read as the objects' ids.")
        return
    if roles.id:
        log.notes.append(f"Read {quoted(roles.id.name)} as the id.")
    if roles.labels:
        log.notes.append(f"Read {listed([column.name for column in roles.labels])} as labels.")
    if roles.texts:
        log.notes.append(f"Made a descriptor of the words in {listed([column.name for column in roles.texts])}.")
    if roles.files and roles.files is not roles.id:
        log.notes.append(f"Read {quoted(roles.files.name)} as the names of the pictures.")
    used = {roles.id, roles.group, roles.files, *roles.labels, *roles.features, *roles.texts}
    if ignored := [column.name for column in table.columns if column not in used]:
        log.notes.append(f"Ignored {listed(ignored)}, as neither features nor labels.")
    _doubt_edges(table, roles, log)


def _doubt_edges(table: Table, roles: Roles, log: ReadLog) -> None:
    """Whole numbers at either end of the features may be ids or classes that no header gives away."""
    if log.corrected & {"id", "labels", "ignored"} or len(roles.features) < 2:
        return
    first, last = roles.features[0], roles.features[-1]
    odd = odd_edges(roles.features)
    unlabelled = not roles.labels and not table.matrix
    for column in (first, last):
        if not column.whole or table.rows < 3:
            continue
        stands_out = column in odd
        if counts_rows(column) or (column is first and stands_out and column.distinct == table.rows):
            log.warn(f"{_called(column)} was read as a feature, but looks like an id. If it is one, mark it so.")
        elif (
            (column.header is None or (column is last and stands_out)) and unlabelled and has_few_values(column, table)
        ):
            remark = log.warn if stands_out else log.notes.append
            remark(f"{_called(column)} was read as a feature. If its few whole numbers are classes, mark it so.")


def _called(column: Column) -> str:
    return f"Column {quoted(column.name)}" if column.header else column.name.capitalize()
