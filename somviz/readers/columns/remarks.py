"""The notes and doubts on the roles that a table's columns were given."""

from somviz.readers.columns.contents import counts_rows, has_few_values
from somviz.readers.columns.heuristics import Context, odd_edges
from somviz.readers.columns.roles import Roles
from somviz.readers.read_log import ReadLog
from somviz.readers.sources import NO_COLUMN
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import sounds_like
from somviz.text import listed, quoted


def remark_on_roles(table: Table, roles: Roles, context: Context, log: ReadLog) -> None:
    """Notes the role of each column that is no feature, and doubts the features that look like ids."""
    if roles.group:
        log.notes.append(f"Read {quoted(roles.group.name)} as groups: no object votes within its own.")
    elif len(table.columns) == 1 and not (roles.features or roles.texts):
        log.notes.append(f"Read as {'labels' if roles.labels else 'ids' if roles.id else 'an annotation'}.")
        return
    if roles.id:
        log.notes.append(f"Read {quoted(roles.id.name)} as the id.")
    if roles.labels:
        log.notes.append(f"Read {listed([column.name for column in roles.labels])} as labels.")
    if roles.texts:
        log.notes.append(f"Made a descriptor of the words in {listed([column.name for column in roles.texts])}.")
    if roles.files and roles.files is not roles.id:
        log.notes.append(f"Read {quoted(roles.files.name)} as the names of the pictures.")
    if roles.annotations:
        log.notes.append(f"Kept {listed([column.name for column in roles.annotations])} as annotations.")
    if roles.ignored:
        log.notes.append(f"Ignored {listed([column.name for column in roles.ignored])}.")
    _offer_numbers(roles, context, log)
    _doubt_ids(roles.features, log)


def _offer_numbers(roles: Roles, context: Context, log: ReadLog) -> None:
    """Offers the numbers that were set aside as a descriptor. Fractions may be measurements, so that is highlighted."""
    numbers = [column for column in roles.annotations if column.numeric and column not in roles.taken]
    measured = [c for c in numbers if not (c.whole or c.role or c in context.twins)]
    names = listed([column.name for column in numbers])
    said = f"Its numbers ({names}) are shown with the objects, and do not compete as a descriptor."
    if roles.use == "annotations" and numbers:
        doubtful = bool(measured) and not (context.use or sounds_like(context.name, "metadata"))
        log.offer(said, "Use as a descriptor", "use", "descriptor", guessed=doubtful)
    elif roles.use == "descriptor" and len(measured) > 1 and "annotations" not in log.corrected:
        log.offer(said, "Use as a descriptor", "annotations", [])


def _doubt_ids(features: list[Column], log: ReadLog) -> None:
    """Warns of features at either end that look like ids, unless the user has said that there is no id."""
    if log.corrections.get("id") == NO_COLUMN:
        return
    for column in _whole_edges(features):
        unique = column is features[0] and column.distinct == len(column.values) and column in odd_edges(features)
        if unique or counts_rows(column):
            log.warn(
                f"{_called(column)} was read as a feature, but looks like an id. If it is one, make it the Id column "
                "(--id-column)."
            )


def doubt_classes(features: list[Column], log: ReadLog) -> None:
    """Remarks on features at either end that may be classes. It is for a collection that has no labels."""
    odd = odd_edges(features)
    for column in _whole_edges(features) if "labels" not in log.corrected else ():
        if has_few_values(column) and (column.header is None or (column is features[-1] and column in odd)):
            said = f"{_called(column)} was read as a feature, although its few whole numbers may be classes."
            remark = log.warn if column in odd else log.notes.append
            remark(f"{said} If so, add it to Label columns (--label-column).")
            if column in odd:
                log.offer(said, "Use as labels", "labels", [column.name], guessed=False)


def _whole_edges(features: list[Column]) -> list[Column]:
    edges = (features[0], features[-1]) if len(features) > 1 else ()
    return [column for column in edges if not column.sparse and column.whole and len(column.values) > 2]


def _called(column: Column) -> str:
    return f"Column {quoted(column.name)}" if column.header else column.name.capitalize()
