"""Summary: the answers in sentences, over the evidence for them."""

from dash import html

from somviz.figures.ranking import ranking_figure
from somviz.study.analyses.ranking import FEWEST_CONFUSED, SCORES, class_scores, confusions, ranking
from somviz.study.results import Results
from somviz.study.summary import Answer, answers
from somviz.web.components.grids import class_grid
from somviz.web.components.page import Page
from somviz.web.components.tiles import Canvas, class_key, tile, tiles
from somviz.web.components.widgets import (
    Children,
    awaited,
    card,
    download,
    graph,
    is_running,
    number,
    table,
    titled,
)
from somviz.web.navigation import View, address

_FEWEST_CONFUSIONS, _MOST_CONFUSIONS = 6, 18
_MOST_UNSORTED = 30
_EVIDENCE = {
    "ranking": "The ranking",
    "set": "The best set",
    "scaling": "The scalings",
    "classes": "Scores by class",
    "confusions": "Confused classes",
    "redundancy": "Mutual information",
    "dimensions": "The curves",
    "data": "The data",
}


def body(results: Results, view: View) -> Children:
    if not results.mapped:
        return awaited(results, view, "answers")
    cards: list[Children] = [_answer(answer, view) for answer in answers(results)]
    if is_running(results):
        cards.append(html.Div("More answers appear here as the run goes on.", className="answer pending"))
    scored = _evidence(results, view) if results.finished(SCORES) else []
    return [html.Div(cards, className="answers"), _glance(results, view), *scored]


def _answer(answer: Answer, view: View) -> html.Section:
    if answer.evidence in ("ranking", "set", "scaling", "classes", "confusions"):
        href = f"#{answer.evidence}"
    else:
        href = address(
            view["study"], answer.evidence, **({"descriptor": answer.descriptor} if answer.descriptor else {})
        )
    parts = [html.H2(answer.question), html.Strong(answer.headline), html.P(answer.text)]
    return html.Section([*parts, html.A(f"{_EVIDENCE[answer.evidence]} →", href=href)], className="answer")


def _glance(results: Results, view: View) -> Children:
    sides = results.sides if len(results.descriptors) == 1 else [results.usual_side]
    colours, legend = class_key(results) if results.labelling else ([], None)
    shown = [
        tile(
            name,
            address(view["study"], "maps", layer="dominant" if colours else "all", side=side, descriptor=name),
            canvas.dominant_class(colours) if colours else canvas.all_objects(),
            aside=f"{side}×{side}",
        )
        for name in results.mapped
        for side in sides
        for canvas in [Canvas(results, name, side, selectable=False)]
    ]
    reading = (
        "Each unit in the colour of its commonest class. A descriptor that keeps classes together gives each one patch."
    )
    return card(
        "The maps at a glance",
        reading if colours else "Where the objects fall on each descriptor’s map.",
        tiles(shown, "sheet linked"),
        legend,
        figure="maps",
    )


def _evidence(results: Results, view: View) -> list[Children]:
    scores = ranking(results)
    key = (
        " Dots are descriptors and rings are pairs. Colours come from a paired test against the leader, which can "
        "tell apart what overlapping intervals cannot."
    )
    ranked: Children = card(
        titled("Ranking", "with 95% intervals"),
        results.what_is_scored + (key if len(scores) > 1 else ""),
        graph("ranking-figure", ranking_figure(scores)),
        figure="ranking",
        csv=download(view, "ranking.csv"),
        anchor="ranking",
    )
    if results.measure == "accuracy":
        # About as many as fit beside the ranking.
        listed = min(max(len(scores), _FEWEST_CONFUSIONS), _MOST_CONFUSIONS)
        ranked = html.Div([ranked, _confusions(results, view, listed)], className="split")
    return [ranked, _classes(results, view) if results.measure != "r2" else None]


def _confusions(results: Results, view: View, listed: int) -> Children:
    rows = [
        (
            html.A(
                f"{pair['class']} and {pair['confused_with']}",
                href=address(view["study"], "maps", layer="two", descriptor=pair["descriptor"], **classes),
            ),
            pair["descriptor"],
            html.B(number(pair["share"], ".0%")),
        )
        for pair in confusions(results).head(listed).to_dict("records")
        for classes in [{"class": pair["class"], "other": pair["confused_with"]}]
    ]
    return card(
        "Most confused classes",
        "The share of the two classes’ objects that are taken for the other. A pair opens both on the maps."
        if rows
        else f"No two classes have {FEWEST_CONFUSED} objects taken for each other.",
        table(["Classes", "Descriptor", "Share"], rows, "numbers confusions") if rows else None,
        csv=download(view, "confusions.csv"),
        anchor="confusions",
    )


def _classes(results: Results, view: View) -> Children:
    cells = class_scores(results)
    clear, small = cells["above_chance"], ~(cells["judgeable"] | cells["above_chance"])
    cells = cells.assign(
        small=small.groupby(cells["class"]).transform("all"),
        value=cells["score"],
        shade=(cells["score"].where(clear, 0) / (cells["score"].max() or 1)) ** 2,
        main=[number(score, ".0%") for score in cells["score"]],
        minor=(~clear & ~small).map({True: "may be chance", False: ""}),
        hint=[f"Chance {number(chance, '.1%')}" for chance in cells["chance"]],
    )
    if len(results.class_sizes) > _MOST_UNSORTED:
        cells = cells.iloc[cells.groupby("class")["shade"].transform("max").mul(-1).argsort(kind="stable")]
    return card(
        f"{results.measure_title} by class",
        "Deeper cells hold their class together better; a cell with no shade is not clearly above chance. A cell "
        "opens its map.",
        class_grid("class-table", cells, view["study"], results.usual_side, ("Mean", ".1%")),
        csv=download(view, "classes.csv"),
        anchor="classes",
    )


PAGE = Page("Summary", "What the study found, and where to see why.", body)
