"""Entropy: every class on every descriptor, before and after convolution."""

import numpy as np
import pandas as pd
from dash import html

from somviz.compute.fields import default_radius
from somviz.model import EVERYTHING
from somviz.study.analyses.entropy import ENTROPIES, SMALLEST_JUDGED, entropy
from somviz.study.results import Results
from somviz.web.components.grids import class_grid
from somviz.web.components.page import Page, side_choice
from somviz.web.components.widgets import Children, awaited, callout, card, download, number
from somviz.web.navigation import View

_FULL_SHADE = 0.1
"""A smaller gap never gets the deepest shade, or noise would look like a finding."""


def body(results: Results, view: View) -> Children:
    table, side = entropy(results), int(view["side"] or 0)
    if table.empty:
        return awaited(results, view, "entropies")
    table = table[table["side"] == side]
    unlabelled = "There are no labels, so the only row is that of all objects. Add labels on the Data page."
    return [
        html.Div(None if results.labelling else callout("note", unlabelled)),
        card(
            f"After convolution, radius {default_radius(side)}",
            "Each cell gives the relative entropy, then the chance level for a class of that size. Deeper cells lie "
            "further below chance, and columns sort by that gap, the compactness. A cell opens its map.",
            _grid(table, "convolved", view),
            csv=download(view, "entropy.csv"),
        ),
        card(
            "Before convolution",
            "The same for the raw hits, shaded by their own gap to chance. This counts the units that a class "
            "occupies, whether or not they lie together.",
            _grid(table, "entropy", view),
        ),
    ]


def _grid(table: pd.DataFrame, measure: str, view: View) -> Children:
    values, chances = table[measure], table[f"{measure}_chance"]
    gaps = (chances - values).where((table["count"] >= SMALLEST_JUDGED) & (table["class"] != EVERYTHING))
    spreads = table.get(f"{measure}_spread", pd.Series(np.nan, table.index))
    cells = table.assign(
        small=table["count"] < SMALLEST_JUDGED,
        value=gaps,
        shade=gaps.clip(lower=0).fillna(0) / max(_FULL_SHADE, gaps.fillna(0).max()),
        main=values.map(number),
        minor=chances.map(number),
        hint=[
            f"{number(gap)} below chance" + ("" if np.isnan(spread) else f"; ± {spread:.3f} over seeds")
            for gap, spread in zip(gaps, spreads, strict=True)
        ],
    )
    return class_grid(f"{measure}-table", cells, view["study"], view["side"], ("Mean gap", ".3f"))


PAGE = Page(
    "Entropy",
    "How widely each class spreads over each map, from 0 on one unit to 1 on all alike.",
    body,
    lambda results, view: [side_choice(results)],
    watches=(ENTROPIES,),
)
