"""Maps: a layer on every descriptor's map, or a sheet of them on one, and the objects selected there."""

from collections.abc import Mapping

from dash import html

from somviz.figures.maps.panels import Panel
from somviz.study.analyses.entropy import ENTROPIES, RESEEDED
from somviz.study.objects.clusters import suggested_count
from somviz.study.results import Results
from somviz.web.components.map_cards import layer_card
from somviz.web.components.page import Page
from somviz.web.components.tiles import map_tiles, outlined
from somviz.web.components.widgets import Children, awaited
from somviz.web.navigation import View, changed
from somviz.web.pages.maps import class_layer
from somviz.web.pages.maps.choices import choices, inspecting, layer_in, maps_in
from somviz.web.pages.maps.selection import selection_card
from somviz.web.url_state.selection import in_cluster, selected, without_selection


def body(results: Results, view: View) -> Children:
    if not results.mapped:
        return awaited(results, view, "maps")
    view = inspecting(results, view)
    if view["layer"] == "sheet" and view["descriptor"] not in results.finished(ENTROPIES):
        return awaited(results, view, "class maps")
    objects, layer = selected(results, view), layer_in(results, view)

    def class_link(name: str) -> str | None:
        named = view["layer"] in ("dominant", "two") and name in results.class_sizes
        return changed(view, layer="class", **{"class": name}) if named else None

    def cluster_link(panel: Panel, cluster: int) -> str:
        count = maps_in(results, view).clusters or suggested_count(results, panel.descriptor).count
        return changed(without_selection(view), **in_cluster(panel.descriptor, panel.lattice, count, cluster + 1))

    def link(controls: Mapping[str, str]) -> str:
        return changed(view, **controls)

    outline = outlined(results, objects)
    tiles = map_tiles(layer, link, outline, interactive=True, class_link=class_link, patch_link=cluster_link)
    caveat = class_layer.caveat(results, view) if view["layer"] == "class" else None
    return [layer_card(layer, view, html.Div(caveat), tiles), html.Div(selection_card(results, view, objects))]


def more(results: Results, view: View) -> Children:
    if not results.mapped:
        return None
    view = inspecting(results, view)
    return [
        class_layer.surface(results, view) if view["layer"] == "class" else None,
        class_layer.quality(results, view),
    ]


PAGE = Page(
    "Maps",
    "Click a unit or draw around a region to outline its objects on every map. Arrow keys move, and Shift extends.",
    body,
    choices,
    watches=(ENTROPIES, RESEEDED),
    more=more,
)
