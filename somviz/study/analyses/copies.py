"""Finds the objects that are copies of each other in each descriptor, so that they do not vote for each other."""

import numpy as np

from somviz.compute.knn import prepare_target
from somviz.compute.leakage.copies import copies_in, joined, within_classes
from somviz.compute.parallel import Progress
from somviz.model import Scaling
from somviz.study.analyses.base import AnalysisSpec, Plan
from somviz.study.analyses.scaling import fitted_scaler
from somviz.study.analyses.voters import COPIES, voters_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.storage.arrays import Arrays


def _find(descriptor: Arrays, voters: Arrays, *, scaling: Scaling, progress: Progress) -> Arrays:
    """Gives the `count` of objects with a copy outside their group and, if there are any, `groups` that join them."""
    values = descriptor["values"]
    target = prepare_target(len(values), **voters)
    clumps = copies_in(values, fitted_scaler(descriptor, scaling).apply(values), target.objects, progress)
    groups = joined([target.groups, within_classes(clumps, target)])
    count = np.count_nonzero(np.bincount(groups)[groups] > np.bincount(target.groups)[target.groups])
    return {"count": count, "groups": groups} if count else {"count": 0}


FIND = Step("copies", 1, _find)


def _plan(plan: Plan) -> None:
    if plan.settings.group_copies and (voters := voters_task(plan)):
        tasks = {
            name: Task(FIND, (stored.part, voters), {"scaling": stored.default_scaling}, f"{name}: copies", 0.1)
            for name, stored in plan.manifest.studied.items()
        }
        plan.results_of([plan.add(COPIES, name, task) for name, task in tasks.items()], "count")


ANALYSIS = AnalysisSpec("copies", 1, _plan, (FIND,))
