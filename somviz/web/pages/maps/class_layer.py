"""The Maps page's first layer: one class on every descriptor, before and after convolution."""

from typing import Any

from dash import MATCH, Input, Output, State, callback, ctx, html

from somviz.compute.fields import default_radius
from somviz.figures.maps import class_figure, packed
from somviz.figures.pictures import field_picture
from somviz.model import EVERYTHING
from somviz.study.analyses.entropy import RESEEDED, SMALLEST_JUDGED, entropy
from somviz.study.analyses.maps import map_errors
from somviz.study.query.layers import ClassMap, class_map
from somviz.study.query.selections import forget_selection
from somviz.study.results import Results
from somviz.text import counted
from somviz.web.auth.permissions import open_study
from somviz.web.components.extras import SEEDS, extra_button
from somviz.web.components.tiles import Canvas, tile, tiles
from somviz.web.components.widgets import Children, callout, card, download, graph, number, table, titled
from somviz.web.navigation import View, address, changed, go_to


def draw(canvases: dict[str, Canvas], view: View) -> Children:
    first = canvases[view["descriptor"]]
    results, side = first.results, first.side
    shown = {name: class_map(results, name, side, view["class"], radius_in(view)) for name in canvases}
    count = shown[first.descriptor].count
    return card(
        titled(_subject(view), f"{counted(count, 'object')} on {side}×{side} units"),
        "Hits on the left, convolved on the right, each brightest at its own peak. Compactness is how far the "
        "convolved entropy lies below chance: higher is better.",
        html.Div(_caveat(results, view, count)),
        tiles((_tile(canvases[name], shown[name], view) for name in canvases), "pairs"),
        figure="class",
    )


def details(results: Results, view: View) -> list[Children]:
    inspected = class_map(results, view["descriptor"], int(view["side"]), view["class"], radius_in(view))
    surface = card(
        f"{_subject(view)} on {inspected.descriptor}",
        "Convolution spreads each hit over its neighbours, so that hits close together count as one cluster. "
        "Choose a descriptor’s name above to inspect it here.",
        graph("class-figure", packed(class_figure(inspected))),
        figure="class-surface",
    )
    return [surface, _quality(results, view, int(view["side"]))]


def _subject(view: View) -> str:
    return "All objects" if view["class"] == EVERYTHING else f"Class {view['class']}"


def radius_in(view: View) -> int | None:
    return None if view["radius"] == "auto" else int(view["radius"])


def _caveat(results: Results, view: View, count: int) -> Children:
    if view["class"] not in results.class_sizes:
        confirm: dict[str, Any] = {"data-confirm": "Delete this saved selection? Its objects stay in the study."}
        forget = html.Button("Delete", id={"forget": view["class"]}, className="button small changes", **confirm)
        save = html.A("Download", href=download(view, "selection.csv", members=view["class"]), className="button small")
        return callout("note with-actions", "A saved selection. It is never ranked.", save, forget)
    if not results.labelling:
        return callout("note", "There are no labels, so the maps show all objects. Add labels on the Data page.")
    if count < SMALLEST_JUDGED:
        return callout("warning", f"Class {view['class']} has {counted(count, 'object')}, and is too small to judge.")
    return None


def _tile(canvas: Canvas, shown: ClassMap, view: View) -> Children:
    def caption(entropy: float, chance: float) -> Children:
        return ["entropy ", html.B(number(entropy)), f" chance {number(chance)}"]

    judged = view["class"] != EVERYTHING and shown.count >= SMALLEST_JUDGED
    return tile(
        shown.descriptor,
        changed(view, descriptor=shown.descriptor),
        canvas.picture("Hits", field_picture(shown.hits), caption(shown.entropy, shown.entropy_chance)),
        canvas.picture("Convolved", field_picture(shown.smoothed), caption(shown.convolved, shown.convolved_chance)),
        aside=["compactness ", html.B(number(shown.compactness))] if judged else None,
        inspected=shown.descriptor == view["descriptor"],
    )


def _quality(results: Results, view: View, side: int) -> Children:
    errors, seeds = map_errors(results), results.manifest.settings.seeds
    errors = errors[errors["side"] == side].set_index("descriptor")
    header = ["Descriptor", "Quantisation error", "Topographic error"]
    rows = {row.Index: [row.Index, f"{row[2]:.4g}", f"{row[3]:.1%}"] for row in errors.itertuples()}
    reading = (
        "Quantisation error is the mean distance from an object to its unit. Topographic error is the share of "
        "objects whose two nearest units are not neighbours."
    )
    if seeds > 1 and results.all_finished(RESEEDED):
        spreads = entropy(results)
        name = view["class"] if view["class"] in results.class_sizes else EVERYTHING
        for row in spreads[(spreads["side"] == side) & (spreads["class"] == name)].itertuples():
            rows[row.descriptor] += [f"{row.entropy:.3f} ± {row.entropy_spread:.3f}"]
            rows[row.descriptor] += [f"{row.convolved:.3f} ± {row.convolved_spread:.3f}"]
        header += [f"Entropy of {name}", f"Convolved, radius {default_radius(side)}"]
        reading += f" The entropies come with their standard deviation over {seeds} seeds."
    more = extra_button(results, f"Measure the entropies’ spread over {SEEDS} seeds", "seeds") if seeds == 1 else None
    return card(
        titled("How far to trust the maps", f"{side}×{side} units"),
        reading,
        table(header, rows.values(), "numbers narrow"),
        html.Div(more, className="actions") if more else None,
        csv=download(view, "maps.csv"),
    )


@callback(
    Output({"forget": MATCH}, "title"),
    Input({"forget": MATCH}, "n_clicks"),
    State("study", "data"),
    prevent_initial_call=True,
)
def forget(_: Any, study_id: str) -> str:
    open_study(study_id).edit(lambda manifest: forget_selection(manifest, ctx.triggered_id["forget"]))
    go_to(address(study_id, "maps"))
    return ""
