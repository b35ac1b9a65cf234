"""The Maps page's layers that fill the page with one descriptor."""

import math

import numpy as np
from dash import html

from somviz.compute.som.layers import typical_objects
from somviz.figures.pictures import MOST_MOSAIC_CELLS, field_picture, level_picture, mosaic_picture
from somviz.model import EVERYTHING
from somviz.study.analyses.entropy import entropy
from somviz.study.analyses.scaling import scaled
from somviz.study.pictures.thumbnails import Thumbnails
from somviz.study.query.layers import class_map
from somviz.text import counted
from somviz.web.components.tiles import Canvas, tile, tiles
from somviz.web.components.widgets import Children, card, number, titled
from somviz.web.navigation import View, changed

ORDERS = {"compact": "Most compact", "scattered": "Least compact", "size": "Largest", "listed": "As listed"}
_SORTED_BY = {"compact": ("compactness", False), "scattered": ("compactness", True), "size": ("count", False)}
_PER_PAGE = 48


def pages(count: int) -> dict[str, str]:
    return {str(start + 1): f"{start + 1}–{min(start + _PER_PAGE, count)}" for start in range(0, count, _PER_PAGE)}


def _page(first: str) -> slice:
    return slice(int(first) - 1, int(first) - 1 + _PER_PAGE)


def classes(canvases: dict[str, Canvas], view: View) -> Children:
    canvas = canvases[view["descriptor"]]
    table = entropy(canvas.results)
    table = table[(table["descriptor"] == canvas.descriptor) & (table["side"] == canvas.side)]
    table = table[table["class"] != EVERYTHING]
    if view["order"] in _SORTED_BY:
        column, rising = _SORTED_BY[view["order"]]
        table = table.sort_values(column, ascending=rising, kind="stable")

    def one(name: str, count: int, compactness: float) -> Children:
        field = class_map(canvas.results, canvas.descriptor, canvas.side, name).smoothed
        picture = canvas.picture(
            name, field_picture(field), [html.B(number(compactness)), f" {counted(count, 'object')}"]
        )
        return tile(name, changed(view, layer="class", **{"class": name}), picture)

    shown = table[["class", "count", "compactness"]].iloc[_page(view["classes"])].itertuples(index=False)
    reading = (
        "Each class convolved, with its compactness: how far its entropy lies below chance. A name opens the class."
    )
    return _sheet("Every class", reading, canvas, [one(*row) for row in shown], "sheet")


def planes(canvases: dict[str, Canvas], view: View) -> Children:
    canvas, page = canvases[view["descriptor"]], _page(view["columns"])
    codebook = canvas.results.codebook(canvas.descriptor, canvas.side)[:, page]
    shown = [
        tile(
            name, None, canvas.picture(name, level_picture(plane), f"{number(plane.min(), '.3g')} to {plane.max():.3g}")
        )
        for name, column in zip(canvas.results.codebook_columns(canvas.descriptor)[page], codebook.T, strict=True)
        for plane in [column.reshape(canvas.side, -1)]
    ]
    reading = "One column’s scaled value in each unit, from blue to yellow. Columns that look alike vary together."
    return _sheet("Component planes", reading, canvas, shown, "sheet")


def pictures(canvases: dict[str, Canvas], view: View) -> Children:
    canvas = canvases[view["descriptor"]]
    results, side = canvas.results, canvas.side
    thumbnails = Thumbnails.of(results.study, results.manifest)
    assert thumbnails
    rows = thumbnails.has[results.sample]
    pictured = results.sample[rows]
    features, units = scaled(results, canvas.descriptor)["features"][rows], canvas.units[pictured]
    typical = typical_objects(features, results.codebook(canvas.descriptor, side), units)

    cells = min(side, MOST_MOSAIC_CELLS)
    objects = np.full((cells, cells), -1)
    occupied = np.flatnonzero(typical >= 0)
    for unit in occupied[np.argsort(np.bincount(units)[occupied], kind="stable")]:  # a cell's fullest unit comes last
        objects[unit // side * cells // side, unit % side * cells // side] = pictured[typical[unit]]
    reading = "For each unit, the picture of the object nearest its vector."
    if cells < side:
        reading += f" A cell stands for the fullest of about {math.ceil(side / cells) ** 2} units."
    mosaic = canvas.picture("Typical pictures", mosaic_picture(objects, thumbnails.jpeg), filled=False)
    return _sheet("Typical pictures", reading, canvas, [mosaic], "whole")


def _sheet(title: str, reading: str, canvas: Canvas, shown: list[Children], kind: str) -> Children:
    heading = titled(f"{title} on {canvas.descriptor}", f"{canvas.side}×{canvas.side} units")
    return card(heading, reading, tiles(shown, kind), figure=title.lower().replace(" ", "-"))
