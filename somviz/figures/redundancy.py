"""The mutual-information matrix, with one side in each triangle."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from somviz.compute.som.lattice import Lattice
from somviz.figures.style import INK, plain, short, styled
from somviz.study.analyses.information import SATURATED
from somviz.study.results import on_map

UNDEFINED_BECAUSE = "one of the maps has all objects on one unit"
_MOST_WITH_TEXT = 14


def default_triangles(lattices: Sequence[Lattice]) -> tuple[Lattice, Lattice]:
    """The two smallest maps, where chance is lowest."""
    return lattices[0], lattices[:2][-1]


def information_figure(
    table: pd.DataFrame, names: Sequence[str], upper: Lattice, lower: Lattice, measure: str
) -> go.Figure:
    count, spatial = len(names), measure == "spatial_bits"
    values, greyed = np.full((2, count, count), np.nan)
    text, hover = np.full((2, count, count), "", object)
    for lattice, triangle in ((upper, 1), (lower, -1)):
        for pair in on_map(table, lattice).itertuples():
            cell = (names.index(pair.a), names.index(pair.b))[::triangle]
            value = getattr(pair, measure)
            if np.isnan(value) or (pair.chance > SATURATED and not spatial):
                greyed[cell] = 1
            else:
                # Not the relative value, or chance alone would darken the larger map’s triangle.
                values[cell] = value if spatial else pair.adjusted
            text[cell], hover[cell] = _wording(pair, measure)

    cells = {
        "xgap": 3,
        "ygap": 3,
        "hovertext": hover,
        "hoverinfo": "text",
        "hoverongaps": False,
    }
    cells |= {"zmin": 0, "zmax": np.nanmax(values, initial=1)}
    grey = [[0, "rgba(128, 138, 160, 0.22)"], [1, "rgba(128, 138, 160, 0.22)"]]
    blue = [[0, "rgba(59, 130, 246, 0.04)"], [1, "rgba(59, 130, 246, 0.85)"]]
    bar = {
        "thickness": 8,
        "outlinewidth": 0,
        "len": 0.6,
        "title": {"text": "bits" if spatial else "adjusted for chance", "side": "right", "font": {"size": 11}},
    }
    figure = go.Figure(
        [
            go.Heatmap(z=greyed, colorscale=grey, showscale=False, **cells),
            go.Heatmap(z=values, colorscale=blue, colorbar=bar, **cells),
        ]
    )
    if count <= _MOST_WITH_TEXT:
        rows, columns = np.indices(text.shape).reshape(2, -1)
        font = {"size": 13 if count <= 8 else 10, "color": INK}
        figure.add_scatter(x=columns, y=rows, text=text.ravel(), mode="text", textfont=font, hoverinfo="skip")
    axis = {"tickvals": list(range(count)), "ticktext": list(map(short, names)), "showgrid": False, "fixedrange": True}
    axis["ticklabelstandoff"] = 6
    figure.update_xaxes(axis, side="top", range=[-0.5, count - 0.5], title=f"upper triangle: {upper.title} maps")
    figure.update_yaxes(axis, range=[count - 0.5, -0.5], title=f"lower triangle: {lower.title} maps")
    return styled(figure, min(900, 110 + 72 * count), showlegend=False)


def _wording(pair: Any, measure: str) -> tuple[str, str]:
    """Returns a cell's text and its hover text."""
    value = getattr(pair, measure)
    title = f"{plain(pair.a)} and {plain(pair.b)}, {Lattice.of_side(pair.side).title}<br>"
    shown = "undefined" if np.isnan(value) else f"<b>{value:z.2f}</b>".replace("-", "−")
    if measure == "spatial_bits":
        return shown, f"{title}spatial bits: {shown}"
    if np.isnan(pair.relative):
        return "undefined", f"{title}Undefined: {UNDEFINED_BECAUSE}"
    if measure == "relative":  # the others have a chance level of 0
        shown += f"<br><span style='font-size: 0.85em'>chance {pair.chance:.2f}</span>"
    figures = f"relative {pair.relative:.3f}<br>chance {pair.chance:.3f}<br>"
    if pair.chance > SATURATED:
        figures += "Too few objects per unit to judge"
    else:
        figures += f"adjusted {pair.adjusted:.3f}"
    return shown, title + figures
