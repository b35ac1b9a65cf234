"""The selection that an address holds: the objects that pass all of its filters.

    region, on, at     an outline drawn on a descriptor's map, at some side
    where.COLUMN       a JSON list of a column's values or, for numbers and dates, its two bounds
    words              all of them, in the id or the texts
    wrong, right       a descriptor, or the best set
    cluster            a JSON list of descriptor, side, count and number

A filter that does not fit the study is passed over.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from somviz.study.objects.clusters import MOST_CLUSTERS, object_clusters
from somviz.study.objects.filters import Mask, marked, with_values, with_words
from somviz.study.objects.predictions import WRONG, errors, predicting
from somviz.study.objects.table import Column, object_columns
from somviz.study.query.selections import gone_from, in_region
from somviz.study.results import Results
from somviz.web.navigation import View, without

WHERE = "where."
BEST_SET = "(best set)"
_OF_REGION = ("on", "at", "region")
_KEYS = (*_OF_REGION, "words", "wrong", "right", "cluster")
# Up to 200 points as x.y, in thousandths of the map's width; select.js writes them.
_REGION = re.compile(r"\d{1,3}\.\d{1,3}(_\d{1,3}\.\d{1,3}){0,199}", re.ASCII)
_FORMS = {"number": tuple[float | None, float | None], "date": tuple[str | None, str | None]}


class Filter(NamedTuple):
    keys: tuple[str, ...]
    """Those of the address that hold it."""
    text: str
    passing: Callable[[Mask], Mask]
    """Marks the objects that pass. It is given those that are left, and need not test the others."""


def where(column: str, *values: object) -> View:
    """Returns the part of an address that selects these values of a column, or those between two bounds."""
    return {WHERE + column: _encoded(values)}


def in_cluster(descriptor: str, side: object, count: int, number: int) -> View:
    """Returns the part of an address that selects a cluster. They are numbered from 1."""
    return {"cluster": _encoded([descriptor, str(side), int(count), int(number)])}


def selection_in(view: View) -> View:
    return {name: value for name, value in view.items() if name in _KEYS or name.startswith(WHERE)}


def without_selection(view: View) -> View:
    return without(view, *selection_in(view))


def selected(results: Results, view: View) -> NDArray[np.int64] | None:
    """Returns the objects that pass the filters, or None if the address holds none."""
    if not (filters := filters_in(results, view)):
        return None
    mask = np.ones(results.objects, bool)
    for one in filters:
        mask &= one.passing(mask)
    return np.flatnonzero(mask)


def filters_in(results: Results, view: View) -> list[Filter]:
    """Returns the filters in force. That of words is last, since it is the slowest."""
    found = [*_region(results, view), *_cluster(results, view), *_values(results, view), *_verdicts(results, view)]
    if words := view.get("words", "").strip():
        found.append(Filter(("words",), f"has “{words}”", partial(with_words, results, words)))
    return found


def wanted_of(column: Column, view: View) -> Any:
    """Returns the values or the bounds that the address asks of a column, or None."""
    wanted = _decoded(view.get(WHERE + column.name, ""), _FORMS.get(column.kind, list[str]))
    return wanted if wanted and any(value is not None for value in wanted) else None


def cluster_in(results: Results, view: View) -> tuple[str, Any, int, int] | None:
    """Returns the descriptor, side, count and number of the cluster that the address selects."""
    descriptor, side, count, number = _decoded(view.get("cluster", ""), tuple[str, str, int, int]) or ("", "", 0, 0)
    sides = {str(one): one for one in results.sides}
    fits = descriptor in results.mapped and side in sides and 1 <= number <= count <= MOST_CLUSTERS
    return (descriptor, sides[side], count, number) if fits else None


def _region(results: Results, view: View) -> Iterator[Filter]:
    descriptor, side, region = (view.get(name, "") for name in _OF_REGION)
    sides = {str(one): one for one in results.sides}

    def inside(_: Mask) -> Mask:
        outline = np.array([point.split(".") for point in region.split("_")], float)
        return marked(results, in_region(results, descriptor, sides[side], (outline + 0.5) / 1000))

    if descriptor in results.mapped and side in sides and _REGION.fullmatch(region):
        yield Filter(_OF_REGION, f"in a region of the map of {descriptor}", inside)


def _cluster(results: Results, view: View) -> Iterator[Filter]:
    if cluster := cluster_in(results, view):
        descriptor, side, count, number = cluster
        text = f"in cluster {number} of {count} on {descriptor}"
        yield Filter(("cluster",), text, lambda _: object_clusters(results, descriptor, side, count) == number)


def _values(results: Results, view: View) -> Iterator[Filter]:
    def passing(column: Column, wanted: Any, _: Mask) -> Mask:
        return with_values(results, column, wanted)

    for column in object_columns(results).values():
        if wanted := wanted_of(column, view):
            shown = [f"{value:g}" if isinstance(value, float) else value for value in wanted]
            bounds = " ".join(f"{word} {at}" for word, at in zip(("from", "up to"), shown, strict=False) if at)
            text = f"{column.name} {bounds}" if column.kind in _FORMS else f"{column.name} is {' or '.join(shown)}"
            if column.role == "class" and (gone := sum(len(gone_from(results, name)) for name in wanted)):
                text += f", of which {gone:,} left the study"
            yield Filter((WHERE + column.name,), text, partial(passing, column, wanted))


def _verdicts(results: Results, view: View) -> Iterator[Filter]:
    def judged(test: np.ufunc, name: str, _: Mask) -> Mask:
        return test(errors(results, None if name == BEST_SET else name), WRONG)

    known = predicting(results)
    for key, test in (("right", np.less_equal), ("wrong", np.greater)):
        if known and (name := view.get(key, "")) in (*known, BEST_SET):
            text = f"{key} by {'the best set' if name == BEST_SET else name}"
            yield Filter((key,), text, partial(judged, test, name))


def _encoded(values: object) -> str:
    return json.dumps(values, ensure_ascii=False, separators=(",", ":"))


def _decoded(text: str, form: Any) -> Any:
    try:
        return msgspec.json.decode(text, type=form)
    except msgspec.DecodeError:
        return None
