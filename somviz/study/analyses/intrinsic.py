"""Estimates each descriptor's intrinsic dimension: by its correlation dimension, and by selecting columns."""

import time
from dataclasses import asdict

import numpy as np
import pandas as pd

from somviz.compute.fractal import CorrelationCurve, correlation_curve
from somviz.compute.knn import prepare_target
from somviz.compute.parallel import Progress
from somviz.compute.selection import select_for_target
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.scaling import scaled_task
from somviz.study.analyses.voters import voters_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import Output, Results
from somviz.study.storage.arrays import Arrays

SELECTED = range(12, 33)
"""Feature selection goes as far as the largest d that was asked for, within these bounds."""

FRACTALS = Output[str]("fractals")
SELECTIONS = Output[str]("selections")


def _selection(data: Arrays, voters: Arrays, *, most: int, progress: Progress) -> Arrays:
    """Selects columns. Its `columns` count the descriptor's constant ones too."""
    start = time.perf_counter()
    found = select_for_target(
        data["features"], prepare_target(len(data["features"]), **voters), max_features=most, progress=progress
    )
    columns = np.where(found.columns < 0, -1, data["kept"][found.columns])
    return asdict(found) | {"columns": columns, "seconds": time.perf_counter() - start}


def _fractal(data: Arrays, *, seed: int, progress: Progress) -> Arrays:
    return asdict(correlation_curve(data["features"], seed=seed))


SELECT = Step("selection", 2, _selection)
FRACTAL = Step("fractal", 1, _fractal, light=True)


def _plan(plan: Plan) -> None:
    settings, voters = plan.settings, voters_task(plan)
    for name, stored in plan.manifest.studied.items():
        data = scaled_task(plan, name)
        if settings.dims != ():
            plan.add(FRACTALS, name, Task(FRACTAL, (data,), {"seed": settings.seed}, f"{name}: fractal dimension", 0.2))
        if voters and settings.select:
            most = min(stored.varying_columns, SELECTED[-1], max([SELECTED[0], *(settings.dims or ())]))
            plan.add(SELECTIONS, name, Task(SELECT, (data, voters), {"most": most}, f"{name}: feature selection", 10))


@table("intrinsic_dimensions", "Estimates of each descriptor’s dimension", stored=False, reported=True)
def intrinsic_dimensions(results: Results) -> pd.DataFrame:
    """Returns the correlation dimension, and the size of the smallest subset of columns that is as good as the best."""
    fractals = dict(results.parts(FRACTALS, "dimension"))
    selections = dict(results.parts(SELECTIONS, "estimate"))
    rows = [
        (
            name,
            stored.columns,
            fractals.get(name, {}).get("dimension"),
            selections.get(name, {}).get("estimate") or None,
        )
        for name, stored in results.manifest.studied.items()
    ]
    found = pd.DataFrame(rows, columns=["descriptor", "columns", "fractal", "selection"])
    return found.astype({"fractal": float, "selection": "Int64"})


@table("selected_features", "The best subset of columns of each size", stored=False)
def selected_features(results: Results) -> pd.DataFrame:
    """Returns the best d columns that floating selection found, scored on objects that took no part in the choice."""
    rows = []
    for descriptor, found in results.parts(SELECTIONS):
        names = results.values(descriptor)["columns"]
        for d, columns in enumerate(found["columns"], 1):
            scores = [found[name][d - 1] for name in ("score", "low", "high", "choosing")]
            rows.append((descriptor, d, *scores, found["scored_on"], ", ".join(names[columns[:d]])))
    return pd.DataFrame(rows, columns=["descriptor", "d", "accuracy", "low", "high", "choosing", "scored", "columns"])


def correlation(results: Results, descriptor: str) -> CorrelationCurve:
    """Returns the points and the line that a descriptor's fractal dimension is read from."""
    return CorrelationCurve(**results.part(FRACTALS, descriptor, "fractal dimension of"))


ANALYSIS = AnalysisSpec("intrinsic", 2, _plan, (SELECT, FRACTAL), (intrinsic_dimensions, selected_features))
