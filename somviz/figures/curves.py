"""The classification score against d, a panel per descriptor."""

import math
from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from somviz.figures.style import INK, METHOD_COLOURS, METHOD_SYMBOLS, short, styled

_MOST_ACROSS = 6
_PANEL_HEIGHT = 260


def curves_figure(curves: pd.DataFrame, descriptors: Sequence[str]) -> go.Figure:
    rows = math.ceil(len(descriptors) / _MOST_ACROSS)
    columns = math.ceil(len(descriptors) / rows)
    figure = make_subplots(
        rows,
        columns,
        shared_yaxes="all",
        horizontal_spacing=0.02,
        vertical_spacing=0.3 / rows,
        subplot_titles=list(map(short, descriptors)),
    )
    dims = sorted(set(curves["d"])) or [1]
    span = [dims[0] - 0.3, dims[-1] + 0.3]
    in_legend: set[str] = set()
    for index, descriptor in enumerate(descriptors):
        for trace in _panel(curves[curves["descriptor"] == descriptor], span):
            trace.update(legendgroup=trace.name, showlegend=bool(trace.name) and trace.name not in in_legend)
            in_legend.add(trace.name)
            figure.add_trace(trace, index // columns + 1, index % columns + 1)

    measure = next(iter(curves["measure"]), "accuracy")
    # Precision over hundreds of keywords is a few percent, and would lie flat on a full axis.
    top = 1 if measure == "accuracy" else 1.15 * curves[["accuracy", "all_columns", "chance"]].max(axis=None)
    figure.update_xaxes(tickvals=dims, range=span, showgrid=False, fixedrange=True)
    figure.update_xaxes(title="d", row=rows)
    figure.update_yaxes(range=[0, 1.03 * top], tickformat=".1~%", fixedrange=True)
    figure.update_yaxes(title=f"5-NN {measure}", col=1)
    legend = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}
    return styled(
        figure, 70 + _PANEL_HEIGHT * rows, legend=legend, margin_t=64, hovermode="x unified", uirevision="curves"
    )


def _panel(points: pd.DataFrame, span: list[float]) -> list[go.Scatter]:
    if points.empty:
        return [go.Scatter(x=[], y=[])]  # a panel with no trace is not drawn
    traces = [
        go.Scatter(
            x=curve["d"].tolist(),
            y=curve["accuracy"].tolist(),
            name=method.upper(),
            mode="lines+markers",
            line={"color": METHOD_COLOURS[method], "width": 2},
            marker={"symbol": METHOD_SYMBOLS[method], "size": 7},
            hovertemplate="%{y:.1%}",
        )
        for method, curve in points.groupby("method", sort=False)
    ]
    for name, column, dash in (("all columns", "all_columns", "dash"), ("chance", "chance", "dot")):
        line = {"color": INK, "width": 1.2, "dash": dash}
        level = [points[column].iloc[0]] * 2
        traces.append(go.Scatter(x=span, y=level, name=name, mode="lines", line=line, hoverinfo="skip"))
    return traces
