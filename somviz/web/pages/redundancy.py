"""Redundancy: how much each pair of descriptors shares."""

import pandas as pd
from dash import html

from somviz.figures.redundancy import SATURATED, UNDEFINED_BECAUSE, default_triangles, information_figure
from somviz.study.results import Results
from somviz.web.page import Choice, Page, side_choice
from somviz.web.signals import View
from somviz.web.widgets import Children, awaited, callout, card, empty, graph, number, table, titled, to_data

_PAIRS_LISTED = 15
_READINGS = {
    "relative": "1 means that an object’s unit on one map tells its unit on the other. Unrelated maps score the "
    "chance level, not 0.",
    "adjusted": "With chance taken out: 0 for unrelated maps, 1 where an object’s unit on one map tells its unit "
    "on the other.",
}


def choices(results: Results) -> list[Choice]:
    if len(results.plan.maps) < 2:
        return []
    upper, lower = default_triangles(results.plan.sides)
    return [
        Choice("measure", "Measure", {"relative": "Relative", "adjusted": "Adjusted"}),
        side_choice(results, "upper", "Upper triangle", upper),
        side_choice(results, "lower", "Lower triangle", lower),
    ]


def body(results: Results, view: View) -> Children:
    names, pairs = list(results.plan.maps), results.mutual_information()
    if len(names) == 1:
        return empty("One descriptor", "Redundancy compares descriptors. Add a second one.", to_data(view))
    if pairs.empty:
        return awaited(results, view, "comparisons")
    upper, lower = int(view["upper"]), int(view["lower"])
    shown = pairs[pairs["side"].isin([upper, lower])]
    matrix = card(
        f"{view['measure'].capitalize()} mutual information",
        _READINGS[view["measure"]],
        graph("information-figure", information_figure(pairs, names, upper, lower, view["measure"])),
        *_caveats(shown),
    )
    return html.Div([matrix, _ranking(pairs[pairs["side"] == upper], upper)], className="split")


def _caveats(pairs: pd.DataFrame) -> list[Children]:
    caveats = {
        f"Grey cells have a chance level above {SATURATED}: with so few objects per unit, any two maps seem to "
        "agree. Choose a smaller map.": (pairs["chance"] > SATURATED).any(),
        f"A value is undefined where {UNDEFINED_BECAUSE}.": pairs["relative"].isna().any(),
    }
    return [callout("note", text) for text, applies in caveats.items() if applies]


def _ranking(pairs: pd.DataFrame, side: int) -> Children:
    rows = [
        (f"{pair.a} and {pair.b}", html.B(number(pair.adjusted)), number(pair.relative), number(pair.chance))
        for pair in pairs.sort_values("adjusted", ascending=False).head(_PAIRS_LISTED).itertuples()
    ]
    return card(
        titled("Most alike", f"on {side}×{side} maps"),
        "Pairs at the top tend to say the same thing. Sharing little does not make a pair worth combining.",
        table(["Pair", "Adjusted", "Relative", "Chance"], rows, "numbers"),
    )


PAGE = Page(
    "Redundancy",
    "Which descriptors say the same thing.",
    body,
    choices,
    watches=lambda results: results.finished(results.plan.information),
)
