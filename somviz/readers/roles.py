"""What a table is for, and which of its columns are the id, labels and features."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.form import Form
from somviz.readers.sources import ColumnNames
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import names_a_role, sounds_like, words_of
from somviz.readers.wording import listed, quoted

USES = {"descriptor": "Descriptor", "labels": "Labels", "none": "Left out"}
_NO_ID = "(none)"
_TELLING_ROWS = 10  # in fewer rows, numbers count up or differ by chance
_OFFERED = 500


@dataclass(frozen=True)
class Context:
    """What the user and the other tables say about this one."""

    name: str
    names: ColumnNames
    use: str | None = None
    alone: bool = True
    class_columns: Collection[str] = ()
    """Columns that a Mulan label list names."""
    others: Sequence[Table] = ()


@dataclass(frozen=True)
class Roles:
    use: str
    id: Column | None
    labels: list[Column]
    features: list[Column]


def find_column(table: Table, name: str | None) -> Column | None:
    """The column that the user means: by its name, by its name in another case, or by its number."""
    if name is None:
        return None
    for spelling in (str, str.casefold):
        for column in table.columns:
            if spelling(column.name) in (spelling(name.strip()), f"column {name}") and not table.matrix:
                return column
    return None


def assign_roles(table: Table, context: Context, form: Form) -> Roles:
    by_name = {column.name: column for column in table.columns}
    special = [column for column in table.columns if _is_special(column, context)]
    named_label = find_column(table, context.names.label)
    labels = [column for column in special if _holds_labels(column, table, context)]
    identifier = find_column(table, context.names.id) or _guess_id(table, special, [named_label, *labels], context)
    labels = _once(sorted([*labels, named_label] if named_label else labels, key=_label_rank(named_label)))
    labels = [column for column in labels if column is not identifier]
    taken = {identifier, *labels}
    ignored = [c for c in special if c not in taken and not _is_measurement(c, table)] + _empty(table, taken)
    taken.update(ignored)
    rest = [column for column in table.columns if column not in taken]

    use = form.ask("use", "Use as", context.use or _guess_use(table, labels, rest, context), USES)
    if use == "labels":
        identifier, labels = _as_labels_table(table, identifier, labels, rest, ignored, context)
    offered = [*table.columns[:_OFFERED], *table.columns[-_OFFERED:], *special, *labels, *ignored]
    options = {column.name: column.name for column in offered}
    answer = form.ask("id", "Id column", identifier.name if identifier else _NO_ID, {_NO_ID: "None"} | options)
    identifier = by_name.get(answer)
    guess = [c.name for c in labels if c is not identifier and c.name not in form.named("ignored")]
    labels = [by_name[name] for name in form.ask_several("labels", "Label columns", guess, options)]
    taken = {identifier, *labels}
    features = []
    if use == "descriptor":
        # Words that lose their role cannot become features.
        guess = [c.name for c in _once([*ignored, *(c for c in special if not c.numeric)]) if c not in taken]
        unwanted = set(form.ask_several("ignored", "Ignored columns", guess, options))
        features = [column for column in table.columns if column not in taken and column.name not in unwanted]
    roles = Roles(use, identifier, labels, features)
    _remark(table, roles, form)
    return roles


def counts_rows(column: Column, *, in_order: bool = True) -> bool:
    """Whether the column holds 0, 1, 2 and so on, or the same from 1."""
    if not column.whole:
        return False
    values = column.values if in_order else np.sort(column.values)
    return values[0] in (0, 1) and bool((np.diff(values * 1.0) == 1).all())


def _once(columns: list[Column]) -> list[Column]:
    return list(dict.fromkeys(columns))


def _is_special(column: Column, context: Context) -> bool:
    """Whether anything suggests that the column is not a feature."""
    if column.block is None or column.role or column.name in context.class_columns:
        return True
    if column.header is None or column.group:
        return False
    return names_a_role(column.header) or sounds_like(column.header, "indicator")


def _label_rank(named: Column | None) -> Callable[[Column], tuple[bool, ...]]:
    return lambda c: (
        c is not named,
        not c.role,
        not sounds_like(c.name, "plain label"),
        not sounds_like(c.name, "label"),
    )


def _holds_labels(column: Column, table: Table, context: Context) -> bool:
    if column.role or column.name in context.class_columns:
        return column.role != "id"
    if sounds_like(column.name, "label"):
        return not _is_coordinate(column, table) and (column.whole or not column.numeric or _has_few(column, table))
    if column.numeric:
        grouping = sounds_like(column.name, "id") and words_of(column.name) != "id" and _repeats(column, table)
        return (grouping and column.whole) or (sounds_like(column.name, "indicator") and column.binary)
    if words_of(column.name) == "id":
        return False
    lists = pc.match_substring_regex(column.cells, r"\w[;|]\w").true_count > 0
    small = table.rows <= 2 * _TELLING_ROWS and column.distinct < table.rows and not names_a_role(column.name)
    return column.distinct <= limits.CLASSES and (_repeats(column, table) or small or lists)


def _repeats(column: Column, table: Table) -> bool:
    return 2 * column.distinct <= table.rows


def _has_few(column: Column, table: Table) -> bool:
    return column.distinct <= 100 and 5 * column.distinct <= table.rows


def _is_coordinate(column: Column, table: Table) -> bool:
    return column.name.lower() == "y" and column.numeric and any(c.name.lower() == "x" for c in table.columns)


def _is_measurement(column: Column, table: Table) -> bool:
    """Whether a column with a telling name, or with words in it, is a feature after all."""
    if not column.numeric or sounds_like(column.name, "id"):
        return False
    if sounds_like(column.name, "label"):
        return _is_coordinate(column, table)
    if column.header == "" or words_of(column.name) == "unnamed 0":
        return not column.whole or column is not table.columns[0]
    return not (names_a_role(column.name) and column.whole and column.distinct == table.rows)


def _empty(table: Table, taken: set[Column | None]) -> list[Column]:
    """Columns with no value. Only those whose first cell is empty are looked at in full."""
    numeric = (column for column in table.columns if column not in taken and column.numeric and not column.stray)
    return [column for column in numeric if column.values[0] != column.values[0] and np.isnan(column.values).all()]


def _guess_id(table: Table, special: list[Column], labels: list[Column | None], context: Context) -> Column | None:
    free = [column for column in _once([table.columns[0], *special]) if column not in labels]
    ranked = {column: rank for column in free if (rank := _id_rank(column, table, context))}
    elsewhere = {words_of(c.header) for other in context.others for c in other.columns[:_OFFERED] if c.header}
    return max(ranked, key=lambda c: (ranked[c] > 1, words_of(c.name) in elsewhere, ranked[c]), default=None)


def _id_rank(column: Column, table: Table, context: Context) -> int:
    """How surely the column is the id: 0 for not at all, 1 for a row number."""
    if column.role == "id":
        return 5
    if (column.numeric and not column.whole) or column.group or (table.matrix and len(table.columns) > 1):
        return 0
    name = column.name if column.header is not None or len(table.columns) > 1 else context.name
    if sounds_like(name, "id"):
        return 4
    unique = column.distinct == table.rows
    # Between files, a few repeats among names are a fault to report. They are no reason to join by position.
    nearly = unique or (not context.alone and column.distinct > 0.8 * table.rows)
    if sounds_like(name, "maybe id") and (unique if column.numeric else nearly):
        return 3
    if not column.numeric:
        return 2 if unique or (nearly and column is table.columns[0]) else 0
    if not unique or column is not table.columns[0]:
        return 0
    if column.header is not None and sounds_like(column.header, "counter"):
        return 1
    return int(table.rows >= _TELLING_ROWS and (counts_rows(column, in_order=False) or _recurs(column, context.others)))


def _recurs(column: Column, others: Sequence[Table]) -> bool:
    """Whether another table starts with much the same whole numbers, each once. Measurements do not."""
    firsts = [other.columns[0] for other in others if other.columns[0].distinct == other.rows]
    return any(first.whole and np.isin(column.values, first.values).mean() > 0.5 for first in firsts)


def _guess_use(table: Table, labels: list[Column], rest: list[Column], context: Context) -> str:
    if not rest:
        return "labels"
    if context.alone or not all(column.whole for column in rest):
        return "descriptor"
    if sounds_like(context.name, "label file") and (len(rest) <= 3 or (not labels and all(c.binary for c in rest))):
        return "labels"
    lone = len(rest) == 1 and not labels and rest[0].header in (None, "0")
    return "labels" if lone and _repeats(rest[0], table) else "descriptor"


def _as_labels_table(
    table: Table,
    identifier: Column | None,
    labels: list[Column],
    rest: list[Column],
    ignored: list[Column],
    context: Context,
) -> tuple[Column | None, list[Column]]:
    """In a table of labels, numbers are classes, and so are words that never repeat."""
    if len(table.columns) == 1:
        return (None, table.columns) if context.use or not identifier else (identifier, [])
    first = table.columns[0]
    if not identifier and first in rest and first.whole and not first.binary and first.distinct == table.rows:
        identifier, rest = first, rest[1:]
    indicators = [column for column in rest if column.binary]
    if labels:
        return identifier, labels + (indicators if len(indicators) > 1 and not context.names.label else [])
    labels = [c for c in rest if c.whole or c.stray] or [column for column in ignored if not column.numeric]
    if not labels and context.use:
        raise InputError("No column holds labels. Give a column of class names or whole numbers.")
    return identifier, labels


def _remark(table: Table, roles: Roles, form: Form) -> None:
    if len(table.columns) == 1 and not roles.features:
        form.notes.append("Read as labels." if roles.labels else "Read as the objects' ids.")
        return
    if roles.id:
        form.notes.append(f"Read {quoted(roles.id.name)} as the id.")
    if roles.labels:
        form.notes.append(f"Read {listed([column.name for column in roles.labels])} as labels.")
    used = {roles.id, *roles.labels, *roles.features}
    if ignored := [column.name for column in table.columns if column not in used]:
        form.notes.append(f"Ignored {listed(ignored)}, as neither features nor labels.")
    if form.corrected & {"id", "labels", "ignored"} or len(roles.features) < 2:
        return
    first, last = roles.features[0], roles.features[-1]
    middle = roles.features[1:-1] or roles.features
    for column in (first, last):
        if not column.whole or table.rows < 3:
            continue
        stands_out = not all(other.whole for other in middle[:20])
        if counts_rows(column) or (column is first and stands_out and column.distinct == table.rows):
            form.warn(f"{_called(column)} was read as a feature, but looks like an id. If it is one, mark it so.")
        elif _has_few(column, table) and not roles.labels and not table.matrix:
            if column.header is None or (column is last and stands_out):
                remark = form.warn if stands_out else form.notes.append
                remark(f"{_called(column)} was read as a feature. If its few whole numbers are classes, mark it so.")


def _called(column: Column) -> str:
    return f"Column {quoted(column.name)}" if column.header else column.name.capitalize()
