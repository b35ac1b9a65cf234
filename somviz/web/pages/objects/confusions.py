"""The confusion matrix, in which each cell lists its objects."""

from typing import Any

import pandas as pd
from dash import html

from somviz.study.objects.confusions import confusion_counts
from somviz.study.objects.predictions import predicting
from somviz.study.objects.table import CLASS, PREDICTED, predicted_column
from somviz.study.results import Results
from somviz.web.components.page import Choice
from somviz.web.components.widgets import Children, card, download, titled
from somviz.web.navigation import View, address
from somviz.web.pages.objects.listing import extension
from somviz.web.url_state.selection import BEST_SET, where

_MOST_CLASSES = 120
_LEAST_DEEP = 0.1
"""The share of a class below which even the worst mistake is drawn pale."""


def draw(results: Results, view: View) -> Children:
    names = {name: name for name in predicting(results)}
    choice = Choice("by", "Predicted by", ({BEST_SET: "The best set"} if len(names) > 1 else {}) | names, listed=True)
    descriptor = None if (by := choice.value_in(view)) == BEST_SET else by
    counts = confusion_counts(results, descriptor)
    wrong = counts[counts[CLASS] != counts[PREDICTED]]
    classes, reading = list(results.class_sizes)[1:], ""
    if len(classes) > _MOST_CLASSES:
        involved = wrong.melt("objects")[["value", "objects"]].groupby("value")["objects"].sum()
        kept = set(involved.reindex(classes, fill_value=0).nlargest(_MOST_CLASSES).index)
        classes = [name for name in classes if name in kept]
        reading = f" The {_MOST_CLASSES} classes with the most mistakes are drawn, and the download has all."
    matrix = card(
        titled("Confusion matrix", f"{wrong['objects'].sum():,} of {counts['objects'].sum():,} objects are wrong"),
        "A row is a class, and a column is what its objects are taken for. Deeper cells hold more of their row, "
        "with mistakes on a scale of their own. A cell lists its objects." + reading,
        choice.control(view) if len(choice.options) > 1 else None,
        _matrix(view, counts, classes, predicted_column(descriptor) if descriptor else PREDICTED),
        csv=download(view, "confusion_matrix.csv"),
    )
    return [extension(results), matrix]


def _matrix(view: View, counts: pd.DataFrame, classes: list[str], column: str) -> Children:
    """Only the cells that hold objects are drawn, each in its place on a grid."""
    places = {name: place for place, name in enumerate(classes, 2)}
    shares = counts["objects"] / counts.groupby(CLASS)["objects"].transform("sum")
    worst = max(shares[counts[CLASS] != counts[PREDICTED]].max(), _LEAST_DEEP)

    def link(text: str, kind: str, place: str, label: str, filters: View, shade: float = 0) -> html.A:
        details: dict[str, Any] = {"aria-label": label, "style": {"gridArea": place, "--shade": round(shade, 2)}}
        return html.A(text, href=address(view["study"], "objects", **filters), className=kind, title=label, **details)

    items = [link(name, "across", f"1/{at}", f"Taken for {name}", where(column, name)) for name, at in places.items()]
    items += [link(name, "down", f"{at}/1", f"Class {name}", where(CLASS, name)) for name, at in places.items()]
    for (own, taken, count), share in zip(counts.itertuples(index=False), shares, strict=True):
        if own in places and taken in places:
            label, filters = (
                f"{count:,} of {own} ({share:.0%}) taken for {taken}",
                where(CLASS, own) | where(column, taken),
            )
            kind, place = "hit" if own == taken else "miss", f"{places[own]}/{places[taken]}"
            items.append(link(f"{count:,}", kind, place, label, filters, share if own == taken else share / worst))
    digits = len(f"{counts['objects'].max():,}")
    widest = max(8 * max(digits, 2) + 6, min(48, 600 // len(classes)))
    style = {"--classes": len(classes), "--narrowest": f"{8 * max(digits, 3) + 2}px", "--cell": f"{widest}px"}
    kinds = "matrix" + " upright" * (max(map(len, classes)) <= 2)
    return html.Div(html.Div(items, className=kinds, style=style), className="scrolls matrix-frame", tabIndex=0)
