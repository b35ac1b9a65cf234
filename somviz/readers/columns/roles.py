"""Gives a table its use and each column its role: the guess, unless the user has said otherwise."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from somviz.model import InputError
from somviz.readers.columns import heuristics
from somviz.readers.columns.contents import has_few_values, holds_dates, holds_lists, holds_sentences, repeats
from somviz.readers.columns.heuristics import Context
from somviz.readers.read_log import ReadLog
from somviz.readers.sources import NO_COLUMN
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import sounds_like
from somviz.text import quoted

USES = {"descriptor": "Descriptor", "labels": "Labels", "annotations": "Annotations", "none": "Left out"}
_OFFERED = 500


@dataclass
class Roles:
    """A table's use, and its columns by role."""

    use: str = "descriptor"
    id: Column | None = None
    group: Column | None = None
    files: Column | None = None
    """Names each row's picture."""
    labels: list[Column] = field(default_factory=list)
    marked: list[Column] = field(default_factory=list)
    """Those of the labels that the user added to the guess, the latest last."""
    texts: list[Column] = field(default_factory=list)
    """Keywords or captions, of which descriptors are made."""
    features: list[Column] = field(default_factory=list)
    categories: list[Column] = field(default_factory=list)
    """Words that the user wants among the features."""
    annotations: list[Column] = field(default_factory=list)
    ignored: list[Column] = field(default_factory=list)
    subjects: list[Column] = field(default_factory=list)
    """Labels or annotations that may serve as the group."""

    @property
    def taken(self) -> set[Column | None]:
        """The columns that can be no features, whatever else is said of them."""
        return {self.id, self.group, self.files, *self.labels, *self.texts}


def find_column(table: Table, name: str | None) -> Column | None:
    """Returns the column that the user means: by its name, by its name in another case, or by its number."""
    if name is None:
        return None
    for spelling in (str, str.casefold):
        for column in table.columns:
            if spelling(column.name) in (spelling(name.strip()), f"column {name}") and not table.matrix:
                return column
    return None


def assign_roles(table: Table, context: Context, log: ReadLog) -> Roles:
    """Returns the roles, and records in the log a question for each that the user can change."""
    special = [column for column in table.columns if heuristics.is_special(column, context) or column in context.twins]
    roles = _guess(table, special, context, log)
    _ask(table, special, roles, context, log)
    return roles


def _guess(table: Table, special: list[Column], context: Context, log: ReadLog) -> Roles:
    def twins(role: str) -> list[Column]:
        return [column for column in special if context.twins.get(column) == role]

    named_label = find_column(table, context.names.label)
    named_id = find_column(table, context.names.id) or next(iter(twins("id")), None)
    groups = [find_column(table, context.names.group), *twins("group"), *(c for c in special if c.role == "group")]
    roles = Roles(group=next(filter(None, groups), None), files=_ask_files(table, special, named_id, context, log))
    free = [column for column in special if column not in (named_id, roles.files) and column not in context.twins]
    roles.texts = _guess_texts(table, free, context, bool(roles.files))
    captions = [column for column in roles.texts if not sounds_like(column.name, "label") and column is not named_label]
    guessed = [column for column in free if column not in captions and heuristics.holds_labels(column, table, context)]
    labels = _once([named_label, *twins("labels"), *guessed])
    roles.subjects = [column for column in free if heuristics.holds_subjects(column, table, context)]
    chosen = [find_column(table, name) for name in log.named("group")]
    spoken_for = [roles.group, *chosen, *labels, *roles.texts, *roles.subjects, *context.twins]
    roles.id = named_id or heuristics.guess_id(table, special, spoken_for, context)
    roles.labels = [column for column in labels if column is not roles.id]

    taken = roles.taken | {*roles.subjects, *context.twins}
    odd = [c for c in special if c not in taken and c.numeric and not heuristics.is_measurement(c, table)]
    odd += heuristics.empty_columns(table, taken) + heuristics.row_counters(table, taken)
    roles.ignored = _once([*twins("ignored"), *odd])
    taken.update(roles.ignored)
    numbers = [column for column in table.columns if column not in taken and column.numeric]
    whole = log.corrections.get("split") == "none" or (roles.files and log.corrections.get("use") == "descriptor")
    strays = [] if whole else heuristics.stray_numbers(numbers, of_pictures=bool(roles.files))
    marked = (column for column in special if column.role == "annotation")
    roles.annotations = _once([*twins("annotations"), *roles.subjects, *marked, *strays])
    taken.update(roles.annotations)
    numbers = [column for column in numbers if column not in taken]

    words = [column for column in special if not column.numeric and column not in (roles.id, roles.files)]
    guess = context.use or heuristics.guess_use(table, roles.labels, words, numbers, context)
    if not context.use and roles.files and not roles.labels and heuristics.numbers_are_classes(numbers):
        guess = "labels"
    if guess == "annotations" and log.named("split", "starts"):
        guess = "descriptor"
    roles.use = log.ask("use", "Use as", guess, USES)
    if roles.use == "labels" and (numbers or not captions) and [roles.files] != table.columns:
        _as_labels_table(table, roles, numbers, context)
    return roles


def _ask(table: Table, special: list[Column], roles: Roles, context: Context, log: ReadLog) -> None:
    edges = [*table.columns[:_OFFERED], *table.columns[-_OFFERED:]]
    named = filter(None, (roles.id, roles.group))
    by_name = {
        column.name: column for column in (*edges, *named, *special, *roles.labels, *roles.ignored, *roles.annotations)
    }
    options = {name: name for name in by_name}

    def one(key: str, question: str, guess: Column | None) -> Column | None:
        return by_name.get(log.ask(key, question, guess.name if guess else NO_COLUMN, {NO_COLUMN: "None"} | options))

    def several(key: str, question: str, guess: Iterable[Column], among: Iterable[Column]) -> list[Column]:
        offered = {column.name: column.name for column in among}
        names = [column.name for column in guess if column.name in offered]
        return [by_name[name] for name in log.ask_several(key, question, names, offered)] if offered else []

    roles.id = one("id", "Id column", roles.id)
    if not table.matrix or len(table.columns) == 1:
        roles.group = one("group", "Group column", roles.group)
    words = [column for column in special if not column.numeric and column is not roles.id]
    if roles.use == "descriptor":
        few = (column for column in words if has_few_values(column) and column is not roles.group)
        roles.categories = several("categories", "Categories used as features", [], few)
    unfit = {roles.id, *roles.categories, *map(by_name.get, log.named("ignored", "annotations"))}
    unfit |= set() if roles.group is find_column(table, context.names.label) else {roles.group}
    labels = several("labels", "Label columns", (c for c in roles.labels if c not in unfit), by_name.values())
    roles.marked = [column for column in labels if column not in roles.labels]
    roles.labels = [column for column in labels if column not in roles.categories]
    roles.texts = several("keywords", "Keyword or caption columns", roles.texts, words)

    taken = roles.taken
    guess = (column for column in roles.ignored if column not in taken and column.name not in log.named("annotations"))
    roles.ignored = several("ignored", "Ignored columns", guess, by_name.values())
    taken.update(roles.ignored)
    if roles.use == "descriptor":
        numbers = [] if table.matrix else [c for c in by_name.values() if c not in taken and c.numeric]
        aside = several("annotations", "Numbers kept as annotations", roles.annotations, numbers)
        taken.update(aside, context.twins)
        roles.features = [column for column in table.columns if column not in taken and column.numeric]
    unseen = {roles.id, roles.files, *roles.labels, *roles.features, *roles.categories, *roles.ignored}
    unseen -= {roles.id} if roles.id and (holds_dates(roles.id) or holds_sentences(roles.id)) else set()
    roles.annotations = [column for column in table.columns if column not in unseen]
    roles.subjects = [column for column in roles.subjects if column in (*roles.labels, *roles.annotations)]


def _ask_files(
    table: Table, special: list[Column], named_id: Column | None, context: Context, log: ReadLog
) -> Column | None:
    if not context.share_naming or table.matrix:
        return None
    guess = heuristics.guess_files(table, special, named_id, context)
    columns = {column.name: column for column in (*table.columns[:_OFFERED], *special)}
    options = {NO_COLUMN: "None: go by the id"} | {name: name for name in columns}
    return columns.get(log.ask("files", "Picture column", guess.name if guess else NO_COLUMN, options))


def _guess_texts(table: Table, free: list[Column], context: Context, of_pictures: bool) -> list[Column]:
    """Returns the columns to make descriptors of. Keywords are labels, and describe only pictures unasked."""
    if context.names.keyword is not None:
        named = find_column(table, context.names.keyword)
        if named and named.numeric:
            raise InputError(f"The column {quoted(named.name)} holds numbers. Name one of keywords or captions.")
        return [named] if named else []
    worded = (column for column in free if not column.numeric and context.use != "annotations")
    return [c for c in worded if heuristics.holds_captions(c) or (of_pictures and sounds_like(c.name, "keywords"))]


def _once(columns: Iterable[Column | None]) -> list[Column]:
    return list(dict.fromkeys(filter(None, columns)))


def _as_labels_table(table: Table, roles: Roles, numbers: list[Column], context: Context) -> None:
    """Finds the labels of a table that is known to hold some: numbers count, and so do names that seldom repeat."""
    first = table.columns[0]
    if len(table.columns) == 1:
        if context.use or not (roles.id or roles.subjects or _never_classes(first, table)):
            roles.id, roles.labels = None, [first]
        return
    if not roles.id and first in numbers and first.whole and not first.binary and first.distinct == table.rows:
        roles.id, numbers = first, numbers[1:]
    codes = [column for column in numbers if column.whole or column.stray]
    if any(column not in roles.subjects for column in roles.labels):
        indicators = [column for column in numbers if column.binary]
        roles.labels += indicators if len(indicators) > 1 and not context.names.label else []
        return
    measured = numbers if len(numbers) == 1 or not table.matrix else []
    words = [c for c in table.columns if not c.numeric and c not in roles.taken and not _never_classes(c, table)]
    roles.labels = _once([*(codes or measured or ([] if roles.group else words)), *roles.labels])
    if context.use and not (roles.labels or roles.group or any(not c.numeric for c in table.columns[1:])):
        raise InputError("No column holds labels. Give a column of class names or numbers, or set Label columns.")


def _never_classes(column: Column, table: Table) -> bool:
    if column.numeric or repeats(column):
        return holds_dates(column)
    unique = column.distinct == table.rows > 20 and not holds_lists(column, ";|, ")
    return unique or holds_dates(column) or holds_sentences(column)
