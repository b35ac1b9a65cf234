"""The settings, on the Data page and on the Dimensions page, and Run."""

from collections.abc import Callable
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, dcc, html, set_props

from somviz.compute.som.tree import default_sides
from somviz.descriptors import embedding
from somviz.model import InputError
from somviz.settings import SIDES, Settings, parse_numbers, write_numbers
from somviz.study import edits
from somviz.study.results import Results
from somviz.study.storage.manifest import Manifest
from somviz.web import jobs
from somviz.web.auth.permissions import open_study
from somviz.web.components.widgets import Children, card, is_running, options_of
from somviz.web.navigation import View, address, changed, go_to


def settings_card(results: Results) -> Children:
    manifest, settings = results.manifest, results.manifest.settings
    fields = [_field("name", "Study name", manifest.name)]
    if manifest.labelling and len(manifest.labellings) > 1:
        names = options_of({labelling.name: labelling.name for labelling in manifest.labellings})
        shared: dict[str, Any] = {"allowDeselect": False, "size": "xs", "value": manifest.labelling.name}
        fields.append(dmc.Select(id={"setting": "labelling"}, label="Labelling to score", data=names, **shared))
    automatic = f": {write_numbers(default_sides(results.objects), ', ')}" if results.objects else ""
    sides, about = ", ".join(map(str, settings.sides or ())), f"Units along a map’s edge, {SIDES[0]} to {SIDES[-1]}."
    dims, *more = _curve_fields(settings)
    fields += [
        _field("sides", "Map sides", sides, about, f"Automatic{automatic}"),
        dims,
        _field("seed", "Seed", str(settings.seed), "The same seed gives the same results."),
        _embedding(manifest),
        html.Details([html.Summary("More about the curves"), html.Div(more, className="form")]),
    ]
    return card("Settings", "The defaults suit most data.", html.Div([*fields, *_run(results)], className="form"))


def curve_settings(results: Results) -> Children:
    settings = results.manifest.settings
    facts = f"d = {write_numbers(settings.dims, ', ')}; k = {settings.k}; "
    facts += "scored on held-out objects" if settings.held_out else "reducers fitted on all objects"
    form = html.Div([*_curve_fields(settings), *_run(results)], className="form wide changes")
    return html.Details([html.Summary([html.B("Curve settings"), html.Small(facts)]), form], className="card")


def _embedding(manifest: Manifest) -> Children:
    if not manifest.describes_pictures:
        return None
    if not (embedding.available() or manifest.settings.embedding):
        return html.Small(embedding.HOW_TO_INSTALL)
    return _switch(manifest.settings, "embedding", "Pretrained embedding", "DINOv2, as a yardstick. It is far slower.")


def _switch(settings: Settings, name: str, label: str, about: str) -> Children:
    return dmc.Switch(id={"switch": name}, label=label, description=about, checked=vars(settings)[name], size="xs")


def _curve_fields(settings: Settings) -> list[Children]:
    return [
        _field("dims", "Dimensions d", write_numbers(settings.dims, ", "), "Such as 1-4, 8, 16, or none."),
        _field("k", "Neighbours k", str(settings.k), "They vote, here and in the ranking."),
        _field("lattices", "Lattice sides", write_numbers(settings.lattices, ", "), "Of the SOM, for d = 1 to 4."),
        _field("hidden", "Autoencoder width", str(settings.hidden or ""), "Units in a tanh layer.", "Automatic"),
        _switch(settings, "held_out", "Held out", "Score objects that the reducer never saw."),
        _switch(settings, "select", "Feature selection", "A fourth curve, of original columns."),
    ]


def _field(name: str, label: str, value: str, about: str | None = None, placeholder: str = "") -> Children:
    shown: dict[str, Any] = {"label": label, "description": about, "placeholder": placeholder, "size": "xs"}
    return dmc.TextInput(id={"setting": name}, value=value, debounce=True, **shown)


def _run(results: Results) -> list[Children]:
    busy = is_running(results)
    barred = busy or bool(results.manifest.obstacle)
    run = html.Button("Running…" if busy else "Run", id="run", className="button primary changes", disabled=barred)
    drawn = dcc.Store(id="settings-drawn", data=_values(results.manifest))
    return [html.P(id="settings-error", className="error", role="alert"), run, drawn]


def _values(manifest: Manifest) -> dict[str, str]:
    shown = {"name": manifest.name, "labelling": manifest.labelling and manifest.labelling.name}
    return {name: repr(value) for name, value in (vars(manifest.settings) | shown).items()}


def _one_number(text: str) -> int:
    if not text.strip().isdecimal() or len(text) > 20:
        raise InputError(f"{text!r} is not a whole number, such as 5.")
    return int(text)


_PARSERS: dict[str, Callable[[Any], object]] = {
    "sides": lambda text: parse_numbers(text) or None,
    "dims": parse_numbers,
    "lattices": parse_numbers,
    "seed": _one_number,
    "k": _one_number,
    "hidden": lambda text: _one_number(text) if text.strip() else None,
    "labelling": str,
    "held_out": bool,
    "select": bool,
    "embedding": bool,
}


def _filled_in(manifest: Manifest, form: dict[str, Any], as_drawn: dict[str, str]) -> Manifest:
    """A field that this person has left alone does not undo what another has since changed."""
    touched = {name for control in ctx.triggered_prop_ids.values() if control != "run" for name in control.values()}
    values = {name: parse(form[name]) for name, parse in (_PARSERS | {"name": str}).items() if name in form}
    changes = {name: value for name, value in values.items() if name in touched or repr(value) != as_drawn.get(name)}
    return edits.change_settings(edits.rename_study(manifest, str(changes.pop("name", manifest.name))), **changes)


@callback(
    Output("settings-error", "children"),
    Input({"setting": ALL}, "value"),
    Input({"switch": ALL}, "checked"),
    Input("run", "n_clicks"),
    State({"setting": ALL}, "id"),
    State({"switch": ALL}, "id"),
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
        manifest = study.edit(lambda manifest: _filled_in(manifest, form, as_drawn))
        set_props("study-title", {"children": manifest.name})
        if "run.n_clicks" in ctx.triggered_prop_ids:
            jobs.start(view["study"])
            if view.get("page") == "dimensions":
                go_to(changed(view))
            else:
                go_to(address(view["study"], "summary"))
    except InputError as error:
        return str(error)
    return ""
