"""The Maps page's controls, and the layer that an address asks for."""

from dataclasses import replace

from somviz.figures.maps.catalogue import LAYERS, classes_by_size, default_layer
from somviz.figures.maps.layers import Maps
from somviz.figures.maps.panels import Layer
from somviz.figures.maps.sheets import PER_PAGE
from somviz.model import EVERYTHING
from somviz.study.analyses.ranking import small_classes
from somviz.study.query.layers import colourings
from somviz.study.query.selections import class_names
from somviz.study.results import Results
from somviz.web.components.page import Choice, descriptor_choice, side_choice
from somviz.web.navigation import View

_RADII = (1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 32)
_MOST_AS_LISTED = 100
_CLASS_ORDERS = {"compact": "Most compact", "scattered": "Least compact", "size": "Largest", "listed": "As listed"}
_COLUMN_ORDERS = {"main": "Closest to the map", "listed": "As listed"}


def choices(results: Results, view: View) -> list[Choice]:
    """Returns the layer's control, the map's, and those that the chosen layer has."""
    offered = {name: kind.title for name, kind in LAYERS.items() if kind.offered(results)}
    if results.labelling and results.labelling.quantity is not None:
        offered["dominant"] = "Mean of the target"
    usual = "class" if "class" in view else default_layer(results)
    layer = Choice("layer", "Layer", offered, usual, listed=True)
    descriptor = descriptor_choice(results)
    wanted, inspected = LAYERS[layer.value_in(view)].controls, descriptor.value_in(view)

    small = set(small_classes(results)) if "class" in wanted else set()
    classes = {name: f"{name} (too small to judge)" if name in small else name for name in class_names(results)}
    first = Choice("class", "Class", classes, classes_by_size(results)[0])
    others = {name: title for name, title in classes.items() if name != first.value_in(view)}
    second = next((name for name in classes_by_size(results) if name in others), None)
    columns = results.manifest.studied[inspected].columns if inspected else 0
    names = _colourings(results) if "by" in wanted else {}
    shared = f"{view.get('by')}@{inspected}"
    controls = [
        first,
        Choice("other", "and", others, second, listed=True),
        Choice("radius", "Radius", {"auto": "Automatic", **{str(r): str(r) for r in _RADII}}, listed=True),
        descriptor,
        Choice("by", "Type a name", names, shared if shared in names else None, listed=True),
        Choice("order", "Order", _CLASS_ORDERS),
        Choice("first", "Order", _COLUMN_ORDERS if columns > PER_PAGE else {"listed": ""}),
        Choice("classes", "Classes", _pages(len(results.class_sizes) - 1), listed=True),
        Choice("columns", "Columns", _pages(columns), listed=True),
        Choice("clusters", "Clusters", {"auto": "Suggested", **{str(n): str(n) for n in range(2, 21)}}),
    ]
    return [layer, side_choice(results), *(control for control in controls if control.name in wanted)]


def inspecting(results: Results, view: View) -> View:
    """Returns the view with a descriptor whose maps are finished."""
    ready = results.mapped
    return view | {"descriptor": view["descriptor"] if view.get("descriptor") in ready else ready[0]}


def maps_in(results: Results, view: View) -> Maps:
    """Returns what a view with valid choices asks for. Its `only` may list descriptors, one a line."""
    shown = [name for name in view.get("only", "").split("\n") if name in results.mapped] or results.mapped
    maps = Maps(results, results.lattice(view["side"]), shown, inspecting(results, view)["descriptor"])
    own = {name: view[name] for name in LAYERS[view["layer"]].controls}
    start = int(own.get("classes") or own.get("columns") or 1) - 1
    return replace(
        maps,
        class_name=own.get("class", EVERYTHING),
        other=own.get("other", EVERYTHING),
        radius=int(own["radius"]) if own.get("radius", "auto") != "auto" else None,
        clusters=int(own["clusters"]) if own.get("clusters", "auto") != "auto" else None,
        by=own.get("by", ""),
        order=own.get("order") or own.get("first", ""),
        page=slice(start, start + PER_PAGE),
    )


def layer_in(results: Results, view: View, only: int | None = None) -> Layer:
    """Returns the layer that such a view asks for, or `only` one of its groups."""
    return LAYERS[view["layer"]].build(replace(maps_in(results, view), only=only))


def _colourings(results: Results) -> dict[str, str]:
    """Lists many columns shortest first, so that a name typed in full comes before those that contain it."""
    known = colourings(results)
    by_length = len(known) > _MOST_AS_LISTED
    return {name: name for name in sorted(known, key=lambda name: len(name) * (by_length and bool(known[name])))}


def _pages(count: int) -> dict[str, str]:
    return {str(start + 1): f"{start + 1}–{min(start + PER_PAGE, count)}" for start in range(0, count, PER_PAGE)}
