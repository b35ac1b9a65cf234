"""The Maps page's layers that give each descriptor one picture."""

from collections.abc import Callable

import numpy as np

from somviz.compute.fields import hit_field
from somviz.compute.som.layers import cluster_units, u_matrix
from somviz.figures.pictures import OVERLAID, category_picture, distinct_colours, level_picture, overlay_picture
from somviz.study.query.layers import class_map
from somviz.web.components.tiles import Canvas, class_key, legend, tile, tiles
from somviz.web.components.widgets import Children, card, titled
from somviz.web.navigation import View, changed
from somviz.web.pages.maps.class_layer import radius_in


def all_objects(canvases: dict[str, Canvas], view: View) -> Children:
    reading = "Brighter units hold more objects. Dark seams are gaps between clusters."
    return _layer("All objects", reading, canvases, view, Canvas.all_objects)


def dominant(canvases: dict[str, Canvas], view: View) -> Children:
    colours, key = class_key(canvases[view["descriptor"]].results)
    reading = "Each unit in the colour of its commonest class, darker where it shares the unit with others."
    return _layer("Dominant class", reading, canvases, view, lambda canvas: canvas.dominant_class(colours), key)


def two(canvases: dict[str, Canvas], view: View) -> Children:
    names = view["class"], view["other"]

    def picture(canvas: Canvas) -> Children:
        a, b = (class_map(canvas.results, canvas.descriptor, canvas.side, n, radius_in(view)).smoothed for n in names)
        return canvas.picture("Two classes", overlay_picture(a, b), f"overlap {np.minimum(a, b).sum():.0%}")

    reading = "Both classes convolved, white where they meet. Overlap is the part that the two fields have in common."
    key = legend(zip(names, OVERLAID, strict=True))
    return _layer(f"{names[0]} and {names[1]}", reading, canvases, view, picture, key)


def distances(canvases: dict[str, Canvas], view: View) -> Children:
    def picture(canvas: Canvas) -> Children:
        field = u_matrix(canvas.results.codebook(canvas.descriptor, canvas.side), canvas.side)
        return canvas.picture("The U-matrix", level_picture(field), f"{field.min():.3g} to {field.max():.3g}")

    reading = "How far each unit lies from its neighbours. Yellow ridges part the blue valleys, which are clusters."
    return _layer("U-matrix", reading, canvases, view, picture)


def clusters(canvases: dict[str, Canvas], view: View) -> Children:
    colours = distinct_colours(int(view["clusters"]))

    def picture(canvas: Canvas) -> Children:
        results, hits = canvas.results, hit_field(canvas.units, canvas.side)
        codebook, seed = results.codebook(canvas.descriptor, canvas.side), results.manifest.settings.seed
        codes = cluster_units(codebook, hits, canvas.side, len(colours), seed=seed)
        return canvas.picture("Clusters", category_picture(codes, colours, np.where(hits > 0, 1, 0.5)))

    reading = (
        "Units grouped by their vectors, without the labels; empty units are darker. Colours go by size, and do "
        "not match from map to map."
    )
    return _layer(f"{len(colours)} clusters of units", reading, canvases, view, picture)


def _layer(
    title: str,
    reading: str,
    canvases: dict[str, Canvas],
    view: View,
    picture: Callable[[Canvas], Children],
    key: Children = None,
) -> Children:
    shown = (
        tile(name, changed(view, descriptor=name), picture(canvas), inspected=name == view["descriptor"])
        for name, canvas in canvases.items()
    )
    size = f"{view['side']}×{view['side']} units"
    return card(titled(title, size), reading, tiles(shown, "singles"), key, figure=view["layer"])
