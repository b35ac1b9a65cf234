"""A class on a map, as a figure to inspect. It is plain data, since Plotly's checks take longer than the page does."""

import base64
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somviz.compute.som.lattice import Lattice
from somviz.figures.maps.cells import raster
from somviz.figures.maps.panels import HITS_SCALE
from somviz.figures.style import TEMPLATE
from somviz.study.query.layers import ClassMap

_BINS, _HEXAGON_DOTS = 24, 300
_PANELS = ([0, 0.287], [0.357, 0.643], [0.713, 1])
_COLOURS = ("#8c96ab", "#d6456c")


def class_figure(view: ClassMap) -> dict[str, Any]:
    """Plots the hits, the convolved hits and the histogram of both, in objects per unit."""
    hits, smoothed = np.rint(view.hits * view.count), (view.smoothed * view.count).astype(np.float32)
    fields = {"Hits": hits.astype(np.min_scalar_type(int(hits.max()))), f"Convolved, radius {view.radius}": smoothed}
    edges, traces = _bin_edges(int(hits.max())), []
    layout: dict[str, Any] = {
        "template": TEMPLATE,
        "height": 380,
        "bargap": 0.15,
        "legend": {"x": 1, "y": 1, "xanchor": "right"},
        "annotations": list(map(_title, [*fields, "Surface values"], _PANELS)),
        "xaxis3": {"domain": _PANELS[2], "anchor": "y3", "title": {"text": "objects per unit"}, "showgrid": False},
        "yaxis3": {
            "anchor": "x3",
            "title": {"text": "units"},
            "type": "log",
            "dtick": 1,
            "minallowed": -0.2,
            "side": "right",
        },
    }
    for axis, (name, field), panel, colour in zip(("", "2"), fields.items(), _PANELS, _COLOURS, strict=False):
        lattice = {"constrain": "domain", "showgrid": False, "tickformat": "d", "dtick": max(1, len(field) // 4)}
        lattice["visible"] = view.lattice.grid == "square"
        layout[f"xaxis{axis}"] = lattice | {"domain": panel, "anchor": f"y{axis}", "constraintoward": "right"}
        layout[f"yaxis{axis}"] = lattice | {"anchor": f"x{axis}", "scaleanchor": f"x{axis}", "autorange": "reversed"}
        traces += [_surface(field, view.lattice, axis, panel[1]), _histogram(field, edges, name.split(",")[0], colour)]
    return {"data": traces, "layout": layout}


def packed(figure: dict[str, Any]) -> dict[str, Any]:
    """Returns the figure with its surfaces as the typed arrays of plotly.js, which travel far quicker than lists."""

    def typed(z: NDArray) -> dict[str, str]:
        return {
            "dtype": z.dtype.str[1:],
            "bdata": base64.b64encode(z.tobytes()).decode(),
            "shape": f"{z.shape[0]},{z.shape[1]}",
        }

    return figure | {"data": [trace | {"z": typed(trace["z"])} if "z" in trace else trace for trace in figure["data"]]}


def _title(text: str, panel: list[float]) -> dict[str, Any]:
    place = {"x": sum(panel) / 2, "y": 1, "xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom"}
    return place | {"text": text, "showarrow": False, "font": {"size": 13}}


def _surface(field: NDArray, lattice: Lattice, axis: str, right: float) -> dict[str, Any]:
    place = "row %{y}, column %{x}<br>"
    if lattice.grid == "hex":  # a heatmap has rectangles alone, so each hexagon takes many
        units, _ = raster(lattice, max(2, _HEXAGON_DOTS // max(lattice.shape)))
        field, place = np.append(field, np.nan).astype(np.float32)[units], ""
    return {
        "type": "heatmap",
        "z": field,
        "xaxis": f"x{axis}",
        "yaxis": f"y{axis}",
        "hoverongaps": False,
        "zmin": 0,
        "zmax": float(np.nanmax(field)) or 1,
        "colorscale": HITS_SCALE,
        "colorbar": {"x": right, "thickness": 8, "outlinewidth": 0, "xpad": 4},
        "hovertemplate": place + "objects: %{z:.3~r}<extra></extra>",
    }


def _histogram(field: NDArray, edges: NDArray[np.float64], name: str, colour: str) -> dict[str, Any]:
    return {
        "type": "bar",
        "x": ((edges[:-1] + edges[1:]) / 2).tolist(),
        "y": np.histogram(field, edges)[0].tolist(),
        "xaxis": "x3",
        "yaxis": "y3",
        "name": name,
        "marker": {"color": colour, "line": {"width": 0}},
        "hovertemplate": "%{y:,} units near %{x:.2~r}",
    }


def _bin_edges(peak: int) -> NDArray[np.float64]:
    """Returns bins centred on whole numbers, since hits are whole."""
    width = math.ceil(peak / _BINS) if peak > _BINS else 1 / (_BINS // max(peak, 1))
    return (np.arange(math.ceil(peak / width) + 2) - 0.5) * width
