"""Pieces that several pages use."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import dcc, html
from plotly.graph_objects import Figure

from somviz.study.results import Results
from somviz.web import jobs
from somviz.web.navigation import View, address

Children = Any

_GRAPH: Any = {
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["toImage", "select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
}


def card(
    title: Children, reading: Children, *content: Children, figure: str = "", csv: str = "", anchor: str = ""
) -> html.Section:
    """Draws a titled card. `reading` says how to read it, and save.js saves its figure under the name `figure`."""
    saving: list[dict[str, Any]] = [{"data-save": f"{figure}.{kind}", "children": kind} for kind in ("png", "svg")]
    tools = [html.Button(**tool) for tool in saving if figure] + ([html.A("csv", href=csv)] if csv else [])
    corner = html.Div(tools, className="tools", title="Download") if tools else None
    parts = [corner, html.H2(title), html.P(reading, className="reading"), *content]
    return html.Section(parts, className="card", **({"id": anchor} if anchor else {}))  # type: ignore[arg-type]


def download(view: View, file: str, **details: object) -> str:
    return f"download/{file}?{urlencode({'study': view['study'], **details})}"


def titled(title: str, aside: str) -> Children:
    return [title, " ", html.Small(aside)]


def graph(name: str, figure: Figure | dict[str, Any], min_width: int = 0, **options: Any) -> Children:
    """Draws a Plotly figure. One that cannot be read under `min_width` pixels scrolls sideways in a narrower card."""
    style = {"height": figure["layout"]["height"], "minWidth": min_width}
    plot = dcc.Graph(id=name, figure=figure, config=_GRAPH, responsive=True, style=style, **options)
    return _scrolling(plot) if min_width else plot


def table(
    header: Sequence[Children], rows: Iterable[Sequence[Children]], kind: str = "", *, tall: bool = False
) -> html.Div:
    """Draws a table that scrolls sideways if it must and, if `tall`, downwards too."""
    head = html.Thead(html.Tr([html.Td() if cell == "" else html.Th(cell) for cell in header]))
    body = html.Tbody([html.Tr([html.Td(cell) for cell in row]) for row in rows])
    return _scrolling(html.Table([head, body], className=kind), "tall" * tall)


def _scrolling(content: Children, kind: str = "") -> html.Div:
    return html.Div(content, className=f"scrolls {kind}", tabIndex=0)


def text_field(name: str, label: str, placeholder: str = "", **options: Any) -> dmc.TextInput:
    """Returns a field whose value is sent with Enter, or on leaving it. Sent key by key, it could lag behind Enter."""
    options = {"aria-label": label, "placeholder": placeholder or label, "value": "", "size": "xs"} | options
    return dmc.TextInput(id=name, debounce=True, **options)


def button(text: str, name: str | dict[str, Any], kind: str = "", question: str = "") -> html.Button:
    """Returns a small button. With a `question`, presses.js asks that before it acts."""
    confirm: dict[str, Any] = {"data-confirm": question} if question else {}
    return html.Button(text, id=name, className=f"button small {kind}", **confirm)


def callout(kind: str, *content: Children) -> html.Div:
    return html.Div(list(content), className=f"callout {kind}", role="alert" if kind == "problem" else "note")


def advice(text: str) -> html.Span:
    """Returns a further sentence that asks for a change, and so is hidden from viewers."""
    return html.Span(f" {text}", className="changes")


def unlabelled(consequence: str) -> html.Div:
    return callout("note", f"There are no labels, so {consequence}.", advice("Add labels on the Data page."))


def empty(title: str, text: Children, link: tuple[str, str] | None = None, kind: str = "") -> html.Div:
    action = [html.A(link[0], href=link[1], className="button")] if link else []
    return html.Div([html.H2(title), html.P(text), *action], className=f"empty {kind}")


def to_data(view: View) -> tuple[str, str]:
    return "Go to Data", address(view["study"], "data")


def awaited(results: Results, view: View, what: str) -> html.Div:
    """Draws what stands in place of results that are not there yet."""
    if obstacle := results.manifest.obstacle:
        return empty(f"No {what} yet", obstacle, to_data(view))
    if is_running(results):
        return empty(f"Waiting for the {what}", "Results appear here as they finish.", kind="busy")
    return empty(f"No {what} yet", ["They have not been computed.", advice("Run the study.")], to_data(view))


def is_running(results: Results) -> bool:
    record = jobs.latest(results)
    return bool(record and record.active)


def options_of(options: Mapping[str, str]) -> Any:
    return [{"value": value, "label": label} for value, label in options.items()]


def number(value: float, form: str = ".3f") -> str:
    """Formats a number by a precision and a type, after a + to force a sign. What rounds to zero has no minus."""
    return "–" if value != value else format(value, form.replace(".", "z.")).replace("-", "−")


def drop_zone(title: str, hint: str, study: str = "", route: str = "upload") -> html.Button:
    """Draws a place to drop or choose files, which upload.js sends to `route`."""
    attributes: dict[str, Any] = {"data-drop": study, "data-route": route}
    return html.Button([html.Strong(title), html.Span(hint)], className="drop", **attributes)
