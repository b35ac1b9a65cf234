"""Summary: the answers in sentences, over the evidence for them."""

from dash import html

from somviz.study.analyses.ranking import SCORES, ranking
from somviz.study.results import Results
from somviz.study.summary import Answer, answers
from somviz.web.components.map_cards import glance
from somviz.web.components.page import Page
from somviz.web.components.widgets import Children, awaited, is_running
from somviz.web.navigation import View, address
from somviz.web.pages.summary.classes import classes_card, confusions_card
from somviz.web.pages.summary.leakage import leakage_card
from somviz.web.pages.summary.ranking import ranking_card, scalings_card, set_card

_FEWEST_CONFUSIONS, _MOST_CONFUSIONS = 4, 18
_EVIDENCE = {
    "ranking": "The ranking",
    "set": "The best set",
    "scaling": "The scalings",
    "classes": "Scores by class",
    "confusions": "Confused classes",
    "leakage": "What was found",
    "redundancy": "Each pair",
    "dimensions": "The curves",
    "maps": "The maps",
    "data": "The data",
    "clusters": "The clusters",
    "doubts": "Review them",
}


def body(results: Results, view: View) -> Children:
    is_scored = bool(results.finished(SCORES))
    if not (results.mapped or is_scored):
        return awaited(results, view, "answers")
    cards: list[Children] = [_answer(answer, view) for answer in answers(results)]
    if is_running(results) and results.share_finished < 1:
        cards.append(html.Div("More answers appear here as the run goes on.", className="answer pending"))
    is_ranked = is_scored and ranking(results)["score"].notna().any()
    ranked = ranking(results).query("size == 1")["descriptors"].tolist() if is_ranked else []
    return [
        html.Div(cards, className="answers"),
        *(_evidence(results, view) if is_ranked else ()),
        leakage_card(results, view) if is_ranked else None,
        glance(results, view, ranked) if results.mapped else None,
        classes_card(results, view) if is_ranked else None,
        scalings_card(results, view),
    ]


def _answer(answer: Answer, view: View) -> html.Section:
    if answer.evidence in ("ranking", "leakage", "set", "scaling", "classes", "confusions"):
        href = f"#{answer.evidence}"
    elif answer.evidence in ("clusters", "doubts"):
        href = address(view["study"], "objects", show=answer.evidence, descriptor=answer.descriptor or "")
    else:
        href = address(
            view["study"], answer.evidence, **({"descriptor": answer.descriptor} if answer.descriptor else {})
        )
    parts = [html.H2(answer.question), html.Strong(answer.headline), html.P(answer.text)]
    return html.Section([*parts, html.A(f"{_EVIDENCE[answer.evidence]} →", href=href)], className="answer")


def _evidence(results: Results, view: View) -> list[Children]:
    """Draws the ranking, and beside it the best set and about as many confusions as fit."""
    weights, count = set_card(results, view), len(results.descriptors)
    listed = min(max(count if weights else 2 * count + 2, _FEWEST_CONFUSIONS), _MOST_CONFUSIONS)
    beside = [one for one in (weights, confusions_card(results, view, listed)) if one is not None]
    ranked = ranking_card(results, view)
    return [html.Div([ranked, html.Div(beside)], className="evidence") if beside else ranked]


PAGE = Page("Summary", "What the study found, and where to see why.", body)
