"""What lies behind the curves: the two estimates of intrinsic dimension, and the autoencoder's training."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray
from plotly.colors import sample_colorscale

from somviz.compute.fractal import CorrelationCurve
from somviz.figures.style import CURVE_COLOURS, INK, NEUTRAL, interval_bars, styled

_HEIGHT = 280
_FEWEST_TICKS, _MOST_TICKS = 3, 6
_LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}


def correlation_figure(curve: CorrelationCurve) -> go.Figure:
    figure = go.Figure()
    hover = "%{y:.2~%} of pairs within %{x:.3~r}<extra></extra>"
    for name, which, colour in (
        ("others", ~curve.fitted, NEUTRAL),
        ("scaling range", curve.fitted, "#4c5fd5"),
    ):
        x, y = curve.distances[which], curve.shares[which]
        figure.add_scatter(x=x, y=y, name=name, mode="markers", marker={"color": colour}, hovertemplate=hover)
    if np.isfinite(curve.dimension):
        ends = curve.distances[curve.fitted][[0, -1]]
        ends = ends * (ends / ends[::-1]) ** 0.4
        line = {"color": INK, "width": 1, "dash": "dash"}
        y = np.exp(curve.intercept + curve.dimension * np.log(ends))
        figure.add_scatter(x=ends, y=y, name=f"slope {curve.dimension:.1f}", mode="lines", line=line, hoverinfo="skip")
    figure.update_xaxes(title="distance", type="log", tickvals=_round_values(curve.distances), tickformat="~g")
    figure.update_yaxes(title="share of pairs within it", type="log", dtick=1, exponentformat="power", minexponent=0)
    return styled(figure, _HEIGHT, legend=_LEGEND)


def _round_values(distances: NDArray[np.floating]) -> list[float]:
    """Ticks for a logarithmic axis, where Plotly’s own would run into each other."""
    if not len(distances):
        return []
    low, high = distances.min(), distances.max()
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
    ticks = [tick for tick in np.outer(powers, [1, 2, 5]).ravel().tolist() if low <= tick <= high]
    if len(ticks) < _FEWEST_TICKS:
        return sorted({float(f"{tick:.2g}") for tick in np.geomspace(low, high, _FEWEST_TICKS)})
    return ticks[:: math.ceil(len(ticks) / _MOST_TICKS)]


def selection_figure(selected: pd.DataFrame, estimate: int, measure: str) -> go.Figure:
    colour, sizes = CURVE_COLOURS[-1], selected["d"].tolist()
    figure = go.Figure()
    figure.add_scatter(
        x=sizes,
        y=selected["accuracy"].tolist(),
        name="other objects",
        line={"color": colour},
        mode="lines+markers",
        error_y=interval_bars(selected["accuracy"], selected, colour),
    )
    line = {"color": NEUTRAL, "dash": "dot"}
    figure.add_scatter(x=sizes, y=selected["choosing"].tolist(), name="objects that chose", mode="lines", line=line)
    figure.add_vline(estimate, line={"color": INK, "width": 1, "dash": "dash"})
    figure.update_xaxes(title="columns", showgrid=False, dtick=len(sizes) // 13 + 1)
    figure.update_yaxes(title="R²" if measure == "r2" else measure, tickformat=".2~f" if measure == "r2" else ".1~%")
    return styled(figure, _HEIGHT, legend=_LEGEND, hovermode="x unified")


def loss_figure(losses: Mapping[int, NDArray[np.floating]]) -> go.Figure:
    figure = go.Figure()
    colours = sample_colorscale("Viridis", np.linspace(0.2, 0.85, len(losses)))
    for (d, loss), colour in zip(losses.items(), colours, strict=True):
        hover = "%{y:.3~r} after %{x} iterations"
        figure.add_scatter(y=loss, name=f"d = {d}", mode="lines", line={"color": colour}, hovertemplate=hover)
    figure.update_xaxes(title="iteration", showgrid=False)
    figure.update_yaxes(title="loss", rangemode="tozero")
    return styled(figure, _HEIGHT, legend=_LEGEND, showlegend=True)
