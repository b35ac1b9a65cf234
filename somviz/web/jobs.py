"""Starts a study's job, and finds its latest one."""

from collections.abc import Callable

from dash import Input, Output, callback, set_props

from somviz.jobs.records import Record
from somviz.jobs.training import train
from somviz.model import InputError
from somviz.study import edits
from somviz.study.results import Results
from somviz.study.storage.manifest import Manifest
from somviz.web.auth.permissions import is_view_only, open_study
from somviz.web.auth.quotas import allowance_for, read_within_quota
from somviz.web.workspace import workspace

callback(Output("job-ended", "data"), Input("launch", "data"), background=True, prevent_initial_call=True)(train)


def start(study_id: str) -> None:
    """Admits a job, and has the page fire the background callback that runs it."""
    study = open_study(study_id)
    if obstacle := read_within_quota(study_id).obstacle:
        raise InputError(obstacle)
    record = workspace().jobs.admit(study.folder, allowance_for(study_id))
    set_props("launch", {"data": {"study": study_id, "job": record.job}})


def start_with(study_id: str, change: Callable[[Manifest], Manifest]) -> None:
    """Runs the study with one change and no other. If the run is refused, the study stays as it was."""

    def only_change(manifest: Manifest) -> Manifest:
        if manifest.has_changes:
            raise InputError("This study has changes that have not been run. Run or discard them first.")
        return change(manifest)

    study = open_study(study_id)
    study.edit(only_change)
    try:
        start(study_id)
    except BaseException:
        study.edit(edits.discard_changes)
        raise


def authorise(launch: dict[str, str]) -> Record:
    """Returns the record of the job that `start` admitted, or raises InputError."""
    record = workspace().jobs.of_study(open_study(launch["study"]).folder)
    if not record or (record.job, record.state) != (launch["job"], "starting"):
        raise InputError("This job was not admitted, or has already started.")
    return record


def latest(results: Results) -> Record | None:
    """Returns the study's latest job. To a viewer of finished results there is none: it would be a draft's."""
    if is_view_only(results.study) and results.share_finished == 1:
        return None
    return workspace().jobs.of_study(results.study.folder)
