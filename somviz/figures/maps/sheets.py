"""The layers that are about one descriptor: its classes, its planes and its typical pictures."""

import math

import numpy as np

from somviz.compute.som.layers import typical_objects, unit_means
from somviz.figures.maps.drawing import data_address
from somviz.figures.maps.layers import Maps, hits_panel
from somviz.figures.maps.panels import Group, Layer, Panel, shaded
from somviz.model import EVERYTHING, InputError
from somviz.study.analyses.entropy import entropy
from somviz.study.analyses.maps import mapped_features
from somviz.study.pictures.thumbnails import Thumbnails
from somviz.study.query.layers import class_map, column_values, main_columns
from somviz.study.results import on_map
from somviz.text import counted

PER_PAGE = 48
MOST_PICTURES = 32**2
_SORTED_BY = {"compact": ("compactness", False), "scattered": ("compactness", True), "size": ("count", False)}


def classes(maps: Maps) -> Layer:
    """Shows every class convolved."""
    table = on_map(entropy(maps.results), maps.lattice)
    table = table[(table["descriptor"] == maps.descriptor) & (table["class"] != EVERYTHING)]
    if table.empty:
        raise InputError(f"No class has been measured on {maps.descriptor} yet.")
    if maps.order in _SORTED_BY:
        column, rising = _SORTED_BY[maps.order]
        table = table.sort_values(column, ascending=rising, kind="stable")

    def group(name: str) -> Group:
        found = class_map(maps.results, maps.descriptor, maps.lattice, name)
        caption = f"compactness {found.compactness:z.3f}, " * (not np.isnan(found.compactness))
        caption += counted(found.count, "object")
        panel = hits_panel("Convolved", maps.descriptor, maps.lattice, found.smoothed * found.count, caption)
        return Group(name, [panel], {"layer": "class", "class": name})

    reading = "Each class’s objects per unit, convolved. Compactness is how much less it spreads than random objects."
    groups = maps.groups(table["class"].tolist()[maps.page or slice(PER_PAGE)], group)
    return Layer(f"Every class on {maps.descriptor}", reading, groups, many=True)


def planes(maps: Maps) -> Layer:
    """Shows a plane for each column, in its own units: if there are many, those that follow the map most closely."""
    results, descriptor = maps.results, maps.descriptor
    names, units = results.column_names(descriptor), maps.units(descriptor)[results.sample]
    page = maps.page or slice(PER_PAGE)
    ranked = maps.order != "listed" and len(range(len(names))[page]) < len(names)
    shown = (main_columns(results, descriptor) if ranked else np.arange(len(names)))[page].tolist()
    if not shown:
        raise InputError(f"{descriptor} has {counted(len(names), 'column')}, and none on that page.")
    values = dict(zip(shown, column_values(results, descriptor, shown).T, strict=True))

    def group(column: int) -> Group:
        field, name = unit_means(values[column], units, maps.lattice, smooth=True), names[column]
        panel = shaded(name, descriptor, maps.lattice, field, words="Mean: {}")
        return Group(name, [panel], {"layer": "colour", "by": name})

    reading = "Each column’s mean on and around each unit, in its own units. Columns that look alike vary together."
    if len(shown) < len(names):
        first = ", with those that the map follows most closely first" * ranked
        reading += f" These are {len(shown)} of {len(names):,} columns{first}."
    return Layer(f"Component planes of {descriptor}", reading, maps.groups(shown, group), many=len(shown) > 3)


def pictures(maps: Maps) -> Layer:
    """Shows on each unit the picture of its most typical object."""
    results, descriptor, lattice = maps.results, maps.descriptor, maps.lattice
    if not (thumbnails := Thumbnails.of(results.study, results.manifest)):
        raise InputError("The study has no pictures.")
    cells = lattice
    while cells.size > MOST_PICTURES:
        cells = cells.coarser()

    def typical_by_cell() -> dict[int, int]:
        rows = thumbnails.has[results.sample]
        pictured = results.sample[rows]
        features, units = mapped_features(results, descriptor)[rows], maps.units(descriptor)[pictured]
        typical = typical_objects(features, results.unit_points(descriptor, lattice), units)
        occupied = np.flatnonzero(typical >= 0)
        occupied = occupied[np.argsort(np.bincount(units)[occupied], kind="stable")]  # a cell's fullest comes last
        return dict(zip(lattice.units_on(cells)[occupied].tolist(), pictured[typical[occupied]].tolist(), strict=True))

    objects = typical_by_cell() if maps.only is None else {}  # a note on one unit needs no picture
    sources = {cell: data_address(thumbnails.jpeg(index), "jpeg") for cell, index in objects.items()}
    panel = Panel("Typical pictures", descriptor, lattice, [], np.full(lattice.size, -1), pictures=(cells, sources))
    reading = "On each unit, the picture of the object nearest to its vector."
    if cells != lattice:
        reading += f" A picture stands for the fullest of about {math.ceil(lattice.size / cells.size)} units."
    return Layer(f"Typical pictures on {descriptor}", reading, [Group("", [panel])])
