"""The search that an address holds: objects to `like` and to `unlike`, a selection, and a `new` picture's units."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from somviz.compute.som.lattice import Lattice
from somviz.model import InputError
from somviz.study.identity import numbers_of, rows_of
from somviz.study.query.place import Units
from somviz.study.results import MAPS, Results
from somviz.study.storage.arrays import key_of
from somviz.web.navigation import View
from somviz.web.url_state.selection import selected

MOST_MARKS = 500
"""More would not fit an address."""


@dataclass(frozen=True)
class Marks:
    liked: list[int]
    unliked: list[int]
    selection: list[int]
    new: Units
    gone: list[str]
    """The ids of marked objects that have left the study."""

    @property
    def relevant(self) -> list[int]:
        return [index for index in dict.fromkeys([*self.liked, *self.selection]) if index not in self.unliked]

    @property
    def has_example(self) -> bool:
        return bool(self.new or self.relevant)


def marks_in(results: Results, view: View) -> Marks:
    """Reads the marks as rows. The address holds lasting numbers, so that a link survives a change of files."""
    (liked, gone), (unliked, also_gone) = (rows_in(results, view, key) for key in ("like", "unlike"))
    region = selected(results, view)
    stamp, _, text = view.get("new", "").partition("-")
    units = zip(_maps(results), _numbers(text), strict=False) if stamp == _stamp(results) else ()
    new = {key: np.array([unit]) for key, unit in units if unit < key[1].size}
    return Marks(liked, unliked, [] if region is None else region.tolist(), new, gone + also_gone)


def rows_in(results: Results, view: View, key: str) -> tuple[list[int], list[str]]:
    """Returns the rows of the objects under a key of the address, and the ids of those that have left."""
    rows, gone = rows_of(results, list(dict.fromkeys(_numbers(view.get(key, "")))))
    return rows.tolist(), gone


def written(results: Results, **rows: list[int]) -> View:
    """Returns the part of an address that holds these objects, by key."""
    if sum(map(len, rows.values())) > MOST_MARKS:
        raise InputError(f"A search holds {MOST_MARKS} marks at most. Save the relevant objects, and start again.")
    return {key: _text(numbers_of(results)[some]) for key, some in rows.items()}


def written_units(results: Results, units: Units) -> str:
    """Writes one object's units. A map that it is not on gets a number past its last unit."""
    return f"{_stamp(results)}-{_text(units[key][0] if key in units else key[1].size for key in _maps(results))}"


def _maps(results: Results) -> list[tuple[str, Lattice]]:
    return list(product(results.descriptors, results.lattices))


def _stamp(results: Results) -> str:
    """Names the maps, since units mean nothing on maps that were trained again."""
    return key_of("maps", list(results.keys(MAPS).values()))[-6:]


def _text(numbers: Iterable[int]) -> str:
    return ".".join(map(str, numbers))


def _numbers(text: str) -> list[int]:
    return [int(word) for word in re.findall(r"[0-9]{1,10}", text)]
