"""The objects in a reducer's space."""

from itertools import cycle

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from somviz.figures.style import CLASS_COLOURS, CLASS_SYMBOLS, NEUTRAL, plain, short, styled
from somviz.model import Labelling

MOST_POINTS = 5_000


def scatter_figure(
    features: NDArray[np.floating],
    method: str,
    ids: NDArray[np.object_],
    labelling: Labelling | None,
    only: str | None = None,
) -> go.Figure:
    """The first two features. The largest classes get a colour each, or `only` does, and the rest are grey."""
    rng = np.random.default_rng(0)
    shown = np.sort(rng.permutation(len(features))[:MOST_POINTS])
    points = features[shown, :2].astype(np.float32)
    if method == "som":  # or all the objects on a unit would be one dot
        points += rng.uniform(-0.4, 0.4, points.shape).astype(np.float32)
    flat = points.shape[1] == 1
    if flat:
        points = np.column_stack([points, rng.random(len(points), np.float32)])

    def dots(name: str, which: NDArray[np.bool_], **marker: str) -> go.Scatter:
        return go.Scatter(
            x=points[which, 0],
            y=points[which, 1],
            name=short(name),
            mode="markers",
            marker={"size": 5, "opacity": 0.8, **marker},
            hovertext=[f"object {plain(object_id)}<br>{plain(name)}" for object_id in ids[shown[which]]],
            hoverinfo="text",
        )

    coloured = {name: np.isin(shown, members) for name, members in _coloured_classes(labelling, only).items()}
    rest = ~np.any([np.zeros(len(shown), bool), *coloured.values()], axis=0)
    figure = go.Figure([dots("other objects", rest, color=NEUTRAL).update(legendrank=2000)] if rest.any() else [])
    for (name, which), colour, symbol in zip(coloured.items(), CLASS_COLOURS, cycle(CLASS_SYMBOLS)):
        figure.add_trace(dots(name, which, color=colour, symbol=symbol))
    figure.update_xaxes(title=f"{method.upper()} feature 1")
    figure.update_yaxes(title=f"{method.upper()} feature 2", visible=not flat)
    return styled(figure, 460, showlegend=True, legend_itemsizing="constant")


def _coloured_classes(labelling: Labelling | None, only: str | None) -> dict[str, NDArray[np.int64]]:
    if not labelling:
        return {}
    largest = np.sort(np.argsort(-labelling.sizes, kind="stable")[: len(CLASS_COLOURS)])
    chosen = [labelling.classes.index(only)] if only else largest.tolist()
    return {labelling.classes[index]: labelling.members_of(index) for index in chosen}
