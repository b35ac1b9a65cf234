"""Ranks descriptors by how well a vote of neighbours predicts the target, beside their pairs and linear probes."""

from dataclasses import asdict, fields, replace

import numpy as np
import pandas as pd

from somviz.compute.knn import Score, prepare_target, score_features
from somviz.compute.parallel import Progress
from somviz.compute.ranking import SIGNIFICANT, aligned, by_class, holm, interval, is_above_chance, p_value
from somviz.compute.supervised.scalings import score_scaled
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.scaling import CHOICES, known_of, scaled_task, scaling_of
from somviz.study.analyses.voters import voters_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import SCORES, Output, Results
from somviz.study.storage.arrays import Arrays
from somviz.study.storage.manifest import Manifest

FEWEST_CONFUSED = 5
"""Objects, below which a confusion is an accident."""
LEADER, BETTER, LEVEL, WORSE, SAW_LABELS = "leader", "better", "not distinguishable", "worse", "saw the labels"
SET_FIELDS = ("score", "accuracy", "recall", "scores")
"""The fields of a score that are saved for each pair and set. The others are saved once."""

PROBES = Output[str]("probes")
SETS = Output[tuple[str, ...]]("sets")
"""One result, about the descriptors that were combined."""


def _score(data: Arrays, voters: Arrays, *, progress: Progress) -> Arrays:
    features = data["features"]
    return asdict(score_features(features, prepare_target(len(features), **voters), progress))


def _score_choice(descriptor: Arrays, choice: Arrays, voters: Arrays, *, progress: Progress) -> Arrays:
    values, target = descriptor["values"], prepare_target(len(descriptor["values"]), **voters)
    chosen = choice["candidates"].tolist(), choice["held_out"]
    return asdict(score_scaled(values, target, *chosen, progress, **known_of(descriptor)))


SCORE = Step("score", 2, _score)
SCORE_CHOICE = Step("score_choice", 1, _score_choice)


def contenders(manifest: Manifest) -> list[str]:
    """Lists the descriptors that may win: those that did not see the labels."""
    labelling = manifest.labelling
    return [
        name for name, stored in manifest.studied.items() if labelling and labelling.origin not in stored.saw_labels
    ]


def _plan(plan: Plan) -> None:
    if not (voters := voters_task(plan)):
        return
    for name in plan.manifest.studied:
        data, choice = scaled_task(plan, name), plan[CHOICES].get(name)
        step, needs = (SCORE_CHOICE, (data.needs[0], choice, voters)) if choice else (SCORE, (data, voters))
        plan.add(SCORES, name, Task(step, needs, {}, f"{name}: the vote", 0.5))


def score_in(part: Arrays) -> Score:
    """Returns the score that a result holds among its other arrays."""
    return Score(**{field.name: part[field.name] for field in fields(Score)})


def set_scores(part: Arrays) -> list[Score]:
    """Returns the scores in a result of `SETS`: one for each pair, then the best set's and the smaller set's."""
    each = zip(*(part[f"each_{name}"] for name in SET_FIELDS), strict=True)
    return [replace(score_in(part), **dict(zip(SET_FIELDS, values, strict=True))) for values in each]


def scores_of(results: Results) -> dict[tuple[str, ...], Score]:
    """Returns the finished scores of descriptors and pairs. A pair is only ever given beside its members."""
    scores: dict[tuple[str, ...], Score] = {(name,): Score(**part) for name, part in results.parts(SCORES)}
    if results.all_finished(SCORES) and (leader := _leader(results, scores)):
        for names, part in results.parts(SETS):
            pairs = zip(part["pairs"], set_scores(part), strict=False)
            scores |= {(names[a], names[b]): aligned(score, scores[leader]) for (a, b), score in pairs}
    return scores


def _leader(results: Results, scores: dict[tuple[str, ...], Score]) -> tuple[str, ...] | None:
    singles = [(name,) for name in contenders(results.manifest) if (name,) in scores]
    return max(singles, key=lambda names: scores[names].score, default=None)


def verdict_of(score: Score, leader: Score, p: float) -> str:
    return LEVEL if not p < SIGNIFICANT else BETTER if score.score > leader.score else WORSE


_FIGURES = ["descriptors", "score", "low", "high", "recall", "chance", "size", "p", "verdict", "a", "b", "measure"]
_OF_PROBES = ["linear", "linear_p", "linear_above_chance"]
_COLUMNS = [*_FIGURES, "accuracy", "above_chance", "scaling", *_OF_PROBES]


@table("ranking", "Descriptors and pairs by score, with intervals and verdicts", _COLUMNS)
def ranking(results: Results) -> pd.DataFrame:
    """Returns descriptors and pairs, best first, each compared with the leading single descriptor.

    `p` has Holm's correction over all those comparisons, and so has `linear_p`, which compares the linear probes.
    `above_chance` allows for the choice among the descriptors. One that saw the labels comes last.
    """
    scores, fair = scores_of(results), contenders(results.manifest)
    leader, count = _leader(results, scores), max(len(fair), 1)
    probes: dict[tuple[str, ...], Score] = {(name,): score_in(part) for name, part in results.parts(PROBES)}

    def compared(found: dict[tuple[str, ...], Score]) -> dict[tuple[str, ...], float]:
        rivals = [names for names in found if names[0] in fair and names != leader] if leader in found else []
        return dict(zip(rivals, holm([p_value(found[names], found[leader or ()]) for names in rivals]), strict=True))

    p, linear_p, rows = compared(scores), compared(probes), []
    for names, one in scores.items():
        verdict = LEADER if names == leader else SAW_LABELS
        if leader and names in p:
            verdict = verdict_of(one, scores[leader], p[names])
        probe, scaling = probes.get(names), scaling_of(results, names[0]) if len(names) == 1 else None
        row = ["+".join(names), one.score, *interval(one), one.recall, one.chance, len(names), p.get(names, np.nan)]
        row += [verdict, *[*names, None][:2], one.measure, one.accuracy, is_above_chance(one, count), scaling]
        row += [probe.score if probe else np.nan, linear_p.get(names, np.nan), probe and is_above_chance(probe, count)]
        rows.append(row)
    found = pd.DataFrame(rows, columns=_COLUMNS).astype({"score": float, "linear_above_chance": "boolean"})
    return found.iloc[np.lexsort((-found["score"], found["verdict"] == SAW_LABELS))].reset_index(drop=True)


_OF_CLASSES = ["score", "chance", "above_chance", "judgeable"]
_CLASS_COLUMNS = ["descriptor", "class", "count", *_OF_CLASSES, "counted"]


@table("classes", "Each class’s score on each descriptor, beside chance", _CLASS_COLUMNS)
def class_scores(results: Results) -> pd.DataFrame:
    """Returns each class's score on each descriptor. A quantity has none.

    A class that is not `judgeable` is too small to clear chance, and one that is not `counted` has no possible voter.
    """
    classes, rows = list(results.class_sizes.items())[1:], []
    for descriptor, part in results.parts(SCORES) if results.measure != "r2" else ():
        found, counted = by_class(Score(**part)), np.bincount(part["classes"], part["weights"], len(classes)) > 0
        figures = zip(classes, *(getattr(found, name) for name in _OF_CLASSES), counted, strict=True)
        rows += [(descriptor, *named, *values) for named, *values in figures]
    return pd.DataFrame(rows, columns=_CLASS_COLUMNS)


def small_classes(results: Results) -> list[str]:
    """Lists the classes that are too small to judge: they would not clear chance even if they lay apart."""
    found = class_scores(results)
    judgeable = found.groupby("class", sort=False)["judgeable"].any()
    return [name for name, size in results.class_sizes.items() if not judgeable.get(name, size > 1)]


_CONFUSION_COLUMNS = ["descriptor", "class", "confused_with", "share", "objects"]


@table("confusions", "Pairs of classes that are taken for each other", _CONFUSION_COLUMNS)
def confusions(results: Results) -> pd.DataFrame:
    """Returns pairs of classes, by the `share` of their objects that the vote gives to the other.

    The leader's come first, and then the worst.
    """
    names, rows = list(results.class_sizes)[1:], []
    scores: dict[tuple[str, ...], Score] = {key: one for key, one in scores_of(results).items() if len(key) == 1}
    for (descriptor,), one in scores.items():
        scored = np.bincount(one.classes, minlength=len(names))
        source, target = one.confused_from, one.confused_to
        mistaken = pd.Series(one.confused_share * scored[source])
        for (a, b), objects in mistaken.groupby([np.minimum(source, target), np.maximum(source, target)]).sum().items():
            if round(objects, 6) >= FEWEST_CONFUSED:
                rows.append((descriptor, names[a], names[b], objects / (scored[a] + scored[b]), objects))
    leader = _leader(results, scores)
    rows.sort(key=lambda row: (row[:1] != leader, -row[3]))
    return pd.DataFrame(rows, columns=_CONFUSION_COLUMNS)


ANALYSIS = AnalysisSpec("ranking", 2, _plan, (SCORE, SCORE_CHOICE), (ranking, class_scores, confusions))
