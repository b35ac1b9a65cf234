"""What sets the selected objects apart: columns with their distributions, typical words and annotations."""

import numpy as np
import pandas as pd
from dash import html

from somviz.figures.distributions import INSIDE, OUTSIDE, histograms_address
from somviz.model import EVERYTHING
from somviz.study.objects.clusters import object_clusters
from somviz.study.objects.filters import Mask, in_classes, marked
from somviz.study.objects.markers import (
    CLEAR,
    MOST_COMPARED,
    Sides,
    column_markers,
    column_values,
    differing_annotations,
    named_descriptors,
    typical_words,
)
from somviz.study.objects.table import CLASS, object_columns
from somviz.study.query.selections import class_names
from somviz.study.results import Results
from somviz.text import counted
from somviz.web.components.objects import cell_text
from somviz.web.components.page import Choice
from somviz.web.components.widgets import Children, card, download, number, table, titled
from somviz.web.navigation import View, address, changed
from somviz.web.pages.objects.filters import filter_bar
from somviz.web.url_state.selection import cluster_in, selected, selection_in, where

_COLUMNS, _UNNAMED_COLUMNS, _WORDS, _ANNOTATIONS, _OFFERED = 10, 4, 30, 10, 40
_OF_COLUMNS = (
    " A column has each side’s mean in original units, and opens its map. AUC is the chance that one of these objects "
    "has the higher value."
)


def draw(results: Results, view: View) -> Children:
    bar = filter_bar(results, view)
    if (objects := selected(results, view)) is None:
        return [bar, _invitation(results, view)]
    against, sides = _against(results, view), sides_in(results, view)
    other = against.options[against.value_in(view)]
    key = [html.Li([html.I(style={"background": c}), name]) for name, c in (("these", INSIDE), (other, OUTSIDE))]
    tools = html.Div([against.control(view), html.Ul(key, className="legend")], className="inline")
    title = f"{counted(len(objects), 'object')} against {other}"
    if not sides:
        return [bar, card(title, "A comparison needs at least one object on each side.", tools)]
    sampled = f" Up to {MOST_COMPARED:,} of each side are compared." * (max(map(len, sides)) == MOST_COMPARED)
    words, named = _words(results, view, sides), named_descriptors(results)
    # A numbered column, such as an embedding's, says little where there are names or words to go by.
    columns = _columns(results, view, sides, named if named or words else results.descriptors)
    first = [columns.pop(name) for name in named if name in columns]
    cards = [words, *first, _annotations(results, view, sides), *columns.values()]
    reading = "Only clear differences are listed, the strongest first."
    reading = reading + _OF_COLUMNS * bool(first or columns) if any(cards) else "Nothing clearly sets these apart."
    csv = download(view, "profile.csv", **selection_in(view), against=against.value_in(view))
    return [bar, card(title, reading + sampled, tools, csv=csv), html.Div(cards, className="profiles")]


def sides_in(results: Results, view: View) -> Sides | None:
    """Returns the selected objects and those that they are set `against`, or None if either side is empty."""
    if (objects := selected(results, view)) is None:
        return None
    kind, _, name = _against(results, view).value_in(view).partition(":")
    other: Mask | None = in_classes(results, [name]) if kind == "class" else None
    if kind == "cluster" and (cluster := cluster_in(results, view)):
        other = object_clusters(results, *cluster[:3]) == int(name)
    sides = Sides.of(results, marked(results, objects), other)
    return sides if all(map(len, sides)) else None


def _against(results: Results, view: View) -> Choice:
    options = {"rest": "the rest"}
    if cluster := cluster_in(results, view):
        options |= {f"cluster:{n}": f"cluster {n}" for n in range(1, cluster[2] + 1) if n != cluster[3]}
    options |= {f"class:{name}": f"class {name}" for name in class_names(results) if name != EVERYTHING}
    return Choice("against", "Against", options, listed=True)


def _invitation(results: Results, view: View) -> Children:
    names = [name for name in class_names(results) if name != EVERYTHING][:_OFFERED] if results.labelling else []
    links = [html.A(name, href=changed(view, **where(CLASS, name)), className="button small") for name in names]
    links.append(html.A("A cluster…", href=changed(view, show="clusters"), className="button small"))
    reading = "Set a filter above, draw a region on the maps, or start from one of these."
    return card("Choose the objects", reading, html.Div(links, className="actions"))


def _words(results: Results, view: View, sides: Sides) -> Children:
    words = [
        html.A(
            [row.word, html.Small(f"{row.inside:.0%} against {row.outside:.0%}")],
            href=address(view["study"], "objects", **selection_in(view) | {"words": row.word}),
        )
        for row in typical_words(results, sides).head(_WORDS).itertuples()
    ]
    reading = "The share of each side’s texts that have the word. A word lists its objects."
    return card("Typical words", reading, html.Div(words, className="words")) if words else None


def _annotations(results: Results, view: View, sides: Sides) -> Children:
    found, columns = differing_annotations(results, sides), object_columns(results)
    rows: list[tuple[Children, ...]] = []
    # A filter's own column differs by construction.
    for row in found[[f"where.{name}" not in view for name in found["annotation"]]].head(_ANNOTATIONS).itertuples():
        column = columns[row.annotation]
        link = _plane(view, (column.labelling or column).name)
        if pd.isna(row.value):
            chart = _chart(*(column.values.to_numpy()[side] for side in sides))
            rows.append((link, chart, cell_text(row.inside), cell_text(row.outside)))
        else:
            rows.append((link, f"is {row.value}", number(row.inside, ".0%"), number(row.outside, ".0%")))
    content = table(["Annotation", "", "These", "Others"], rows, "markers")
    return card("Annotations", "Medians of numbers, and shares of categories.", content) if rows else None


def _columns(results: Results, view: View, sides: Sides, telling: list[str]) -> dict[str, Children]:
    found, cards = column_markers(results, sides), {}
    for name in found["descriptor"].unique():
        own = found[found["descriptor"] == name]
        # The bar rises with the number of columns, of which some would clear a fixed one by luck.
        clear = own[own["z"].abs() >= max(CLEAR - 1, np.sqrt(2 * np.log(20 * max(len(own), 1))))]
        if len(top := clear.head(_COLUMNS if name in telling else _UNNAMED_COLUMNS)):
            inside, outside = (column_values(results, name, top["place"].tolist(), side).T for side in sides)
            rows = [
                (
                    _plane(view, row.column, name),
                    _chart(a, b),
                    cell_text(row.inside),
                    cell_text(row.outside),
                    f"{row.auc:.2f}",
                )
                for row, a, b in zip(top.itertuples(), inside, outside, strict=True)
            ]
            content = table(["Column", "Distribution", "These", "Others", "AUC"], rows, "markers")
            cards[name] = card(titled(name, f"{len(clear):,} of {counted(len(own), 'column')} differ"), None, content)
    return cards


def _plane(view: View, column: str, descriptor: str | None = None) -> html.A:
    controls = selection_in(view) | ({"descriptor": descriptor} if descriptor else {})
    return html.A(column, href=address(view["study"], "maps", layer="colour", by=column, **controls))


def _chart(inside: np.ndarray, outside: np.ndarray) -> html.Img:
    source, (low, high) = histograms_address(inside, outside)
    span = f"Both distributions, from {cell_text(low)} to {cell_text(high)}"
    return html.Img(src=source, alt=span, title=span)
