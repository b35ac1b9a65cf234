"""What a table is for, and which of its columns are the id, labels and features."""

from dataclasses import dataclass

from somviz.model import InputError
from somviz.readers.columns.heuristics import (
    Context,
    empty_columns,
    guess_files,
    guess_id,
    holds_captions,
    holds_labels,
    is_measurement,
    is_special,
    repeats,
    row_counters,
)
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import sounds_like
from somviz.text import quoted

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
    files: Column | None


def find_column(table: Table, name: str | None) -> Column | None:
    """The column that the user means: by its name, by its name in another case, or by its number."""
    if name is None:
        return None
    for spelling in (str, str.casefold):
        for column in table.columns:
            if spelling(column.name) in (spelling(name.strip()), f"column {name}") and not table.matrix:
                return column
    return None


def assign_roles(table: Table, context: Context, log: ReadLog) -> Roles:
    by_name = {column.name: column for column in table.columns}
    special = [column for column in table.columns if is_special(column, context)]
    named_label = find_column(table, context.names.label)
    named_id = find_column(table, context.names.id)
    files = _ask_files(table, special, named_id, context, log)
    labels = [column for column in special if column is not files and holds_labels(column, table, context)]
    texts = _guess_texts(table, [column for column in special if column not in (named_id, files)], context, bool(files))
    captions = [column for column in texts if not sounds_like(column.name, "label") and column is not named_label]
    labels = [column for column in labels if column not in captions]
    group = find_column(table, context.names.group) or next((c for c in special if c.role == "group"), None)
    spoken_for = [named_label, group, by_name.get(next(iter(log.named("group")), "")), *labels, *texts]
    identifier = named_id or guess_id(table, special, spoken_for, context)
    labels.sort(key=lambda column: _label_rank(column, context), reverse=True)
    labels = _once([named_label, *labels]) if named_label else labels
    labels = [column for column in labels if column is not identifier]
    taken = {identifier, group, files, *labels, *texts}
    ignored = [c for c in special if c not in taken and not is_measurement(c, table)] + empty_columns(table, taken)
    ignored += row_counters(table, taken)
    ignored += _picture_sizes(table, {*taken, *ignored}) if files else []
    taken.update(ignored)
    rest = [column for column in table.columns if column not in taken]

    use = log.ask("use", "Use as", context.use or _guess_use(table, labels, rest, context, bool(files)), USES)
    if use == "labels" and (rest or not captions) and [files] != table.columns:
        identifier, labels = _as_labels_table(table, identifier, labels, rest, ignored, context)
    offered = [*table.columns[:_OFFERED], *table.columns[-_OFFERED:], *special, *labels, *ignored]
    options = {column.name: column.name for column in offered}
    optional = {_NONE: "None"} | options
    identifier = by_name.get(log.ask("id", "Id column", identifier.name if identifier else _NONE, optional))
    if not table.matrix or len(table.columns) == 1:
        group = by_name.get(log.ask("group", "Group column", group.name if group else _NONE, optional))
    unfit = {identifier} if group is named_label else {identifier, group}
    guess = [c.name for c in labels if c not in unfit and c.name not in log.named("ignored")]
    labels = [by_name[name] for name in log.ask_several("labels", "Label columns", guess, options)]
    if worded := {c.name: c.name for c in special if not c.numeric and c is not identifier}:
        guess = [column.name for column in texts if column.name in worded]
        texts = [by_name[name] for name in log.ask_several("keywords", "Keyword or caption columns", guess, worded)]
    texts = [column for column in texts if column.name in worded]
    taken = {identifier, group, files, *labels, *texts}
    features = []
    if use == "descriptor":
        # Words that lose their role cannot become features.
        guess = [c.name for c in _once([*ignored, *(c for c in special if not c.numeric)]) if c not in taken]
        unwanted = set(log.ask_several("ignored", "Ignored columns", guess, options))
        features = [column for column in table.columns if column not in taken and column.name not in unwanted]
    return Roles(use, identifier, labels, features, group, texts, files)


def _ask_files(
    table: Table, special: list[Column], named_id: Column | None, context: Context, log: ReadLog
) -> Column | None:
    if not context.pictures or table.matrix:
        return None
    guess = guess_files(table, special, named_id, context)
    columns = {column.name: column for column in (*table.columns[:_OFFERED], *special)}
    options = {_NONE: "None: go by the id"} | {name: name for name in columns}
    return columns.get(log.ask("files", "Picture column", guess.name if guess else _NONE, options))


def _picture_sizes(table: Table, taken: set[Column | None]) -> list[Column]:
    """Widths and heights in pixels, with no other numbers, do not make a list of pictures a descriptor."""
    rest = [column for column in table.columns if column not in taken]
    return rest if all(sounds_like(column.name, "picture size") and column.whole for column in rest) else []


def _guess_texts(table: Table, free: list[Column], context: Context, of_pictures: bool) -> list[Column]:
    """Keywords are labels, and describe the objects too where those are pictures."""
    if context.names.keyword is not None:
        named = find_column(table, context.names.keyword)
        if named and named.numeric:
            raise InputError(f"The column {quoted(named.name)} holds numbers. Name one of keywords or captions.")
        return [named] if named else []
    worded = (column for column in free if not column.numeric)
    return [c for c in worded if holds_captions(c) or (of_pictures and sounds_like(c.name, "keywords"))]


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


def _guess_use(table: Table, labels: list[Column], rest: list[Column], context: Context, of_pictures: bool) -> str:
    if not rest:
        return "labels"
    if context.alone:
        return "descriptor"
    if sounds_like(context.name, "label file"):
        classes = len(rest) <= 3 and all(column.whole or column.stray for column in rest)
        if classes or (not labels and all(column.binary for column in rest)):
            return "labels"
    if of_pictures and not labels and all(column.binary for column in rest):
        return "labels"
    lone = len(rest) == 1 and not labels and (of_pictures or rest[0].header in (None, "0"))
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
