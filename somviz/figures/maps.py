"""A class on a map, as a figure to inspect."""

import math

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from plotly.subplots import make_subplots

from somviz.figures.pictures import HITS
from somviz.figures.style import styled
from somviz.study.layers import ClassMap

_BINS = 24


def class_figure(view: ClassMap) -> go.Figure:
    """The hits, the convolved hits and the histogram of both, in objects per unit."""
    fields = {"Hits": view.hits * view.count, f"Convolved, radius {view.radius}": view.smoothed * view.count}
    figure = make_subplots(cols=3, horizontal_spacing=0.07, subplot_titles=[*fields, "Surface values"])
    edges = _bin_edges(round(view.hits.max() * view.count))
    for column, ((name, field), colour) in enumerate(zip(fields.items(), ("#8c96ab", "#d6456c"), strict=True), 1):
        bar = {"x": figure.get_subplot(1, column).xaxis.domain[1], "thickness": 8, "outlinewidth": 0, "xpad": 4}
        hover = "row %{y}, column %{x}<br>objects: %{z:.3~r}<extra></extra>"
        heatmap = go.Heatmap(z=field.astype(np.float32), zmin=0, colorscale=HITS, colorbar=bar, hovertemplate=hover)
        figure.add_trace(heatmap, 1, column)
        lattice = {"constrain": "domain", "showgrid": False, "tickformat": "d", "dtick": max(1, len(field) // 4)}
        figure.update_xaxes(lattice, constraintoward="right", row=1, col=column)
        figure.update_yaxes(lattice, autorange="reversed", scaleanchor=("x", "x2")[column - 1], row=1, col=column)
        histogram = go.Bar(
            x=(edges[:-1] + edges[1:]) / 2,
            y=np.histogram(field, edges)[0],
            name=name.split(",")[0],
            marker={"color": colour, "line": {"width": 0}},
            hovertemplate="%{y:,} units near %{x:.2~r}",
        )
        figure.add_trace(histogram, 1, 3)
    figure.update_xaxes(title="objects per unit", showgrid=False, row=1, col=3)
    figure.update_yaxes(title="units", type="log", dtick=1, minallowed=-0.2, side="right", row=1, col=3)
    return styled(figure, 380, bargap=0.15, legend={"x": 1, "y": 1, "xanchor": "right"})


def _bin_edges(peak: int) -> NDArray[np.float64]:
    """Bins centred on whole numbers, since hits are whole."""
    width = math.ceil(peak / _BINS) if peak > _BINS else 1 / (_BINS // max(peak, 1))
    return (np.arange(math.ceil(peak / width) + 2) - 0.5) * width
