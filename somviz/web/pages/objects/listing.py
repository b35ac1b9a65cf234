"""The selected objects as a table or a gallery, a page at a time. The whole table stays on the server."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from somviz.compute.knn.target import MOST_SCORED
from somviz.study.analyses.predictions import DOUBTS
from somviz.study.objects.filters import Objects, ordered
from somviz.study.objects.predictions import WRONG, errors, predicting
from somviz.study.objects.table import (
    DOUBT,
    ID,
    LIKELIER,
    PREDICTED,
    Column,
    main_text,
    object_columns,
    rows_of,
    target_column,
)
from somviz.study.results import Results
from somviz.text import counted
from somviz.web.components.extras import extra_button
from somviz.web.components.objects import object_links, object_list, picture_of, shown_value
from somviz.web.components.page import Choice
from somviz.web.components.selection import selection_actions
from somviz.web.components.widgets import Children, callout, card, titled
from somviz.web.navigation import View, address, changed, number_in, without
from somviz.web.pages.objects.filters import filter_bar
from somviz.web.url_state.selection import selected, selection_in

_MOST_ROWS, _MOST_CELLS, _GALLERY = 50, 900, 60
_ONE_LINE = 32  # characters


def draw(results: Results, view: View) -> Children:
    objects, columns = selected(results, view), object_columns(results)
    title = titled(counted(results.objects if objects is None else len(objects), "object"), _share(results, objects))
    if objects is not None and not len(objects):
        return [filter_bar(results, view), card(title, "No object passes all of these filters.")]
    form = Choice(
        "as", "Show as", {"table": "Table", "gallery": "Gallery"}, "gallery" if results.manifest.pictures else None
    )
    is_table = form.value_in(view) == "table"
    size = int(np.clip(_MOST_CELLS // len(columns), 10, _MOST_ROWS)) if is_table else _GALLERY
    objects = np.arange(results.objects) if objects is None else objects
    start = start_in(view, len(objects), size)
    shown = in_order(columns, view, objects, start + size)[start:]
    links = [("On the maps", address(view["study"], "maps", **selection_in(view)))] if selection_in(view) else []
    actions = selection_actions(view, *links, **{name: view[name] for name in ("sort", "direction") if name in view})
    sorting = [] if is_table else _sort_choices(columns, view)
    tools = html.Div(
        [html.Div([one.control(view) for one in (form, *sorting)], className="inline"), actions], className="toolbar"
    )
    content = _table(results, view, columns, shown) if is_table else object_list(results, view, shown, whole=True)
    listed = card(
        title,
        _reading(results, is_table=is_table),
        tools,
        content,
        pager(view, start, size, len(objects)),
        anchor="listed",
    )
    return [filter_bar(results, view), extension(results), listed]


def in_order(columns: dict[str, Column], view: View, objects: Objects, most: int | None = None) -> Objects:
    """Returns the first `most` objects, or all, in the order that the address asks for."""
    column = columns.get(view.get("sort", ""))
    return ordered(column, objects, falling=view.get("direction") == "down", most=most) if column else objects[:most]


def start_in(view: View, count: int, size: int) -> int:
    """Returns the place of the page's first object. One past the end gives the last page."""
    return min(number_in(view, "start"), max(count - 1, 0)) // size * size


def pager(view: View, start: int, size: int, count: int) -> Children:
    """Draws where this page lies among all, and links to its neighbours."""
    if count <= size:
        return None
    steps = {"Previous": start - size, "Next": start + size}
    links = [
        html.A(text, href=changed(view, start=to), className="button small")
        for text, to in steps.items()
        if 0 <= to < count
    ]
    return html.Div(
        [html.Span(f"{start + 1:,} to {min(start + size, count):,} of {count:,}"), *links], className="pager"
    )


def extension(results: Results) -> Children:
    """Offers to predict every object, where only some were."""
    labelling = results.labelling
    if not (labelling and predicting(results)) or results.manifest.settings.predict_all:
        return None
    if min(len(labelling.members), len(results.sample)) <= MOST_SCORED:
        return None
    text = f"Predictions and doubts are for the {MOST_SCORED:,} objects that were scored."
    return callout("note with-actions", text, extra_button(results, "Extend to all objects", "predict_all"))


def _share(results: Results, objects: Objects | None) -> str:
    return "" if objects is None else f"of {results.objects:,}"


def _reading(results: Results, *, is_table: bool) -> str:
    doubt = " A doubt above 0 means that another class is likelier." * (is_table and bool(results.finished(DOUBTS)))
    wrong = {
        "accuracy": f"Predictions are by a vote that leaves the object out, and ✗ marks a wrong one.{doubt}",
        "r2": "Predictions leave the object out, and ✗ marks a miss by more than a standard deviation.",
        "precision": "An object counts as wrong if most of its neighbours lack its classes.",
    }
    return f"Open an object to see its neighbours. {wrong[results.measure] if predicting(results) else ''}"


def _sort_choices(columns: dict[str, Column], view: View) -> list[Choice]:
    by = Choice("sort", "Sort by", {"-": "As given"} | {name: name for name in columns}, listed=True)
    return (
        [by, Choice("direction", "Order", {"up": "Rising", "down": "Falling"})] if view.get("sort") in columns else [by]
    )


def _table(results: Results, view: View, columns: dict[str, Column], objects: Objects) -> Children:
    text, target = main_text(columns), target_column(results, columns)
    places = {"id": 0, "result": 3, "annotation": 4, "class": 5}  # a quantity's bands come last
    shown = [column for column in columns.values() if column.name != LIKELIER or column.role != "result"]
    shown.sort(key=lambda column: 1 if column is text else 2 if column is target else places[column.role])
    rows, links, picture = rows_of(shown, objects), object_links(results, view, objects), picture_of(results, view)

    def cells(column: Column) -> list[html.Td]:
        texts = [shown_value(column, value) for value in rows[column.name]]
        if column.name == ID:
            return [
                html.Td(
                    html.A([picture(index), name], href=href), className="name" + " lengthy" * (len(name) > _ONE_LINE)
                )
                for index, name, href in zip(objects, texts, links, strict=True)
            ]
        kinds = pd.Series("long" if column is text else column.kind, range(len(objects)))
        if column.role == "result" and column.name.startswith(PREDICTED):
            kinds[errors(results, column.name.partition("@")[2] or None)[objects] > WRONG] += " wrong"
        kinds[[len(value) > _ONE_LINE for value in texts]] += " lengthy"
        return [html.Td(value, className=kind) for value, kind in zip(texts, kinds, strict=True)]

    body = html.Tbody([html.Tr(list(row)) for row in zip(*map(cells, shown), strict=True)])
    head = html.Thead(html.Tr([_heading(column, view) for column in shown]))
    return html.Div(html.Table([head, body], className="object-table"), className="scrolls", tabIndex=0)


def _heading(column: Column, view: View) -> html.Th:
    now = view.get("direction", "up") if view.get("sort") == column.name else None
    then = {"up": "down", "down": "up", None: "down" if column.name == DOUBT else "up"}[now]
    title: Children = column.name
    if column.role == "result" and column.name.startswith(PREDICTED):
        title = [html.Small("predicted by"), column.name.partition("@")[2] or "best set"]
    state: dict[str, Any] = {"aria-sort": {"up": "ascending", "down": "descending"}[now]} if now else {}
    link = html.A(title, href=changed(without(view, "start"), sort=column.name, direction=then))
    return html.Th(link, className=column.kind, **state)
