"""Single objects on a page: as a list with their pictures, or as dots in a reduced space."""

import re
from os.path import commonprefix
from typing import Any
from urllib.parse import urlencode

import numpy as np
from dash import ClientsideFunction, Input, Output, State, clientside_callback, html
from numpy.typing import NDArray

from somviz.figures.scatter import MOST_POINTS, scatter_figure
from somviz.readers.formats.members import last_part
from somviz.study.analyses.reduction import METHODS, Point, reduced
from somviz.study.pictures.thumbnails import Thumbnails
from somviz.study.query.selections import listing, members_of
from somviz.study.results import Results
from somviz.web.components.widgets import Children, card, download, graph
from somviz.web.navigation import View

_ID_LENGTH = 10


def object_list(results: Results, view: View, objects: NDArray[np.integer]) -> html.Ul:
    items = [html.Li(parts) for parts in object_cards(results, view, objects)]
    return html.Ul(items, className="objects", tabIndex=0)


def object_cards(results: Results, view: View, objects: NDArray[np.integer]) -> list[list[Children]]:
    """The picture, id and classes of each."""
    thumbnails = Thumbnails.of(results.study, results.manifest)

    def picture(index: int) -> Children:
        source = f"{_thumbnails(results, view)}{index}"
        return html.Img(src=source, alt="") if thumbnails and thumbnails.has[index] else None

    rows = listing(results, objects)
    shared = _shared_start([results.ids[0], results.ids[-1], *rows["id"]])

    def name(object_id: str) -> str:
        if thumbnails:
            return last_part(object_id)
        return f"…{object_id.removeprefix(shared)}" if shared else object_id

    return [
        [
            picture(row[0]),
            html.B(name(row[1]), title=row[1]),
            *(html.Small(classes, title=classes) for classes in row[2:]),
        ]
        for row in rows.itertuples()
    ]


def _shared_start(ids: list[str]) -> str:
    """Of ids too long for their cards, which would otherwise all look alike. It ends between words."""
    start = commonprefix(ids)  # noqa: RUF071  these are texts, not paths
    return re.sub(r"[^\W_]*$", "", start) if max(map(len, ids)) > _ID_LENGTH else ""


def scatter(
    results: Results, view: View, point: Point, selected: NDArray[np.int64] | None, only: str | None = None
) -> Children:
    title = f"{point.descriptor} by {METHODS[point.method]}, d = {point.d}"
    classes = {only: members_of(results, only)} if only else results.labelling
    figure = scatter_figure(
        reduced(results, *point), classes, selected, on_lattice=point.method == "som", objects=results.sample
    )
    figure.update_layout(uirevision=title)
    remarks = {
        "Each dot is an object.": True,
        "The selected ones stand out.": selected is not None,
        "Dots are spread out vertically to be seen.": point.d == 1,
        f"The first two of its {point.d} features are shown.": point.d > 2,
        "Dots are spread within their unit. A unit stands for a whole codebook vector, which is why so few "
        "coordinates can do so well.": point.method == "som",
        f"A sample of {MOST_POINTS:,} is drawn.": len(results.sample) > MOST_POINTS,
        "Double-click to see the far ones too.": figure.layout.xaxis.range,
    }
    source: dict[str, Any] = {"data-source": _thumbnails(results, view)}
    pictured = Thumbnails.of(results.study, results.manifest)
    return card(
        title,
        " ".join(text for text, applies in remarks.items() if applies),
        graph("pictured-figure" if pictured else "scatter-figure", figure, clear_on_unhover=True),
        html.Div(id="hovered", **source) if pictured else None,
        figure="reduced",
        csv=download(view, "features.csv", **point._asdict()),
    )


def _thumbnails(results: Results, view: View) -> str:
    """The address of an object's picture, but for its index. It names the pictures, so that a browser may keep it."""
    pictures = results.manifest.pictures
    return f"thumbnail?{urlencode({'study': view['study'], 'of': pictures and pictures.thumbnails})}&object="


clientside_callback(
    ClientsideFunction("somviz", "showPicture"),
    Output("hovered", "style"),
    Input("pictured-figure", "hoverData"),
    State("hovered", "data-source"),
    prevent_initial_call=True,
)
