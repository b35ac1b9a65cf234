"""The layers by name, for the page's control, the downloads and `plot_map`."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from somviz.figures.maps import layers, sheets
from somviz.figures.maps.layers import Maps
from somviz.figures.maps.panels import Layer
from somviz.model import EVERYTHING
from somviz.study.analyses.entropy import SMALLEST_JUDGED
from somviz.study.objects.predictions import predicting
from somviz.study.pictures.thumbnails import Thumbnails
from somviz.study.query.selections import class_names
from somviz.study.results import Results


class LayerKind(NamedTuple):
    """A layer's title in a list, how to build it, the choices that it has, and whether a study can show it."""

    title: str
    build: Callable[[Maps], Layer]
    controls: tuple[str, ...] = ()
    offered: Callable[[Results], object] = lambda results: True


LAYERS = {
    "dominant": LayerKind("Dominant class", layers.target, (), lambda results: results.labelling),
    "u-matrix": LayerKind("U-matrix", layers.distances),
    "class": LayerKind("A class: hits and convolved", layers.one_class, ("class", "radius")),
    "two": LayerKind("Two classes", layers.two_classes, ("class", "other", "radius"), lambda r: class_names(r)[1:]),
    "sheet": LayerKind("Every class", sheets.classes, ("descriptor", "order", "classes"), lambda r: r.labelling),
    "errors": LayerKind("Error rate", layers.errors, (), predicting),
    "colour": LayerKind("An annotation or column", layers.coloured, ("by",)),
    "planes": LayerKind("Component planes", sheets.planes, ("descriptor", "first", "columns")),
    "clusters": LayerKind("Clusters of units", layers.clusters, ("clusters",)),
    "all": LayerKind("All objects", layers.all_objects),
    "pictures": LayerKind(
        "Typical pictures", sheets.pictures, ("descriptor",), lambda r: Thumbnails.of(r.study, r.manifest)
    ),
}


def default_layer(results: Results) -> str:
    return "dominant" if results.labelling else "u-matrix"


def classes_by_size(results: Results) -> list[str]:
    """Returns the classes that are large enough to judge, largest first, and then the whole collection."""
    sizes = {name: size for name, size in results.class_sizes.items() if size >= SMALLEST_JUDGED and name != EVERYTHING}
    return [*sorted(sizes, key=lambda name: -sizes[name]), EVERYTHING]


def build_layer(maps: Maps, name: str) -> Layer:
    """Returns the layer of this name, or else the maps coloured by the labelling, annotation or column of that name."""
    return LAYERS[name].build(maps) if name in LAYERS else layers.coloured(replace(maps, by=name))
