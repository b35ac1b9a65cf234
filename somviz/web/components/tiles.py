"""A layer of maps as tiles on a page, on which select.js lets the user hover and pick objects."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from dash import html
from numpy.typing import NDArray

from somviz.compute.fields import count_hits
from somviz.figures.maps.cells import Box, draw_map
from somviz.figures.maps.drawing import Drawing
from somviz.figures.maps.panels import Group, Layer, Panel
from somviz.figures.maps.printing import Selected
from somviz.study.results import Results
from somviz.web.components.widgets import Children

_MOST_SHAPES = 6_000  # more cells than these, over all maps, come sooner as bitmaps
_SHARPNESS = 2


def outlined(results: Results, objects: NDArray[np.int64] | None) -> Selected:
    """Returns a function that gives the units on which these objects lie, for any panel."""

    def units(panel: Panel) -> NDArray[np.bool_] | None:
        if objects is None:
            return None
        return count_hits(results.units_on(panel.descriptor, panel.lattice)[objects], panel.lattice) > 0

    return units


def map_tiles(
    layer: Layer,
    link: Callable[[Mapping[str, str]], str] | None = None,
    selected: Selected | None = None,
    *,
    small: bool = False,
    interactive: bool = False,
    class_link: Callable[[str], str | None] = lambda name: None,
    patch_link: Callable[[Panel, int], str | None] = lambda panel, patch: None,
) -> Children:
    """Returns a layer's maps and its legend.

    `link` turns the controls that a heading sets into an address, `class_link` a name in the layer's legend, and
    `patch_link` an entry of a panel's own. `interactive` maps, which are the Maps page's, can be hovered and selected
    on. Of others, the whole tile is a link.
    """
    across, small = len(layer.groups[0].panels), small or layer.many
    most = [max(1, count // across) for count in ((8, 4, 2) if layer.many else (6, 3, 2) if small else (5, 3, 1))]
    if across > 1 and not layer.many:
        most = [3, 3 if small else 2, 1]
    columns = [layer.columns(count) for count in most]
    width = min(1_300 / columns[0] / across, 880 if layer.sharp_width else 260 if small else 420)
    sharpness = _SHARPNESS if sum(panel.lattice.size for panel in layer.panels) > _MOST_SHAPES else None

    def figure(panel: Panel, place: str) -> html.Figure:
        box = Box(panel.lattice, 0, 0, width)
        marks = draw_map(panel, box, selected(panel) if selected else None, sharpness=sharpness)
        image = html.Img(
            src=Drawing(box.width, box.height, marks).address(),
            alt=f"{panel.title} on {panel.descriptor}",
            draggable="false",
        )
        handles = _handles(panel, box, place) if interactive else {}
        surface = html.Div(image, className="map", style={"--aspect": box.width / box.height}, **handles)
        key = _legend(panel.legend, [patch_link(panel, patch) for patch in range(len(panel.legend))])
        caption = html.Figcaption(panel.caption) if panel.caption else None
        return html.Figure([surface, _bar(panel, min(width, 280) * 0.7), key, caption])

    def tile(index: int, group: Group) -> html.Div:
        name = html.A(group.title, href=link(group.link)) if link and group.link else html.Span(group.title)
        heading = html.H3([name, html.Span(group.aside, className="aside") if group.aside else None])
        figures = [figure(panel, f"{index}.{place}") for place, panel in enumerate(group.panels)]
        return html.Div([heading if group.title else html.Span(), html.Div(figures)], className="tile")

    widest = across * (min(layer.sharp_width, 1_100) if layer.sharp_width else 340 if small else 580)
    style = dict(zip(("--wide", "--medium", "--narrow", "--widest"), [*columns, f"{widest}px"], strict=True))
    kinds = "tiles" + " linked" * bool(link and not interactive)
    tiles = html.Div([tile(*each) for each in enumerate(layer.groups)], className=kinds, style=style)
    return html.Div([tiles, _legend(layer.legend, [class_link(name) for name, _ in layer.legend])], className="layer")


def _legend(entries: Sequence[tuple[str, str]], links: Sequence[str | None]) -> Children:
    items = [
        html.Li([html.I(style={"background": colour}), html.A(name, href=href) if href else name])
        for (name, colour), href in zip(entries, links, strict=True)
    ]
    return html.Ul(items, className="legend") if items else None


def _handles(panel: Panel, box: Box, place: str) -> dict[str, Any]:
    """Returns what select.js needs: which map this is, and a point in each column and row for the arrow keys."""
    lattice = panel.lattice
    columns, size = lattice.shape[1], np.array([box.width, box.height])
    ends = box.centres(np.array([0, columns, columns - 1, 2 * columns - 1, lattice.size - 1])) / size
    first, last = [ends[:2, 0].mean(), ends[0, 1]], [ends[2:4, 0].mean(), ends[4, 1]]  # x suits both kinds of row
    steps = ",".join(f"{value:.5g}" for axis in zip(first, last, lattice.shape[::-1], strict=True) for value in axis)
    return {
        "data-map": panel.descriptor,
        "data-side": str(lattice),
        "data-panel": place,
        "data-steps": steps,
        "tabIndex": 0,
    }


def _bar(panel: Panel, least_width: float) -> Children:
    if not panel.bar:
        return None
    colours = ", ".join(panel.palette[::3])
    ticks = [html.Span(text, style={"--at": f"{share:.1%}"}) for share, text in panel.bar.ticks(least_width)]
    return html.Div(ticks, className="colour-bar", style={"--colours": f"linear-gradient(to right, {colours})"})
