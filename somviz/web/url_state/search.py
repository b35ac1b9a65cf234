"""The search that an address holds: objects to `like` and to `unlike`, a selection, and a `new` picture's units."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from somviz.compute.som.lattice import Lattice
from somviz.model import InputError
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

    @property
    def relevant(self) -> list[int]:
        return [index for index in dict.fromkeys([*self.liked, *self.selection]) if index not in self.unliked]

    @property
    def has_example(self) -> bool:
        return bool(self.new or self.relevant)


def marks_in(results: Results, view: View) -> Marks:
    liked, unliked = ([n for n in _numbers(view.get(key, "")) if n < results.objects] for key in ("like", "unlike"))
    region = selected(results, view)
    stamp, _, text = view.get("new", "").partition("-")
    units = zip(_maps(results), _numbers(text), strict=False) if stamp == _stamp(results) else ()
    new = {key: np.array([unit]) for key, unit in units if unit < key[1].size}
    return Marks(
        list(dict.fromkeys(liked)), list(dict.fromkeys(unliked)), [] if region is None else region.tolist(), new
    )


def written(liked: list[int], unliked: list[int]) -> View:
    if len(liked) + len(unliked) > MOST_MARKS:
        raise InputError(f"A search holds {MOST_MARKS} marks at most. Save the relevant objects, and start again.")
    return {"like": _text(liked), "unlike": _text(unliked)}


def written_units(results: Results, units: Units) -> str:
    """Of one object. A map that it is not on gets a number past its last unit."""
    return f"{_stamp(results)}-{_text(units[key][0] if key in units else key[1].size for key in _maps(results))}"


def _maps(results: Results) -> list[tuple[str, Lattice]]:
    return list(product(results.descriptors, results.lattices))


def _stamp(results: Results) -> str:
    """Units mean nothing on maps that were trained again."""
    return key_of("maps", list(results.keys(MAPS).values()))[-6:]


def _text(numbers: Iterable[int]) -> str:
    return ".".join(map(str, numbers))


def _numbers(text: str) -> list[int]:
    return [int(word) for word in re.findall(r"[0-9]{1,10}", text)]
