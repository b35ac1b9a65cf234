"""The Dimensions page's cards about one descriptor's intrinsic dimension and its autoencoders."""

import numpy as np
from dash import html

from somviz.figures.intrinsic import correlation_figure, loss_figure, selection_figure
from somviz.study.analyses.intrinsic import FRACTALS, SELECTIONS, correlation, selected_features
from somviz.study.analyses.reduction import curves, losses
from somviz.study.results import Results
from somviz.text import counted
from somviz.web.components.extras import extra_button
from somviz.web.components.widgets import Children, card, download, graph, table, titled
from somviz.web.navigation import View

_PENDING = "Not computed yet."


def selection_card(results: Results, view: View) -> Children:
    title, descriptor = "Feature selection", view["descriptor"]
    about = "Floating selection looks for the fewest of the original columns that do as well as more."
    if not results.planned(SELECTIONS):
        offer = card(title, f"{about} It adds a curve.", extra_button(results, "Select features", "select"))
        return html.Div(offer, className="changes")
    if descriptor not in results.finished(SELECTIONS):
        return card(title, _PENDING)
    found, subsets = results.part(SELECTIONS, descriptor, "descriptor"), selected_features(results)
    subsets, estimate = subsets[subsets["descriptor"] == descriptor], int(found["estimate"])
    if subsets.empty:
        return card(title, "There are too few objects, or groups, to choose columns on some and score the others.")
    columns = results.manifest.studied[descriptor].varying_columns
    among = f" among the {found['candidates']:,} most promising columns" if found["candidates"] < columns else ""
    reading = (
        f"The smallest subset within one standard error of the best. {found['chosen_on']:,} objects chose{among}, "
        f"and {found['scored_on']:,} others are scored."
    )
    unfinished = estimate == len(subsets) < columns
    named = table(["d", "Columns"], subsets[["d", "columns"]].itertuples(index=False), "subsets")
    return card(
        titled(title, counted(estimate, "column") + (" or more" if unfinished else "")),
        reading,
        graph("selection-figure", selection_figure(subsets, estimate, results.measure)),
        html.Details([html.Summary("The columns chosen"), named]),
        figure="selection",
        csv=download(view, "selected_features.csv"),
    )


def fractal_card(results: Results, view: View) -> Children:
    title, descriptor = "Fractal dimension", view["descriptor"]
    if descriptor not in results.finished(FRACTALS):
        return card(title, _PENDING)
    curve = correlation(results, descriptor)
    if not np.isfinite(curve.dimension):
        return card(title, f"{descriptor} has too few distinct distances for an estimate.")
    rows = (
        f" It uses {curve.objects:,} distinct rows of the {results.objects:,}."
        if curve.objects < results.objects
        else ""
    )
    return card(
        titled(title, f"{curve.dimension:.1f}"),
        f"How fast the count of close pairs in {descriptor} grows with distance. It needs no labels.{rows}",
        graph("fractal-figure", correlation_figure(curve)),
        figure="fractal-dimension",
        csv=download(view, "intrinsic_dimensions.csv"),
    )


def loss_card(results: Results, view: View) -> Children:
    title, found = "Autoencoder training", losses(results, view["descriptor"])
    if not found:
        return card(title, _PENDING)
    fits = curves(results).itertuples()
    short = [str(fit.d) for fit in fits if fit.descriptor == view["descriptor"] and not fit.converged]
    verdict = f"It stopped before converging at d = {', '.join(short)}." if short else "Every run converged."
    reading = f"The squared error of the reconstruction, step by step. {verdict}"
    return card(title, reading, graph("loss-figure", loss_figure(found)), figure="loss")
