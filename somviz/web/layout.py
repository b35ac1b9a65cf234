"""The frame around the pages, and the callbacks that draw a page from the address and keep it current.

address.js puts the address's query in the store `view`. A new value in `stale` draws the same view again, and
refresh.js merges that drawing with the page. One in `check` only asks whether that is needed.
"""

import secrets
from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
from dash import ClientsideFunction, Input, Output, State, callback, clientside_callback, dcc, html, set_props

from somviz.model import InputError
from somviz.study.plan import outdated_note
from somviz.study.query.selections import class_names
from somviz.study.results import Results
from somviz.study.storage.arrays import key_of
from somviz.study.study import Study
from somviz.web.auth.permissions import caller, may_change, view_study
from somviz.web.auth.quotas import NoRoom, read_within_quota
from somviz.web.components.extras import extra_button
from somviz.web.components.page import Choice, Page
from somviz.web.components.status import status_bar, status_of
from somviz.web.components.widgets import Children, callout, empty, is_running
from somviz.web.navigation import View, changed, explain
from somviz.web.pages import entropy, export, redundancy, search, studies, summary
from somviz.web.pages.data import page as data
from somviz.web.pages.dimensions import page as dimensions
from somviz.web.pages.maps import page as maps
from somviz.web.pages.objects import page as objects
from somviz.web.url_state.history import Visited, remembering, view_of

PAGES = {
    "data": data.PAGE,
    "summary": summary.PAGE,
    "objects": objects.PAGE,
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
    "primaryShade": 8,
    "defaultRadius": "md",
    "fontFamily": "Inter, system-ui, sans-serif",
    "colors": {"dark": _DARK.split()},
}
_STORES = ("view", "go", "title", "drawn", "study", "stale", "check", "launch", "job-ended")
_NAMING_A_CLASS = ("class", "other", "from")


def layout() -> dmc.MantineProvider:
    theme_switch = dmc.ColorSchemeToggle(
        lightIcon="☀", darkIcon="☾", color="gray", variant="subtle", **{"aria-label": "Switch between light and dark"}
    )
    skip = html.A("Skip to the page", href="#main", className="button skip")
    brand = html.A("somviz", href=None if caller().embedded else "?", className="brand")
    return dmc.MantineProvider(
        [
            html.Header([skip, brand, html.Nav(id="tabs"), theme_switch]),
            html.Main([status_bar(), html.Div(id="heading"), html.Div(id="body"), html.Div(id="more")], id="main"),
            dmc.NotificationContainer(id="notices"),
            dcc.Interval(id="tick", interval=500, max_intervals=0),
            dcc.Store(id="visited", storage_type="session"),
            *(dcc.Store(id=name) for name in _STORES),
        ],
        theme=_THEME,
        defaultColorScheme="auto",
    )


clientside_callback(ClientsideFunction("somviz", "go"), Input("go", "data"))
clientside_callback(ClientsideFunction("somviz", "setTitle"), Input("title", "data"))
clientside_callback(ClientsideFunction("somviz", "scrollBack"), Input("drawn", "data"))


@callback(
    Output("tabs", "children"),
    Output("heading", "children"),
    Output("title", "data"),
    Input("view", "data"),
    Input("stale", "data"),
    State("visited", "data"),
    prevent_initial_call=True,
)
def draw_frame(view: View, _: Any, visited: Visited | None) -> tuple[Children, Children, str]:
    """Draws the tabs, and the page's title and choices. It is quick, so it does not wait for the body."""
    try:
        results = Results(view_study(view.get("study", "")))
    except InputError:
        return [_tab("Studies", "?", "study" not in view)], [], "somviz"
    page, study, name = _page(view), view["study"], results.manifest.name
    set_props("visited", {"data": (visited := remembering(visited or {}, view))})
    links = [_tab(one.title, changed(view_of(visited, view, key)), one is page) for key, one in PAGES.items()]
    tabs = [
        None if caller().embedded else _tab("Studies", "?", False),
        html.Span(name, id="study-title", className="study-title", title=name),
        None if may_change(study) else html.Span("View only", className="badge"),
        html.Div(links, className="pages"),
    ]
    choices = page.choices(results, view)
    heading = [
        html.Div([html.H1(page.title), html.P(page.lead, className="lead")], className="title"),
        html.Div([choice.control(view) for choice in choices if len(choice.options) > 1], className="choices"),
        html.Div([*_absent_classes(results, view, choices), _outdated(results, view)]),
    ]
    return tabs, heading, f"{page.title} – {name} – somviz"


def _absent_classes(results: Results, view: View, choices: list[Choice]) -> list[Children]:
    """Says so where the address names a class that the study lacks, since another is then shown in its place."""
    return [
        callout("warning", f"This study has no class “{name}”, so {choice.options[choice.value_in(view)]} is shown.")
        for choice in choices
        if choice.name in _NAMING_A_CLASS and choice.options and results.mapped and (name := view.get(choice.name))
        if name not in choice.options and name not in class_names(results)
    ]


def _outdated(results: Results, view: View) -> Children:
    """Says on the Summary, and there alone, that the results are from an earlier release."""
    if _page(view) is not summary.PAGE or is_running(results) or not (note := outdated_note(results.run)):
        return None
    if not may_change(view["study"]):
        return callout("note", f"{note.partition('. ')[0]}.")
    return callout("note with-actions", note, extra_button(results, "Run again", "again"))


@callback(
    Output("body", "children"),
    Output("body", "className"),
    Output("drawn", "data"),
    Output("study", "data"),
    Input("view", "data"),
    Input("stale", "data"),
    prevent_initial_call=True,
)
def draw_body(view: View, _: Any) -> tuple[Children, str, dict[str, Any], str]:
    """`study` changes with the body, not with the address, so a control always acts on the study it was drawn for."""
    stamp, body = _body(view)
    kind = "continued" if stamp and _page(view).more else ""
    return body, kind, {"view": view, "nonce": secrets.token_hex(4), "stamp": stamp}, view.get("study", "")


def _body(view: View) -> tuple[str | None, Children]:
    try:
        if "study" not in view:
            return studies.stamp(), studies.body()
        study, page = view_study(view["study"]), _page(view)
        refusal = _read(view["study"]) if page is data.PAGE and may_change(view["study"]) else None
        results = _results(study, view)
        stamp = _stamp(results, view)  # first, so that a run which ends meanwhile is noticed
        body = [html.Div(refusal), html.Div(page.body(results, page.settled(results, view)))]
        return stamp, _region(body, view)
    except Exception as error:  # noqa: BLE001  whatever it was, the page must say so
        return None, empty("This page cannot be shown", explain(error), ("All studies", "?"), "problem")


def _read(study_id: str) -> Children:
    """Reads the study's files, and returns a note if there is no room for that. The page can then remove some."""
    try:
        read_within_quota(study_id)
    except NoRoom as error:
        return callout("problem", str(error))
    return None


@callback(Output("more", "children"), Input("drawn", "data"), prevent_initial_call=True)
def draw_more(drawn: dict[str, Any]) -> Children:
    view = drawn["view"]
    if not ((more := _page(view).more) and drawn["stamp"] and "study" in view):
        return None
    results = Results(view_study(view["study"]))
    return _region(more(results, _page(view).settled(results, view)), view)


def _region(content: Children, view: View) -> html.Div:
    """Wraps a page's content. Within one key, input, focus, zoom and open panels are kept from drawing to drawing."""
    key = f"{view['study']} {_page(view).title}"
    return html.Div(content, key=key, className="" if may_change(view["study"]) else "read-only")


@callback(
    Output("status", "className"),
    Output("status-text", "children"),
    Output("status-share", "value"),
    Output("tick", "max_intervals"),
    Input("drawn", "data"),
    Input("tick", "n_intervals"),
    Input("check", "data"),
    State("stale", "data"),
    prevent_initial_call=True,
)
def watch(drawn: dict[str, Any] | None, ticks: int | None, _: Any, stale: str | None) -> tuple[str, str, str, int]:
    """Shows the job's progress, and asks once for a new drawing when the page has fallen behind.

    Each answer allows one more tick. On a slow server, ticks at a fixed rate would each cancel the one before.
    """
    if not drawn:
        return "status done", "", "0", 0
    view, (classes, text, share), active = drawn["view"], ("done", "", 1.0), False
    try:
        if "study" in view:
            study = view_study(view["study"])
            stamp, status = _stamp(_results(study, view), view), status_of(Results(study))
            classes, text, share = status.classes(own_run=_page(view) is data.PAGE), status.text, status.share
            classes += "" if may_change(view["study"]) else " read-only"
            active = status.state == "running"
        else:
            stamp, active = studies.stamp(), studies.any_running()
    except InputError:
        stamp = "gone"
    behind = drawn["stamp"] not in (None, stamp)
    if behind and stale != drawn["nonce"]:
        set_props("stale", {"data": drawn["nonce"]})
    return f"status {classes}", text, str(share), (ticks or 0) + (active or behind)


def _page(view: View) -> Page:
    return PAGES.get(view.get("page", ""), data.PAGE)


def _results(study: Study, view: View) -> Results:
    """Returns the draft for the Data page, and the last run for every other."""
    return Results(study, replace(study.manifest(), run=None) if _page(view) is data.PAGE else None)


def _stamp(results: Results, view: View) -> str:
    """Returns a text that changes when the page needs drawing again."""
    files = sorted(file.digest for file in results.manifest.files)
    return key_of("stamp", results.progress(_page(view).watches), is_running(results), files)


def _tab(title: str, href: str, current: bool) -> html.A:
    attributes: dict[str, Any] = {"aria-current": "page" if current else "false"}
    return html.A(title, href=href, **attributes)
