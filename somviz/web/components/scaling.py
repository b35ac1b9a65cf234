"""The control that fixes a descriptor's scaling, or leaves it to the study."""

from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, Input, Output, State, callback, ctx

from somviz.model import SCALING_WORDS, ScalingSetting
from somviz.study import edits
from somviz.study.storage.manifest import Manifest
from somviz.study.storage.records import StoredDescriptor
from somviz.text import capitalised
from somviz.web.auth.permissions import open_study
from somviz.web.components.widgets import options_of
from somviz.web.navigation import redraw

_OPTIONS = options_of({"auto": "Automatic"} | {name: capitalised(words) for name, words in SCALING_WORDS.items()})


def scaling_select(manifest: Manifest, descriptor: StoredDescriptor) -> dmc.Select:
    name = descriptor.name
    options: dict[str, Any] = {"aria-label": f"Scaling of {name}", "disabled": name in manifest.removed}
    value = manifest.fixed_scaling(descriptor) or "auto"
    return dmc.Select(
        id={"scaling-of": name}, data=_OPTIONS, value=value, allowDeselect=False, w=176, size="xs", **options
    )


def _fixed(manifest: Manifest, descriptor: str, scaling: ScalingSetting) -> Manifest:
    """Gives a descriptor this scaling. `auto` is kept as an exception only where the descriptor would get another."""
    others = {name: one for name, one in manifest.settings.scales.items() if name != descriptor}
    released = edits.change_settings(manifest, scales=others)
    is_free = not any(one.name == descriptor and released.fixed_scaling(one) for one in manifest.descriptors)
    if scaling == "auto" and is_free:
        return released
    return edits.change_settings(manifest, scales={**others, descriptor: scaling})


@callback(
    Output({"scaling-of": MATCH}, "error"),
    Input({"scaling-of": MATCH}, "value"),
    State("study", "data"),
    prevent_initial_call=True,
)
def rescale(scaling: ScalingSetting, study_id: str) -> None:
    descriptor = ctx.triggered_id["scaling-of"]
    open_study(study_id).edit(lambda manifest: _fixed(manifest, descriptor, scaling))
    redraw()
