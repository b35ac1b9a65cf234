"""A table's features as one descriptor, or as several."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.model import Descriptor
from somviz.readers.columns.contents import label_cells
from somviz.readers.columns.roles import Roles
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table
from somviz.text import natural_order

_MOST_PREFIXES = 50
_OFFERED = 5_000


def read_descriptors(table: Table, roles: Roles, name: str, log: ReadLog) -> list[Descriptor]:
    """Returns the table's descriptors. A category gives a 0/1 column per value, and those weigh as one together."""
    weights = {column: len(coded) ** -0.5 for coded in map(_one_hot, roles.categories) for column in coded}
    features = [*roles.features, *weights]
    if not features:
        return []
    beside_numbers = any(column.numeric for column in roles.annotations)
    name = features[0].item_of if beside_numbers and all(column.item_of for column in features) else name
    descriptors = []
    for title, columns in _split(features, name, log):
        descriptor = Descriptor(title, table.features(columns), tuple(column.name for column in columns))
        if weights.keys() & columns:
            descriptor = replace(descriptor, weights=np.array([weights.get(column, 1.0) for column in columns]))
        descriptors.append(descriptor)
    return descriptors


def _one_hot(column: Column) -> list[Column]:
    cells = label_cells(column)
    values = sorted(filter(None, cells.unique().to_pylist()), key=natural_order)
    codes = pc.index_in(cells, pa.array(values, pa.string())).fill_null(-1).to_numpy()
    block = np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(values)))
    names = [f"{column.name}={value}" for value in values]
    return [Column(name, block, position, name=name) for position, name in enumerate(names)]


def _split(features: list[Column], name: str, log: ReadLog) -> list[tuple[str, list[Column]]]:
    """Returns each descriptor's name and columns."""
    lists = _grouped(features, lambda column: column.item_of or name)
    prefixes = _grouped(features, lambda column: _prefix(column.name) if column.header else name)
    ways = {"none": [(name, features)]}
    options = {"none": "Keep as one descriptor"}
    if len(lists) > 1:
        ways["lists"], options["lists"] = lists, "A descriptor per list column"
    elif 1 < len(prefixes) <= min(_MOST_PREFIXES, len(features) - 1):
        ways["prefix"], options["prefix"] = prefixes, f"By prefix: {', '.join(prefix for prefix, _ in prefixes[:6])}"
    way = log.ask("split", "Split", "lists" if "lists" in ways else "none", options) if len(ways) > 1 else "none"
    parts = ways[way]
    if way == "none" and len(features) > 1:
        later = {column.name: column.name for column in features[1:_OFFERED]}
        starts = set(log.ask_several("starts", "Start a new descriptor at", [], later))
        bounds = [0, *(index for index, column in enumerate(features) if column.name in starts), len(features)]
        if starts:
            parts = [(f"{name} {start + 1}-{end}", features[start:end]) for start, end in pairwise(bounds)]
    if len(parts) > 1:
        log.notes.append(f"Split into {len(parts)} descriptors: {', '.join(part for part, _ in parts)}.")
    return parts


def _grouped(features: list[Column], key: Callable[[Column], str]) -> list[tuple[str, list[Column]]]:
    groups: dict[str, list[Column]] = {}
    for column in features:
        groups.setdefault(key(column), []).append(column)
    return list(groups.items())


def _prefix(name: str) -> str:
    """Returns `colour_hist` for `colour_hist_12` and `colour_hist12`, and `texture` for `texture_mean`."""
    found = re.match(r"(.*?[^\W\d_])[\W_]*\d+\W*$", name) or re.match(r"([^\W_]+)[\W_]", name)
    return found[1] if found else name
