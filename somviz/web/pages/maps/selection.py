"""The Maps page's cards about the selected objects, and the scatter plot beside them."""

import numpy as np
from dash import html
from numpy.typing import NDArray

from somviz.study.analyses.reduction import points
from somviz.study.query.selections import class_counts
from somviz.study.results import Results
from somviz.text import counted
from somviz.web.components.objects import given_scatter, object_list, scatter
from somviz.web.components.selection import filter_chips, selection_actions
from somviz.web.components.widgets import Children, callout, card
from somviz.web.navigation import View, address, changed
from somviz.web.url_state.selection import selection_in, without_selection

_LISTED = 120
_CLASSES_NAMED = 8


def selection_card(results: Results, view: View, objects: NDArray[np.int64] | None) -> Children:
    """Draws the selected objects beside a scatter plot. One that the user supplied is drawn without a selection too."""
    planar = [name for name in results.mapped if results.manifest.studied[name].columns == 2]
    plane = view["descriptor"] if view["descriptor"] in planar else next(iter(planar), None)
    if objects is None:
        return given_scatter(results, view, plane, None) if plane else None
    clear = html.A("Clear", href=changed(without_selection(view)), className="button small")
    if not len(objects):
        return callout("note with-actions", "The selection holds no object.", clear)
    title = f"{counted(len(objects), 'object')} selected"
    tabs = {"List them": "list", "What sets these apart?": "profile"}
    links = [(text, address(view["study"], "objects", show=tab, **selection_in(view))) for text, tab in tabs.items()]
    listed = card(
        title,
        _classes(results, objects) + f" The first {_LISTED} are shown." * (len(objects) > _LISTED),
        filter_chips(results, view),
        selection_actions(view, *links),
        object_list(results, view, objects[:_LISTED]),
        anchor="selection",
    )
    # The card may lie below the fold.
    pill = html.Div(
        [html.A(f"{title} ↓", href="#selection", className="button small primary"), clear], className="pill"
    )
    drawn_on = view["on"] if view.get("on") in results.mapped else view["descriptor"]
    reduced = [point for point in points(results) if point[:2] == (drawn_on, "pca")]
    if plane:
        dots = given_scatter(results, view, plane, objects)
    elif reduced:
        dots = scatter(results, view, min(reduced, key=lambda point: abs(point.d - 2)), objects)
    else:
        return [pill, listed]
    return [pill, html.Div([listed, dots], className="split even")]


def _classes(results: Results, objects: NDArray[np.int64]) -> str:
    counts = class_counts(results, objects)
    named = [f"{count:,} in class {name}" for name, count in counts.head(_CLASSES_NAMED).items()]
    if len(counts) > _CLASSES_NAMED:
        named.append(f"and some in {counted(len(counts) - _CLASSES_NAMED, 'other class')}")
    return f"{', '.join(named)}." if named else "They belong to no class." * bool(results.labelling)
