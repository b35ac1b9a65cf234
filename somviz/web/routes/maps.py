"""What the Maps page asks for beside itself: the words for a unit, and its layer as a figure."""

from collections.abc import Iterator

import numpy as np
from flask import Blueprint, Response, abort, jsonify, request

from somviz.figures.maps.layers import relevance
from somviz.figures.maps.printing import draw_layer
from somviz.model import InputError
from somviz.study.query.search import search
from somviz.study.query.selections import class_counts, units_inside
from somviz.study.results import Results
from somviz.text import counted
from somviz.web.auth.permissions import view_study
from somviz.web.components.tiles import outlined
from somviz.web.navigation import View
from somviz.web.pages.maps.choices import layer_in
from somviz.web.pages.maps.page import PAGE
from somviz.web.url_state.search import marks_in
from somviz.web.url_state.selection import selected

units = Blueprint("units", __name__)

_CLASSES_NAMED, _IDS_NAMED, _NAME_LENGTH = 4, 3, 80


@units.get("/unit")
def unit() -> Response:
    """Says what is on the unit at `x` and `y`, from 0 to 1, of a `panel` of the view's layer, and its patch."""
    view, x, y = request.args.to_dict(), request.args.get("x", 0.0, float), request.args.get("y", 0.0, float)
    results = Results(view_study(view.get("study", "")))
    try:
        group, place = map(int, view.get("panel", "").split("."))
        panel = layer_in(results, _settled(results, view), only=group).panels[place]
    except (ValueError, IndexError):
        abort(404)
    index = int(units_inside(np.array([[x, y]]), panel.lattice).argmax())
    objects = np.flatnonzero(results.units_on(panel.descriptor, panel.lattice) == index)
    counts, ids = class_counts(results, objects), [name[:_NAME_LENGTH] for name in results.ids[objects[:_IDS_NAMED]]]
    lines = [f"Unit {index}: {counted(len(objects), 'object') if len(objects) else 'no object'}"]
    lines += [panel.note(index)] * (panel.names != (results.labelling and results.labelling.classes))
    lines += [f"{count:,} in class {str(name)[:_NAME_LENGTH]}" for name, count in counts.head(_CLASSES_NAMED).items()]
    lines += [f"and some in {counted(len(counts) - _CLASSES_NAMED, 'other class')}"] * (len(counts) > _CLASSES_NAMED)
    lines += [f"id {', '.join(ids)}" + ", …" * (len(objects) > len(ids))] * bool(ids)
    return jsonify(
        text="\n".join(filter(None, lines)), patch=None if panel.patches is None else int(panel.patches[index])
    )


def map_figure(results: Results, view: View) -> tuple[str, Iterator[bytes]]:
    """Returns the name and the SVG of the Maps page's layer, with its selection."""
    layer = layer_in(results, _settled(results, view))
    sheet = draw_layer(layer, outlined(results, selected(results, view)))
    return f"{layer.title}.svg", iter([sheet.drawing.svg().encode()])


def relevance_figure(results: Results, view: View) -> tuple[str, Iterator[bytes]]:
    """Returns the name and the SVG of a search's fields."""
    marks = marks_in(results, view)
    found = search(results, marks.relevant, marks.unliked, marks.new)
    layer = relevance(found.fields, results.lattice(view.get("side")))
    return f"{layer.title}.svg", iter([draw_layer(layer).drawing.svg().encode()])


def _settled(results: Results, view: View) -> View:
    if not results.mapped:
        raise InputError("The study has no maps yet. Run it first.")
    return PAGE.settled(results, view)
