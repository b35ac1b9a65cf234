"""The controls that write filters into the address, where they are the selection of every page."""

from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, ClientsideFunction, Input, Output, State, clientside_callback, html

from somviz.model import EVERYTHING
from somviz.study.objects.filters import category_values
from somviz.study.objects.predictions import predicting
from somviz.study.objects.table import CLASS, Column, object_columns
from somviz.study.query.selections import class_names
from somviz.study.results import Results
from somviz.web.components.selection import filter_chips
from somviz.web.components.widgets import Children, options_of
from somviz.web.navigation import View
from somviz.web.url_state.selection import BEST_SET, WHERE, wanted_of

_MOST_OPTIONS = 2_000


def filter_bar(results: Results, view: View) -> Children:
    """Draws the usual filters, one for each column that is filtered or was `adding`, and a chip for each in force."""
    columns = {name: column for name, column in object_columns(results).items() if column.kind != "text"}
    words = dmc.TextInput(value=view.get("words", ""), placeholder="In the id or text", **_typed("words", "Words"))
    controls = [words, _of_column(results, columns.pop(CLASS), view) if CLASS in columns else None]
    if names := predicting(results):
        judges = {BEST_SET: "The best set"} if len(names) > 1 and results.measure != "precision" else {}
        judges |= {name: name for name in names}
        controls += [_select(key, f"{key.capitalize()} by", judges, view.get(key)) for key in ("wrong", "right")]
    opened = [one for name, one in columns.items() if wanted_of(one, view) or name == view.get("adding")]
    controls += [_of_column(results, column, view) for column in opened]
    if others := {name: name for name, column in columns.items() if column not in opened}:
        controls.append(html.Div(_select("adding", "More filters", others, None, "Column"), key=view.get("adding", "")))
    return html.Div([html.Div(controls, className="fields"), filter_chips(results, view)], className="card filters")


def _of_column(results: Results, column: Column, view: View) -> Children:
    key, wanted = WHERE + column.name, wanted_of(column, view)
    if column.kind == "category":
        names = class_names(results) if column.name == CLASS else category_values(results, column)
        names = [name for name in dict.fromkeys([*names[:_MOST_OPTIONS], *(wanted or [])]) if name != EVERYTHING]
        label = "Class" if column.name == CLASS else column.name
        options = {"data": names, "value": wanted or [], "searchable": len(names) > 12, "limit": 200}
        return dmc.MultiSelect(**options, placeholder="" if wanted else "Any", **_field(key, label))
    field, hint = (dmc.NumberInput, "Any") if column.kind == "number" else (dmc.TextInput, "YYYY-MM-DD")
    bounds = zip(("low", "high"), ("from", "up to"), wanted or (None, None), strict=True)
    fields = [
        field(value="" if value is None else value, placeholder=hint, **_typed(key, f"{column.name} {word}", part))
        for part, word, value in bounds
    ]
    return html.Div(fields, className="bounds")


def _select(key: str, label: str, options: dict[str, str], value: str | None, hint: str = "Any") -> dmc.Select:
    details: dict[str, Any] = {"clearable": True, "clearButtonProps": {"aria-label": f"Clear “{label}”"}}
    details |= {"searchable": len(options) > 12, "placeholder": hint}
    return dmc.Select(
        data=options_of(options), value=value if value in options else None, **details, **_field(key, label)
    )


def _typed(key: str, label: str, part: str = "whole") -> dict[str, Any]:
    return _field(key, label, part) | {"debounce": True}


def _field(key: str, label: str, part: str = "whole") -> dict[str, Any]:
    return {"id": {"view": key, "part": part}, "label": label, "size": "xs"}


clientside_callback(
    ClientsideFunction("somviz", "filter"),
    Output({"view": MATCH, "part": MATCH}, "data-chosen"),
    Input({"view": MATCH, "part": MATCH}, "value"),
    State({"view": MATCH, "part": MATCH}, "id"),
    prevent_initial_call=True,
)
