"""Descriptors and sets by their score, with intervals."""

import pandas as pd
import plotly.graph_objects as go

from somviz.figures.style import INK, NEUTRAL, interval_bars, plain, short, styled
from somviz.study.analyses.ranking import BETTER, LEADER, LEVEL, SAW_LABELS, WORSE
from somviz.study.summary.evidence import VERDICTS
from somviz.text import score_text

_COLOURS = {LEADER: "#4c5fd5", BETTER: "#12a37f", LEVEL: "#5aa9e6", WORSE: "#8c96ab", SAW_LABELS: "#aa4499"}
_LINEAR = "#e0701a"
_ROW_HEIGHT = 26


def ranking_figure(ranking: pd.DataFrame, title: str = "Score") -> go.Figure:
    """Draws a dot for each descriptor, a ring for each pair or set, and a cross for each linear probe."""
    figure, measure, chance = go.Figure(), ranking["measure"].iloc[0], ranking["chance"].iloc[0]
    ranking = ranking.reindex(columns=list(dict.fromkeys([*ranking.columns, "linear"])))
    names = [[row.a] if pd.isna(row.b) else [row.a, row.b] for row in ranking.itertuples()]

    def text_of(score: float) -> str:
        return score_text(score, measure)

    for verdict, colour in _COLOURS.items():
        if not (rows := ranking[ranking["verdict"] == verdict]).empty:
            symbols = ["circle" if size == 1 else "circle-open" for size in rows["size"]]
            figure.add_scatter(
                x=rows["score"].tolist(),
                y=rows.index.tolist(),
                showlegend=False,
                mode="markers",
                marker={"color": colour, "size": 9, "symbol": symbols},
                error_x=interval_bars(rows["score"], rows, colour),
                hovertext=[
                    f"{plain(' + '.join(names[row.Index]))}<br>{text_of(row.score)}, "
                    f"from {text_of(row.low)} to {text_of(row.high)}<br>{VERDICTS[verdict]}"
                    for row in rows.itertuples()
                ],
                hoverinfo="text",
            )
            # A key of its own, or the legend would show a ring for a verdict whose first row is a pair.
            key = {"name": VERDICTS[verdict], "showlegend": len(ranking) > 1, "marker": {"color": colour, "size": 9}}
            figure.add_scatter(x=[None], y=[None], mode="markers", **key)
    if not (probed := ranking.dropna(subset="linear")).empty:
        figure.add_scatter(
            x=probed["linear"].tolist(),
            y=(probed.index + 0.28).tolist(),
            name="linear model",
            mode="markers",
            marker={"symbol": "x-thin", "size": 6, "line": {"color": _LINEAR, "width": 1.6}},
            hovertext=[f"{plain(row.a)}<br>linear model: {text_of(row.linear)}" for row in probed.itertuples()],
            hoverinfo="text",
        )
    for score in ranking.loc[ranking["verdict"] == LEADER, "score"].dropna():
        figure.add_vline(score, line={"color": NEUTRAL, "width": 1, "dash": "dash"}, layer="below")
    if len(ranking) == 1 or (ranking["low"] <= chance).any():
        figure.add_vline(chance, line={"color": INK, "width": 1, "dash": "dot"}, layer="below")
    labels = [" + ".join(map(short, each)) if len(each) > 1 else f"<b>{short(each[0])}</b>" for each in names]
    rows_axis = {"tickvals": ranking.index, "range": [len(ranking) - 0.4, -0.5], "fixedrange": True}
    figure.update_layout(
        yaxis=rows_axis | {"ticktext": labels, "ticklabelstandoff": 8},
        yaxis2=rows_axis | {"ticktext": ranking["score"].map(text_of).tolist(), "showgrid": False},
    )
    figure.update_layout(yaxis2={"overlaying": "y", "side": "right", "ticklabelstandoff": 8, "color": INK})
    figure.add_scatter(x=[None], y=[None], yaxis="y2", showlegend=False)  # an axis with no trace is not drawn
    title += "" if measure == "r2" else f" (chance {text_of(chance)})"
    figure.update_xaxes(tickformat=".2~f" if measure == "r2" else ".1~%", title=title, fixedrange=True)
    legend = {"orientation": "h", "x": 0, "xref": "container", "y": 0, "yref": "container", "yanchor": "bottom"}
    height = 110 + _ROW_HEIGHT * max(2, len(ranking))
    return styled(figure, height, legend=legend, legend_itemclick=False, showlegend=True, margin_t=4)
