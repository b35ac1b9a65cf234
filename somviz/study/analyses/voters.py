"""Who votes and how: the study's target, as every analysis that scores it is given it."""

from typing import Any

import numpy as np

from somviz.compute.leakage.copies import joined
from somviz.study.analyses.base import Plan
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import Output
from somviz.study.storage.arrays import Arrays


def _voters(labelling: Arrays, groups: Arrays | None = None, *, progress: Any, **options: Any) -> Arrays:
    """Returns the keywords of `prepare_target`."""
    classes = {"starts": labelling["starts"], "members": labelling["members"], "quantity": labelling.get("quantity")}
    return classes | {"groups": groups["codes"] if groups else None} | options


def _sample_voters(everyone: Arrays, sample: Arrays, **_: Any) -> Arrays:
    """Returns the same classes, even those that the sample misses, among its objects."""
    objects = sample["objects"]
    inside = np.isin(everyone["members"], objects)
    starts = np.append(0, np.cumsum(inside))[everyone["starts"]]
    members = np.searchsorted(objects, everyone["members"][inside])
    by_object = {name: everyone[name][objects] for name in ("groups", "quantity") if everyone[name] is not None}
    return {**everyone, "starts": starts, "members": members, **by_object}


def _with_copies(voters: Arrays, *copies: Arrays, **_: Any) -> Arrays:
    return {**voters, "groups": joined([found["groups"] for found in copies])}


COPIES = Output[str]("copies")
WITH_COPIES = Step("voters_with_copies", 1, _with_copies)
VOTERS = Step("voters", 2, _voters)
SAMPLE_VOTERS = Step("sample_voters", 2, _sample_voters)


def voters_task(plan: Plan, descriptor: str | None = None) -> Task | None:
    """Returns the task that gives the keywords of `prepare_target`, or None if nothing can be scored.

    Objects that are copies in any descriptor are one group or, if a `descriptor` is named, only those in it.
    """
    manifest, labelling, settings = plan.manifest, plan.manifest.labelling, plan.settings
    if not labelling or manifest.why_no_scores:
        return None
    needs = (labelling.part, manifest.groups.part) if manifest.groups else (labelling.part,)
    options = {"k": settings.k, "seed": settings.seed, "balanced": settings.balance}
    voters = Task(VOTERS, needs, {"overlapping": labelling.overlapping, **options})
    voters = Task(SAMPLE_VOTERS, (voters, manifest.sample.part)) if manifest.sample else voters
    searched = [task for name, task in plan[COPIES].items() if descriptor in (None, name) and task not in plan.awaited]
    copies = [task for task in searched if plan.parts.load(task.key, "count")["count"]]
    return Task(WITH_COPIES, (voters, *copies)) if copies else voters
