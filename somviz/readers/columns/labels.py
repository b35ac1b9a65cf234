"""Label columns to labellings."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.model import EVERYTHING, Labelling
from somviz.readers import limits
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, spelled
from somviz.readers.vocabulary import sounds_like
from somviz.text import counted, listed, made_unique, quoted

_LIST_SEPARATORS = {
    "none": "None: a cell names one class",
    ";": "Semicolon (sky;sea)",
    ",": "Comma (sky,sea)",
    "|": "Bar (sky|sea)",
    " ": "Space (sky sea)",
}


@dataclass(frozen=True, eq=False)
class Labels:
    """A labelling by row, in which form it can be reordered and compared: row i has the classes `sets[codes[i]]`."""

    name: str
    codes: NDArray[np.integer]
    sets: list[tuple[str, ...]]
    plain: bool = False
    """Its name says no more than "label", so that another file's plain labels should be the same."""
    overlapping: bool = False

    def at(self, rows: NDArray[np.integer]) -> Self:
        return replace(self, codes=self.codes[rows])

    def sizes(self) -> Counter[str]:
        sizes: Counter[str] = Counter()
        for classes, count in zip(self.sets, np.bincount(self.codes).tolist(), strict=False):
            sizes.update(dict.fromkeys(classes, count))
        return +sizes

    def labelling(self, name: str) -> Labelling:
        classes = sorted(self.sizes(), key=natural_order)
        index = {label: code for code, label in enumerate(classes)}
        sets = pa.array([[index.get(label, 0) for label in labels] for labels in self.sets], pa.list_(pa.int64()))
        rows = sets.take(self.codes)
        objects, codes = pc.list_parent_indices(rows).to_numpy(), rows.flatten().to_numpy()
        shown = made_unique(classes, reserved=[EVERYTHING])
        return Labelling.from_pairs(name, shown, objects, codes, overlapping=self.overlapping)


def natural_order(name: str) -> tuple[float, list[str | tuple[int, str]], str]:
    """Numbers by their value, then words with `a2` before `a10`."""
    value = float(name) if re.fullmatch(r"-?\d+(\.\d+)?", name) else np.inf
    parts = re.split(r"0*([0-9]+)", name.casefold())
    return value, [(len(part), part) if index % 2 else part for index, part in enumerate(parts)], name


def tidy_cells(column: Column) -> pa.Array:
    """The cells as written, but for what cannot be seen: odd spaces, composed accents, and a final `.0`."""
    if column.text is None:
        return column.cells
    cells = pc.utf8_trim(column.text, " \t\r\n\0\xa0\ufeff\u200b")
    if pc.string_is_ascii(cells).false_count:
        cells = pc.replace_substring(cells, "\xa0", " ")
        cells = pa.array([unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()], pa.string())
    pointed = pc.match_substring_regex(cells, r"^-?\d{1,15}[.,]0*$|^-?\d[.,]\d+[eE]\+\d+$")
    return pc.if_else(pointed, spelled(column.values), cells) if pointed.true_count and column.whole else cells


def label_cells(column: Column) -> pa.Array:
    """Among numbers NA is a gap; among words it is a name."""
    cells = tidy_cells(column)
    return pc.if_else(np.isnan(column.values), "", cells) if _is_numbers(column) else cells


def read_labels(columns: list[Column], table_name: str, log: ReadLog) -> list[Labels]:
    """A labelling per column, except that 0/1 columns together make one."""
    indicators = [c for c in columns if c.binary and not (c.header and sounds_like(c.header, "label"))]
    indicators = indicators if len(indicators) > 1 else []
    together = set(indicators)
    found = [
        _from_indicators(indicators, table_name) if column in together else _from_cells(column, table_name, log)
        for column in columns
        if column not in together or column is indicators[0]
    ]
    if indicators:
        log.notes.append(f"Read {len(indicators):,} columns of 0 and 1 as classes that may overlap.")
    for labels in found:
        classes = {label for labels_of_row in labels.sets for label in labels_of_row}
        limits.check_count(len(classes), limits.CLASSES, f"classes in {quoted(labels.name)}", "Is it an id column?")
        spellings = Counter(map(_loosely, classes))
        if alike := sorted(label for label in classes if spellings[_loosely(label)] > 1):
            log.warn(f"The classes {listed(alike)} are spelled nearly alike, and were kept apart.")
        if EVERYTHING in classes:
            log.notes.append(f"The class {quoted(EVERYTHING)} was renamed: that name stands for all objects.")
        if unlabelled := int(np.array([not classes for classes in labels.sets])[labels.codes].sum()):
            log.notes.append(f"No class is given for {counted(unlabelled, 'object')} in {quoted(labels.name)}.")
    return found


def _is_numbers(column: Column) -> bool:
    return column.parsed[1] is None and not np.isnan(column.values).all()


def _loosely(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def _from_cells(column: Column, table_name: str, log: ReadLog) -> Labels:
    encoded = label_cells(column).dictionary_encode()
    texts: list[str] = encoded.dictionary.to_pylist()
    options = {key: text for key, text in _LIST_SEPARATORS.items() if key == "none" or any(key in t for t in texts)}
    separator = "none"
    if len(options) > 1:
        question = f"List separator in {quoted(column.name)}"
        separator = log.ask(f"list:{column.name}", question, _guess_list_separator(column, texts, options), options)
    if separator == "none":
        sets: list[tuple[str, ...]] = [(text,) if text else () for text in texts]
    else:
        sets = [_items(text, separator) for text in texts]
        log.notes.append(f"Read {quoted(column.name)} as lists of classes, divided by {quoted(separator)}.")
    plain = sounds_like(column.header or table_name, "plain label") or not (column.header or column.numeric)
    name = column.name if column.header else table_name
    return Labels(name, encoded.indices.to_numpy(), sets, plain, separator != "none" or column.role == "list")


def _guess_list_separator(column: Column, texts: list[str], present: dict[str, str]) -> str:
    if mark := next((mark for mark in ";|" if mark in present), None):
        return mark
    if "," not in present or _is_numbers(column):
        return "none"
    # A comma may be part of a name, as in "Paris, Texas". The items of lists also occur alone or in another place.
    lists = [[item.strip() for item in text.split(",")] for text in texts]
    moves = {items[0] for items in lists} & {item for items in lists for item in items[1:]}
    alone = {items[0] for items in lists if len(items) > 1} & set(texts)
    bracketed = all(text.startswith("[") for text in texts if text)
    return "," if moves or alone or bracketed or sounds_like(column.name, "list") else "none"


def _items(text: str, separator: str) -> tuple[str, ...]:
    if text.startswith("[") and text.endswith("]"):  # a Python list, as pandas writes it
        items = {item.strip(" '\"") for item in text[1:-1].split(separator)}
    else:
        items = {item.strip() for item in text.split(separator)}
    return tuple(sorted(items - {""}))


def _from_indicators(columns: list[Column], table_name: str) -> Labels:
    names = np.array([column.name for column in columns], dtype=object)
    packed = np.packbits(np.column_stack([column.values == 1 for column in columns]), axis=1)
    patterns, codes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
    bits = (np.unpackbits(np.frombuffer(pattern.tobytes(), np.uint8), count=len(names)) for pattern in patterns)
    return Labels(table_name, codes, [tuple(sorted(names[flags == 1])) for flags in bits], overlapping=True)
