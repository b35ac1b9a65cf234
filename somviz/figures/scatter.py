"""The objects in a reducer's space."""

from collections.abc import Mapping
from itertools import count, cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from somviz.figures.style import CLASS_COLOURS, CLASS_SYMBOLS, NEUTRAL, largest_classes, plain, short, styled
from somviz.model import Labelling
from somviz.text import counted

MOST_POINTS = 5_000
_PARTS = 6
_OUTLYING = 0.02
_BLOT = 3
"""How many times wider than the bulk of the objects an axis may be."""


def scatter_figure(
    features: pd.DataFrame,
    classes: Labelling | Mapping[str, NDArray[np.int64]] | None,
    selected: NDArray[np.int64] | None = None,
    *,
    on_lattice: bool = False,
    objects: NDArray[np.int64] | None = None,
) -> go.Figure:
    """Plots the first two features. The given classes, or a labelling's largest, get a colour; the rest are grey.

    `objects` are those that the rows stand for, if not all.
    """
    objects, rng = np.arange(len(features)) if objects is None else objects, np.random.default_rng(0)
    selected = None if selected is None else np.flatnonzero(np.isin(objects, selected))
    order = rng.permutation(len(features))
    if selected is not None:
        order = pd.unique(np.append(rng.permutation(selected)[: MOST_POINTS // 2], order))
    shown = np.sort(order[:MOST_POINTS])
    points = features.iloc[shown, :2].to_numpy(np.float32, copy=True)
    if on_lattice:  # or all the objects on a unit would be one dot
        points += rng.uniform(-0.4, 0.4, points.shape).astype(np.float32)
    flat = points.shape[1] == 1
    if flat:
        points = np.column_stack([points, rng.random(len(points), np.float32)])

    hover = np.array([f"object {plain(object_id)}" for object_id in features.index[shown]], object)

    def dots(name: str, style: dict[str, Any], which: NDArray[np.int64], first: bool) -> dict[str, Any]:
        return {
            "type": "scatter",
            "x": points[which, 0],
            "y": points[which, 1],
            "customdata": objects[shown[which]].tolist(),
            "name": short(name),
            "legendgroup": str(style["rank"]),
            "legendrank": style["rank"],
            "showlegend": first,
            "mode": "markers",
            "marker": {"size": 5, "opacity": 0.8, "color": style["colour"], "symbol": style["symbol"]},
            "hovertext": (hover[which] + f"<br>{plain(name)}").tolist(),
            "hoverinfo": "text",
            "selectedpoints": None if selected is None else np.flatnonzero(np.isin(shown[which], selected)).tolist(),
            "selected": {"marker": {"size": 8, "opacity": 1}},
            "unselected": {"marker": {"opacity": 0.12}},
        }

    named = _largest(classes) if isinstance(classes, Labelling) else classes or {}
    coloured = {name: np.isin(objects[shown], members) for name, members in named.items()}
    rest = ~np.any([np.zeros(len(shown), bool), *coloured.values()], axis=0)
    other = {"colour": NEUTRAL, "symbol": "circle", "rank": len(CLASS_COLOURS) + 1}
    traces = [dots("other objects", other, np.flatnonzero(rest), True)] if rest.any() else []
    # Each class is drawn in several parts, and all parts in a shuffled order, so that no class covers the others.
    parts = [
        dots(name, {"colour": colour, "symbol": symbol, "rank": rank}, part, not turn)
        for rank, (name, which), colour, symbol in zip(count(1), coloured.items(), CLASS_COLOURS, cycle(CLASS_SYMBOLS))
        for turn, part in enumerate(np.array_split(rng.permutation(np.flatnonzero(which)), _PARTS))
        if len(part) or not turn
    ]
    figure = go.Figure(traces + [parts[place] for place in rng.permutation(len(parts))])
    figure.update_xaxes(title=short(features.columns[0]))
    figure.update_yaxes(title=short(features.columns[:2][-1]), visible=not flat)
    asked_for = np.isin(shown, [] if selected is None else selected)
    _look_past_outliers(figure, points, asked_for if isinstance(classes, Labelling) else asked_for | ~rest)
    return styled(
        figure,
        460,
        showlegend=True,
        legend={"itemsizing": "constant", "orientation": "h", "y": -0.16, "traceorder": "normal"},
    )


def _look_past_outliers(figure: go.Figure, points: NDArray[np.float32], asked_for: NDArray[np.bool_]) -> None:
    """Zooms in, and says so, where a few far objects would leave the rest a blot. Those `asked_for` stay in view."""
    low, high = np.quantile(points, [_OUTLYING, 1 - _OUTLYING], axis=0)
    span = high - low
    if not (span.all() and (np.ptp(points, axis=0) > _BLOT * span).any()):
        return
    kept = asked_for | ((points >= low - span / 4) & (points <= high + span / 4)).all(axis=1)
    x, y = np.transpose([points[kept].min(axis=0) - span / 20, points[kept].max(axis=0) + span / 20]).tolist()
    if outside := int(((points < [x[0], y[0]]) | (points > [x[1], y[1]])).any(axis=1).sum()):
        note = f"{counted(outside, 'far object')} out of view"
        figure.update_layout(xaxis_range=x, yaxis_range=y, title={"text": note, "x": 0.01, "font_size": 11})


def _largest(labelling: Labelling) -> dict[str, NDArray[np.int64]]:
    return {labelling.classes[index]: labelling.members_of(index) for index in largest_classes(labelling.sizes)}
