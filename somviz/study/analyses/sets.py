"""Scores the pairs of the best descriptors, and finds the best weighted set of them."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from somviz.compute.knn import Score, prepare_target
from somviz.compute.parallel import Progress
from somviz.compute.ranking import aligned, interval, is_better, p_value
from somviz.compute.supervised.sets import score_sets
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.ranking import LEADER, SET_FIELDS, SETS, contenders, set_scores, verdict_of
from somviz.study.analyses.scaling import scaled_task
from somviz.study.analyses.voters import voters_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import SCORES, Results
from somviz.study.storage.arrays import Arrays

MOST_COMBINED = 8
AS_GOOD = 0.01
"""What a smaller set may lose."""


def _sets(voters: Arrays, *data: Arrays, progress: Progress) -> Arrays:
    tables = [one["features"] for one in data]
    found = score_sets(tables, prepare_target(len(tables[0]), **voters), progress)
    scores = [*found.pairs.values(), found.best.score, found.smaller.score]
    each = {f"each_{name}": np.array([getattr(score, name) for score in scores]) for name in SET_FIELDS}
    weights = np.array([found.best.weights, found.smaller.weights])
    return asdict(found.best.score) | each | {"pairs": np.array(list(found.pairs)), "set_weights": weights}


SCORE_SETS = Step("sets", 1, _sets)


def _plan(plan: Plan) -> None:
    voters, names = voters_task(plan), contenders(plan.manifest)
    if voters and len(names) > MOST_COMBINED:
        singles = plan.results_of([plan[SCORES][name] for name in names], "score") or []
        best = np.argsort([-single["score"] for single in singles], kind="stable")[:MOST_COMBINED]
        names = [names[index] for index in sorted(best)]
    if voters and len(names) > 1:
        needs = (voters, *(scaled_task(plan, name) for name in names))
        plan.add(SETS, tuple(names), Task(SCORE_SETS, needs, {}, "Pairs and the best set", 0.7 * len(names)))


_COLUMNS = [
    "descriptor",
    "weight",
    "score",
    "low",
    "high",
    "accuracy",
    "p",
    "verdict",
    "smaller_weight",
    "smaller_score",
]


@table("best_set", "The descriptors that do best together, and their weights", _COLUMNS)
def best_set(results: Results) -> pd.DataFrame:
    """Returns the members of the best set, heaviest first, with the set's score and its test against the leader.

    If fewer of them are as good, `smaller_weight` and `smaller_score` are those of that smaller set.
    """
    fair = contenders(results.manifest)
    singles = {name: Score(**part) for name, part in results.parts(SCORES) if name in fair}
    if not singles or not (results.all_finished(SCORES) and results.all_finished(SETS)):
        return pd.DataFrame(columns=_COLUMNS)
    leader = max(singles.values(), key=lambda score: score.score)
    members: tuple[str, ...] = tuple(singles)
    best, smaller, weights, p, verdict = leader, leader, np.ones((2, len(members))), np.nan, LEADER
    for members, part in results.parts(SETS):  # noqa: B007  there is one at most
        best, smaller = (aligned(score, leader) for score in set_scores(part)[-2:])
        weights, p = part["set_weights"], p_value(best, leader)
        verdict = verdict_of(best, leader, p)
    is_smaller = 1 < np.count_nonzero(weights[1]) < np.count_nonzero(weights[0])
    as_good = is_smaller and smaller.score >= best.score - AS_GOOD and not is_better(best, smaller)
    rows = [
        (name, weight, best.score, *interval(best), best.accuracy, p, verdict)
        + ((less, smaller.score) if as_good else (np.nan, np.nan))
        for name, weight, less in zip(members, *weights, strict=True)
        if weight
    ]
    return pd.DataFrame(rows, columns=_COLUMNS).sort_values("weight", ascending=False, kind="stable", ignore_index=True)


ANALYSIS = AnalysisSpec("sets", 1, _plan, (SCORE_SETS,), (best_set,))
