"""One object: all that is known of it, its place on each map, and its nearest neighbours under each descriptor."""

import numpy as np
from dash import html

from somviz.figures.maps.catalogue import LAYERS, default_layer
from somviz.figures.maps.layers import Maps
from somviz.study import identity
from somviz.study.objects.neighbours import neighbours_of
from somviz.study.objects.predictions import WRONG, errors, predicting
from somviz.study.objects.table import CLASS, ID, main_text, object_columns, predicted_column
from somviz.study.results import Results
from somviz.web.components.objects import cell_text, id_style, object_list, picture_of, shown_value
from somviz.web.components.tiles import map_tiles, outlined
from somviz.web.components.widgets import Children, card, empty
from somviz.web.navigation import View, address, changed, number_in, without

_NEIGHBOURS = 8
_LONGEST = 100_000


def draw(results: Results, view: View) -> Children:
    number, back = number_in(view, "object", -1), changed(without(view, "object"))
    rows = identity.rows_of(results, [number] if number >= 0 else [])[0]
    if not len(rows):
        return empty("No such object", "It is not among the study’s objects any more.", ("Back to the list", back))
    index = int(rows[0])
    actions = [
        html.A("← Back", href=back, className="button small"),
        html.A("Find similar", href=address(view["study"], "search", like=number), className="button small"),
    ]
    layer = LAYERS[default_layer(results)].build(Maps(results, results.lattice(), results.mapped, results.mapped[0]))
    maps = map_tiles(layer, None, outlined(results, np.array([index])), small=True)
    return [
        html.Div(actions, className="actions"),
        _facts(results, view, index),
        _neighbours(results, view, index),
        card("Its place on each map", f"Its unit stands out. {layer.reading}", html.Div(maps, className="inert")),
    ]


def _facts(results: Results, view: View, index: int) -> Children:
    columns = object_columns(results)
    text = main_text(columns)
    values = {
        name: shown_value(column, column.values.iloc[index], _LONGEST)
        for name, column in columns.items()
        if "@" not in name or column.role != "result"
    }
    title, whole = values.pop(ID), values.pop(text.name) if text else ""
    facts = [html.Div([html.Dt(name), html.Dd(value)]) for name, value in values.items() if value]
    about = html.Div([html.H2(title, className=id_style(title)), html.P(whole) if whole else None, html.Dl(facts)])
    return html.Section([picture_of(results, view)(index), about], className="card one-object")


def _neighbours(results: Results, view: View, index: int) -> Children:
    columns, lists = object_columns(results), []
    for name in results.mapped:
        nearest = neighbours_of(results, index, name, _NEIGHBOURS)
        if not len(nearest):
            return card("Nearest neighbours", "This object is not in the sample whose values the study holds.")
        verdict = None
        if (column := columns.get(predicted_column(name))) and (taken := cell_text(column.values.iloc[index])):
            verdict = html.Small(f"predicts {taken}", className="wrong" * bool(errors(results, name)[index] > WRONG))
        listed = object_list(results, view, nearest, whole=True, like=index)
        lists.append(html.Div([html.H3([name, " ", verdict]), listed]))
    has_classes = CLASS in columns and results.measure == "accuracy" and predicting(results)
    reading = "Nearest first, under each descriptor." + " A bar marks those of another class." * bool(has_classes)
    return card("Nearest neighbours", reading, html.Div(lists, className="neighbours"))
