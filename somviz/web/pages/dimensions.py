"""Dimensions: how well a few features, made three ways, keep the classes apart."""

import pandas as pd
from dash import html

from somviz.figures.curves import curves_figure
from somviz.figures.scatter import MOST_POINTS, scatter_figure
from somviz.model import EVERYTHING
from somviz.study.plan import Point
from somviz.study.results import Results
from somviz.study.steps import METHODS
from somviz.web.page import Choice, Page, descriptor_choice
from somviz.web.signals import View
from somviz.web.widgets import Children, awaited, card, empty, graph, number, table, titled, to_data

_READINGS = {
    "accuracy": "The share of objects whose five nearest neighbours, in d features, vote for the right class.",
    "precision": "The share of a member’s five nearest neighbours, in d features, that are in its class too.",
}


def choices(results: Results) -> list[Choice]:
    dims = sorted({point.d for point in results.plan.scores})
    if not dims:
        return []
    classes = {name: name for name in results.class_sizes}
    return [
        descriptor_choice(results, "Inspect"),
        Choice("method", "Reducer", {method: method.upper() for method in METHODS}, "som"),
        Choice("d", "d", {str(d): str(d) for d in dims}, str(2 if 2 in dims else dims[0])),
        Choice("class", "Colour", classes | {EVERYTHING: "Largest classes"}, listed=True),
    ]


def body(results: Results, view: View) -> Children:
    if results.plan.maps and not results.plan.scores:
        reason = results.plan.why_no_curves or "Every d in the settings is above the number of columns."
        return empty("No curves", reason, to_data(view))
    curves = results.curves()
    if curves.empty:
        return awaited(results, view, "curves")
    reading = f"{_READINGS[results.measure]} A curve that reaches the dashed line has lost nothing."
    if (scored := curves["scored"].iloc[0]) < (objects := results.class_sizes[EVERYTHING]):
        reading += f" {scored:,} of the {objects:,} objects are scored."
    return [
        card(
            f"{results.measure.capitalize()} against d",
            reading,
            graph("curves-figure", curves_figure(curves, list(results.plan.maps))),
        ),
        html.Div(
            [_scatter(results, view), _points(curves[curves["descriptor"] == view["descriptor"]], view)],
            className="split",
        ),
    ]


def _scatter(results: Results, view: View) -> Children:
    descriptor, method, d = view["descriptor"], view["method"], int(view["d"])
    title, point = f"{descriptor} by {method.upper()}, d = {d}", Point(descriptor, method, d)  # type: ignore[arg-type]
    if point not in results.plan.reductions:
        return card(title, f"This descriptor has fewer than {d} columns that vary, so the point is left off its curve.")
    if point not in results.finished(results.plan.reductions):
        return card(title, "This point is not computed yet.")
    remarks = {
        "Each dot is an object.": True,
        "Dots are spread out vertically to be seen.": d == 1,
        f"The first two of its {d} features are shown.": d > 2,
        "Dots are spread within their unit. A unit stands for a whole codebook vector, which is why so few "
        "coordinates can do so well.": method == "som",
        f"A sample of {MOST_POINTS:,} is drawn.": len(results.ids) > MOST_POINTS,
    }
    only = None if view["class"] == EVERYTHING else view["class"]
    figure = scatter_figure(results.reduced(descriptor, method, d), method, results.ids, results.labelling, only)
    figure.update_layout(uirevision=title)
    return card(title, " ".join(text for text, applies in remarks.items() if applies), graph("scatter-figure", figure))


def _points(curves: pd.DataFrame, view: View) -> Children:
    if curves.empty:
        return card(view["descriptor"], "None of its points is computed yet.")
    first = curves.iloc[0]
    rows = [
        (
            point.method.upper(),
            point.d,
            html.B(number(point.accuracy, ".1%")),
            number(point.recall, ".1%"),
            f"{point.seconds:.2f} s",
        )
        for point in curves.itertuples()
    ]
    return card(
        titled(view["descriptor"], f"all columns {first['all_columns']:.1%}, chance {first['chance']:.1%}"),
        "Recall weighs every class alike, whatever its size. Time is that of fitting the reducer.",
        table(["Reducer", "d", first["measure"].capitalize(), "Recall", "Time"], rows, "numbers"),
    )


PAGE = Page(
    "Dimensions",
    "How few features keep the classes apart: by principal components (PCA), a map (SOM) or an autoencoder (AFN).",
    body,
    choices,
    watches=lambda results: results.finished(results.plan.scores),
)
