"""Dimensions: how well a few features, made in several ways, keep the classes apart."""

import pandas as pd
from dash import html

from somviz.compute.reducers import LARGEST_LATTICE
from somviz.figures.curves import curves_figure
from somviz.model import EVERYTHING
from somviz.study.analyses.intrinsic import FRACTALS, SELECTIONS
from somviz.study.analyses.reduction import (
    METHODS,
    POINTS,
    REDUCERS,
    REDUCTIONS,
    SELECTION,
    Point,
    curves,
    fewest_dimensions,
)
from somviz.study.query.selections import class_names
from somviz.study.results import Results
from somviz.web.components.extras import LARGER_DIMS, extra_button
from somviz.web.components.objects import scatter
from somviz.web.components.page import Choice, Page, descriptor_choice
from somviz.web.components.settings import curve_settings
from somviz.web.components.widgets import (
    Children,
    awaited,
    card,
    download,
    empty,
    graph,
    number,
    table,
    titled,
    to_data,
)
from somviz.web.navigation import View, changed
from somviz.web.pages.dimensions.estimates import fractal_card, loss_card, selection_card
from somviz.web.url_state.selection import selected


def choices(results: Results, view: View) -> list[Choice]:
    dims = sorted({point.d for point in results.planned(POINTS)})
    if not dims:
        return [descriptor_choice(results, "Inspect")]
    methods = {method: METHODS[method] for method in (*REDUCERS, *([SELECTION] if results.planned(SELECTIONS) else []))}
    layouts = {"apart": "Side by side", "overlaid": "Overlaid"} if len(results.descriptors) > 1 else {"apart": ""}
    return [
        Choice("curves", "Descriptors", layouts),
        descriptor_choice(results, "Inspect"),
        Choice("method", "Reducer", methods, "som"),
        Choice("d", "d", {str(d): str(d) for d in dims}, str(2 if 2 in dims else dims[0]), listed=len(dims) > 8),
        Choice("class", "Colour", {n: n for n in class_names(results)} | {EVERYTHING: "Largest classes"}, listed=True),
    ]


def body(results: Results, view: View) -> Children:
    if results.run and results.manifest.why_no_scores:
        fractal = html.Div(fractal_card(results, view), className="thirds") if results.planned(FRACTALS) else None
        return [empty("No curves", results.manifest.why_no_scores, to_data(view)), fractal]
    if results.run and not results.planned(POINTS):
        reason = "The settings ask for no d, or only for more than there are columns."
        return [curve_settings(results), empty("No curves", reason)]
    points = curves(results)
    if points.empty:
        return [curve_settings(results) if results.descriptors else None, awaited(results, view, "curves")]
    own = points[points["descriptor"] == view["descriptor"]]
    figure = curves_figure(points, results.descriptors, overlaid=view["curves"] == "overlaid")
    return [
        curve_settings(results),
        card(
            titled(f"{results.measure.capitalize()} against d", "with 95% intervals"),
            _reading(results, points),
            graph("curves-figure", figure),
            figure="curves",
            csv=download(view, "curves.csv"),
        ),
        html.Div([_scatter(results, view), _points(results, own, view)], className="split"),
        html.Div([card(results, view) for card in (selection_card, fractal_card, loss_card)], className="thirds"),
        _fewest(results, view),
    ]


def _reading(results: Results, points: pd.DataFrame) -> str:
    remarks = {
        f"{results.what_is_scored} A curve that reaches the dashed line has lost nothing.": True,
        "Each object is scored by reducers and voters from the other folds.": results.manifest.settings.held_out,
        f"Above d = {LARGEST_LATTICE}, the SOM is approximated by 2-D maps on groups of columns.": points[
            "split"
        ].any(),
    }
    return " ".join(text for text, applies in remarks.items() if applies)


def _scatter(results: Results, view: View) -> Children:
    point = Point(view["descriptor"], view["method"], int(view["d"]))
    title = f"{point.descriptor} by {METHODS[point.method]}, d = {point.d}"
    if point.method == SELECTION:
        found = dict(results.parts(SELECTIONS, "columns")).get(point.descriptor)
        planned, done = not found or point.d <= len(found["columns"]), bool(found)
    else:
        planned, done = point in results.planned(REDUCTIONS), point in results.finished(REDUCTIONS)
    if not planned:
        return card(title, "This curve ends before that d.")
    if not done:
        return card(title, "This point is not computed yet.")
    only = None if view["class"] == EVERYTHING else view["class"]
    return scatter(results, view, point, selected(results, view), only)


def _points(results: Results, points: pd.DataFrame, view: View) -> Children:
    if points.empty:
        return card(view["descriptor"], "None of its points is computed yet.")
    first, has_recall = points.iloc[0], points["recall"].notna().any()
    rows = [
        (
            html.A("Split SOM" if point.split else METHODS[point.method], href=changed(view, **place)),
            point.d,
            html.B(number(point.accuracy, ".1%")),
            *([number(point.recall, ".1%")] if has_recall else []),
            "–" if pd.isna(point.seconds) else _duration(point.seconds) + ("" if point.converged else " *"),
        )
        for point in points.itertuples()
        for place in [{"method": point.method, "d": point.d}]
    ]
    reading = "Recall weighs every class alike, whatever its size. " if has_recall else ""
    reading += "Time is that of fitting the reducer."
    header = ["Reducer", "d", results.measure.capitalize(), *(["Recall"] if has_recall else []), "Time"]
    return card(
        titled(view["descriptor"], f"all columns {number(first['all_columns'], '.1%')}"),
        reading + ("" if points["converged"].all() else " * Stopped before converging."),
        table(header, rows, "numbers tall"),
    )


def _duration(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{1000 * seconds:.{int(seconds < 0.01)}f} ms"


def _fewest(results: Results, view: View) -> Children:
    found = {
        (row.descriptor, row.method): f"not reached by {row.largest_tried}" if pd.isna(row.d) else html.B(row.d)
        for row in fewest_dimensions(results).itertuples()
    }
    rows = [
        [name, f"{stored.columns:,}", *(found.get((name, method), "–") for method in REDUCERS)]
        for name, stored in results.manifest.studied.items()
    ]
    more = extra_button(results, f"Try d up to {LARGER_DIMS[-1]}", "dims")
    short = max(results.manifest.settings.dims) < LARGER_DIMS[-1] and any(isinstance(d, str) for d in found.values())
    return card(
        "Fewest dimensions",
        "The smallest d whose score is not significantly below that of all columns.",
        table(["Descriptor", "Columns", *(METHODS[method] for method in REDUCERS)], rows, "numbers narrow"),
        html.Div(more, className="actions") if short else None,
        csv=download(view, "fewest_dimensions.csv"),
    )


PAGE = Page(
    "Dimensions",
    "How few features keep the classes apart: by principal components (PCA), a map (SOM) or an autoencoder (AFN).",
    body,
    choices,
    watches=(POINTS, SELECTIONS, FRACTALS),
)
