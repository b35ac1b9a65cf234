"""The rules that guess a column's role, and a table's use, from names and values."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from somviz.readers import limits
from somviz.readers.columns.contents import (
    counts_rows,
    has_few_values,
    holds_dates,
    holds_lists,
    holds_phrases,
    holds_sentences,
    repeats,
    sample_cells,
)
from somviz.readers.formats.members import is_picture
from somviz.readers.sources import ColumnNames
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import are_generic, names_a_role, sounds_like, words_of

STRAY_NUMBERS = 30
"""Up to this many columns of numbers may be remarks on the objects, and not a descriptor."""
_TELLING_ROWS = 10  # in fewer rows, numbers count up or differ by chance
_LIKELY_TARGETS = (("plain label", 4), ("split", -2), ("covariate", 0), ("label", 3), ("topic", 2), ("subject", -1))
NEUTRAL, UNLIKELY = 1, -2


@dataclass(frozen=True)
class Context:
    """What the user and the other tables say about this one."""

    name: str
    names: ColumnNames
    use: str | None = None
    alone: bool = True
    class_columns: Collection[str] = ()
    """Columns that a Mulan label list names, or that the test table lacks."""
    others: Sequence[Table] = ()
    share_naming: Callable[[Column], float] | None = None
    """Gives the share of a column's cells that name pictures, if pictures came with the tables."""
    twins: Mapping[Column, str] = field(default_factory=dict)
    """The role that the user gave to each column's twin in another table."""
    described: bool = False
    """Something else gives a descriptor, so this table may be only about the objects."""


def is_special(column: Column, context: Context) -> bool:
    """Tells whether anything suggests that the column is not a feature."""
    if column.block is None or column.role or column.name in context.class_columns:
        return True
    if column.header is None and sounds_like(context.name, "subject"):
        return column.block.shape[1] == 1
    if column.header is None or column.item_of:
        return False
    return names_a_role(column.header) or sounds_like(column.header, "indicator", "date")


def holds_labels(column: Column, table: Table, context: Context) -> bool:
    """Tells whether the column gives classes or a measured target. Dates and text that never repeats do not."""
    if column.role in ("list", "group") or column.name in context.class_columns:
        return True
    if column.role not in (None, "label", "annotation") or holds_dates(column):
        return False
    if column.role == "label":
        return True
    name, tiny = column.name, table.rows <= 2 * _TELLING_ROWS
    if column.numeric:
        if sounds_like(name, "label"):
            kept = column.whole or has_few_values(column) or sounds_like(name, "target")
            return kept and not _is_coordinate(column, table)
        coded = (sounds_like(name, "id") and words_of(name) != "id") or holds_subjects(column, table, context)
        if coded and column.whole and repeats(column):
            return column.distinct <= limits.CLASSES
        return sounds_like(name, "indicator") and column.binary
    if sounds_like(name, "label"):
        named = column.distinct <= 0.8 * table.rows or (
            (tiny or column.distinct < table.rows) and not holds_sentences(column)
        )
        return named or holds_lists(column, ";|,") or sounds_like(name, "list")
    if words_of(name) == "id" or column.distinct > limits.CLASSES or holds_sentences(column):
        return False
    return repeats(column) or holds_lists(column) or (tiny and column.distinct < table.rows and not names_a_role(name))


def target_rank(name: str) -> int:
    """Returns how likely a labelling of this name is the one to score: 4 for `label`, and -2 for `split`."""
    by_name = (rank for kind, rank in _LIKELY_TARGETS if sounds_like(name, kind))
    return next(by_name, -1 if sounds_like(name, "id") else NEUTRAL)


def holds_subjects(column: Column, table: Table, context: Context) -> bool:
    """Tells whether the column names patients, donors or the like, some of whom have several rows."""
    name = column.header or (context.name if len(table.columns) == 1 else "")
    if not sounds_like(name, "subject") or column.distinct == table.rows:
        return False
    if column.numeric and (not column.whole or _holds_counts(column, table)):
        return False
    # Between files, a few repeats in the only id column are a fault to report.
    keyed = any(sounds_like(c.name, "id") and c.distinct == table.rows for c in table.columns[:100])
    return (context.alone or keyed or column.distinct <= 0.8 * table.rows) and not holds_sentences(column)


def _holds_counts(column: Column, table: Table) -> bool:
    """Tells whether whole numbers count something, as those of the word "patient" or of the persons in a picture do.

    They are mostly zero or, in a table of whole numbers, start at zero, come in no order and differ much in frequency.
    """
    values, counts = np.unique(column.values, return_counts=True)
    if values[0] != 0 or 2 * counts[0] >= table.rows:
        return bool(values[0] == 0)
    scattered = np.count_nonzero(np.diff(column.values)) > 2 * len(values) and counts.max() > 4 * counts.min()
    others = [other for other in table.columns[:20] if other.numeric and other is not column]
    return bool(scattered and others) and not sounds_like(column.name, "id") and all(c.whole for c in others)


def holds_captions(column: Column) -> bool:
    """Tells whether the column's header and cells are those of captions."""
    return sounds_like(column.name, "caption") and holds_phrases(column, 2)


def guess_files(table: Table, special: list[Column], chosen_id: Column | None, context: Context) -> Column | None:
    """Returns the column that names each row's picture. Numbers do so only under a header that says so."""
    assert context.share_naming
    if stored := next((column for column in special if column.role == "picture"), None):
        return stored
    ranked = {}
    headed = [column for column in table.columns[:100] if sounds_like(column.name, "picture")]
    for column in dict.fromkeys([*special, *headed]):
        if column.numeric and not (column in headed and column.whole):
            continue
        sample, share = sample_cells(column), context.share_naming(column)
        endings = 2 * sum(map(is_picture, sample)) > len(sample)
        if endings or (share and column in headed) or (share > 0.5 and not repeats(column)):
            ranked[column] = share > 0, column is chosen_id and not column.numeric, endings, column in headed, share
    return max(ranked, key=ranked.__getitem__, default=None)


def _is_coordinate(column: Column, table: Table) -> bool:
    return column.name.lower() == "y" and column.numeric and any(c.name.lower() == "x" for c in table.columns)


def is_measurement(column: Column, table: Table) -> bool:
    """Tells whether a column with a telling name, or with words in it, holds measured numbers after all."""
    if not column.numeric or sounds_like(column.name, "id"):
        return False
    if sounds_like(column.name, "label"):
        return _is_coordinate(column, table) or column.role == "annotation"
    if column.header and sounds_like(column.header, "unnamed"):
        return not column.whole
    if column.header == "":
        return not column.whole or column is not table.columns[0]
    return not (names_a_role(column.name) and column.whole and column.distinct == table.rows)


def stray_numbers(numbers: list[Column], *, of_pictures: bool) -> list[Column]:
    """Returns the numbers that only remark on the objects: dates, a few beside vectors, and pictures' sizes."""
    plain = [column for column in numbers if not column.item_of and column.role != "feature"]
    marked = [c for c in plain if c.role == "annotation" or (c.header and holds_dates(c))]
    rest = list(dict.fromkeys(plain).keys() - marked)
    beside_vectors = any(column.item_of for column in numbers) and _are_remarks(rest)
    sizes = of_pictures and all(sounds_like(column.name, "picture size") and column.whole for column in rest)
    return plain if beside_vectors or sizes else marked


def _are_remarks(numbers: list[Column]) -> bool:
    if len(numbers) > STRAY_NUMBERS or any(column.item_of for column in numbers):
        return False
    return len(numbers) < 2 or not are_generic([column.name for column in numbers])


def guess_use(table: Table, labels: list[Column], words: list[Column], numbers: list[Column], context: Context) -> str:
    """Returns what a table is for. `words` and `numbers` are its columns other than the id and the pictures' names."""
    if not numbers:
        return "labels"
    if context.alone:
        return "descriptor"
    first, binary = numbers[0], not labels and all(column.binary for column in numbers)
    codes = len(numbers) <= 3 and all(column.whole or column.stray for column in numbers)
    if sounds_like(context.name, "label file") and (binary or codes):
        return "labels"
    if len(numbers) == 1 and not labels:
        if sounds_like(context.name, "target") and any(len(other.columns) > 1 for other in context.others):
            return "labels"
        if first.header in (None, "0") and first.whole and repeats(first):
            return "labels"
    return "annotations" if context.described and _is_about_objects(words, numbers, context) else "descriptor"


def _is_about_objects(words: list[Column], numbers: list[Column], context: Context) -> bool:
    """Tells a table of remarks by its name, by free text beside a few numbers, or by more words than numbers.

    Only the name outweighs three or more columns of fractions, which are measurements.
    """
    if not all(column.header for column in numbers) or not _are_remarks(numbers):
        return False
    if (named := sounds_like(context.name, "metadata")) or sum(not column.whole for column in numbers) > 2:
        return named
    elsewhere = {column.header for other in context.others for column in other.columns[:100]}
    own = [column for column in words if column.header not in elsewhere]
    texts = any(holds_captions(column) or holds_sentences(column) for column in own)
    return len(own) > len(numbers) or (texts and len(numbers) <= 10)


def numbers_are_classes(numbers: list[Column]) -> bool:
    """Tells whether the only numbers beside pictures' names are 0/1 columns, or one column of recurring codes."""
    lone = len(numbers) == 1 and numbers[0].whole and repeats(numbers[0])
    return lone or all(column.binary for column in numbers)


def empty_columns(table: Table, taken: set[Column | None]) -> list[Column]:
    """Returns the columns with no value. Only those whose first cell is empty are looked at in full."""
    numeric = (c for c in table.columns if c not in taken and not c.sparse and c.numeric and not c.stray)
    return [column for column in numeric if column.values[0] != column.values[0] and np.isnan(column.values).all()]


def guess_id(table: Table, special: list[Column], taken: list[Column | None], context: Context) -> Column | None:
    """Returns the likeliest id among the columns that are not taken, preferring a name that other tables share."""
    free = [column for column in dict.fromkeys([table.columns[0], *special, table.columns[-1]]) if column not in taken]
    ranked = {column: rank for column in free if (rank := _id_rank(column, table, context))}
    elsewhere = {words_of(c.header) for other in context.others for c in other.columns[:100] if c.header}
    return max(ranked, key=lambda c: (ranked[c] > 1, words_of(c.name) in elsewhere, ranked[c]), default=None)


def _id_rank(column: Column, table: Table, context: Context) -> int:
    """Returns how surely the column is the id: 0 for not at all, 1 for a row number."""
    if column.role in ("id", "picture"):
        return 5 if column.role == "id" else 0
    if column.item_of or (table.matrix and len(table.columns) > 1) or (column.numeric and not column.whole):
        return 0
    nameless = column.header is None and len(table.columns) == 1
    name = context.name if nameless else column.name
    if nameless and (context.use or (sounds_like(name, "label file") and not sounds_like(name, "id"))):
        return 0
    if sounds_like(name, "id"):
        return 4
    unique = column.distinct == table.rows
    # Between files, a few repeats among names are a fault to report. They are no reason to join by position.
    nearly = unique or (not context.alone and column.distinct > 0.8 * table.rows)
    if sounds_like(name, "maybe id") and (unique if column.numeric else nearly):
        return 3
    if not column.numeric:
        if holds_sentences(column) or holds_dates(column):  # these name the objects, but join only to their like
            shared = (t.matrix or any(c.header == column.header for c in t.columns[:100]) for t in context.others)
            return 2 * (unique and all(shared))
        return 2 if unique or (nearly and column is table.columns[0]) else 0
    return int(unique and _numbers_objects(column, table, context))


def _numbers_objects(column: Column, table: Table, context: Context) -> bool:
    """Tells whether whole numbers that never repeat are a row index or a code."""
    leads = column is table.columns[0]
    if column.header is not None and (leads or column.header) and sounds_like(column.header, "counter"):
        return True
    if table.rows < _TELLING_ROWS:
        return False
    if counts_rows(column, in_order=False):  # at the end of a row, that may as well be a ranking
        namesakes = (c for other in context.others for c in (other.columns[0], other.columns[-1]))
        return leads or any(c.header == column.header and counts_rows(c, in_order=False) for c in namesakes)
    return _recurs(column, context.others)


def _recurs(column: Column, others: Sequence[Table]) -> bool:
    """Tells whether another table starts or ends with much the same whole numbers, each once."""
    edges = [c for one in others for c in (one.columns[0], one.columns[-1]) if c.whole and c.distinct == one.rows]
    return any(np.isin(column.values, edge.values).mean() > 0.5 for edge in edges)


def row_counters(table: Table, taken: set[Column | None]) -> list[Column]:
    """Returns the named columns that count the rows. Only those whose last value fits are looked at in full."""
    named = (c for c in table.columns if c.header and c not in taken and not (c.sparse or c.item_of) and c.numeric)
    last = (table.rows - 1, table.rows) if table.rows >= _TELLING_ROWS else ()
    return [column for column in named if column.values[-1] in last and counts_rows(column)]


def odd_edges(features: list[Column]) -> list[Column]:
    """Returns whole numbers at either end of fractions, which may be ids or classes that no header gives away."""
    if any(column.sparse for column in features[:1] + features[-1:]):
        return []
    middle = features[1:-1] or features
    edges = dict.fromkeys([*features[:1], *features[-1:]])
    return [] if all(column.whole for column in middle[:20]) else [column for column in edges if column.whole]
