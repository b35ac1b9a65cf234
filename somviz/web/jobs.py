"""Starting, watching and cancelling a study's job."""

from typing import Any

from dash import Input, Output, State, callback, html, set_props

from somviz.jobs.records import Record
from somviz.jobs.training import train
from somviz.model import InputError
from somviz.study.plan import outdated_note
from somviz.study.results import Results
from somviz.web.auth.permissions import open_study
from somviz.web.auth.quotas import allowance_for, free_disk
from somviz.web.navigation import redraw
from somviz.web.workspace import workspace

WAITING = {"loading": "Loading the numerical kernels", "queued": "Waiting for another study to finish"}

callback(Output("job-ended", "data"), Input("launch", "data"), background=True, prevent_initial_call=True)(train)


def start(study_id: str) -> None:
    """Admits a job, and has the page fire the background callback that runs it."""
    study = open_study(study_id)
    if obstacle := study.read().obstacle:
        raise InputError(obstacle)
    record = workspace().jobs.admit(study.folder, allowance_for(study_id))
    set_props("launch", {"data": {"study": study_id, "job": record.job}})


def authorise(launch: dict[str, str]) -> Record:
    record = workspace().jobs.of_study(open_study(launch["study"]).folder)
    if not record or (record.job, record.state) != (launch["job"], "starting"):
        raise InputError("This job was not admitted, or has already started.")
    return record


def status(results: Results) -> tuple[str, str, float]:
    """A study's state, its wording, and the share that is done."""
    record, share = workspace().jobs.of_study(results.study.folder), results.share_finished
    if record and record.active:
        stopping = workspace().jobs.is_cancelled(record.job)
        return (
            "running",
            "Stopping" if stopping else record.detail or WAITING.get(record.state, "Starting"),
            record.share,
        )
    if results.draft.unread:
        return "blocked", "Its files have not been read yet.", 0
    if obstacle := results.draft.obstacle:
        return "blocked", obstacle, 0
    outdated = outdated_note(results.run)
    if share == 1 and not (results.draft.has_changes or outdated):
        return "done", "Finished", 1
    if record and record.state in ("failed", "interrupted") and not free_disk():
        return "failed", "The run stopped, and the server’s disk is full. Delete a study, then run it again.", share
    if record and record.state == "failed":
        return (
            "failed",
            f"The run failed. {record.detail.rstrip('.')}. Your files and finished results are kept.",
            share,
        )
    if record and record.state != "done":
        return "stopped", f"The run was {record.state}. It resumes from its finished results.", share
    if results.draft.has_changes:
        return "ready", "The data or settings have changed. These results are from before that.", share
    return "ready", outdated or ("Some results are missing." if share else "Not run yet."), share


def status_bar() -> html.Div:
    """The style sheet shows the parts that suit the state."""
    return html.Div(
        [
            html.Progress(id="status-share", max=1),
            html.Span(id="status-text", role="status"),
            html.Button("Cancel", id="cancel", className="button small"),
            html.Button("Run", id="resume", className="button small primary"),
        ],
        id="status",
        className="status done",
    )


@callback(Input("resume", "n_clicks"), State("study", "data"), prevent_initial_call=True)
def resume(_: Any, study_id: str) -> None:
    start(study_id)
    redraw()


@callback(Input("cancel", "n_clicks"), State("study", "data"), prevent_initial_call=True)
def cancel(_: Any, study_id: str) -> None:
    workspace().jobs.cancel(open_study(study_id).folder)
