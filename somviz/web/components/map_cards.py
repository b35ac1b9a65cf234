"""Cards that show a layer of maps, and save it as a figure."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from dash import html

from somviz.figures.maps.catalogue import LAYERS, classes_by_size, default_layer
from somviz.figures.maps.layers import Maps
from somviz.figures.maps.panels import Layer
from somviz.study.results import Results
from somviz.web.components.tiles import map_tiles
from somviz.web.components.widgets import Children, card, titled
from somviz.web.navigation import View, address

_LEADERS = 3
"""So many pairs of maps fill a row."""


def layer_card(layer: Layer, view: View, *content: Children, title: str = "", file: str = "map.svg") -> html.Section:
    """Returns a card with the layer's title and reading, which saves the figure that `file` gives for this view."""
    name = "-".join((title or layer.title).lower().split())
    heading = titled(title or layer.title, layer.subtitle)
    source: dict[str, Any] = {"data-figure": f"download/{file}?{urlencode(view)}"}
    return card(heading, layer.reading, html.Div(list(content), **source), figure=name)


def glance(results: Results, view: View, ranked: Sequence[str] = ()) -> Children:
    """Returns every descriptor's usual map, and a class before and after convolution on the first of the `ranked`."""
    study, lattice, names = view["study"], results.lattice(), results.mapped

    def shown(maps: Maps, controls: View, title: str = "") -> Children:
        def link(more: Mapping[str, str]) -> str:
            return address(study, "maps", **controls | dict(more))

        def class_link(name: str) -> str | None:
            return link({"layer": "class", "class": name}) if name in results.class_sizes else None

        layer = LAYERS[controls["layer"]].build(maps)
        tiles = map_tiles(layer, link, small=True, class_link=class_link)
        return layer_card(layer, {"study": study, "only": "\n".join(maps.descriptors)} | controls, tiles, title=title)

    overview = shown(Maps(results, lattice, names, names[0]), {"layer": default_layer(results)}, "The maps at a glance")
    if not results.labelling:
        return overview
    side_by_side, name = len(names) < _LEADERS, classes_by_size(results)[0]
    leaders = ([one for one in ranked if one in names] or names)[: 1 if side_by_side else _LEADERS]
    controls = {"layer": "class", "class": name, "descriptor": leaders[0]}
    pairs = shown(Maps(results, lattice, leaders, leaders[0], name), controls)
    return html.Div([overview, pairs], className="split even" * side_by_side)
