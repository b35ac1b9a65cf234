"""The Maps page's cards about one class, and about how good the maps are."""

from typing import Any

from dash import MATCH, Input, Output, State, callback, ctx, html

from somviz.compute.fields import default_radius
from somviz.figures.maps.layers import class_title
from somviz.figures.maps.surface import class_figure, packed
from somviz.model import EVERYTHING
from somviz.study.analyses.entropy import RESEEDED, entropy
from somviz.study.analyses.maps import map_errors
from somviz.study.analyses.ranking import small_classes
from somviz.study.query.layers import class_map
from somviz.study.query.selections import forget_selection, gone_from
from somviz.study.results import Results, on_map
from somviz.text import counted, listed
from somviz.web.auth.permissions import open_study
from somviz.web.components.extras import SEEDS, extra_button
from somviz.web.components.widgets import Children, button, callout, card, download, graph, table, titled, unlabelled
from somviz.web.navigation import View, address, go_to
from somviz.web.pages.maps.choices import maps_in


def surface(results: Results, view: View) -> Children:
    """Returns the card that plots the class on the inspected descriptor."""
    maps = maps_in(results, view)
    inspected = class_map(results, maps.descriptor, maps.lattice, maps.class_name, maps.radius)
    return card(
        f"{class_title(maps.class_name)} on {maps.descriptor}",
        "Convolution spreads each hit over its neighbours, so that hits close together count as one cluster. "
        "Choose a descriptor’s name above to inspect it here.",
        graph("class-figure", packed(class_figure(inspected)), min_width=720),
        figure="class-surface",
    )


def caveat(results: Results, view: View) -> Children:
    """Returns what must be said of the class that is shown, if anything."""
    if view["class"] not in results.class_sizes:
        question = f"Delete the saved selection “{view['class']}”? Its objects stay in the study."
        forget = button("Delete", {"forget": view["class"]}, "changes", question)
        save = html.A("Download", href=download(view, "selection.csv", members=view["class"]), className="button small")
        gone = gone_from(results, view["class"])
        lost = f" No longer in the study: {listed(gone)}." * bool(gone)
        return callout("note with-actions", f"A saved selection. It is never ranked.{lost}", save, forget)
    if not results.labelling:
        return unlabelled("the maps show all objects")
    if view["class"] in small_classes(results):
        count = results.class_sizes[view["class"]]
        return callout("warning", f"Class {view['class']} has {counted(count, 'object')}, and is too small to judge.")
    return None


def quality(results: Results, view: View) -> Children:
    """Returns the card with each map's errors."""
    lattice, seeds = results.lattice(view["side"]), results.manifest.settings.seeds
    errors = on_map(map_errors(results), lattice).set_index("descriptor")
    header = ["Descriptor", "Quantisation error", "Topographic error"]
    rows = {row.Index: [row.Index, f"{row[2]:.4g}", f"{row[3]:.1%}"] for row in errors.itertuples()}
    reading = (
        "Quantisation error is the mean distance from an object to its unit. Topographic error is the share of "
        "objects whose two nearest units are not neighbours."
    )
    if seeds > 1 and results.all_finished(RESEEDED):
        spreads = on_map(entropy(results), lattice)
        name = view["class"] if view.get("class") in results.class_sizes else EVERYTHING
        for row in spreads[spreads["class"] == name].itertuples():
            rows[row.descriptor] += [f"{row.entropy:.3f} ± {row.entropy_spread:.3f}"]
            rows[row.descriptor] += [f"{row.convolved:.3f} ± {row.convolved_spread:.3f}"]
        header += [f"Entropy of {name}", f"Convolved, radius {default_radius(lattice)}"]
        reading += f" The entropies come with their standard deviation over {seeds} seeds."
    more = extra_button(results, f"Measure the entropies’ spread over {SEEDS} seeds", "seeds") if seeds == 1 else None
    return card(
        titled("How far to trust the maps", f"{lattice.title} units"),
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
