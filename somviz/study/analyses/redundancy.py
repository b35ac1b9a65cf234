"""Tells which descriptors say the same thing, and which hold others, from the descriptors themselves."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from somviz.compute.imbalance import FEWEST_OBJECTS, containment
from somviz.compute.leakage.copies import copies_in, joined
from somviz.compute.parallel import Progress
from somviz.compute.ranking import SIGNIFICANT, p_value
from somviz.compute.sampling import seeded_rows
from somviz.compute.scaling import fit_scaler
from somviz.model import Scaling
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.information import SATURATED, mutual_information
from somviz.study.analyses.ranking import scores_of
from somviz.study.analyses.scaling import planned_scaling
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import Output, Results
from somviz.study.storage.arrays import Arrays

HELD = 0.05
"""The information imbalance below which one descriptor holds another."""
LINEAR = 0.999
"""The share of one descriptor's variance from which it is a linear function of another."""
MOST_OBJECTS = 2_000
BOTH = "both"

CONTAINMENT = Output[tuple[str, ...]]("containment")
"""One result, about all the descriptors."""


def _sample(descriptor: Arrays, *, seed: int, progress: Progress) -> Arrays:
    return {"values": descriptor["values"][seeded_rows(len(descriptor["values"]), MOST_OBJECTS, seed)]}


def _measure(*descriptors: Arrays, scalings: Sequence[Sequence[Scaling]], progress: Progress) -> Arrays:
    samples = [descriptor["values"] for descriptor in descriptors]
    forms = [[fit_scaler(one, name).apply(one) for name in names] for one, names in zip(samples, scalings, strict=True)]
    # Or any two descriptors would agree that an object's nearest neighbour is its copy.
    groups = joined([copies_in(one, own[0], np.arange(len(one))) for one, own in zip(samples, forms, strict=True)])
    imbalance, linear = containment(forms, groups, progress)
    return {"imbalance": imbalance, "linear": linear}


SAMPLE = Step("containment_sample", 1, _sample)
MEASURE = Step("containment", 1, _measure)


def _plan(plan: Plan) -> None:
    studied, collection = plan.manifest.studied, plan.manifest.collection
    if len(studied) < 2 or not collection or collection.objects < FEWEST_OBJECTS:
        return
    # A table and its own PCA may be given different scalings, so any form that is fair to a descriptor may decide.
    scalings = [
        list(
            dict.fromkeys(
                [one.default_scaling, planned_scaling(plan, name), *([] if one.unscaled_warning else ["none"])]
            )
        )
        for name, one in studied.items()
    ]
    # One by one, so that the whole descriptors are never in memory together.
    samples = tuple(Task(SAMPLE, (one.part,), {"seed": plan.settings.seed}) for one in studied.values())
    task = Task(MEASURE, samples, {"scalings": scalings}, "Redundancy", 0.1 * len(studied))
    plan.add(CONTAINMENT, tuple(studied), task)


_COLUMNS = ["a", "b", "side", "shared", "gain", "p", "redundant", "contained", "a_to_b", "b_to_a"]


@table("redundancy", "Which descriptors are the same or hold another, and what each pair gains together", _COLUMNS)
def redundancy(results: Results) -> pd.DataFrame:
    """Returns a row per pair, the redundant first and then the most alike.

    `a_to_b` is the information imbalance: near 0 if a holds all of b, and near 1 if they are unrelated. `contained`
    is the member that the other holds, or `both`. `shared` is the adjusted mutual information of the smallest maps,
    and `gain` the pair's score less its better member's.
    """
    maps, scores = mutual_information(results).drop_duplicates(["a", "b"]), scores_of(results)
    of_maps = {
        (one.a, one.b): (one.side, one.adjusted if one.chance <= SATURATED else np.nan) for one in maps.itertuples()
    }

    def beats(names: tuple[str, ...], other: str, level: float = SIGNIFICANT) -> bool:
        if names not in scores or (other,) not in scores:
            return False
        return scores[names].score > scores[other,].score and p_value(scores[names], scores[other,]) < level

    rows = []
    for names, part in results.parts(CONTAINMENT):
        imbalance, is_linear = part["imbalance"], part["linear"] >= LINEAR
        holds = (imbalance < HELD) | is_linear
        for (i, a), (j, b) in combinations(enumerate(names), 2):
            better = max((a, b), key=lambda name: scores[name,].score if (name,) in scores else 0)
            held = [b] * int(holds[i, j]) + [a] * int(holds[j, i])
            worse = b if better == a else a
            # As strictly as the ranking, which might otherwise call the two level.
            if (
                len(held) == 2
                and beats((better,), worse, SIGNIFICANT / max(len(scores), 1))
                and not is_linear[i, j] & is_linear[j, i]
            ):
                held = [worse]
            keeper = better if len(held) == 2 else a if held == [b] else b
            if beats((a, b), keeper) or beats((better,), keeper):
                held = []
            gain = p = np.nan
            if (a, b) in scores:
                gain, p = scores[a, b].score - scores[better,].score, p_value(scores[a, b], scores[better,])
            contained = BOTH if len(held) == 2 else "".join(held)
            shared = of_maps.get((a, b), (None, np.nan))
            rows.append((a, b, *shared, gain, p, bool(held), contained, imbalance[i, j], imbalance[j, i]))
    rows.sort(key=lambda row: (not row[6], np.nan_to_num(row[-2] + row[-1], nan=np.inf)))
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"redundant": "boolean"})


ANALYSIS = AnalysisSpec("redundancy", 2, _plan, (SAMPLE, MEASURE), (redundancy,))
