"""Redundancy: how much each pair of descriptors shares."""

import pandas as pd
from dash import html

from somviz.figures.redundancy import UNDEFINED_BECAUSE, default_triangles, information_figure
from somviz.model import SCALING_WORDS
from somviz.study.analyses.information import INFORMATION, SATURATED, mutual_information
from somviz.study.analyses.ranking import SETS
from somviz.study.analyses.redundancy import redundancy
from somviz.study.analyses.scaling import scaling_of
from somviz.study.results import Results, on_map
from somviz.web.components.extras import extra_button
from somviz.web.components.page import Choice, Page, side_choice
from somviz.web.components.widgets import (
    Children,
    awaited,
    callout,
    card,
    download,
    empty,
    graph,
    number,
    table,
    titled,
    to_data,
)
from somviz.web.navigation import View

_PAIRS_LISTED = 15
_READINGS = {
    "relative": "1 means that an object’s unit on one map tells its unit on the other. Unrelated maps score the "
    "chance level, not 0.",
    "adjusted": "With chance taken out: 0 for unrelated maps, 1 where an object’s unit on one map tells its unit "
    "on the other.",
    "spatial_bits": "In bits, from where objects lie on the two maps rather than on which unit. Unrelated maps score "
    "near 0 at any size, so it stays meaningful on large ones.",
}
_MEASURES = {"relative": "Relative", "adjusted": "Adjusted", "spatial_bits": "Spatial"}


def choices(results: Results, view: View) -> list[Choice]:
    if len(results.descriptors) < 2:
        return []
    upper, lower = default_triangles(results.lattices)
    return [
        Choice("measure", "Measure", _MEASURES),
        side_choice(results, "upper", "Upper triangle", upper),
        side_choice(results, "lower", "Lower triangle", lower),
    ]


def body(results: Results, view: View) -> Children:
    names, pairs = results.descriptors, mutual_information(results)
    if len(names) == 1:
        alone = empty("One descriptor", "Redundancy compares descriptors. Add another, or a twin.", to_data(view))
        return [alone, _twins(results)]
    if pairs.empty:
        return awaited(results, view, "comparisons")
    upper, lower = results.lattice(view["upper"]), results.lattice(view["lower"])
    shown = pd.concat([on_map(pairs, upper), on_map(pairs, lower)])
    matrix = card(
        f"{_MEASURES[view['measure']]} mutual information",
        _READINGS[view["measure"]],
        graph("information-figure", information_figure(pairs, names, upper, lower, view["measure"])),
        *([] if view["measure"] == "spatial_bits" else _caveats(shown)),
        figure="mutual-information",
        csv=download(view, "mutual_information.csv"),
    )
    return [html.Div([matrix, _most_alike(results, view)], className="split"), _twins(results)]


def _caveats(pairs: pd.DataFrame) -> list[Children]:
    caveats = {
        f"Grey cells have a chance level above {SATURATED}: with so few objects per unit, any two maps seem to "
        "agree. Choose a smaller map, or the spatial measure.": (pairs["chance"] > SATURATED).any(),
        f"A value is undefined where {UNDEFINED_BECAUSE}.": pairs["relative"].isna().any(),
    }
    return [callout("note", text) for text, applies in caveats.items() if applies]


def _most_alike(results: Results, view: View) -> Children:
    pairs = redundancy(results).head(_PAIRS_LISTED)
    rows = [
        (
            [f"{pair.a} and {pair.b} ", html.Span("redundant", className="badge stopped") if redundant else None],
            html.B(number(pair.shared, ".2f")),
            number(pair.gain, "+.1%"),
        )
        for pair, redundant in zip(pairs.itertuples(), pairs["redundant"].fillna(False), strict=True)
    ]
    reading = (
        "Gain is the pair’s score less its better member’s. A pair is redundant if one holds the other "
        "and it gains nothing clear. Sharing little does not make it worth combining."
    )
    unscored = f"Whether a pair is redundant depends on its gain in the ranking. {results.manifest.why_no_scores}"
    return card(
        titled("Most alike", f"on {results.lattices[0].title} maps"),
        unscored if results.manifest.why_no_scores else reading,
        table(["Pair", "Adjusted", "Gain"], rows, "numbers"),
        csv=download(view, "redundancy.csv"),
    )


def _twins(results: Results) -> Children:
    manifest = results.manifest
    present = {(stored.part, scaling_of(results, name)) for name, stored in manifest.studied.items()}
    rows = [
        (
            name,
            SCALING_WORDS[scaling_of(results, manifest.title(stored))],
            [
                extra_button(results, f"Add {SCALING_WORDS[scaling]}", scaling, stored.name)
                for scaling in ("standard", "unit", "none")
                if (stored.part, scaling) not in present
            ],
        )
        for name, stored in manifest.studied.items()
        if not stored.twin_of
    ]
    reading = (
        "A twin is the same descriptor under another scaling. What the two share shows how much the scaling matters."
    )
    twins = card("Twins", reading, table(["Descriptor", "Scaling", ""], rows, "twins narrow"))
    return html.Div(twins, className="changes")


PAGE = Page(
    "Redundancy",
    "Which descriptors say the same thing.",
    body,
    choices,
    watches=(INFORMATION, SETS),
)
