"""The selection that an address holds: a `region` drawn `on` a descriptor's map, `at` some side."""

import re

import numpy as np
from numpy.typing import NDArray

from somviz.study.query.selections import in_region
from somviz.study.results import Results
from somviz.web.navigation import View

_KEYS = ("on", "at", "region")
# Up to 200 points as x.y, in thousandths of the map's width; select.js writes them.
_REGION = re.compile(r"\d{1,3}\.\d{1,3}(_\d{1,3}\.\d{1,3}){0,199}", re.ASCII)


def selection_in(view: View) -> View:
    return {name: view[name] for name in _KEYS if name in view}


def without_selection(view: View) -> View:
    return {name: value for name, value in view.items() if name not in _KEYS}


def selected(results: Results, view: View) -> NDArray[np.int64] | None:
    """The objects, or None if there is no selection on a map that the study has."""
    descriptor, side, region = (view.get(name, "") for name in _KEYS)
    known = descriptor in results.mapped and side in map(str, results.sides)
    if not (known and _REGION.fullmatch(region)):
        return None
    outline = np.array([point.split(".") for point in region.split("_")], float)
    return in_region(results, descriptor, int(side), (outline + 0.5) / 1000)
