"""One-click requests for work that a default study leaves out."""

from collections.abc import Callable
from typing import Any

from dash import MATCH, Input, Output, State, callback, ctx, html

from somviz.study import edits
from somviz.study.results import Results
from somviz.study.storage.manifest import Manifest
from somviz.web import jobs
from somviz.web.components.widgets import is_running
from somviz.web.navigation import redraw

SEEDS = 5
_CHANGES: dict[str, Callable[[Manifest, str], Manifest]] = {
    "again": lambda manifest, _: manifest,
    "seeds": lambda manifest, _: edits.change_settings(manifest, seeds=SEEDS),
    "dims": lambda manifest, _: edits.change_settings(manifest, dims=None),
    "copies": lambda manifest, _: edits.change_settings(manifest, group_copies=False),
    "leaks": lambda manifest, _: edits.change_settings(manifest, drop_leaks=False),
    "predict_all": lambda manifest, _: edits.change_settings(manifest, predict_all=True),
    "select": lambda manifest, _: edits.change_settings(manifest, select=True),
    "group": lambda manifest, _: edits.without_groups(manifest),
    "standard": lambda manifest, descriptor: edits.add_twin(manifest, descriptor, "standard"),
    "unit": lambda manifest, descriptor: edits.add_twin(manifest, descriptor, "unit"),
    "none": lambda manifest, descriptor: edits.add_twin(manifest, descriptor, "none"),
}


def extra_button(results: Results, text: str, extra: str, descriptor: str = "") -> html.Button:
    """Returns a button that runs the study with an extra, which for a twin of `descriptor` is its scaling."""
    busy = is_running(results)
    return html.Button(text, id={"extra": extra, "of": descriptor}, className="button small changes", disabled=busy)


@callback(
    Output({"extra": MATCH, "of": MATCH}, "title"),
    Input({"extra": MATCH, "of": MATCH}, "n_clicks"),
    State("study", "data"),
    prevent_initial_call=True,
)
def add_extra(_: Any, study_id: str) -> str:
    button = ctx.triggered_id
    jobs.start_with(study_id, lambda manifest: _CHANGES[button["extra"]](manifest, button["of"]))
    redraw()
    return ""
