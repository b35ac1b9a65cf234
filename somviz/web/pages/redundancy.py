"""Redundancy: how much each pair of descriptors shares."""

import pandas as pd
from dash import html

from somviz.compute.imbalance import FEWEST_OBJECTS
from somviz.figures.redundancy import UNDEFINED_BECAUSE, default_triangles, information_figure
from somviz.model import SCALING_WORDS
from somviz.study.analyses.information import INFORMATION, SATURATED, mutual_information
from somviz.study.analyses.ranking import SETS
from somviz.study.analyses.redundancy import CONTAINMENT, redundancy
from somviz.study.analyses.scaling import scaling_of
from somviz.study.results import Results, on_map
from somviz.study.summary.redundancy import relation
from somviz.web.components.extras import extra_button
from somviz.web.components.page import Choice, Page, side_choice
from somviz.web.components.widgets import (
    Children,
    advice,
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
    "adjusted": "Chance is 0, and at 1 an object’s unit on one map tells its unit on the other. It depends on the "
    "maps’ size and seed, so it does not decide what is redundant.",
    "spatial_bits": "In bits, from where objects lie on the two maps rather than on which unit. Unrelated maps score "
    "near 0 at any size, so it stays meaningful on large ones.",
}
_MEASURES = {"adjusted": "Adjusted", "relative": "Relative", "spatial_bits": "Spatial"}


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
        text = ["Redundancy compares descriptors.", advice("Add another, or a twin.")]
        return [empty("One descriptor", text, to_data(view)), _twins(results)]
    if pairs.empty:
        return awaited(results, view, "comparisons")
    upper, lower = results.lattice(view["upper"]), results.lattice(view["lower"])
    shown = pd.concat([on_map(pairs, upper), on_map(pairs, lower)])
    matrix = card(
        f"{_MEASURES[view['measure']]} mutual information",
        _READINGS[view["measure"]],
        graph(
            "information-figure",
            information_figure(pairs, names, upper, lower, view["measure"]),
            min_width=150 + 64 * len(names),
        ),
        *([] if view["measure"] == "spatial_bits" else _caveats(shown)),
        figure="mutual-information",
        csv=download(view, "mutual_information.csv"),
    )
    return [html.Div([_pairs(results, view), matrix], className="split even"), _twins(results)]


def _caveats(pairs: pd.DataFrame) -> list[Children]:
    caveats = {
        f"Grey cells have a chance level above {SATURATED}: with so few objects per unit, any two maps seem to "
        "agree. Choose a smaller map, or the spatial measure.": (pairs["chance"] > SATURATED).any(),
        f"A value is undefined where {UNDEFINED_BECAUSE}.": pairs["relative"].isna().any(),
    }
    return [callout("note", text) for text, applies in caveats.items() if applies]


def _pairs(results: Results, view: View) -> Children:
    if (pairs := redundancy(results)).empty:
        reason = f"That takes at least {FEWEST_OBJECTS} objects." if results.objects < FEWEST_OBJECTS else ""
        return card("Each pair", reason or "The verdicts appear when the run has compared the descriptors.")
    shown, has_gain = pairs.head(max(_PAIRS_LISTED, pairs["redundant"].sum())), pairs["gain"].notna().any()
    rows = [
        (
            html.B(relation(pair)) if redundant else f"{pair.a} and {pair.b}",
            number(pair.a_to_b if pair.contained != pair.a else pair.b_to_a, ".2f"),
            number(pair.b_to_a if pair.contained != pair.a else pair.a_to_b, ".2f"),
            *([number(100 * pair.gain, "+.1f")] if has_gain else []),
        )
        for pair, redundant in zip(shown.itertuples(), shown["redundant"].fillna(False), strict=True)
    ]
    reading = (
        "Redundant pairs are in bold. Imbalance is near 0 where the first descriptor’s neighbours are the second’s "
        "too, and near 1 where they are unrelated; Reverse goes the other way."
    )
    gain = " Gain is the points that a pair adds to its better member; one that clearly adds is never redundant."
    return card(
        titled("Each pair", f"the {len(shown)} most alike") if len(shown) < len(pairs) else "Each pair",
        reading + (gain if has_gain else ""),
        table(["Pair", "Imbalance", "Reverse", *(["Gain"] if has_gain else [])], rows, "numbers"),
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
    watches=(INFORMATION, SETS, CONTAINMENT),
)
