"""The look that all figures share. It reads on a light or a dark page, and to colour-blind eyes."""

import colorsys
import html
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from plotly.graph_objects import Figure

INK = "#6b7385"
GRID = "rgba(128, 138, 160, 0.18)"
NEUTRAL = "rgba(128, 138, 160, 0.45)"
CURVE_COLOURS = ("#3b8fd9", "#e0701a", "#12a37f", "#b08d1a", "#aa4499")
CLASS_COLOURS = (
    *("#0077bb", "#ee7733", "#009988", "#cc3311", "#33bbee", "#ee3377"),
    *("#999933", "#7b61d9", "#e5b800", "#aa4499", "#4caf50", "#a0694b"),
)
CLASS_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross")
_LABEL_LENGTH = 28
_AXES = {
    "gridcolor": GRID,
    "ticks": "",
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 12}},
}
_LAYOUT = {
    "autotypenumbers": "strict",
    "font": {"family": "Inter, system-ui, sans-serif", "size": 12, "color": INK},
    "paper_bgcolor": "rgba(0, 0, 0, 0)",
    "plot_bgcolor": "rgba(0, 0, 0, 0)",
    "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
    "hoverlabel": {"bgcolor": "#1d2230", "bordercolor": "#1d2230", "font": {"color": "#fff"}, "align": "left"},
    "modebar": {"bgcolor": "rgba(0, 0, 0, 0)", "color": NEUTRAL, "activecolor": INK},
    "xaxis": _AXES,
    "yaxis": _AXES,
}
TEMPLATE = {"layout": _LAYOUT}


def distinct_colours(count: int) -> list[str]:
    """Returns colours for colour-blind eyes while they last, and then hues a golden angle apart."""
    found, step = dict.fromkeys(CLASS_COLOURS[:count]), 0
    while len(found) < count:
        step += 1
        hue, lightness, saturation = np.modf(step * np.array([0.381966011, 0.754877666, 0.569840291]))[0]
        rgb = colorsys.hls_to_rgb(hue, 0.4 + 0.35 * lightness, 0.5 + 0.45 * saturation)
        found["#" + bytes(round(255 * part) for part in rgb).hex()] = None
    return list(found)


def largest_classes(sizes: NDArray[np.integer]) -> NDArray[np.integer]:
    """Returns the classes that get the `CLASS_COLOURS`, in their own order."""
    return np.sort(np.argsort(-sizes, kind="stable")[: len(CLASS_COLOURS)])


def plain(text: str) -> str:
    """Users' text, which Plotly would otherwise render as HTML or TeX."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def short(text: str) -> str:
    """As `plain`, cut in the middle to fit an axis or a legend."""
    half = _LABEL_LENGTH // 2
    return plain(text if len(text) <= _LABEL_LENGTH else f"{text[:half]}…{text[1 - half :]}")


def interval_bars(values: pd.Series, intervals: pd.DataFrame, colour: str) -> dict[str, Any]:
    above, below = (intervals["high"] - values).tolist(), (values - intervals["low"]).tolist()
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 1.2, "width": 0}


def styled(figure: Figure, height: int, **layout: Any) -> Figure:
    figure.update_annotations(font_size=13)
    figure.layout.template = TEMPLATE
    return figure.update_layout(height=height, **layout)
