"""Maps: a layer on every descriptor's map, or a sheet of them on one, and the objects selected there."""

from collections.abc import Callable
from dataclasses import dataclass

from dash import html

from somviz.model import EVERYTHING
from somviz.study.analyses.entropy import ENTROPIES, RESEEDED, SMALLEST_JUDGED
from somviz.study.pictures.thumbnails import Thumbnails
from somviz.study.query.selections import class_names
from somviz.study.results import Results
from somviz.web.components.page import Choice, Page, descriptor_choice, side_choice
from somviz.web.components.tiles import Canvas
from somviz.web.components.widgets import Children, awaited
from somviz.web.navigation import View
from somviz.web.pages.maps import class_layer, layers, sheets
from somviz.web.pages.maps.selection import selection_card
from somviz.web.url_state.selection import selected

_RADII = (1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 32)


@dataclass(frozen=True)
class Layer:
    title: str
    draw: Callable[[dict[str, Canvas], View], Children]
    controls: tuple[str, ...] = ()
    offered: Callable[[Results], object] = lambda results: True


def _has_pictures(results: Results) -> object:
    return Thumbnails.of(results.study, results.manifest)


_LAYERS = {
    "class": Layer("A class: hits and convolved", class_layer.draw, ("class", "radius")),
    "all": Layer("All objects", layers.all_objects),
    "dominant": Layer("Dominant class", layers.dominant, (), lambda results: results.labelling),
    "two": Layer("Two classes", layers.two, ("class", "other", "radius"), lambda r: len(class_names(r)) > 1),
    "sheet": Layer("Every class", sheets.classes, ("descriptor", "order", "classes"), lambda r: r.labelling),
    "distances": Layer("U-matrix", layers.distances),
    "planes": Layer("Component planes", sheets.planes, ("descriptor", "columns")),
    "clusters": Layer("Clusters of units", layers.clusters, ("clusters",)),
    "pictures": Layer("Typical pictures", sheets.pictures, ("descriptor",), _has_pictures),
}


def choices(results: Results, view: View) -> list[Choice]:
    offered = {name: layer.title for name, layer in _LAYERS.items() if layer.offered(results)}
    layer, descriptor = Choice("layer", "Layer", offered, listed=True, reframes=True), descriptor_choice(results)
    small = {name for name, size in results.class_sizes.items() if size < SMALLEST_JUDGED}
    classes = {name: f"{name} (too small to judge)" if name in small else name for name in class_names(results)}
    largest = sorted((name for name in classes if name not in small), key=lambda n: -results.class_sizes.get(n, 0))
    first, second = (largest[1:] + [EVERYTHING] * 2)[:2]
    stored = results.manifest.studied.get(descriptor.value_in(view))
    controls = [
        Choice("class", "Class", classes, first),
        Choice("other", "and", classes, second, listed=True),
        Choice("radius", "Radius", {"auto": "Automatic", **{str(r): str(r) for r in _RADII}}, listed=True),
        descriptor,
        Choice("order", "Order", sheets.ORDERS),
        Choice("classes", "Classes", sheets.pages(len(results.class_sizes) - 1), listed=True),
        Choice("columns", "Columns", sheets.pages(stored.varying_columns if stored else 0), listed=True),
        Choice("clusters", "Clusters", {str(count): str(count) for count in range(2, 13)}, "6"),
    ]
    wanted = _LAYERS[layer.value_in(view)].controls
    return [layer, side_choice(results), *(control for control in controls if control.name in wanted)]


def body(results: Results, view: View) -> Children:
    ready = results.mapped
    if not ready:
        return awaited(results, view, "maps")
    objects = selected(results, view)
    canvases = {name: Canvas(results, name, int(view["side"]), objects) for name in ready}
    view = _inspecting(view, ready)
    return [_LAYERS[view["layer"]].draw(canvases, view), html.Div(selection_card(results, view, objects))]


def more(results: Results, view: View) -> Children:
    ready = results.mapped
    return class_layer.details(results, _inspecting(view, ready)) if ready and view["layer"] == "class" else None


def _inspecting(view: View, ready: list[str]) -> View:
    return view | {"descriptor": view["descriptor"] if view.get("descriptor") in ready else ready[0]}


PAGE = Page(
    "Maps",
    "Click a unit or draw around a region, and its objects light up on every map.",
    body,
    choices,
    watches=(ENTROPIES, RESEEDED),
    more=more,
)
