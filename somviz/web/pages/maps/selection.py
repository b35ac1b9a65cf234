"""The Maps page's card about the selected objects."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import Input, Output, State, callback, html
from numpy.typing import NDArray

from somviz.model import InputError
from somviz.study.analyses.reduction import points
from somviz.study.query.selections import class_counts, save_selection
from somviz.study.results import Results
from somviz.text import counted
from somviz.web.auth.permissions import open_study
from somviz.web.components.objects import object_list, scatter
from somviz.web.components.widgets import Children, callout, card, download, titled
from somviz.web.navigation import View, address, changed, go_to
from somviz.web.url_state.selection import selected, selection_in, without_selection

_LISTED = 200
_CLASSES_NAMED = 8


def selection_card(results: Results, view: View, objects: NDArray[np.int64] | None) -> Children:
    if objects is None:
        return None
    clear = html.A("Clear", href=changed(without_selection(view)), className="button small")
    if not len(objects):
        return callout("note with-actions", f"No object falls there on {view['on']}.", clear)
    counts = class_counts(results, objects)
    named = [f"{count:,} in class {name}" for name, count in counts.head(_CLASSES_NAMED).items()]
    if len(counts) > _CLASSES_NAMED:
        named.append(f"and some in {counted(len(counts) - _CLASSES_NAMED, 'other class')}")
    reading = f"{', '.join(named)}." if named else "They belong to no class."
    if len(objects) > _LISTED:
        reading += f" The first {_LISTED} are listed, and the download has all."
    picked = selection_in(view)
    label: dict[str, Any] = {"aria-label": "Name of the new class"}
    actions = [
        dmc.TextInput(id="selection-name", placeholder="Name", size="xs", w=160, className="changes", **label),
        html.Button("Save as a class", id="save-selection", className="button small changes"),
        html.A("Download", href=download(view, "selection.csv", **picked), className="button small"),
        html.A("Find similar", href=address(view["study"], "search", **picked), className="button small"),
    ]
    listed = card(
        titled(
            f"{counted(len(objects), 'object')} selected", f"on {view['on']}, {results.lattice(view['at']).title} units"
        ),
        reading,
        html.Div(actions, className="actions"),
        object_list(results, view, objects[:_LISTED]),
        anchor="selection",
    )
    # The card may lie below the fold.
    jump = html.A(f"{counted(len(objects), 'object')} selected ↓", href="#selection", className="button small primary")
    pill = html.Div([jump, clear], className="pill")
    planes = [point for point in points(results) if point[:2] == (view["descriptor"], "pca")]
    if not planes:
        return [pill, listed]
    point = min(planes, key=lambda point: abs(point.d - 2))
    return [pill, html.Div([listed, scatter(results, view, point, objects)], className="split even")]


@callback(
    Output("selection-name", "error"),
    Input("save-selection", "n_clicks"),
    Input("selection-name", "n_submit"),
    State("selection-name", "value"),
    State("drawn", "data"),
    prevent_initial_call=True,
)
def save(_clicks: Any, _submits: Any, name: str | None, drawn: dict[str, View]) -> str | None:
    view = drawn["view"]
    results = Results(open_study(view["study"]))
    objects = selected(results, view)
    try:
        saved = save_selection(results, name or "", np.array([], int) if objects is None else objects)
    except InputError as error:
        return str(error)
    go_to(changed(without_selection(view), layer="class", **{"class": saved}))
    return None
