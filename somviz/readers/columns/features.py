"""One wide table as several descriptors."""

import re
from collections.abc import Callable
from itertools import pairwise

from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column

_MOST_PREFIXES = 50
_OFFERED = 5_000


def split_features(features: list[Column], name: str, log: ReadLog) -> list[tuple[str, list[Column]]]:
    """Each descriptor's name and columns."""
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
    """`colour_hist_12` and `colour_hist12` give `colour_hist`; `texture_mean` gives `texture`."""
    found = re.match(r"(.*?[^\W\d_])[\W_]*\d+\W*$", name) or re.match(r"([^\W_]+)[\W_]", name)
    return found[1] if found else name
