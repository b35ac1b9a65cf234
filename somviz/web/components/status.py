"""A study's state in words, and the bar that shows it with Run, Cancel and Discard."""

from typing import Any, Literal, NamedTuple

from dash import ClientsideFunction, Input, Output, State, callback, clientside_callback, html

from somviz.study import edits
from somviz.study.plan import outdated_note
from somviz.study.results import Results
from somviz.web import jobs
from somviz.web.auth.permissions import open_study
from somviz.web.auth.quotas import free_disk
from somviz.web.components.draft import describe_changes
from somviz.web.navigation import redraw
from somviz.web.workspace import workspace

WAITING = {"loading": "Loading the numerical kernels", "queued": "Waiting for another study to finish"}


class Status(NamedTuple):
    state: Literal["running", "done", "ready", "blocked", "stopped", "failed"]
    text: str
    share: float
    """Of the work that is done."""
    has_changes: bool = False

    def classes(self, *, own_run: bool) -> str:
        """Returns the bar's CSS classes. A page with a Run of its own needs no bar just to say that it can run."""
        if self.has_changes:
            return f"{self.state} draft"
        return "done" if own_run and self.state == "ready" else self.state


def status_of(results: Results) -> Status:
    record, share, draft = jobs.latest(results), results.share_finished, results.draft
    if record and record.active:
        stopping = workspace().jobs.is_cancelled(record.job)
        step = "Stopping" if stopping else record.detail or WAITING.get(record.state, "Starting")
        return Status("running", step + (". The last results are shown meanwhile." if share == 1 else ""), record.share)
    changes = f"Changed since these results: {describe_changes(draft)}." if draft.has_changes else ""
    if not draft.unread and draft.obstacle:
        return Status("blocked", changes or draft.obstacle, 0, bool(changes))
    rerun_ended_early = record and record.state != "done" and outdated_note(results.run)
    if share == 1 and not (changes or rerun_ended_early):
        return Status("done", "Finished", 1)
    if not record or record.state == "done":
        return Status(
            "ready", changes or ("Some results are missing." if share else "Not run yet."), share, bool(changes)
        )
    if record.state == "cancelled" or (record.state == "interrupted" and free_disk()):
        text = f"The run was {record.state}. It resumes from its finished results. {changes}"
        return Status("stopped", text.strip(), share, bool(changes))
    text = f"The run failed. {record.detail.rstrip('.')}. Your files and finished results are kept."
    if not free_disk():
        text = "The run stopped, and the server’s disk is full. Delete a study, then run it again."
    return Status("failed", f"{text} {changes}".strip(), share, bool(changes))


def status_bar() -> html.Div:
    """Returns the bar with all its parts. The style sheet shows those that suit the state."""
    label: dict[str, Any] = {"aria-label": "Progress"}
    ask: dict[str, Any] = {"data-confirm": "Go back to the files and settings of the last run?"}
    return html.Div(
        [
            html.Progress(id="status-share", max=1, **label),
            html.Span(id="status-text", role="status"),
            html.Button("Cancel", id="cancel", className="button small changes"),
            html.Button("Discard", id="discard", className="button small changes", **ask),
            html.Button("Run", id="resume", className="button small primary changes"),
        ],
        id="status",
        className="status done",
    )


@callback(Output("resume", "title"), Input("resume", "n_clicks"), State("study", "data"), prevent_initial_call=True)
def resume(_: Any, study_id: str) -> str:
    jobs.start(study_id)
    redraw()
    return ""


@callback(Input("cancel", "n_clicks"), State("study", "data"), prevent_initial_call=True)
def cancel(_: Any, study_id: str) -> None:
    workspace().jobs.cancel(open_study(study_id).folder)


clientside_callback(ClientsideFunction("somviz", "dropInput"), Input("discard", "n_clicks"), prevent_initial_call=True)


@callback(Output("discard", "title"), Input("discard", "n_clicks"), State("study", "data"), prevent_initial_call=True)
def discard(_: Any, study_id: str) -> str:
    study = open_study(study_id)
    with study.locked():
        workspace().jobs.forget(study.folder)  # a run of the draft that failed says nothing about the next one
    study.edit(edits.discard_changes)
    redraw()
    return ""
