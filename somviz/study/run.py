"""Runs a study's analyses, and records the run in its manifest."""

from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING

from somviz.study.analyses.base import Plan
from somviz.study.execution.tasks import Report, Runner, run_tasks, within
from somviz.study.identity import next_register
from somviz.study.plan import TABLES, VERSIONS, plan_study
from somviz.study.results import Results, sides_of
from somviz.study.storage.arrays import key_of
from somviz.study.storage.manifest import Manifest, StoredResult, StoredRun

if TYPE_CHECKING:
    from somviz.study.study import Study

_STAGE_SHARE = 0.2
"""Of what is left of the progress bar, for tasks that must run before the rest can be planned."""
_LIGHT_CELLS = 2**24
"""Of all descriptors, up to which a study's tasks run side by side."""


def run_analyses(study: "Study", report: Report, runner: Runner) -> None:
    """Computes the draft's results. They replace a finished run's only when they are all there."""
    manifest, start = study.manifest(), 0.0
    register = next_register(Results(study, manifest), Results(study, replace(manifest, run=None)))
    objects = manifest.collection.objects if manifest.collection else 0
    light = objects * sum(stored.columns for stored in manifest.studied.values()) <= _LIGHT_CELLS
    while True:
        plan = plan_study(manifest, study.parts)
        run = replace(record_of(plan), register=register)
        study.edit(lambda latest: _showing(latest, run))  # noqa: B023  called at once
        if not plan.awaited:
            break
        last, span = max(map(plan.tasks.index, plan.awaited)), _STAGE_SHARE * (1 - start)
        run_tasks(plan.tasks[: last + 1], study.parts, within(report, start, span), runner, light=light)
        start += span
    run_tasks(plan.tasks, study.parts, within(report, start, 1 - start), runner, light=light)
    report(1, "Done")

    results, key = Results(study, replace(manifest, run=run)), key_of("tables", run)
    if key not in study.parts.saved():
        study.parts.save(key, {table.name: table.build(results) for table in TABLES.values() if table.stored})
    study.edit(lambda latest: replace(latest, run=replace(run, finished=True, tables=key)))


def record_of(plan: Plan) -> StoredRun:
    """Returns the record of a run of this plan that has not finished."""
    manifest = plan.manifest
    results = [
        StoredResult(name, about, task.key) for name, tasks in plan.outputs.items() for about, task in tasks.items()
    ]
    named = {result.key for result in results}
    results += [StoredResult("", "", task.key) for task in plan.tasks if task.key not in named]
    return StoredRun(
        manifest.inputs, manifest.settings, sides_of(manifest), version("somviz"), VERSIONS, tuple(results)
    )


def _showing(manifest: Manifest, run: StoredRun) -> Manifest:
    return manifest if manifest.run and manifest.run.finished else replace(manifest, run=run)
