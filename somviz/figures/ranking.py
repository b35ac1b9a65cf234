"""Descriptors and pairs by their score, with intervals."""

import pandas as pd
import plotly.graph_objects as go

from somviz.figures.style import INK, NEUTRAL, interval_bars, plain, short, styled
from somviz.study.analyses.ranking import BETTER, LEADER, LEVEL, SAW_LABELS, WORSE

_VERDICTS = {
    LEADER: ("leading descriptor", "#4c5fd5"),
    BETTER: ("clearly better", "#12a37f"),
    LEVEL: ("not distinguishable", "#5aa9e6"),
    WORSE: ("clearly worse", "#8c96ab"),
    SAW_LABELS: ("saw the labels", "#e0701a"),
}
_ROW_HEIGHT = 23


def ranking_figure(ranking: pd.DataFrame) -> go.Figure:
    """A filled dot for a descriptor, and a ring for a pair."""
    figure = go.Figure()
    for verdict, (name, colour) in _VERDICTS.items():
        if not (rows := ranking[ranking["verdict"] == verdict]).empty:
            figure.add_scatter(
                x=rows["score"].tolist(),
                y=rows.index.tolist(),
                showlegend=False,
                mode="markers",
                marker={"color": colour, "size": 9, "symbol": rows["size"].map({1: "circle", 2: "circle-open"})},
                error_x=interval_bars(rows["score"], rows, colour),
                hovertext=[
                    f"{plain(row.descriptors)}<br>{row.score:.1%}, from {row.low:.1%} to {row.high:.1%}<br>{name}"
                    for row in rows.itertuples()
                ],
                hoverinfo="text",
            )
            # A key of its own, or the legend would show a ring for a verdict whose first row is a pair.
            figure.add_scatter(x=[None], y=[None], name=name, mode="markers", marker={"color": colour, "size": 9})
    for score in ranking.loc[ranking["verdict"] == LEADER, "score"].dropna():
        figure.add_vline(score, line={"color": NEUTRAL, "width": 1, "dash": "dash"}, layer="below")
    names = [f"<b>{short(r.a)}</b>" if r.size == 1 else f"{short(r.a)} + {short(r.b)}" for r in ranking.itertuples()]
    rows_axis = {"tickvals": ranking.index, "range": [len(ranking) - 0.5, -0.5], "fixedrange": True}
    figure.update_layout(
        yaxis=rows_axis | {"ticktext": names, "ticklabelstandoff": 8},
        yaxis2=rows_axis | {"ticktext": [f"{score:.1%}" for score in ranking["score"]], "showgrid": False},
    )
    figure.update_layout(yaxis2={"overlaying": "y", "side": "right", "ticklabelstandoff": 8, "color": INK})
    figure.add_scatter(x=[None], y=[None], yaxis="y2", showlegend=False)  # an axis with no trace is not drawn
    title = f"{ranking['measure'].iloc[0]}, where chance is {ranking['chance'].iloc[0]:.1%}"
    figure.update_xaxes(
        tickformat=".1~%", title=title, fixedrange=True, rangemode="tozero" if len(ranking) == 1 else "normal"
    )
    legend = {"orientation": "h", "x": 0, "xref": "container", "y": 1, "yref": "container", "yanchor": "top"}
    return styled(
        figure, 90 + _ROW_HEIGHT * max(3, len(ranking)), legend=legend, legend_itemclick=False, showlegend=True
    )
