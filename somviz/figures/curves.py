"""The classification score against d."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from somviz.figures.style import (
    CLASS_SYMBOLS,
    CURVE_COLOURS,
    INK,
    distinct_colours,
    interval_bars,
    short,
    styled,
)
from somviz.study.analyses.reduction import METHODS
from somviz.text import score_text

_MOST_ACROSS = 4
_PANEL_WIDTH = 230
_MOST_TICKS = 6
_WIDE_RANGE = 12
_LOOKS = dict(zip(METHODS, zip(cycle(CURVE_COLOURS), cycle(CLASS_SYMBOLS)), strict=False))


def curves_figure(curves: pd.DataFrame, descriptors: Sequence[str], *, overlaid: bool = False) -> go.Figure:
    """Draws a panel per descriptor with a curve per method or, `overlaid`, the other way round."""
    names = {name: short(name) for name in descriptors}
    methods = {method: name for method, name in METHODS.items() if method in set(curves["method"])}
    by, panels = ("method", methods) if overlaid else ("descriptor", names)
    looks = dict(zip(descriptors, zip(distinct_colours(len(names)), cycle(CLASS_SYMBOLS)), strict=False))
    rows = math.ceil(len(panels) / _MOST_ACROSS)
    columns = math.ceil(len(panels) / rows)
    spacing = {"horizontal_spacing": 0.02, "vertical_spacing": 0.3 / rows}
    figure = make_subplots(rows, columns, shared_yaxes="all", subplot_titles=list(panels.values()), **spacing)

    in_legend: set[str] = set()
    for index, panel in enumerate(panels):
        points = curves[curves[by] == panel]
        span, axis = _axis(sorted(set(points["d"])) or [1])
        traces = [go.Scatter(x=[], y=[], name="")]  # a panel with no trace is not drawn
        for (descriptor, method), curve in points.groupby(["descriptor", "method"], sort=False):
            look = looks[descriptor] if overlaid else _LOOKS[method]
            traces.append(_curve(curve, names[descriptor] if overlaid else METHODS[method], *look))
            if overlaid:
                traces.append(_level(curve["all_columns"], span, "", look[0], "dash"))
        traces += [] if overlaid else [_level(points["all_columns"], span, "all columns", INK, "dash")]
        traces.append(_level(points["chance"], span, "chance", INK, "dot"))
        for trace in traces:
            trace.update(legendgroup=trace.name, showlegend=bool(trace.name) and trace.name not in in_legend)
            in_legend.add(trace.name)
        row, column = index // columns + 1, index % columns + 1
        figure.add_traces(traces, row, column)
        figure.update_xaxes(axis, title="d" if index >= len(panels) - columns else None, row=row, col=column)
        if points.empty:
            figure.update_xaxes(showticklabels=False, row=row, col=column)
            middle = {"x": 0.5, "y": 0.5, "xref": "x domain", "yref": "y domain"}
            figure.add_annotation(middle, text="not scored", showarrow=False, row=row, col=column)
    if curves["split"].any():
        marker = {"symbol": "square-open", "color": INK, "size": 7}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name="split SOM", legendrank=1500)

    measure = next(iter(curves["measure"]), "accuracy")
    # Precision over hundreds of keywords is a few percent, and would lie flat on a full axis.
    top = 1 if measure == "accuracy" else 1.1 * curves[["high", "all_columns", "chance"]].max(axis=None)
    bottom = max(min(curves["accuracy"].min() - 0.05, 0), -0.5) if measure == "r2" else 0
    figure.update_yaxes(range=[bottom, 1.03 * top], tickformat=_format(measure), fixedrange=True)
    figure.update_yaxes(title="R²" if measure == "r2" else measure, col=1)
    legend = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
    height = 70 + (260 if rows > 1 else 320) * rows
    return styled(figure, height, legend=legend, hovermode="x unified", uirevision=by)


def least_width(figure: go.Figure) -> int:
    """Returns the pixels that a figure of curves needs to be read."""
    return _PANEL_WIDTH * len({tuple(axis.domain) for axis in figure.select_xaxes()})


def _curve(points: pd.DataFrame, name: str, colour: str, symbol: str) -> go.Scatter:
    measure = points["measure"].iloc[0]
    return go.Scatter(
        x=points["d"].tolist(),
        y=points["accuracy"].tolist(),
        name=name,
        mode="lines+markers",
        line={"color": colour, "width": 2},
        marker={"symbol": [f"{symbol}-open" if split else symbol for split in points["split"]], "size": 7},
        error_y=interval_bars(points["accuracy"], points, colour),
        text=[
            f"{score_text(p.low, measure)} to {score_text(p.high, measure)}" + ", split SOM" * p.split
            for p in points.itertuples()
        ],
        hovertemplate=f"%{{y:{_format(measure)}}} (%{{text}})",
    )


def _level(values: pd.Series, span: list[float], name: str, colour: str, dash: str) -> go.Scatter:
    line: dict[str, Any] = {"color": colour, "width": 1.2, "dash": dash}
    level = values.dropna().tolist()[:1] * 2
    return go.Scatter(x=span, y=level, name=name, mode="lines", line=line, hoverinfo="skip", legendrank=2000)


def _format(measure: str) -> str:
    return ".2~f" if measure == "r2" else ".1~%"


def _axis(dims: list[int]) -> tuple[list[float], dict[str, Any]]:
    """Returns the ends of the axis that suits these d, and its layout."""
    logarithmic = dims[-1] > _WIDE_RANGE * dims[0]
    span = [dims[0] / 1.2, dims[-1] * 1.2] if logarithmic else [dims[0] - 0.3, dims[-1] + 0.3]
    scale = {"type": "log", "range": [math.log10(end) for end in span]} if logarithmic else {"range": span}
    return span, scale | {"tickvals": _ticks(dims, logarithmic), "showgrid": False, "fixedrange": True}


def _ticks(dims: list[int], logarithmic: bool) -> list[int]:
    if len(dims) <= _MOST_TICKS and not logarithmic:
        return dims
    if logarithmic:
        powers = [2**power for power in range(dims[-1].bit_length())]
        return powers[:: math.ceil(len(powers) / _MOST_TICKS)]
    return dims[:: math.ceil(len(dims) / _MOST_TICKS)]
