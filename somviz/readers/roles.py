"""What a table is for, and which of its columns are the id, labels and features."""

from dataclasses import dataclass

from somviz.model import InputError
from somviz.readers.clues import (
    Context,
    counts_rows,
    empty_columns,
    guess_id,
    has_few_values,
    holds_captions,
    holds_labels,
    is_measurement,
    is_special,
    odd_edges,
    repeats,
    row_counters,
)
from somviz.readers.form import Form
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import sounds_like
from somviz.readers.wording import listed, quoted

USES = {"descriptor": "Descriptor", "labels": "Labels", "none": "Left out"}
_NONE = "(none)"
_OFFERED = 500


@dataclass(frozen=True)
class Roles:
    use: str
    id: Column | None
    labels: list[Column]
    features: list[Column]
    group: Column | None
    texts: list[Column]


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
    special = [column for column in table.columns if is_special(column, context)]
    named_label = find_column(table, context.names.label)
    labels = [column for column in special if holds_labels(column, table, context)]
    texts = _guess_texts(table, special, context)
    captions = [column for column in texts if not sounds_like(column.name, "label") and column is not named_label]
    labels = [column for column in labels if column not in captions]
    group = find_column(table, context.names.group) or next((c for c in special if c.role == "group"), None)
    spoken_for = [named_label, group, by_name.get(next(iter(form.named("group")), "")), *labels, *texts]
    identifier = find_column(table, context.names.id) or guess_id(table, special, spoken_for, context)
    labels.sort(key=lambda column: _label_rank(column, context), reverse=True)
    labels = _once([named_label, *labels]) if named_label else labels
    labels = [column for column in labels if column is not identifier]
    taken = {identifier, group, *labels, *texts}
    ignored = [c for c in special if c not in taken and not is_measurement(c, table)] + empty_columns(table, taken)
    ignored += row_counters(table, taken)
    taken.update(ignored)
    rest = [column for column in table.columns if column not in taken]

    use = form.ask("use", "Use as", context.use or _guess_use(table, labels, rest, context), USES)
    if use == "labels" and (rest or not captions):
        identifier, labels = _as_labels_table(table, identifier, labels, rest, ignored, context)
    offered = [*table.columns[:_OFFERED], *table.columns[-_OFFERED:], *special, *labels, *ignored]
    options = {column.name: column.name for column in offered}
    optional = {_NONE: "None"} | options
    identifier = by_name.get(form.ask("id", "Id column", identifier.name if identifier else _NONE, optional))
    if not table.matrix or len(table.columns) == 1:
        group = by_name.get(form.ask("group", "Group column", group.name if group else _NONE, optional))
    unfit = {identifier} if group is named_label else {identifier, group}
    guess = [c.name for c in labels if c not in unfit and c.name not in form.named("ignored")]
    labels = [by_name[name] for name in form.ask_several("labels", "Label columns", guess, options)]
    if worded := {c.name: c.name for c in special if not c.numeric and c is not identifier}:
        guess = [column.name for column in texts if column.name in worded]
        texts = [by_name[name] for name in form.ask_several("keywords", "Keyword or caption columns", guess, worded)]
    texts = [column for column in texts if column.name in worded]
    taken = {identifier, group, *labels, *texts}
    features = []
    if use == "descriptor":
        # Words that lose their role cannot become features.
        guess = [c.name for c in _once([*ignored, *(c for c in special if not c.numeric)]) if c not in taken]
        unwanted = set(form.ask_several("ignored", "Ignored columns", guess, options))
        features = [column for column in table.columns if column not in taken and column.name not in unwanted]
    roles = Roles(use, identifier, labels, features, group, texts)
    _remark(table, roles, form)
    return roles


def _guess_texts(table: Table, special: list[Column], context: Context) -> list[Column]:
    """Keywords are labels, and describe the objects too where those are pictures."""
    if context.names.keyword is not None:
        named = find_column(table, context.names.keyword)
        if named and named.numeric:
            raise InputError(f"The column {quoted(named.name)} holds numbers. Name one of keywords or captions.")
        return [named] if named else []
    worded = (column for column in special if not column.numeric and column is not find_column(table, context.names.id))
    return [c for c in worded if holds_captions(c) or (context.pictured and sounds_like(c.name, "keywords"))]


def _once(columns: list[Column]) -> list[Column]:
    return list(dict.fromkeys(columns))


def _label_rank(column: Column, context: Context) -> tuple[bool, ...]:
    """The labelling that is scored unless the user picks another comes first."""
    name = column.name
    return (
        name in context.class_columns,
        sounds_like(name, "plain label"),
        bool(column.role),
        sounds_like(name, "label"),
    )


def _guess_use(table: Table, labels: list[Column], rest: list[Column], context: Context) -> str:
    if not rest:
        return "labels"
    if context.alone:
        return "descriptor"
    if sounds_like(context.name, "label file"):
        classes = len(rest) <= 3 and all(column.whole or column.stray for column in rest)
        if classes or (not labels and all(column.binary for column in rest)):
            return "labels"
    lone = len(rest) == 1 and not labels and rest[0].header in (None, "0")
    return "labels" if lone and rest[0].whole and repeats(rest[0], table) else "descriptor"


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
    if labels or find_column(table, context.names.group):
        labels = labels or [column for column in rest if column.whole or column.stray]
        return identifier, _once(labels + (indicators if len(indicators) > 1 and not context.names.label else []))
    labels = [c for c in rest if c.whole or c.stray] or [column for column in ignored if not column.numeric]
    if not labels and context.use:
        raise InputError("No column holds labels. Give a column of class names or whole numbers.")
    return identifier, labels


def _remark(table: Table, roles: Roles, form: Form) -> None:
    if roles.group:
        form.notes.append(f"Read {quoted(roles.group.name)} as groups: no object votes within its own.")
    elif len(table.columns) == 1 and not (roles.features or roles.texts):
        form.notes.append("Read as labels." if roles.labels else "Read as the objects' ids.")
        return
    if roles.id:
        form.notes.append(f"Read {quoted(roles.id.name)} as the id.")
    if roles.labels:
        form.notes.append(f"Read {listed([column.name for column in roles.labels])} as labels.")
    if roles.texts:
        form.notes.append(f"Made a descriptor of the words in {listed([column.name for column in roles.texts])}.")
    used = {roles.id, roles.group, *roles.labels, *roles.features, *roles.texts}
    if ignored := [column.name for column in table.columns if column not in used]:
        form.notes.append(f"Ignored {listed(ignored)}, as neither features nor labels.")
    _doubt_edges(table, roles, form)


def _doubt_edges(table: Table, roles: Roles, form: Form) -> None:
    """Whole numbers at either end of the features may be ids or classes that no header gives away."""
    if form.corrected & {"id", "labels", "ignored"} or len(roles.features) < 2:
        return
    first, last = roles.features[0], roles.features[-1]
    odd = odd_edges(roles.features)
    unlabelled = not roles.labels and not table.matrix
    for column in (first, last):
        if not column.whole or table.rows < 3:
            continue
        stands_out = column in odd
        if counts_rows(column) or (column is first and stands_out and column.distinct == table.rows):
            form.warn(f"{_called(column)} was read as a feature, but looks like an id. If it is one, mark it so.")
        elif (
            (column.header is None or (column is last and stands_out)) and unlabelled and has_few_values(column, table)
        ):
            remark = form.warn if stands_out else form.notes.append
            remark(f"{_called(column)} was read as a feature. If its few whole numbers are classes, mark it so.")


def _called(column: Column) -> str:
    return f"Column {quoted(column.name)}" if column.header else column.name.capitalize()
