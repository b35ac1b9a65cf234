"""Ranks descriptors, and pairs of them, by how well a vote of neighbours keeps the classes together."""

from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from somviz.compute.knn import Score, score_classes
from somviz.compute.parallel import Progress
from somviz.compute.ranking import by_class, holm, interval, join, p_value
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.scaling import scaled_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import Output, Results
from somviz.study.storage.arrays import Arrays
from somviz.study.storage.manifest import Manifest

SIGNIFICANT = 0.05
MOST_PAIRED = 8
FEWEST_CONFUSED = 5
"""Objects, below which a confusion is an accident."""
LEADER, BETTER, LEVEL, WORSE, SAW_LABELS = "leader", "better", "not distinguishable", "worse", "saw the labels"

SCORES = Output[str]("scores")
PAIR_SCORES = Output[tuple[str, str]]("pair_scores")


def _voters(
    labelling: Arrays, groups: Arrays | None = None, *, overlapping: bool, k: int, seed: int, **_: Any
) -> Arrays:
    """Who votes and how, as the arguments that every scoring function takes."""
    classes = {"starts": labelling["starts"], "members": labelling["members"], "overlapping": overlapping}
    return classes | {"groups": groups["codes"] if groups else None, "k": k, "seed": seed}


def _sample_voters(everyone: Arrays, sample: Arrays, **_: Any) -> Arrays:
    """The same classes, even those that the sample misses, among its objects."""
    objects, groups = sample["objects"], everyone["groups"]
    inside = np.isin(everyone["members"], objects)
    starts = np.append(0, np.cumsum(inside))[everyone["starts"]]
    members = np.searchsorted(objects, everyone["members"][inside])
    return {**everyone, "starts": starts, "members": members, "groups": None if groups is None else groups[objects]}


def _score(data: Arrays, voters: Arrays, *, progress: Progress) -> Arrays:
    return asdict(score_classes(data["features"], **voters, progress=progress))


def _pair_score(a: Arrays, b: Arrays, voters: Arrays, *, progress: Progress) -> Arrays:
    return _score({"features": join(a["features"], b["features"])}, voters, progress=progress)


VOTERS = Step("voters", 1, _voters)
SAMPLE_VOTERS = Step("sample_voters", 1, _sample_voters)
SCORE = Step("score", 1, _score)
PAIR_SCORE = Step("pair_score", 1, _pair_score)


def voters_task(plan: Plan) -> Task | None:
    """Returns the task that says who votes and how, or None if nothing can be scored."""
    manifest, labelling = plan.manifest, plan.manifest.labelling
    if not labelling or manifest.why_no_scores:
        return None
    needs = (labelling.part, manifest.groups.part) if manifest.groups else (labelling.part,)
    voters = Task(
        VOTERS, needs, {"overlapping": labelling.overlapping, "k": plan.settings.k, "seed": plan.settings.seed}
    )
    return Task(SAMPLE_VOTERS, (voters, manifest.sample.part)) if manifest.sample else voters


def contenders(manifest: Manifest) -> list[str]:
    """Lists the descriptors that may win: those that did not see the labels."""
    labelling = manifest.labelling
    return [name for name, stored in manifest.studied.items() if labelling and labelling.name not in stored.saw_labels]


def _plan(plan: Plan) -> None:
    if not (voters := voters_task(plan)):
        return
    data = {name: scaled_task(plan, name) for name in plan.manifest.studied}
    for name in data:
        plan.add(SCORES, name, Task(SCORE, (data[name], voters), {}, f"{name}: all columns", 0.3))
    paired = contenders(plan.manifest)
    if len(paired) > MOST_PAIRED:
        singles = plan.results_of([plan[SCORES][name] for name in paired], "score") or []
        best = np.argsort([-single["score"] for single in singles], kind="stable")[:MOST_PAIRED]
        paired = [paired[index] for index in sorted(best)]
    for a, b in combinations(paired, 2):
        plan.add(PAIR_SCORES, (a, b), Task(PAIR_SCORE, (data[a], data[b], voters), {}, f"{a} with {b}", 0.4))


def scores_of(results: Results) -> dict[tuple[str, ...], Score]:
    """Returns the finished scores of descriptors and pairs. A pair is only ever given beside its members."""
    scores: dict[tuple[str, ...], Score] = {(name,): Score(**part) for name, part in results.parts(SCORES)}
    pairs = results.parts(PAIR_SCORES) if results.all_finished(SCORES) else ()
    return scores | {names: Score(**part) for names, part in pairs}


@table("ranking", "Descriptors and pairs by score, with intervals and verdicts")
def ranking(results: Results) -> pd.DataFrame:
    """Returns descriptors and pairs, best first, each compared with the leading single descriptor.

    `p` has Holm's correction over all those comparisons. A descriptor that saw the labels comes last.
    """
    scores = scores_of(results)
    rows = [("+".join(names), one.score, *interval(one), one.recall, one.chance, len(names))
            for names, one in scores.items()]  # fmt: skip
    found = pd.DataFrame(rows, columns=["descriptors", "score", "low", "high", "recall", "chance", "size"])
    fair = [names for names in scores if names[0] in contenders(results.manifest)]
    leader = max((names for names in fair if len(names) == 1), key=lambda names: scores[names].score, default=None)
    rivals = [names for names in fair if names != leader]
    raw = [p_value(scores[names], scores[leader]) for names in rivals] if leader else []
    p = dict(zip(rivals, holm(raw), strict=True)) if raw else {}

    def verdict(names: tuple[str, ...]) -> str:
        if not leader or names not in p:
            return LEADER if names == leader else SAW_LABELS
        if not p[names] < SIGNIFICANT:
            return LEVEL
        return BETTER if scores[names].score > scores[leader].score else WORSE

    found = found.assign(p=[p.get(names, np.nan) for names in scores], verdict=list(map(verdict, scores)))
    found = found.assign(a=[names[0] for names in scores], b=[[*names, None][1] for names in scores])
    order = np.lexsort((-found["score"], found["verdict"] == SAW_LABELS))
    return found.iloc[order].reset_index(drop=True).assign(measure=results.measure)


@table("classes", "Each class’s score on each descriptor, beside chance")
def class_scores(results: Results) -> pd.DataFrame:
    """Returns each class's score on each descriptor. One that is not `judgeable` is too small to clear chance."""
    columns = ["score", "chance", "above_chance", "judgeable"]
    classes = list(results.class_sizes.items())[1:]
    rows = [
        (descriptor, *named, *values)
        for descriptor, part in results.parts(SCORES)
        for found in [by_class(Score(**part))]
        for named, *values in zip(classes, *(getattr(found, name) for name in columns), strict=True)
    ]
    return pd.DataFrame(rows, columns=["descriptor", "class", "count", *columns])


@table("confusions", "Pairs of classes that are taken for each other")
def confusions(results: Results) -> pd.DataFrame:
    """Returns pairs of classes, by the `share` of their objects that the vote gives to the other. Worst first."""
    names = list(results.class_sizes)[1:]
    rows = []
    for descriptor, part in results.parts(SCORES):
        scored = np.bincount(part["classes"], minlength=len(names))
        source, target = part["confused_from"], part["confused_to"]
        mistaken = pd.Series(part["confused_share"] * scored[source])
        for (a, b), objects in mistaken.groupby([np.minimum(source, target), np.maximum(source, target)]).sum().items():
            if round(objects, 6) >= FEWEST_CONFUSED:
                rows.append((descriptor, names[a], names[b], objects / (scored[a] + scored[b]), objects))
    found = pd.DataFrame(rows, columns=["descriptor", "class", "confused_with", "share", "objects"])
    return found.sort_values("share", ascending=False, kind="stable", ignore_index=True)


ANALYSIS = AnalysisSpec(
    "ranking", 1, _plan, (VOTERS, SAMPLE_VOTERS, SCORE, PAIR_SCORE), (ranking, class_scores, confusions)
)
