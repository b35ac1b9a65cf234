"""Finds doubtful labels and, if asked, predicts every object and not just those that the scores come from."""

from dataclasses import replace
from typing import Any

import numpy as np

from somviz.compute.explain.doubt import (
    NEIGHBOURS,
    Opinion,
    label_doubts,
    neighbours_opinion,
    neighbours_space,
    value_doubts,
)
from somviz.compute.knn import Score, Target, prepare_target, score_features
from somviz.compute.knn.neighbours import nearest_neighbours
from somviz.compute.knn.target import MOST_SCORED, take_rows
from somviz.compute.parallel import Progress
from somviz.compute.supervised.probe import linear_probe
from somviz.compute.supervised.sets import score_set
from somviz.study.analyses.base import AnalysisSpec, Plan
from somviz.study.analyses.ranking import PROBES, SETS, contenders
from somviz.study.analyses.scaling import scaled_task
from somviz.study.analyses.voters import voters_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import SCORES, Output
from somviz.study.storage.arrays import Arrays

ALL_VOTES = Output[str]("all_votes")
ALL_BY_SET = Output[str]("all_by_set")
DOUBTS = Output[str]("doubts")


def _target(data: Arrays, voters: Arrays, everyone: bool = True) -> Target:
    target = prepare_target(data["features"].shape[0], **voters)
    return replace(target, objects=np.unique(target.owners)) if everyone and target.can_be_scored else target


def _per_object(score: Score) -> dict[str, Any]:
    return {name: getattr(score, name) for name in ("owners", "classes", "scores", "predicted")}


def _vote_on_all(data: Arrays, voters: Arrays, *, progress: Progress) -> Arrays:
    return _per_object(score_features(data["features"], _target(data, voters), progress))


def _set_on_all(voters: Arrays, sets: Arrays, *data: Arrays, progress: Progress) -> Arrays:
    tables = [one["features"] for one in data]
    return _per_object(score_set(tables, sets["set_weights"][0], _target(data[0], voters), progress))


def _probe_on_all(data: Arrays, voters: Arrays, *, progress: Progress) -> Arrays:
    found = linear_probe(data["features"], _target(data, voters), progress)
    return _per_object(found.score) | {"likeliest": found.classes, "probabilities": found.probabilities}


def _neighbours_classes(data: Arrays, voters: Arrays, *, everyone: bool, progress: Progress) -> Arrays:
    """Returns the classes of each scored object's nearest voters."""
    target = _target(data, voters, everyone)
    own, features = target.renumbered(), neighbours_space(take_rows(data["features"], target.voters))
    found = nearest_neighbours(
        features, NEIGHBOURS, queries=own.objects, groups=own.groups, seed=own.seed, progress=progress
    )[1]
    return {"likeliest": np.where(found < 0, -1, own.classes[found]).astype(np.int32)}


def _doubt(voters: Arrays, *models: Arrays, progress: Progress) -> Arrays:
    """Joins the models' held-out predictions. The last is a probe, which names the objects."""
    objects, labels = models[-1]["owners"], models[-1]["classes"]
    if not len(objects):
        doubt, rival = np.empty(0), labels
    elif voters["quantity"] is not None:
        doubt = value_doubts(voters["quantity"][objects], np.array([one["predicted"] for one in models]))
        rival = np.full(len(objects), -1)
    else:
        opinions = [
            Opinion(one["likeliest"], one["probabilities"])
            if "probabilities" in one
            else neighbours_opinion(one["likeliest"])
            for one in models
        ]
        doubt, rival = label_doubts(labels, opinions, len(voters["starts"]) - 1)
    return {"objects": objects, "doubt": doubt, "rival": rival}


VOTE_ON_ALL = Step("vote_on_all", 1, _vote_on_all)
SET_ON_ALL = Step("set_on_all", 1, _set_on_all)
PROBE_ON_ALL = Step("probe_on_all", 1, _probe_on_all)
NEIGHBOURS_CLASSES = Step("neighbours_classes", 1, _neighbours_classes, light=True)
DOUBT = Step("doubt", 1, _doubt, light=True)


def _plan(plan: Plan) -> None:
    labelling, collection = plan.manifest.labelling, plan.manifest.collection
    if not (labelling and collection and (voters := voters_task(plan))):
        return
    everyone = plan.settings.predict_all and collection.objects > MOST_SCORED
    inputs = {name: (scaled_task(plan, name), voters) for name in plan.manifest.studied}
    for name in inputs if everyone else ():
        plan.add(ALL_VOTES, name, Task(VOTE_ON_ALL, inputs[name], {}, f"{name}: predicting all objects", 3))
    if labelling.overlapping:
        return
    for names, sets in plan[SETS].items() if everyone else ():
        needs = (voters, sets, *(inputs[name][0] for name in names))
        plan.add(ALL_BY_SET, "", Task(SET_ON_ALL, needs, {}, "The best set: predicting all objects", 3))
    models = []
    for name in contenders(plan.manifest) or inputs:
        label = f"{name}: doubtful labels"
        if labelling.is_quantity:
            models.append(plan[ALL_VOTES if everyone else SCORES][name])
        else:
            models.append(plan.save(Task(NEIGHBOURS_CLASSES, inputs[name], {"everyone": everyone}, label, 0.3)))
        models.append(plan.save(Task(PROBE_ON_ALL, inputs[name], {}, label)) if everyone else plan[PROBES][name])
    plan.add(DOUBTS, "", Task(DOUBT, (voters, *models), {}, "Doubtful labels", 0.1))


ANALYSIS = AnalysisSpec("predictions", 1, _plan, (VOTE_ON_ALL, SET_ON_ALL, PROBE_ON_ALL, NEIGHBOURS_CLASSES, DOUBT))
