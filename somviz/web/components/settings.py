"""The settings, on the Data page and on the Dimensions page, and Run."""

from dataclasses import asdict
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, dcc, html

from somviz.descriptors import embedding
from somviz.model import InputError
from somviz.settings import (
    DEFAULTS,
    OPTIONS,
    Option,
    parse_setting,
    write_setting,
)
from somviz.study import edits
from somviz.study.results import Results, sides_of
from somviz.study.storage.manifest import Manifest
from somviz.web import jobs
from somviz.web.auth.permissions import is_view_only, open_study
from somviz.web.components.draft import in_words
from somviz.web.components.widgets import Children, card, is_running, options_of, table
from somviz.web.navigation import View, address, go_to, redraw


def settings_card(results: Results) -> Children:
    """Draws the whole form."""
    name = dmc.TextInput(id={"setting": "name"}, label="Study name", value=results.draft.name, debounce=True, size="xs")
    curves = html.Details(
        [html.Summary("The ranking and the curves"), html.Div(_fields(results, "curves"), className="form")]
    )
    form = html.Div([name, *_fields(results, "main"), curves, *_run(results)], className="form")
    return card("Settings", "The defaults suit most data.", form)


def curve_settings(results: Results) -> Children:
    """Draws the part of the form about the curves, under the settings that the shown ones were made with."""
    settings = results.manifest.settings
    facts = f"d = {write_setting(settings.dims, ', ') or 'automatic'}; k = {settings.k or 'automatic'}; "
    facts += "scored on held-out objects" if settings.held_out else "reducers fitted on all objects"
    form = html.Div([*_fields(results, "curves"), *_run(results)], className="form wide")
    title = [html.B("Curve settings"), html.Small(facts)]
    if is_view_only(results.study):
        return html.P(title, className="card facts")
    return html.Details([html.Summary(title), form], className="card facts")


def settings_table(results: Results) -> Children:
    """Draws the settings as text, for someone who cannot change them."""
    manifest = results.manifest
    values = _values(manifest)
    idle = {"labelling": not manifest.labelling, "embedding": not manifest.describes_pictures}
    rows = [
        (option.label, in_words(values[name])) for name, option in OPTIONS.items() if option.form and not idle.get(name)
    ]
    return card("Settings", "Those that the results were made with.", table(["Setting", "Value"], rows))


def _fields(results: Results, form: str) -> list[Children]:
    return [_field(results.draft, name, option) for name, option in OPTIONS.items() if option.form == form]


def _field(manifest: Manifest, name: str, option: Option) -> Children:
    value, choices = _values(manifest)[name], option.choices
    shown: dict[str, Any] = {"label": option.label, "description": option.help, "size": "xs"}
    if name == "labelling" and len(choices := [labelling.name for labelling in manifest.labellings]) < 2:
        return None
    if name == "embedding" and not (manifest.describes_pictures and (value or embedding.available())):
        return html.Small(embedding.HOW_TO_INSTALL) if manifest.describes_pictures else None
    if isinstance(value, bool):
        return dmc.Switch(id={"setting-switch": name}, checked=value, **shown)
    if choices:
        automatic = {"auto": "Automatic"} if DEFAULTS[name] is None and name != "labelling" else {}
        options = options_of(automatic | {choice: choice for choice in choices})
        return dmc.Select(id={"setting": name}, value=value or "auto", data=options, allowDeselect=False, **shown)
    hint = (
        f"Automatic: {write_setting(sides_of(manifest), ', ')}"
        if name == "sides" and manifest.collection
        else "Automatic"
    )
    shown["placeholder"] = hint if DEFAULTS[name] is None else ""
    return dmc.TextInput(id={"setting": name}, value=write_setting(value, ", "), debounce=True, **shown)


def _run(results: Results) -> list[Children]:
    busy = is_running(results)
    barred = busy or bool(results.draft.obstacle)
    run = html.Button("Running…" if busy else "Run", id="run", className="button primary changes", disabled=barred)
    drawn = dcc.Store(id="settings-drawn", data={name: repr(value) for name, value in _values(results.draft).items()})
    return [html.P(id="settings-error", className="error", role="alert"), run, drawn]


def _values(manifest: Manifest) -> dict[str, Any]:
    return asdict(manifest.settings) | {
        "name": manifest.name,
        "labelling": manifest.labelling and manifest.labelling.name,
    }


def _filled_in(manifest: Manifest, form: dict[str, Any], as_drawn: dict[str, str]) -> Manifest:
    """Applies the fields that this person changed, so that the rest do not undo what another has since changed."""
    touched = {name for control in ctx.triggered_prop_ids.values() if control != "run" for name in control.values()}
    values = {name: parse_setting(name, typed) if name in OPTIONS else typed for name, typed in form.items()}
    changes = {name: value for name, value in values.items() if name in touched or repr(value) != as_drawn.get(name)}
    return edits.change_settings(edits.rename_study(manifest, str(changes.pop("name", manifest.name))), **changes)


@callback(
    Output("settings-error", "children"),
    Input({"setting": ALL}, "value"),
    Input({"setting-switch": ALL}, "checked"),
    Input("run", "n_clicks"),
    State({"setting": ALL}, "id"),
    State({"setting-switch": ALL}, "id"),
    State("drawn", "data"),
    State("settings-drawn", "data"),
    prevent_initial_call=True,
)
def save_and_run(
    values: list[str],
    states: list[bool],
    _: Any,
    fields: list[View],
    switches: list[View],
    drawn: dict[str, View],
    as_drawn: dict[str, str],
) -> str:
    """One callback for both, so that Run cannot overtake the setting that was typed just before."""
    view = drawn["view"]
    study = open_study(view["study"])
    names = [name for control in fields + switches for name in control.values()]
    form = dict(zip(names, [*values, *states], strict=True))
    try:
        study.edit(lambda manifest: _filled_in(manifest, form, as_drawn))
        if running := "run.n_clicks" in ctx.triggered_prop_ids:
            jobs.start(view["study"])
    except InputError as error:
        redraw()
        return str(error)
    if running and view.get("page") != "dimensions":
        go_to(address(view["study"], "summary"))
    else:
        redraw()
    return ""
