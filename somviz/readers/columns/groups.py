"""The group column: objects that belong together, such as one patient's."""

import numpy as np

from somviz.model import Groups, InputError
from somviz.readers.columns.labels import Labels, label_cells
from somviz.readers.join.align import Alignment, ParsedTable
from somviz.readers.join.validate import merge_labels
from somviz.readers.table import Column
from somviz.text import listed


def read_groups(column: Column) -> Labels:
    encoded = label_cells(column).dictionary_encode()
    sets: list[tuple[str, ...]] = [(text,) if text else () for text in encoded.dictionary.to_pylist()]
    return Labels(column.name, encoded.indices.to_numpy(), sets, plain=True)


def merge_groups(parts: list[ParsedTable], alignment: Alignment) -> Labels | None:
    """Tables that repeat the column must agree on it."""
    merged = merge_labels([(part, part.groups) for part in parts if part.groups], alignment)
    if len(merged) > 1:
        raise InputError(f"The group columns {listed([one.name for one in merged])} differ. Choose only one.")
    return merged[0] if merged else None


def as_groups(labels: Labels) -> Groups:
    """An object with an empty cell is a group of its own."""
    alone = np.array([not names for names in labels.sets])[labels.codes]
    codes = np.where(alone, len(labels.sets) + np.arange(len(alone)), labels.codes)
    return Groups(labels.name, np.unique(codes, return_inverse=True)[1].astype(np.int64))
