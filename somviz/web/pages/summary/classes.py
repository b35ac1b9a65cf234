"""The Summary's cards on single classes."""

from dash import html

from somviz.study.analyses.ranking import class_scores, small_classes
from somviz.study.objects.predictions import predicting
from somviz.study.objects.table import CLASS, predicted_column
from somviz.study.results import Results
from somviz.study.summary.evidence import leading_confusions
from somviz.web.components.grids import class_grid
from somviz.web.components.widgets import Children, card, download, number, table
from somviz.web.navigation import View, address
from somviz.web.url_state.selection import where

_MOST_UNSORTED = 30


def confusions_card(results: Results, view: View, listed: int) -> Children:
    rows = [
        (
            html.A(
                f"{pair['class']} and {pair['confused_with']}",
                href=address(view["study"], "maps", layer="two", descriptor=pair["descriptor"], **classes),
            ),
            pair["descriptor"],
            html.B(number(pair["share"], ".0%")),
            *([_mistaken(view, pair["descriptor"], *classes.values())] if predicting(results) else []),
        )
        for pair in leading_confusions(results, listed).to_dict("records")
        for classes in [{"class": pair["class"], "other": pair["confused_with"]}]
    ]
    if not rows:
        return None
    matrix = address(view["study"], "objects", show="confusions", by=rows[0][1])
    return card(
        "Most confused classes",
        "The share of the two classes’ objects that are taken for the other, the leader’s first. A pair opens both on "
        "the maps.",
        table(["Classes", "Descriptor", "Share", ""][: len(rows[0])], rows, "numbers confusions"),
        html.A("The whole matrix →", href=matrix, className="onward") if predicting(results) else None,
        csv=download(view, "confusions.csv"),
        anchor="confusions",
    )


def _mistaken(view: View, descriptor: str, *classes: str) -> html.A:
    filters = where(CLASS, *classes) | where(predicted_column(descriptor), *classes)
    return html.A("Objects", href=address(view["study"], "objects", **filters, wrong=descriptor))


def _members(view: View, descriptor: str, name: str, has_mistakes: bool) -> str:
    return address(view["study"], "objects", **where(CLASS, name), **({"wrong": descriptor} if has_mistakes else {}))


def classes_card(results: Results, view: View) -> Children:
    cells = class_scores(results)
    if cells["score"].isna().all():
        return None
    clear, small = cells["above_chance"], cells["class"].isin(small_classes(results))
    cells = cells.assign(
        small=small,
        value=cells["score"],
        shade=(cells["score"].where(clear, 0) / (cells["score"].max() or 1)) ** 2,
        main=[number(score, ".0%") for score in cells["score"]],
        minor=(~clear & ~small).map({True: "may be chance", False: ""}),
        href=[
            _members(view, descriptor, name, score < 1 and results.measure == "accuracy")
            for descriptor, name, score in zip(cells["descriptor"], cells["class"], cells["score"], strict=True)
        ],
        hint=[f"Chance {number(chance, '.1%')}" for chance in cells["chance"]],
    )
    if len(results.class_sizes) > _MOST_UNSORTED:
        cells = cells.iloc[cells.groupby("class")["shade"].transform("max").mul(-1).argsort(kind="stable")]
    return card(
        f"{results.measure.capitalize()} by class",
        "Deeper cells hold their class together better; a cell with no shade is not clearly above chance. A cell "
        "lists the objects behind it, and a class opens its maps.",
        class_grid("class-table", cells, view["study"], results.usual_side, ("Mean", ".1%")),
        csv=download(view, "classes.csv"),
        anchor="classes",
    )
