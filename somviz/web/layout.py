"""The frame around the pages, and the callbacks that draw a page from the address and keep it current.

address.js fills two stores: `address` when a link is followed, and `view` then and whenever a control changes.
"""

import secrets
from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
from dash import ClientsideFunction, Input, Output, State, callback, clientside_callback, dcc, html, set_props

from somviz.model import InputError
from somviz.study.results import Results
from somviz.study.storage.arrays import key_of
from somviz.study.study import Study
from somviz.web import jobs
from somviz.web.auth.permissions import may_change, view_study
from somviz.web.components.page import Page
from somviz.web.components.widgets import Children, empty, is_running
from somviz.web.navigation import View, address, explain
from somviz.web.pages import entropy, export, redundancy, search, studies, summary
from somviz.web.pages.data import page as data
from somviz.web.pages.dimensions import page as dimensions
from somviz.web.pages.maps import page as maps
from somviz.web.url_state.selection import selection_in

PAGES = {
    "data": data.PAGE,
    "summary": summary.PAGE,
    "maps": maps.PAGE,
    "entropy": entropy.PAGE,
    "redundancy": redundancy.PAGE,
    "dimensions": dimensions.PAGE,
    "search": search.PAGE,
    "export": export.PAGE,
}
_DARK = "#e4e7ee #b8bfce #9ba4b7 #7d879c #3a4254 #465069 #1f2430 #171b24 #12161d #0f1218"
_THEME: Any = {
    "primaryColor": "indigo",
    "defaultRadius": "md",
    "fontFamily": "Inter, system-ui, sans-serif",
    "colors": {"dark": _DARK.split()},
}
_STORES = ("address", "view", "go", "drawn", "study", "stale", "launch", "job-ended")


def layout() -> dmc.MantineProvider:
    theme_switch = dmc.ColorSchemeToggle(
        lightIcon="☀", darkIcon="☾", color="gray", variant="subtle", **{"aria-label": "Switch between light and dark"}
    )
    return dmc.MantineProvider(
        [
            html.Header([html.A("somviz", href="?", className="brand"), html.Nav(id="tabs"), theme_switch]),
            jobs.status_bar(),
            html.Main([html.Div(id="heading"), html.Div(id="body"), html.Div(id="more")]),
            dmc.NotificationContainer(id="notices"),
            dcc.Interval(id="tick", interval=500, disabled=True),
            *(dcc.Store(id=name) for name in _STORES),
        ],
        theme=_THEME,
        defaultColorScheme="auto",
    )


clientside_callback(ClientsideFunction("somviz", "go"), Input("go", "data"))


@callback(
    Output("tabs", "children"), Output("heading", "children"), Input("address", "data"), prevent_initial_call=True
)
def draw_frame(view: View) -> tuple[Children, Children]:
    try:
        results = Results(view_study(view.get("study", "")))
    except InputError:
        return [_tab("Studies", "?", "study" not in view)], []
    page = _page(view)
    tabs = [
        _tab("Studies", "?", False),
        html.Span(results.manifest.name, id="study-title", className="study-title"),
        *(
            _tab(other.title, address(view["study"], name, **selection_in(view)), other is page)
            for name, other in PAGES.items()
        ),
    ]
    controls = [choice.control(view) for choice in page.choices(results, view) if len(choice.options) > 1]
    title = html.Div([html.H1(page.title), html.P(page.lead, className="lead")], className="title")
    return tabs, [title, html.Div(controls, className="choices")]


@callback(
    Output("body", "children"),
    Output("drawn", "data"),
    Output("study", "data"),
    Input("view", "data"),
    Input("stale", "data"),
    prevent_initial_call=True,
)
def draw_body(view: View, _: Any) -> tuple[Children, dict[str, Any], str]:
    """`study` changes with the body, not with the address, so a control always acts on the study it was drawn for."""
    stamp, body = _body(view)
    return body, {"view": view, "nonce": secrets.token_hex(4), "stamp": stamp}, view.get("study", "")


def _body(view: View) -> tuple[str | None, Children]:
    try:
        if "study" not in view:
            return studies.stamp(), studies.body()
        study = view_study(view["study"])
        changeable = may_change(view["study"])
        if _page(view) is data.PAGE and changeable:
            study.read()
        results = _results(study, view)
        # Within one key React keeps focus, zoom and open panels from one drawing to the next.
        key = f"{view['study']} {_page(view).title}"
        body = _page(view).body(results, _page(view).settled(results, view))
        if _page(view) is data.PAGE:
            body = html.Fieldset(body, disabled=not changeable)
        kinds = {"read-only": not changeable, "continued": _page(view).more}
        return _stamp(results, view), html.Div(body, key=key, className=" ".join(filter(kinds.get, kinds)))
    except Exception as error:  # noqa: BLE001  whatever it was, the page must say so
        return None, empty("This page cannot be shown", explain(error), ("All studies", "?"), "problem")


@callback(Output("more", "children"), Input("drawn", "data"), prevent_initial_call=True)
def draw_more(drawn: dict[str, Any]) -> Children:
    view = drawn["view"]
    if not ((more := _page(view).more) and drawn["stamp"] and "study" in view):
        return None
    results = Results(view_study(view["study"]))
    cards = more(results, _page(view).settled(results, view))
    return html.Div(cards, key=view["study"], className="" if may_change(view["study"]) else "read-only")


@callback(
    Output("status", "className"),
    Output("status-text", "children"),
    Output("status-share", "value"),
    Output("tick", "disabled"),
    Input("drawn", "data"),
    Input("tick", "n_intervals"),
    State("stale", "data"),
    prevent_initial_call=True,
)
def watch(drawn: dict[str, Any], _: Any, stale: str | None) -> tuple[str, str, str, bool]:
    """Shows the job's progress, and asks once for a new body when the drawn one has fallen behind."""
    view = drawn["view"]
    try:
        if "study" in view:
            study = view_study(view["study"])
            stamp, (state, text, share) = _stamp(_results(study, view), view), jobs.status(Results(study))
            active = state == "running"
        else:
            stamp, (state, text, share) = studies.stamp(), ("done", "", 1)
            active = bool(stamp)
    except InputError:
        return "status done", "", "0", True
    behind = drawn["stamp"] not in (None, stamp)
    if behind and stale != drawn["nonce"]:
        set_props("stale", {"data": drawn["nonce"]})
    if _page(view) is data.PAGE and state == "ready":
        state = "done"  # that page has its own Run
    return f"status {state}", text, str(share), not (active or behind)


def _page(view: View) -> Page:
    return PAGES.get(view.get("page", ""), data.PAGE)


def _results(study: Study, view: View) -> Results:
    """Returns the draft for the Data page, and the last run for every other."""
    return Results(study, replace(study.manifest(), run=None) if _page(view) is data.PAGE else None)


def _stamp(results: Results, view: View) -> str:
    return key_of("stamp", results.progress(_page(view).watches), is_running(results))


def _tab(title: str, href: str, current: bool) -> html.A:
    attributes: dict[str, Any] = {"aria-current": "page" if current else "false"}
    return html.A(title, href=href, **attributes)
