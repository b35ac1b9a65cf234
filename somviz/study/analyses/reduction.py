"""Scores each reducer at each d, and tells how few dimensions will do."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.folds import score_held_out
from somviz.compute.knn import Score, prepare_target
from somviz.compute.parallel import Progress
from somviz.compute.ranking import interval, p_value
from somviz.compute.reducers import LARGEST_LATTICE, fit_reducer
from somviz.compute.scaling import fit_scaler
from somviz.model import Scaling
from somviz.settings import Settings
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.intrinsic import SELECTIONS, selected_features
from somviz.study.analyses.ranking import SCORE, SCORES, SIGNIFICANT, voters_task
from somviz.study.analyses.scaling import scaled, scaled_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import Output, Results, require
from somviz.study.storage.arrays import Arrays

Matrix = NDArray[np.floating]

REDUCERS = {"pca": 0.1, "som": 1, "afn": 3}
"""Each with its rough cost."""
SELECTION = "selection"
METHODS = {**{method: method.upper() for method in REDUCERS}, SELECTION: "Selection"}
"""Each curve, with the name that is shown."""
_COLUMNS = [
    *("descriptor", "method", "d", "accuracy", "low", "high", "recall", "chance", "all_columns", "p", "seconds"),
    *("converged", "split", "scored", "measure", "held_out", "columns"),
]


class Point(NamedTuple):
    """One point of a curve."""

    descriptor: str
    method: str
    d: int


REDUCTIONS = Output("reductions", Point._make)
POINTS = Output("points", Point._make)


def _held_out_score(
    descriptor: Arrays, voters: Arrays, *, scaling: Scaling, reducer: dict[str, Any] | None, progress: Progress
) -> Arrays:
    """The scaling, too, sees only the training folds. With no reducer, all columns are scored."""

    def fit(training: Matrix, progress: Progress) -> Callable[[Matrix], Matrix]:
        scaler = fit_scaler(training, scaling)
        features = scaler.apply(training)
        if not features.shape[1]:
            return lambda values: np.zeros((len(values), 1))
        if not reducer:
            return scaler.apply
        # A column may vary only outside these folds.
        fitted = fit_reducer(features, **reducer | {"d": min(reducer["d"], features.shape[1])}, progress=progress)
        return lambda values: fitted.transform(scaler.apply(values))

    values = descriptor["values"]
    return asdict(score_held_out(values, prepare_target(len(values), **voters), fit, progress))


def _point(scored: Arrays, full: Arrays, *, progress: Progress) -> Arrays:
    """What a curve shows of a score: the per-object values are needed only to compare it with all columns."""
    reached, target = Score(**scored), Score(**full)
    low, high = interval(reached)
    return {
        **{name: scored[name] for name in ("score", "recall", "chance")},
        "low": low,
        "high": high,
        "scored": len(reached.objects),
        "all_columns": target.score,
        "p": p_value(reached, target),
    }


def _reduced(data: Arrays, *, progress: Progress, **reducer: Any) -> Arrays:
    start = time.perf_counter()
    fitted = fit_reducer(data["features"], **reducer, progress=progress)
    seconds = time.perf_counter() - start
    return {"features": fitted.features, "seconds": seconds, "losses": fitted.losses, "converged": fitted.converged}


HELD_OUT_SCORE = Step("held_out_score", 1, _held_out_score)
POINT = Step("point", 1, _point)
REDUCE = Step("reduced", 1, _reduced)


def _plan(plan: Plan) -> None:
    if voters := voters_task(plan):
        for name, stored in plan.manifest.studied.items():
            if dims := [d for d in plan.settings.dims if d <= stored.varying_columns]:
                _plan_curves(plan, name, dims, voters)


def _plan_curves(plan: Plan, name: str, dims: list[int], voters: Task) -> None:
    data, held_out = scaled_task(plan, name), plan.settings.held_out

    def unseen(reducer: dict[str, object] | None, label: str = "") -> Task:
        return Task(HELD_OUT_SCORE, (*data.needs, voters), {**data.options, "reducer": reducer}, label, 0.5)

    full = plan.save(unseen(None, f"{name}: all columns, held out")) if held_out else plan[SCORES][name]
    for method, weight in REDUCERS.items():
        for d in dims:
            point, reducer = Point(name, method, d), _reducer(plan.settings, method, d)
            label = f"{name}: {method.upper()}, d = {d}"
            fitted = plan.add(REDUCTIONS, point, Task(REDUCE, (data,), reducer, label, weight))
            scored = unseen(reducer) if held_out else Task(SCORE, (fitted, voters))
            plan.add(POINTS, point, Task(POINT, (scored, full), {}, label, 0.1 + 4 * weight * held_out))


def _reducer(settings: Settings, method: str, d: int) -> dict[str, object]:
    """Only the settings that the method uses, so that changing another retrains nothing."""
    lattice = settings.lattices[d - 1 if d <= len(settings.lattices) else 1]
    own: dict[str, dict[str, object]] = {"som": {"lattice": lattice}, "afn": {"hidden": settings.hidden}}
    return {"method": method, "d": d, "seed": settings.seed} | own.get(method, {})


@table("curves", "The score of each reducer at each d")
def curves(results: Results) -> pd.DataFrame:
    """Returns each reducer's score at each d, beside chance and that of all columns, which `p` compares it with."""
    settings = results.manifest.settings
    fits = dict(results.parts(REDUCTIONS, "seconds", "converged"))
    rows = [
        {**point._asdict(), **part, **fits[point], "accuracy": part["score"], "held_out": settings.held_out}
        | {"split": point.method == "som" and point.d > LARGEST_LATTICE}
        for point, part in results.parts(POINTS)
    ]
    rows += [
        row | {"method": SELECTION, "held_out": True, "converged": True, "split": False}
        for row in selected_features(results).to_dict("records")
        if row["d"] in settings.dims
    ]
    found = pd.DataFrame(rows, columns=_COLUMNS).assign(measure=results.measure)
    found = found.sort_values("descriptor", key=lambda names: names.map(results.descriptors.index), kind="stable")
    return found.reset_index(drop=True)


@table("fewest_dimensions", "The smallest d that keeps the score, by reducer")
def fewest_dimensions(results: Results) -> pd.DataFrame:
    """Returns each reducer's smallest d that is not significantly below all columns, if any that was tried is."""
    found = curves(results)
    found = found[found["method"].isin(REDUCERS)]
    keeps = (found["accuracy"] >= found["all_columns"]) | (found["p"] >= SIGNIFICANT)
    curve = found.assign(fewest=found["d"].where(keeps).astype("Int64")).groupby(["descriptor", "method"], sort=False)
    return curve.agg(d=("fewest", "min"), largest_tried=("d", "max")).reset_index()


def losses(results: Results, descriptor: str) -> dict[int, NDArray[np.floating]]:
    """The autoencoder's loss after each iteration, by d."""
    fits = results.parts(REDUCTIONS, "losses")
    return {point.d: part["losses"] for point, part in fits if point[:2] == (descriptor, "afn")}


def reduced(results: Results, descriptor: str, method: str, d: int) -> pd.DataFrame:
    """The d features that a reducer made, or the scaled columns that selection chose, indexed by id."""
    index = pd.Index(results.ids[results.sample], name="id")
    if method != SELECTION:
        part = results.part(REDUCTIONS, Point(descriptor, method, d), "finished point", "features")
        return pd.DataFrame(part["features"], index, [f"{method}{axis + 1}" for axis in range(d)])
    subsets = results.part(SELECTIONS, descriptor, "feature selection on", "columns")["columns"]
    require(d, range(1, len(subsets) + 1), "selection of size")
    data, columns = scaled(results, descriptor), subsets[d - 1, :d]
    features = data["features"][:, np.searchsorted(data["kept"], columns)]
    return pd.DataFrame(features, index, results.values(descriptor)["columns"][columns])


ANALYSIS = AnalysisSpec("reduction", 1, _plan, (HELD_OUT_SCORE, POINT, REDUCE), (curves, fewest_dimensions))
