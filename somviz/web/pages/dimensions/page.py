"""Dimensions: how well a few features, made in several ways, keep the score."""

from typing import Any

import pandas as pd
from dash import html

from somviz.compute.curves import MOST_OBJECTS
from somviz.compute.som.reducer import LARGEST_LATTICE
from somviz.figures.curves import curves_figure, least_width
from somviz.model import EVERYTHING
from somviz.study.analyses.intrinsic import FRACTALS, SELECTIONS
from somviz.study.analyses.reduction import CURVES, METHODS, Point, curves, points
from somviz.study.query.selections import class_names
from somviz.study.results import Results
from somviz.study.summary.base import sentences
from somviz.study.summary.dimensions import fewest_in_words, fewest_rule
from somviz.web.components.extras import extra_button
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
    table,
    titled,
    to_data,
)
from somviz.web.navigation import View, changed
from somviz.web.pages.dimensions.estimates import fractal_card, loss_card, selection_card
from somviz.web.url_state.selection import selected

_MOST_DRAWN = 1_024
"""The largest d that the scatter plot is offered for."""


def choices(results: Results, view: View) -> list[Choice]:
    scored = [point for point in points(results) if point.d <= _MOST_DRAWN]
    if not scored:
        return [descriptor_choice(results, "Inspect")]
    methods, dims = {point.method: METHODS[point.method] for point in scored}, sorted({point.d for point in scored})
    own = [point.d for point in scored if point[:2] == (view.get("descriptor"), view.get("method", "pca"))] or dims
    layouts = {"apart": "Side by side", "overlaid": "Overlaid"} if len(results.descriptors) > 1 else {"apart": ""}
    return [
        Choice("curves", "Descriptors", layouts),
        descriptor_choice(results, "Inspect"),
        Choice("method", "Reducer", methods),
        Choice("d", "d", {str(d): str(d) for d in own}, str(2 if 2 in own else own[0]), listed=len(dims) > 8),
        Choice("class", "Colour", {n: n for n in class_names(results)} | {EVERYTHING: "Largest classes"}, listed=True),
    ]


def body(results: Results, view: View) -> Children:
    if results.run and results.manifest.why_no_scores:
        fractal = html.Div(fractal_card(results, view), className="thirds") if results.planned(FRACTALS) else None
        return [empty("No curves", results.manifest.why_no_scores, to_data(view)), fractal]
    scored = curves(results)
    if scored.empty and results.run and (results.run.finished or results.manifest.settings.dims == ()):
        reason = "The settings ask for no d, or only for more than there are columns, or nothing can be scored."
        return [curve_settings(results), empty("No curves", reason)]
    if scored.empty:
        return [curve_settings(results) if results.descriptors else None, awaited(results, view, "curves")]
    own, overlaid = scored[scored["descriptor"] == view["descriptor"]], view.get("curves") == "overlaid"
    figure = curves_figure(scored, results.descriptors, overlaid=overlaid)
    return [
        curve_settings(results),
        _fewest(results, scored, view),
        card(
            titled(f"{results.measure_title} against d", "with 95% intervals"),
            _reading(results, scored),
            graph("curves-figure", figure, min_width=least_width(figure)),
            figure="curves",
            csv=download(view, "curves.csv"),
        ),
        html.Div([_scatter(results, view), _points(results, own, view)], className="split"),
        html.Div([card(results, view) for card in (selection_card, fractal_card, loss_card)], className="thirds"),
    ]


def _fewest(results: Results, scored: pd.DataFrame, view: View) -> Children:
    words, full = fewest_in_words(results), scored.groupby("descriptor")["all_columns"].first()
    rows = [
        [
            html.A(name, href=changed(view, descriptor=name)),
            f"{results.manifest.studied[name].varying_columns:,}",
            results.score_text(full[name]),
            *(html.B(cell) if cell[0].isdigit() else cell for cell in cells),
        ]
        for name, *cells in words.itertuples()
    ]
    more = extra_button(results, "Try d up to all columns", "dims")
    return card(
        "Fewest dimensions",
        fewest_rule(results),
        table(["Descriptor", "Columns", "With all", *words.columns], rows, "numbers narrow"),
        html.Div(more, className="actions") if results.draft.settings.dims else None,
        csv=download(view, "fewest_dimensions.csv"),
    )


def _reading(results: Results, scored: pd.DataFrame) -> str:
    held_out = results.manifest.settings.held_out
    return sentences(
        "A curve that reaches the dashed line has lost nothing.",
        held_out
        and "Objects are scored by reducers and voters from other folds, so the line may differ from the ranking.",
        held_out and len(results.sample) > MOST_OBJECTS and f"A sample of {MOST_OBJECTS:,} objects takes part.",
        scored["split"].any() and f"Above d = {LARGEST_LATTICE}, the SOM is made of 2-D maps on groups of columns.",
    )


def _scatter(results: Results, view: View) -> Children:
    point = Point(view["descriptor"], view.get("method", "pca"), int(view.get("d", 2)))
    if point not in points(results):
        title = f"{point.descriptor} by {METHODS[point.method]}, d = {point.d}"
        return card(title, "This curve has no such d." if results.share_finished == 1 else "It is not computed yet.")
    only = None if view["class"] == EVERYTHING else view["class"]
    return scatter(results, view, point, selected(results, view), only)


def _points(results: Results, scored: pd.DataFrame, view: View) -> Children:
    """Returns one descriptor's scores, with a row for each d and a column for each reducer."""
    if scored.empty:
        return card(view["descriptor"], "None of its points is computed yet.")
    cells = {(point.d, point.method): _score_link(results, point, view) for point in scored.itertuples()}
    methods, seconds = list(scored["method"].unique()), scored.groupby("method")["seconds"].mean()
    rows = [[f"{d:,}", *(cells.get((d, method)) for method in methods)] for d in sorted(set(scored["d"]))]
    return card(
        titled(view["descriptor"], f"all columns {results.score_text(scored['all_columns'].iloc[0])}"),
        sentences(
            "Choose a score to draw its features. The last row is the rough time of one fit.",
            not scored["converged"].all() and "* Stopped before converging.",
        ),
        table(
            ["d", *(METHODS[method] for method in methods)],
            [*rows, ["Time", *(_duration(seconds[method]) for method in methods)]],
            "numbers",
            tall=True,
        ),
    )


def _score_link(results: Results, point: Any, view: View) -> Children:
    text = results.score_text(point.accuracy) + ("" if point.converged else "*")
    return html.A(text, href=changed(view, method=point.method, d=point.d)) if point.d <= _MOST_DRAWN else text


def _duration(seconds: float) -> str:
    if not seconds >= 1e-4:
        return "–"
    return f"{seconds:,.1f}\xa0s" if seconds >= 1 else f"{1000 * seconds:.{int(seconds < 0.01)}f}\xa0ms"


PAGE = Page(
    "Dimensions",
    "How few features keep the score: principal components (PCA), a map (SOM), an autoencoder (AFN) or plain columns.",
    body,
    choices,
    watches=(CURVES, SELECTIONS, FRACTALS),
)
