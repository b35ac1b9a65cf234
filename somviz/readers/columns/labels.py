"""Label columns to labellings."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.model import EVERYTHING, InputError, Labelling
from somviz.readers import limits
from somviz.readers.columns.contents import holds_numbers, label_cells
from somviz.readers.columns.heuristics import NEUTRAL
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column
from somviz.readers.vocabulary import sounds_like
from somviz.text import counted, listed, made_unique, natural_order, quoted

_LIST_SEPARATORS = {
    "none": "None: a cell names one class",
    ";": "Semicolon (sky;sea)",
    ",": "Comma (sky,sea)",
    "|": "Bar (sky|sea)",
    " ": "Space (sky sea)",
}
_SPELLINGS = {"join": "Join them to the common one", "keep": "Keep them as classes"}


@dataclass(frozen=True, eq=False)
class Labels:
    """A labelling by row, in which form it can be reordered and compared: row i has the classes `sets[codes[i]]`."""

    name: str
    codes: NDArray[np.integer]
    sets: list[tuple[str, ...]]
    plain: bool = False
    """Its name says no more than "label", so that another file's plain labels should be the same."""
    overlapping: bool = False
    numbers: NDArray[np.float64] | None = None
    """Each row's value, if the labels are numbers and so may be a quantity."""
    column: Column | None = None
    """The one column that it was read from."""
    rank: float = NEUTRAL
    """Of several labellings, the one with the highest is scored."""

    def at(self, rows: NDArray[np.integer]) -> Self:
        """Returns the labels of these rows. Row -1 has no class."""
        numbers = None if self.numbers is None else np.append(self.numbers, np.nan)[rows]
        if not (rows < 0).any():
            return replace(self, codes=self.codes[rows], numbers=numbers)
        return replace(self, codes=np.append(self.codes, len(self.sets))[rows], sets=[*self.sets, ()], numbers=numbers)

    @property
    def labelled(self) -> NDArray[np.bool_]:
        """Whether each row has a class."""
        return np.array(list(map(bool, self.sets)))[self.codes]

    def sizes(self) -> Counter[str]:
        """Counts the rows of each class that has any."""
        sizes: Counter[str] = Counter()
        for classes, count in zip(self.sets, np.bincount(self.codes).tolist(), strict=False):
            sizes.update(dict.fromkeys(classes, count))
        return +sizes

    def labelling(self, name: str) -> Labelling:
        """Returns the labelling, with its classes in natural order."""
        classes = sorted(self.sizes(), key=natural_order)
        index = {label: code for code, label in enumerate(classes)}
        sets = pa.array([[index.get(label, 0) for label in labels] for labels in self.sets], pa.list_(pa.int64()))
        rows = sets.take(self.codes)
        objects, codes = pc.list_parent_indices(rows).to_numpy(), rows.flatten().to_numpy()
        shown = made_unique(classes, reserved=[EVERYTHING])
        return Labelling.from_pairs(name, shown, objects, codes, overlapping=self.overlapping)


def as_written(name: str, cells: pa.Array) -> Labels:
    """Returns a class per distinct cell. An empty cell has none."""
    encoded = cells.dictionary_encode()
    return Labels(
        name, encoded.indices.to_numpy(), [(text,) if text else () for text in encoded.dictionary.to_pylist()]
    )


def read_labels(columns: list[Column], table_name: str, log: ReadLog) -> list[Labels]:
    """Returns a labelling per column, except that 0/1 columns together make one."""
    indicators = [c for c in columns if c.binary and not (c.header and sounds_like(c.header, "label", "subject"))]
    indicators = indicators if len(indicators) > 1 else []
    together = set(indicators)
    found = [
        _from_indicators(indicators, table_name, log) if column in together else _from_cells(column, table_name, log)
        for column in columns
        if column not in together or column is indicators[0]
    ]
    for labels in found:
        if labels.numbers is None:
            classes = {label for labels_of_row in labels.sets for label in labels_of_row}
            check_classes(len(classes), labels.name)
            if EVERYTHING in classes:
                log.notes.append(f"The class {quoted(EVERYTHING)} was renamed: that name stands for all objects.")
        if unlabelled := int((~labels.labelled).sum()):
            log.notes.append(f"No class is given for {counted(unlabelled, 'object')} in {quoted(labels.name)}.")
    return found


def check_classes(count: int, name: str) -> None:
    """Refuses a labelling with more classes than the limit."""
    limits.check_count(count, limits.CLASSES, f"classes in {quoted(name)}", "If it is an id, set Id column to it.")


def _from_cells(column: Column, table_name: str, log: ReadLog) -> Labels:
    header = None if column.header == "0" else column.header  # what pandas calls a series with no name
    plain = sounds_like(header or table_name, "plain label") or not (header or column.numeric)
    labels = replace(as_written(column.name if header else table_name, label_cells(column)), plain=plain, column=column)
    texts = ["".join(classes) for classes in labels.sets]
    options = {key: text for key, text in _LIST_SEPARATORS.items() if key == "none" or any(key in t for t in texts)}
    separator = "none"
    if len(options) > 1:
        question = f"List separator in {quoted(column.name)}"
        separator = log.ask(f"list:{column.name}", question, _guess_list_separator(column, texts, options), options)
    if separator != "none":
        log.notes.append(f"Read {quoted(column.name)} as lists of classes, divided by {quoted(separator)}.")
        labels = replace(labels, sets=[_items(text, separator) for text in texts])
    labels = replace(labels, overlapping=separator != "none" or column.role == "list")
    if labels.overlapping or not holds_numbers(column):
        return _respelled(labels, column, log)
    if np.isinf(column.values).any():
        raise InputError(f"{quoted(labels.name)} holds an infinite value. Correct it or leave the cell empty.")
    return replace(labels, numbers=column.values.astype(np.float64))


def _respelled(labels: Labels, column: Column, log: ReadLog) -> Labels:
    """Joins each rare spelling to the common one that differs only by case, width, spaces or a final full stop."""
    sizes, alike = labels.sizes(), defaultdict(list)
    for label, _ in sizes.most_common():
        alike["".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")].append(label)
    pairs = [(other, common) for common, *others in alike.values() for other in others]
    strays = {rare: common for rare, common in pairs if sizes[rare] * (3 if sizes[rare] <= 2 else 20) <= sizes[common]}
    if any(other not in strays and other.casefold() == common.casefold() for other, common in pairs):
        # Where `a` and `A` are both common, capitals carry meaning, however rare `Q` is.
        strays = {rare: common for rare, common in strays.items() if rare.casefold() != common.casefold()}
    question = f"Rare spellings in {quoted(labels.name)}"
    if strays and log.ask(f"spellings:{column.name}", question, "join", _SPELLINGS) == "keep":
        return labels
    if apart := sorted({label for pair in pairs if pair[0] not in strays for label in pair}):
        log.warn(f"The classes {listed(apart)} are spelled nearly alike, and were kept apart.")
    if not strays:
        return labels
    commons = list(dict.fromkeys(strays.values()))
    log.highlight(f"The rare spellings {listed(list(strays))} were read as {listed(commons)}.")
    sets = [tuple(sorted({strays.get(label, label) for label in classes})) for classes in labels.sets]
    index = {classes: code for code, classes in enumerate(dict.fromkeys(sets))}
    return replace(labels, codes=np.array([index[classes] for classes in sets])[labels.codes], sets=list(index))


def _guess_list_separator(column: Column, texts: list[str], present: dict[str, str]) -> str:
    for mark in (mark for mark in ";|" if mark in present):
        # One name that ends in the mark, as `&nbsp;` does, makes no lists.
        if sum(mark in text for text in texts) > 1 or any(mark in text.strip(mark) for text in texts):
            return mark
    if "," not in present or holds_numbers(column):
        return "none"
    # A comma may be part of a name, as in "Paris, Texas". The items of lists also occur alone or in another place.
    lists = [[item.strip() for item in text.split(",")] for text in texts]
    moves = {items[0] for items in lists} & {item for items in lists for item in items[1:]}
    alone = {items[0] for items in lists if len(items) > 1} & set(texts)
    bracketed = all(text.startswith("[") for text in texts if text)
    return "," if moves or alone or bracketed or sounds_like(column.name, "list") else "none"


def _items(text: str, separator: str) -> tuple[str, ...]:
    if re.fullmatch(r"\[.*\]", text, re.DOTALL):  # a Python list, as pandas writes it
        items = {item.strip(" '\"") for item in text[1:-1].split(separator)}
    else:
        items = {item.strip() for item in text.split(separator)}
    return tuple(sorted(items - {""}))


def _from_indicators(columns: list[Column], table_name: str, log: ReadLog) -> Labels:
    flags = np.column_stack([column.values == 1 for column in columns])
    counts = flags.sum(axis=1)
    one_hot = bool(counts.max() == 1 and counts.mean() >= 0.9)
    kind = "one class per object" if one_hot else "classes that may overlap"
    log.notes.append(f"Read {len(columns):,} columns of 0 and 1 as {kind}.")
    names = np.array([str(n) if one_hot and not c.header else c.name for n, c in enumerate(columns)], dtype=object)
    packed = np.packbits(flags, axis=1)
    patterns, codes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
    bits = (np.unpackbits(np.frombuffer(pattern.tobytes(), np.uint8), count=len(names)) for pattern in patterns)
    return Labels(table_name, codes, [tuple(sorted(names[row == 1])) for row in bits], overlapping=not one_hot)
