"""The Summary's card on copies, subjects and leaked columns, each with the click that undoes it."""

from dash import html

from somviz.study.results import Results
from somviz.study.summary.leakage import both_scores, guards
from somviz.web.components.extras import extra_button
from somviz.web.components.widgets import Children, card, download, table
from somviz.web.navigation import View

_UNDO = {"copies": "Let copies vote", "group": "Let them vote", "leaks": "Use anyway"}


def leakage_card(results: Results, view: View) -> Children:
    """Draws what was found, and each descriptor's score with and without the guards."""
    if not (found := guards(results)):
        return None
    lines = [html.Li([one.text, " ", extra_button(results, _UNDO[one.kind], one.kind)]) for one in found]
    rows = [(name, *map(results.score_text, scores)) for name, *scores in both_scores(results)]
    return card(
        "Kept from flattering the scores",
        "Each is a guess. Undoing one runs the study again, and the Data page can bring it back.",
        html.Ul(lines, className="remarks"),
        table(["Descriptor", "As ranked", "With no guard"], rows, "numbers narrow"),
        csv=download(view, "leakage.csv"),
        anchor="leakage",
    )
