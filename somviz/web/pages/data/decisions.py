"""The Data page's first card: what in the reading could change the verdict, each with the click that reverses it."""

import json
from typing import Any

from dash import MATCH, Input, Output, State, callback, ctx, html

from somviz.study import edits
from somviz.study.results import Results
from somviz.study.storage.manifest import Manifest
from somviz.text import counted
from somviz.web.auth.permissions import open_study
from somviz.web.components.widgets import Children, button, card, titled
from somviz.web.pages.data.files import store_answer


def decisions_card(results: Results) -> Children:
    """Returns the card, with the routine notes folded away under it, or None if there is nothing to say."""
    manifest = results.manifest
    collection = None if manifest.problem else manifest.collection
    switches = [(table, switch) for table in results.reading.tables for switch in table.switches]
    notes = [note for note in collection.notes if note not in collection.details] if collection else []
    notes += manifest.pictures.faults if collection and manifest.pictures else ()
    rows = _new_versions(manifest)
    rows += [_row(note, kind="warning") for note in notes if not any(one.text in note for _, one in switches)]
    for table, switch in switches:
        where = [edits.file_key(manifest.files[table.source]), table.key, switch.key, switch.answer]
        rows.append(_row(titled(switch.text, table.title), button(switch.action, {"switch": json.dumps(where)})))
    details = collection.details if collection else ()
    if not (rows or details):
        return None
    routine = [
        html.Summary(counted(len(details), "routine note")),
        html.Ul([html.Li(note) for note in details], className="remarks"),
    ]
    return card(
        "How it was read",
        "These could change the verdict." if rows else "Nothing here needs a decision.",
        html.Ul(rows, className="decisions") if rows else None,
        html.Details(routine, className="routine") if details else None,
    )


def _new_versions(manifest: Manifest) -> list[Children]:
    """Returns a row for each name that several files have, with a button that keeps only the latest."""
    latest = {file.name: file for file in manifest.files}
    return [
        _row(
            f"“{name}” was added again, with other contents, and the earlier version is still read too.",
            button("Replace the earlier", {"file": edits.file_key(file), "do": "replace"}),
            "warning",
        )
        for name, file in latest.items()
        if file.uploaded and sum(other.name == name for other in manifest.files) > 1
    ]


def _row(text: Children, action: Children = None, kind: str = "") -> Children:
    return html.Li([html.Span(text), action], className=f"callout {kind}")


@callback(
    Output({"switch": MATCH}, "title"),
    Input({"switch": MATCH}, "n_clicks"),
    State("study", "data"),
    prevent_initial_call=True,
)
def reverse(_: Any, study_id: str) -> str:
    """Stores the answer that reverses a decision."""
    open_study(study_id)  # before anything that was sent is parsed
    store_answer(study_id, *json.loads(ctx.triggered_id["switch"]))
    return ""
