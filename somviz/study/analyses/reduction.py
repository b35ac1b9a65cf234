"""Scores each reducer at each d, and tells how few dimensions will do."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.curves import MOST_ITERATED, USUAL_DIMS, prepare_folds, score_curve
from somviz.compute.knn import Score, prepare_target
from somviz.compute.parallel import Progress
from somviz.compute.ranking import aligned, interval, largest_loss, p_value
from somviz.compute.reducers import REDUCERS, fit_reducer
from somviz.compute.som.reducer import LARGEST_LATTICE
from somviz.model import InputError
from somviz.settings import Settings
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.intrinsic import SELECTIONS, selected_features
from somviz.study.analyses.scaling import scaled, scaled_task
from somviz.study.analyses.voters import voters_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import Output, Results, require
from somviz.study.storage.arrays import Arrays, stacked

SELECTION = "selection"
METHODS = {**{method: reducer.title for method, reducer in REDUCERS.items()}, SELECTION: "Selection"}
"""Each curve, with the name that is shown."""
TOLERATED, TOLERATED_SHARE = 0.01, 0.05
"""What a score may lose and still be kept: one point, or this share of its lead over chance if that is less."""
MOST_CELLS = 2**28
"""Of the features of one point."""


class Point(NamedTuple):
    """One point of a curve."""

    descriptor: str
    method: str
    d: int


CURVES = Output("curves", Point._make)
"""Each result holds one point or, for a nested reducer, its whole curve under d = 0."""
_STORED_FITS = Output("reductions", Point._make)
"""A study of format 1 holds each point's features."""


def _folds(data: Arrays, voters: Arrays, *, progress: Progress, **options: Any) -> Arrays:
    features = data["features"]
    target = prepare_target(len(features), **voters)
    return {"folds": prepare_folds(features, target, progress=progress, **options) if target.can_be_scored else None}


def _curve(shared: Arrays, *, progress: Progress, **reducer: Any) -> Arrays:
    if not (folds := shared["folds"]):
        return {"d": np.empty(0, np.int64)}
    dims, scores, seconds, fit = score_curve(folds, progress=progress, **reducer)
    points = stacked([_compared(score, folds.all_columns) for score in scores])
    whole = {"all_columns": folds.all_columns.score, "chance": folds.all_columns.chance, "seconds": seconds}
    # One table, since every file costs a wait for the disk.
    record = pd.DataFrame({"d": dims, **points}).to_records(index=False)
    return {"points": np.asarray(record), "losses": fit.losses, "converged": fit.converged, **whole}


def _compared(score: Score, all_columns: Score) -> Arrays:
    """Returns what a curve shows of a score, on the scale of the objects that all columns were scored on."""
    shown = aligned(score, all_columns)
    low, high = interval(shown)
    loss = 0.0 if score is all_columns else largest_loss(score, all_columns)
    figures = {"accuracy": shown.score, "low": low, "high": high, "recall": shown.recall}
    return figures | {"p": p_value(score, all_columns), "largest_loss": loss, "scored": len(score.objects)}


FOLDS = Step("curve_folds", 1, _folds)
CURVE = Step("curve", 3, _curve, light=True)


def _plan(plan: Plan) -> None:
    settings, voters = plan.settings, voters_task(plan)
    for name, stored in plan.manifest.studied.items():
        asked = [d for d in (USUAL_DIMS if settings.dims is None else settings.dims) if d <= stored.varying_columns]
        if not (voters and asked):
            continue
        # A smaller d changes no fold, so asking for one more retrains no other.
        options: dict[str, Any] = {
            "held_out": settings.held_out,
            "largest": asked[-1] if asked[-1] > MOST_ITERATED else 0,
        }
        folds = Task(FOLDS, (scaled_task(plan, name), voters), options)
        for method, reducer in REDUCERS.items():
            for d in [0] if reducer.nested else asked:
                dims = [d] if d else settings.dims and asked
                options = {"method": method, "dims": dims} | _options(settings, method, d)
                label = f"{name}: {reducer.title}" + (f", d = {d}" if d else "")
                plan.add(CURVES, Point(name, method, d), Task(CURVE, (folds,), options, label, reducer.cost))


def _options(settings: Settings, method: str, d: int) -> dict[str, Any]:
    """Returns only the settings that a reducer uses, so that changing another retrains nothing."""
    lattice = settings.lattices[d - 1 if d <= LARGEST_LATTICE else 1]
    known = {"seed": settings.seed, "lattice": lattice, "hidden": settings.hidden}
    return {name: known[name] for name in REDUCERS[method].options}


_COLUMNS = [
    *("descriptor", "method", "d", "accuracy", "low", "high", "recall", "chance", "all_columns", "p", "seconds"),
    *("converged", "split", "scored", "measure", "held_out", "columns", "largest_loss"),
]


@table("curves", "The score of each reducer at each d", _COLUMNS)
def curves(results: Results) -> pd.DataFrame:
    """Returns each reducer's score at each d, beside chance and that of all columns, which `p` compares it with."""
    rows: list[dict[str, Any]] = [
        {**part, **dict(zip(point.dtype.names, point.item(), strict=True)), "descriptor": name, "method": method}
        | {"held_out": results.manifest.settings.held_out, "split": method == "som" and d > LARGEST_LATTICE}
        for (name, method, d), part in results.parts(CURVES, "points")
        for point in part.get("points", ())
    ]
    rows += _selection_points(results, {row["descriptor"]: row for row in rows})
    found = pd.DataFrame(rows, columns=_COLUMNS).assign(measure=results.measure)
    found = found.sort_values("descriptor", key=lambda names: names.map(results.descriptors.index), kind="stable")
    return found.reset_index(drop=True)


def _selection_points(results: Results, references: dict[str, Arrays]) -> Iterator[dict[str, Any]]:
    """Yields the selected subsets, moved as far as all columns score otherwise on the objects that score them."""
    selections = dict(results.parts(SELECTIONS, "largest_loss"))
    for row in selected_features(results).to_dict("records"):
        if reference := references.get(row["descriptor"]):
            own = selections[row["descriptor"]]
            luck, lowest = own["all_columns"] - reference["all_columns"], -np.inf if results.measure == "r2" else 0
            yield (
                row
                | {name: np.clip(row[name] - luck, lowest, 1) for name in ("accuracy", "low", "high")}
                | {name: reference[name] for name in ("all_columns", "chance")}
                | {"method": SELECTION, "held_out": True, "converged": True, "split": False}
                | {"largest_loss": own["largest_loss"][row["d"] - 1]}
            )


_FEWEST_COLUMNS = ["descriptor", "method", "d", "largest_tried", "score", "all_columns", "largest_loss"]


@table("fewest_dimensions", "The smallest d that keeps the score, by reducer", _FEWEST_COLUMNS)
def fewest_dimensions(results: Results) -> pd.DataFrame:
    """Returns each reducer's smallest d whose `score` is within one point of `all_columns`.

    Where no d that was tried is, `d` is empty and `score` is the best. `largest_loss` is the most that the loss
    may be, with 95% confidence.
    """
    rows = []
    for (descriptor, method), curve in curves(results).groupby(["descriptor", "method"], sort=False):
        tolerated = np.clip(TOLERATED_SHARE * (curve["all_columns"] - curve["chance"]), 0, TOLERATED)
        kept = curve[curve["accuracy"] >= curve["all_columns"] - tolerated - 1e-9]
        point = kept.iloc[0] if len(kept) else curve.nlargest(1, "accuracy").iloc[0]
        figures = point[["accuracy", "all_columns", "largest_loss"]]
        rows.append((descriptor, method, point["d"] if len(kept) else None, curve["d"].max(), *figures))
    return pd.DataFrame(rows, columns=_FEWEST_COLUMNS).astype({"d": "Int64"})


def points(results: Results) -> list[Point]:
    """Lists the points that have been scored."""
    return list(map(Point._make, curves(results)[list(Point._fields)].itertuples(index=False)))


def losses(results: Results, descriptor: str) -> dict[int, NDArray[np.floating]]:
    """Returns the autoencoder's loss after each iteration, by d."""
    fits = (*results.parts(CURVES, "losses"), *results.parts(_STORED_FITS, "losses"))
    return {point.d: part["losses"] for point, part in fits if point[:2] == (descriptor, "afn") and "losses" in part}


def reduced(results: Results, descriptor: str, method: str, d: int) -> pd.DataFrame:
    """Returns the features of one point of a curve. Its reducer is fitted now, to all objects.

    Parameters
    ----------
    descriptor : str
        Its name.
    method : {"pca", "som", "afn", "first", "selection"}
        The last two give the descriptor's own columns, scaled.
    d : int
        How many features. The curve must have this point.

    Returns
    -------
    pandas.DataFrame of shape (n_objects, d)
        Indexed by id.
    """
    point, index = Point(descriptor, method, d), pd.Index(results.ids[results.sample], name="id")
    if method == SELECTION:
        subsets = results.part(SELECTIONS, descriptor, "feature selection on", "columns")["columns"]
        require(d, range(1, len(subsets) + 1), "selection of size")
        return _own_columns(results, descriptor, subsets[d - 1, :d]).set_axis(index)
    require(point, points(results), "finished point")
    if len(index) * d > MOST_CELLS:
        raise InputError(f"{d:,} features of {len(index):,} objects are too many for one table. Choose a smaller d.")
    if not REDUCERS[method].needs_axes:
        return _own_columns(results, descriptor, slice(d)).set_axis(index)
    if point in results.planned(_STORED_FITS):
        features = results.part(_STORED_FITS, point, "finished point", "features")["features"]
    else:
        features = _fitted(_Request(results, point))
    return pd.DataFrame(features, index, [f"{method}{axis + 1}" for axis in range(features.shape[1])], copy=True)


def _own_columns(results: Results, descriptor: str, columns: NDArray[np.int64] | slice) -> pd.DataFrame:
    """Returns scaled columns under their names: those with these numbers, or a slice of the ones that vary."""
    data = scaled(results, descriptor)
    places = columns if isinstance(columns, slice) else np.searchsorted(data["kept"], columns)
    names = results.values(descriptor)["columns"][data["kept"][places]]
    return pd.DataFrame(np.asarray(data["features"][:, places]), columns=names)


class _Request:
    """A point of a study, equal to another where its features are."""

    def __init__(self, results: Results, point: Point) -> None:
        keys = results.keys(CURVES)
        self.results, self.point, self._key = results, point, (keys.get(point) or keys[point._replace(d=0)], point.d)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Request) and self._key == other._key


@lru_cache(maxsize=4)
def _fitted(request: _Request) -> NDArray[np.floating]:
    results, (descriptor, method, d) = request.results, request.point
    options = _options(results.manifest.settings, method, d)
    return np.asarray(fit_reducer(scaled(results, descriptor)["features"], method, d, **options).features, np.float64)


ANALYSIS = AnalysisSpec("reduction", 2, _plan, (FOLDS, CURVE), (curves, fewest_dimensions))
