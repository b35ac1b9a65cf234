"""Single objects on any page: as cards with their pictures and texts, or as dots in a plane."""

import re
from collections.abc import Callable
from os.path import commonprefix
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from dash import ClientsideFunction, Input, Output, State, clientside_callback, html
from numpy.typing import NDArray

from somviz.figures.scatter import MOST_POINTS, scatter_figure
from somviz.study.analyses.reduction import METHODS, Point, reduced
from somviz.study.identity import numbers_of
from somviz.study.objects.predictions import WRONG, errors
from somviz.study.objects.table import CLASS, DOUBT, ID, PREDICTED, Column, main_text, object_columns, target_column
from somviz.study.pictures.thumbnails import Thumbnails
from somviz.study.query.selections import members_of
from somviz.study.results import Results
from somviz.web.components.widgets import Children, card, download, graph, number
from somviz.web.navigation import View, address, changed
from somviz.web.url_state.selection import selection_in

_ID_LENGTH, _TEXT_LENGTH = 24, 1_000


def object_list(
    results: Results, view: View, objects: NDArray[np.integer], *, whole: bool = False, like: int | None = None
) -> html.Ul:
    """Draws cards that open their objects. They scroll unless `whole`, and mark those of another class than `like`."""
    others = np.zeros(len(objects), bool)
    if like is not None and results.labelling and results.measure == "accuracy":
        codes = object_columns(results)[CLASS].values.cat.codes.to_numpy()
        others = (codes[objects] != codes[like]) & (codes[objects] >= 0) & (codes[like] >= 0)
    cards = object_cards(results, view, objects, predictions=like is None)
    items = [
        html.Li(html.A(parts, href=href), className="other" * bool(other))
        for parts, href, other in zip(cards, object_links(results, view, objects), others, strict=True)
    ]
    return html.Ul(items, className="objects" + " whole" * whole)


def object_cards(
    results: Results, view: View, objects: NDArray[np.integer], *, predictions: bool = True
) -> list[list[Children]]:
    """Returns the parts of each object's card: its picture, id, text and class, and a wrong prediction."""
    columns, picture = object_columns(results), picture_of(results, view)
    ids, text, target = columns[ID].values, main_text(columns), target_column(results, columns)
    shared = _shared_start([ids.iloc[0], ids.iloc[-1], *ids.iloc[objects]])
    missed = errors(results, None) > WRONG if predictions and PREDICTED in columns else None
    taken = None if missed is None else columns[PREDICTED].values

    def parts(index: int) -> list[Children]:
        name, known = ids.iloc[index], cell_text(target.values.iloc[index]) if target else ""
        if target and known and not known[0].isalpha():  # a bare number says nothing
            known = f"{target.name} {known}"
        excerpt = cell_text(text.values.iloc[index]) if text else ""
        shown = f"…{name.removeprefix(shared)}" if shared else name
        found = [
            picture(index),
            html.B(cell_text(shown), title=name, className=id_style(name)),
            html.Span(excerpt, className="excerpt") if excerpt and excerpt != name else None,
            html.Small(known) if known else None,
        ]
        if missed is not None and taken is not None and missed[index]:
            found.append(html.Small(f"taken for {cell_text(taken.iloc[index])}", className="wrong"))
        return found

    return list(map(parts, objects))


def id_style(name: str) -> str:
    """Returns the CSS class that writes “id” before one that is a bare number."""
    return "numbered" * name.isdecimal()


def object_links(results: Results, view: View, objects: NDArray[np.integer]) -> list[str]:
    """Returns the address that opens each object. From the Objects page, it leads back to the same list."""
    if view.get("page") == "objects":
        return [changed(view, object=n) for n in numbers_of(results)[objects]]
    return [address(view["study"], "objects", **selection_in(view), object=n) for n in numbers_of(results)[objects]]


def picture_of(results: Results, view: View) -> Callable[[int], Children]:
    """Returns a function that draws an object's picture, if it has one."""
    thumbnails, source = Thumbnails.of(results.study, results.manifest), _thumbnails(results, view)
    return lambda index: html.Img(src=f"{source}{index}", alt="") if thumbnails and thumbnails.has[index] else None


def cell_text(value: Any, longest: int = _TEXT_LENGTH) -> str:
    """Writes a value for reading: nothing for a blank, a number to four digits or whole, and a text up to a length."""
    if pd.isna(value):
        return ""
    if isinstance(value, str):
        return value if len(value) <= longest else f"{value[:longest]}…"
    form = "z.0f" if 1e3 <= abs(value) < 1e4 else "z,.0f" if 1e3 <= abs(value) < 1e16 else "z.4g"  # years have no comma
    return format(value, form).replace("-", "−")


def shown_value(column: Column, value: Any, longest: int = _TEXT_LENGTH) -> str:
    """Writes a cell of the table of objects. A doubt needs no more than two decimals."""
    return number(value, ".2f") if (column.role, column.name) == ("result", DOUBT) else cell_text(value, longest)


def _shared_start(ids: list[str]) -> str:
    """Returns the start that long ids have in common, such as their folder. It ends between words."""
    start = commonprefix(ids)  # noqa: RUF071  these are texts, not paths
    return re.sub(r"[^\W_]*$", "", start) if max(map(len, ids)) > _ID_LENGTH else ""


def scatter(
    results: Results, view: View, point: Point, selected: NDArray[np.int64] | None, only: str | None = None
) -> Children:
    """Draws the objects in a reducer's first two features."""
    remarks = {
        "Dots are spread out vertically to be seen.": point.d == 1,
        f"The first two of its {point.d} features are shown.": point.d > 2,
        "Dots are spread within their unit. A unit stands for a whole codebook vector, which is why so few "
        "coordinates can do so well.": point.method == "som",
    }
    title = f"{point.descriptor} by {METHODS[point.method]}, d = {point.d}"
    csv = download(view, "features.csv", **point._asdict())
    return _dots(results, view, title, reduced(results, *point), selected, remarks, only, point.method == "som", csv)


def given_scatter(results: Results, view: View, descriptor: str, selected: NDArray[np.int64] | None) -> Children:
    """Draws the objects in a descriptor of two columns, as they were given."""
    part = results.values(descriptor)
    features = pd.DataFrame(np.asarray(part["values"]), results.ids[results.sample], part["columns"])
    return _dots(results, view, descriptor, features, selected, {"The two columns are as you gave them.": True})


def _dots(
    results: Results,
    view: View,
    title: str,
    features: pd.DataFrame,
    selected: NDArray[np.int64] | None,
    remarks: dict[str, bool],
    only: str | None = None,
    on_lattice: bool = False,
    csv: str = "",
) -> Children:
    classes = {only: members_of(results, only)} if only else results.labelling
    figure = scatter_figure(features, classes, selected, on_lattice=on_lattice, objects=results.sample)
    figure.update_layout(uirevision=title)
    remarks = {"Each dot is an object.": True, "The selected ones stand out.": selected is not None} | remarks
    remarks[f"A sample of {MOST_POINTS:,} is drawn."] = len(results.sample) > MOST_POINTS
    remarks["Double-click to see the far ones too."] = bool(figure.layout.xaxis.range)
    source: dict[str, Any] = {"data-source": _thumbnails(results, view)}
    pictured = Thumbnails.of(results.study, results.manifest)
    return card(
        title,
        " ".join(text for text, applies in remarks.items() if applies),
        graph("pictured-figure" if pictured else "scatter-figure", figure, clear_on_unhover=True),
        html.Div(id="hovered", **source) if pictured else None,
        figure="reduced",
        csv=csv,
    )


def _thumbnails(results: Results, view: View) -> str:
    """Returns the address of a picture, but for its index. It names the pictures, so that a browser may keep it."""
    pictures = results.manifest.pictures
    return f"thumbnail?{urlencode({'study': view['study'], 'of': pictures and pictures.thumbnails})}&object="


clientside_callback(
    ClientsideFunction("somviz", "showPicture"),
    Output("hovered", "style"),
    Input("pictured-figure", "hoverData"),
    State("hovered", "data-source"),
    prevent_initial_call=True,
)
