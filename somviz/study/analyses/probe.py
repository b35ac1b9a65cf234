"""Scores a linear model on each descriptor. The ranking's table shows it beside the vote."""

from dataclasses import asdict

from somviz.compute.knn import prepare_target
from somviz.compute.parallel import Progress
from somviz.compute.supervised.probe import linear_probe
from somviz.study.analyses.base import AnalysisSpec, Plan
from somviz.study.analyses.ranking import PROBES
from somviz.study.analyses.scaling import scaled_task
from somviz.study.analyses.voters import voters_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.storage.arrays import Arrays


def _probe(data: Arrays, voters: Arrays, *, progress: Progress) -> Arrays:
    """Returns the fields of its score, and each of the scored objects' `likeliest` classes with `probabilities`."""
    found = linear_probe(data["features"], prepare_target(len(data["features"]), **voters), progress)
    return asdict(found.score) | {"likeliest": found.classes, "probabilities": found.probabilities}


PROBE = Step("probe", 1, _probe, light=True)


def _plan(plan: Plan) -> None:
    if voters := voters_task(plan):
        for name in plan.manifest.studied:
            plan.add(PROBES, name, Task(PROBE, (scaled_task(plan, name), voters), {}, f"{name}: linear probe", 0.3))


ANALYSIS = AnalysisSpec("probe", 1, _plan, (PROBE,))
