"""What every page says of the selected objects, and lets the user do with them."""

from typing import Any

import numpy as np
from dash import Input, Output, State, callback, html

from somviz.model import InputError
from somviz.study.query.selections import save_selection
from somviz.study.results import Results
from somviz.web.auth.permissions import open_study
from somviz.web.components.widgets import Children, button, download, text_field
from somviz.web.navigation import View, address, changed, go_to, without
from somviz.web.url_state.selection import filters_in, selected, selection_in, without_selection


def filter_chips(results: Results, view: View) -> Children:
    """Draws each filter in force as a link that lifts it."""

    def chip(text: str, rest: View) -> html.A:
        label: dict[str, Any] = {"aria-label": f"Remove the filter: {text}"}
        return html.A(text, href=changed(without(rest, "start", "adding")), className="chip", **label)

    chips = [chip(one.text, without(view, *one.keys)) for one in filters_in(results, view)]
    if len(chips) > 1:
        chips.append(html.A("Clear all", href=changed(without(without_selection(view), "start", "adding"))))
    return html.Div(chips, className="chips")


def selection_actions(view: View, *links: tuple[str, str], **order: str) -> Children:
    """Draws these links, and the ways to download, search from and save the selection."""
    picked = selection_in(view)
    links += (("Download", download(view, "selection.csv", **picked, **order)),)
    links += (("Find similar", address(view["study"], "search", **picked)),) if picked else ()
    actions = [html.A(text, href=href, className="button small") for text, href in links]
    name = text_field("selection-name", "Name of the new class", "Name", w=140)
    saving = html.Div([name, button("Save as a class", "save-selection")], className="saving changes")
    return html.Div([*actions, saving if picked else None], className="actions")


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
    kept = without_selection(view) if view.get("page") == "maps" else {"study": view["study"], "page": "maps"}
    go_to(changed(kept, layer="class", **{"class": saved}))
    return None
