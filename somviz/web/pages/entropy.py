"""Entropy: every class on every descriptor, before and after convolution."""

import numpy as np
import pandas as pd
from dash import html

from somviz.compute.fields import default_radius
from somviz.model import EVERYTHING
from somviz.study.analyses.entropy import ENTROPIES, SMALLEST_JUDGED, entropy
from somviz.study.analyses.ranking import small_classes
from somviz.study.results import Results, on_map
from somviz.web.components.grids import class_grid
from somviz.web.components.page import Page, side_choice
from somviz.web.components.widgets import Children, awaited, card, download, number, unlabelled
from somviz.web.navigation import View

_FULL_SHADE = 0.1
"""A smaller gap never gets the deepest shade, or noise would look like a finding."""


def body(results: Results, view: View) -> Children:
    if (table := entropy(results)).empty:
        return awaited(results, view, "entropies")
    lattice = results.lattice(view["side"])
    table = on_map(table, lattice)
    table = table.assign(small=table["class"].isin(small_classes(results)))
    return [
        html.Div(None if results.labelling else unlabelled("the only row is that of all objects")),
        card(
            "Compactness",
            "How much less a class spreads, after convolution, than as many random objects do. Higher is better, and "
            "it does not matter where on the map the class lies. A cell opens its map.",
            _compactness(table, view),
        )
        if results.labelling
        else html.Div(),
        card(
            f"After convolution, radius {default_radius(lattice)}",
            "Each cell gives the relative entropy, then the chance level for a class of that size. Deeper cells lie "
            "further below chance, and columns sort by that gap. The border flatters a class that lies along it.",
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


def _compactness(table: pd.DataFrame, view: View) -> Children:
    table = table[table["class"] != EVERYTHING]
    cells = _shaded(table, table["compactness"]).assign(main=table["compactness"].map(number), minor="", hint="")
    return class_grid("compactness-table", cells, view["study"], view["side"], ("Mean", ".3f"))


def _shaded(table: pd.DataFrame, gaps: pd.Series) -> pd.DataFrame:
    shade = gaps.clip(lower=0).fillna(0) / max(_FULL_SHADE, gaps.fillna(0).max())
    return table.assign(value=gaps, shade=shade)


def _grid(table: pd.DataFrame, measure: str, view: View) -> Children:
    values, chances = table[measure], table[f"{measure}_chance"]
    gaps = (chances - values).where((table["count"] >= SMALLEST_JUDGED) & (table["class"] != EVERYTHING))
    spreads = table.get(f"{measure}_spread", pd.Series(np.nan, table.index))
    cells = _shaded(table, gaps).assign(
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
