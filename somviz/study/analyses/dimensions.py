"""The curves, and what they say about how few dimensions will do."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.fractal import CorrelationCurve
from somviz.compute.reducers import LARGEST_LATTICE
from somviz.study.analyses.ranking import SIGNIFICANT
from somviz.study.plan import REDUCERS, Point
from somviz.study.results import Results, require

SELECTION = "selection"
METHODS = {**{method: method.upper() for method in REDUCERS}, SELECTION: "Selection"}
"""Each curve, with the name that is shown."""
_COLUMNS = [
    *("descriptor", "method", "d", "accuracy", "low", "high", "recall", "chance", "all_columns", "p", "seconds"),
    *("converged", "split", "scored", "measure", "held_out", "columns"),
]


def curves(results: Results) -> pd.DataFrame:
    """The score of each reducer at each d, beside chance and the score of all columns, which `p` compares it with."""
    plan, settings = results.plan, results.manifest.settings
    fits = dict(results.parts(plan.reductions, "seconds", "converged"))
    rows = [
        {**point._asdict(), **part, **fits[point], "accuracy": part["score"], "held_out": settings.held_out}
        | {"split": point.method == "som" and point.d > LARGEST_LATTICE}
        for point, part in results.parts(plan.points)
    ]
    rows += [
        row | {"method": SELECTION, "held_out": True, "converged": True, "split": False}
        for row in selected_features(results).to_dict("records")
        if row["d"] in settings.dims
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS).assign(measure=results.measure)
    table = table.sort_values("descriptor", key=lambda names: names.map(list(plan.maps).index), kind="stable")
    return table.reset_index(drop=True)


def selected_features(results: Results) -> pd.DataFrame:
    """The best d columns that floating selection found, scored on objects that took no part in the choice."""
    rows = []
    for descriptor, found in results.parts(results.plan.selections):
        names = results.values(descriptor)["columns"]
        for d, columns in enumerate(found["columns"], 1):
            scores = [found[name][d - 1] for name in ("score", "low", "high", "choosing")]
            rows.append((descriptor, d, *scores, found["scored_on"], ", ".join(names[columns[:d]])))
    return pd.DataFrame(rows, columns=["descriptor", "d", "accuracy", "low", "high", "choosing", "scored", "columns"])


def fewest_dimensions(results: Results) -> pd.DataFrame:
    """Per reducer, the smallest d that is not significantly below all columns; empty if none that was tried is."""
    table = curves(results)
    table = table[table["method"].isin(REDUCERS)]
    keeps = (table["accuracy"] >= table["all_columns"]) | (table["p"] >= SIGNIFICANT)
    curve = table.assign(fewest=table["d"].where(keeps).astype("Int64")).groupby(["descriptor", "method"], sort=False)
    return curve.agg(d=("fewest", "min"), largest_tried=("d", "max")).reset_index()


def intrinsic_dimensions(results: Results) -> pd.DataFrame:
    """The correlation dimension, and the size of the smallest subset of columns that is as good as the best."""
    fractals = dict(results.parts(results.plan.fractals, "dimension"))
    selections = dict(results.parts(results.plan.selections, "estimate"))
    rows = [
        (
            name,
            stored.columns,
            fractals.get(name, {}).get("dimension"),
            selections.get(name, {}).get("estimate") or None,
        )
        for name, stored in results.manifest.studied.items()
    ]
    table = pd.DataFrame(rows, columns=["descriptor", "columns", "fractal", "selection"])
    return table.astype({"fractal": float, "selection": "Int64"})


def correlation(results: Results, descriptor: str) -> CorrelationCurve:
    return CorrelationCurve(**results.part(results.plan.fractals, descriptor, "fractal dimension of"))


def losses(results: Results, descriptor: str) -> dict[int, NDArray[np.floating]]:
    """The autoencoder's loss after each iteration, by d."""
    own = {p.d: task for p, task in results.plan.reductions.items() if (p.descriptor, p.method) == (descriptor, "afn")}
    return {d: part["losses"] for d, part in results.parts(own, "losses")}


def reduced(results: Results, descriptor: str, method: str, d: int) -> pd.DataFrame:
    """The d features that a reducer made, or the scaled columns that selection chose, indexed by id."""
    index = pd.Index(results.ids[results.sample], name="id")
    if method != SELECTION:
        part = results.part(results.plan.reductions, Point(descriptor, method, d), "finished point", "features")
        return pd.DataFrame(part["features"], index, [f"{method}{axis + 1}" for axis in range(d)])
    subsets = results.part(results.plan.selections, descriptor, "feature selection on", "columns")["columns"]
    require(d, range(1, len(subsets) + 1), "selection of size")
    scaled, columns = results.scaled(descriptor), subsets[d - 1, :d]
    features = scaled["features"][:, np.searchsorted(scaled["kept"], columns)]
    return pd.DataFrame(features, index, results.values(descriptor)["columns"][columns])
