"""Scores the vote on which of a descriptor's values are missing, which should say nothing about the target."""

import numpy as np
import pandas as pd

from somviz.compute.knn import prepare_target, score_features
from somviz.compute.parallel import Progress
from somviz.compute.ranking import interval, is_above_chance
from somviz.compute.scaling import profile_columns
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.voters import voters_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import Output, Results
from somviz.study.storage.arrays import Arrays

MOST_COLUMNS = 500
"""Those with the most gaps take part."""
GAPS = Output[str]("gaps")
_MEASURES = ["score", "low", "high", "chance", "above_chance"]


def _score(descriptor: Arrays, voters: Arrays, *, rivals: int, progress: Progress) -> Arrays:
    values = descriptor["values"]
    missing = profile_columns(values).missing
    columns = np.sort(np.argsort(-missing, kind="stable")[: min(np.count_nonzero(missing), MOST_COLUMNS)])
    pattern = np.isnan(np.asarray(values[:, columns])).astype(np.float32, order="C")
    found = score_features(pattern, prepare_target(len(pattern), **voters), progress)
    return dict(
        zip(_MEASURES, (found.score, *interval(found), found.chance, is_above_chance(found, rivals)), strict=True)
    )


SCORE = Step("gaps", 1, _score)


def _plan(plan: Plan) -> None:
    incomplete = {name: one for name, one in plan.manifest.studied.items() if one.missing and not one.twin_of}
    if voters := voters_task(plan):
        for name, stored in incomplete.items():
            options = {"rivals": len(incomplete)}
            plan.add(GAPS, name, Task(SCORE, (stored.part, voters), options, f"{name}: its missing values", 0.2))


@table("gaps", "How well each descriptor’s missing values alone predict the target", ["descriptor", *_MEASURES])
def gaps(results: Results) -> pd.DataFrame:
    """Returns the vote's score on the pattern of missing values, for each descriptor that has any."""
    rows = [(name, *(part[measure] for measure in _MEASURES)) for name, part in results.parts(GAPS)]
    return pd.DataFrame(rows, columns=["descriptor", *_MEASURES])


ANALYSIS = AnalysisSpec("gaps", 1, _plan, (SCORE,), (gaps,))
