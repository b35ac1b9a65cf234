"""The Data page's settings, and Run."""

from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, html, set_props

from somviz.compute.som.tree import default_sides
from somviz.model import InputError
from somviz.settings import DIMS, SIDES, parse_numbers
from somviz.study import edits
from somviz.study.manifest import Manifest
from somviz.study.results import Results
from somviz.web import running
from somviz.web.access import open_study
from somviz.web.signals import address, go_to
from somviz.web.widgets import Children, card, is_running, options_of


def settings_card(results: Results) -> Children:
    manifest, settings = results.manifest, results.manifest.settings

    def field(name: str, label: str, value: str, **more: Any) -> Children:
        return dmc.TextInput(id={"setting": name}, label=label, value=value, debounce=True, size="xs", **more)

    fields = [field("name", "Study name", manifest.name)]
    if manifest.labelling and len(manifest.labellings) > 1:
        names = options_of({labelling.name: labelling.name for labelling in manifest.labellings})
        shared: dict[str, Any] = {"allowDeselect": False, "size": "xs", "value": manifest.labelling.name}
        fields.append(dmc.Select(id={"setting": "labelling"}, label="Labelling to score", data=names, **shared))
    automatic = _listed(default_sides(manifest.collection.objects)) if manifest.collection else ""
    fields += [
        field(
            "sides",
            "Map sides",
            _listed(settings.sides or ()),
            placeholder=f"Automatic: {automatic}" if automatic else "Automatic",
            description=f"Units along a map’s edge, {SIDES[0]} to {SIDES[-1]}.",
        ),
        field(
            "dims",
            "Dimensions d",
            _listed(settings.dims) or "none",
            description=f"Points on the curves, {DIMS[0]} to {DIMS[-1]}, or none.",
        ),
        field("seed", "Seed", str(settings.seed), description="The same seed gives the same results."),
    ]
    busy = is_running(results)
    run = html.Button(
        "Running…" if busy else "Run", id="run", className="button primary", disabled=busy or bool(manifest.obstacle)
    )
    error = html.P(id="settings-error", className="error", role="alert")
    return card("Settings", "The defaults suit most data.", html.Div([*fields, error, run], className="form"))


def _listed(numbers: tuple[int, ...]) -> str:
    return ", ".join(map(str, numbers))


def _filled_in(manifest: Manifest, form: dict[str, str]) -> Manifest:
    if not form["seed"].strip().isdecimal():
        raise InputError("The seed must be a whole number, such as 0.")
    settings = replace(
        manifest.settings,
        sides=parse_numbers(form["sides"]) or None,
        dims=parse_numbers(form["dims"]),
        seed=int(form["seed"]),
        labelling=form.get("labelling"),
    )
    return replace(edits.rename_study(manifest, form["name"]), settings=settings)


@callback(
    Output("settings-error", "children"),
    Input({"setting": ALL}, "value"),
    Input("run", "n_clicks"),
    State({"setting": ALL}, "id"),
    State("study", "data"),
    prevent_initial_call=True,
)
def save_and_run(values: list[str], _: Any, fields: list[dict[str, str]], study_id: str) -> str:
    """One callback for both, so that Run cannot overtake the setting that was typed just before."""
    form = {field["setting"]: value for field, value in zip(fields, values, strict=True)}
    try:
        manifest = open_study(study_id).edit(lambda manifest: _filled_in(manifest, form))
        set_props("study-title", {"children": manifest.name})
        if "run.n_clicks" in ctx.triggered_prop_ids:
            running.start(study_id)
            go_to(address(study_id, "maps"))
    except InputError as error:
        return str(error)
    return ""
