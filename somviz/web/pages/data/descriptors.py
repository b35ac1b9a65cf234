"""The Data page's list of descriptors: rename, scale or remove each."""

from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, Input, Output, State, callback, ctx, html

from somviz.model import SCALING_WORDS, InputError, ScalingSetting
from somviz.study import edits
from somviz.study.results import Results
from somviz.study.storage.manifest import Manifest, StoredDescriptor
from somviz.text import counted
from somviz.web.auth.permissions import open_study
from somviz.web.components.widgets import Children, callout, card, options_of, table, titled
from somviz.web.navigation import redraw

_SCALINGS = {"auto": "Automatic"} | {name: words[0].upper() + words[1:] for name, words in SCALING_WORDS.items()}


def descriptors_card(results: Results) -> Children:
    manifest = results.manifest
    assert manifest.collection
    facts = counted(manifest.collection.objects, "object")
    facts += f", {counted(manifest.labelling.classes, 'class')}" if manifest.labelling else ", no labels"
    notes = html.Details(
        [
            html.Summary(f"{counted(len(manifest.collection.notes), 'note')} on the reading"),
            html.Ul([html.Li(note) for note in manifest.collection.notes], className="remarks"),
        ]
    )
    return card(
        titled("Descriptors", facts),
        "Each gets its own maps and curves. Renaming, adding or removing one retrains no other.",
        html.Div([callout("warning", fault) for fault in manifest.pictures.faults] if manifest.pictures else []),
        table(
            ["Name", "Columns", "Scaling", "Warnings", ""],
            [_row(manifest, d) for d in manifest.descriptors],
            "descriptors",
        ),
        *([notes] if manifest.collection.notes else []),
    )


def _row(manifest: Manifest, descriptor: StoredDescriptor) -> list[Children]:
    name, removed = descriptor.name, descriptor.name in manifest.removed
    shared: dict[str, Any] = {"size": "xs", "disabled": removed}
    title: dict[str, Any] = {"aria-label": f"Name of {name}", "value": manifest.title(descriptor)}
    scaling: dict[str, Any] = {
        "aria-label": f"Scaling of {name}",
        "value": manifest.fixed_scaling(descriptor) or "auto",
    }
    return [
        dmc.TextInput(id={"title-of": name}, debounce=True, miw=130, **title, **shared),
        f"{descriptor.columns:,}",
        dmc.Select(
            id={"scaling-of": name}, data=options_of(_SCALINGS), allowDeselect=False, w=172, **scaling, **shared
        ),
        html.Ul([html.Li(warning) for warning in manifest.warnings(descriptor)], className="remarks warnings"),
        html.Button(
            "Restore" if removed else "Remove", id={"use": name, "to": removed}, className="button small quiet"
        ),
    ]


@callback(
    Output({"title-of": MATCH}, "error"),
    Input({"title-of": MATCH}, "value"),
    State("study", "data"),
    prevent_initial_call=True,
)
def rename(title: str, study_id: str) -> str | None:
    descriptor = ctx.triggered_id["title-of"]
    try:
        open_study(study_id).edit(lambda manifest: edits.rename_descriptor(manifest, descriptor, title))
    except InputError as error:
        return str(error)
    return None


@callback(
    Output({"scaling-of": MATCH}, "error"),
    Input({"scaling-of": MATCH}, "value"),
    State("study", "data"),
    prevent_initial_call=True,
)
def rescale(scaling: ScalingSetting, study_id: str) -> None:
    def change(manifest: Manifest) -> Manifest:
        scales = {**manifest.settings.scales, ctx.triggered_id["scaling-of"]: scaling}
        return replace(manifest, settings=replace(manifest.settings, scales=scales))

    open_study(study_id).edit(change)
    redraw()


@callback(
    Output({"use": MATCH, "to": MATCH}, "title"),
    Input({"use": MATCH, "to": MATCH}, "n_clicks"),
    State("study", "data"),
    prevent_initial_call=True,
)
def use(_: Any, study_id: str) -> str:
    button = ctx.triggered_id
    open_study(study_id).edit(lambda manifest: edits.use_descriptor(manifest, button["use"], button["to"]))
    redraw()
    return ""
