"""The Data page's list of descriptors: rename, scale or remove each."""

from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, Input, Output, State, callback, ctx, html

from somviz.model import InputError
from somviz.study import edits
from somviz.study.results import Results
from somviz.study.storage.manifest import Manifest
from somviz.study.storage.records import StoredDescriptor
from somviz.text import counted
from somviz.web.auth.permissions import open_study
from somviz.web.components.scaling import scaling_select
from somviz.web.components.widgets import Children, card, table, titled
from somviz.web.navigation import redraw


def descriptors_card(results: Results) -> Children:
    manifest = results.manifest
    assert manifest.collection
    facts = counted(manifest.collection.objects, "object")
    if target := manifest.labelling:
        facts += f", {target.name} as a quantity" if target.is_quantity else f", {counted(target.classes, 'class')}"
    else:
        facts += ", no labels"
    return card(
        titled("Descriptors", facts),
        "Each gets its own maps and curves. Renaming, adding or removing one retrains no other.",
        table(
            ["Name", "Columns", "Scaling", "Warnings", ""],
            [_row(manifest, d) for d in manifest.descriptors],
            "descriptors",
        ),
    )


def _row(manifest: Manifest, descriptor: StoredDescriptor) -> list[Children]:
    name, removed = descriptor.name, descriptor.name in manifest.removed
    shared: dict[str, Any] = {"size": "xs", "disabled": removed}
    title: dict[str, Any] = {"aria-label": f"Name of {name}", "value": manifest.title(descriptor)}
    return [
        dmc.TextInput(id={"title-of": name}, debounce=True, miw=130, **title, **shared),
        f"{descriptor.columns:,}",
        scaling_select(manifest, descriptor),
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
    redraw()
    return None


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
