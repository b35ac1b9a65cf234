"""Maps: one class on every descriptor, before and after convolution."""

from dash import html

from somviz.figures.maps import class_figure, field_picture
from somviz.model import EVERYTHING
from somviz.study.results import SMALLEST_JUDGED, ClassMap, Results
from somviz.web.page import Choice, Page, side_choice
from somviz.web.signals import View, address
from somviz.web.widgets import Children, awaited, callout, card, counted, graph, number, titled

_RADII = (1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 32)


def choices(results: Results) -> list[Choice]:
    sizes = results.class_sizes
    judged = [name for name, size in sizes.items() if size >= SMALLEST_JUDGED]
    classes = {
        name: name if size >= SMALLEST_JUDGED else f"{name} (too small to judge)" for name, size in sizes.items()
    }
    return [
        Choice("class", "Class", classes, judged[:2][-1] if judged else EVERYTHING),
        side_choice(results),
        Choice(
            "radius", "Radius", {"auto": "Automatic", **{str(radius): str(radius) for radius in _RADII}}, listed=True
        ),
    ]


def body(results: Results, view: View) -> Children:
    ready = results.finished(results.plan.maps)
    if not ready:
        return awaited(results, view, "maps")
    name, side = view["class"], int(view["side"])
    radius = None if view["radius"] == "auto" else int(view["radius"])
    shown = {descriptor: results.class_map(descriptor, side, name, radius) for descriptor in ready}
    inspected = shown.get(view.get("descriptor", ""), shown[ready[0]])
    judged = name != EVERYTHING and inspected.count >= SMALLEST_JUDGED
    tiles = [
        _tile(shown[descriptor], view, judged, shown[descriptor] is inspected)
        if descriptor in shown
        else _gap(descriptor)
        for descriptor in results.plan.maps
    ]
    subject = "All objects" if name == EVERYTHING else f"Class {name}"
    return [
        *_caveats(results, name, inspected.count),
        card(
            titled(subject, f"{counted(inspected.count, 'object')} on {side}×{side} units"),
            "Hits on the left, convolved on the right, each brightest at its own peak. Compactness is how far the "
            "convolved entropy lies below chance: higher is better.",
            html.Div(tiles, className="tiles"),
        ),
        card(
            titled(f"{subject} on {inspected.descriptor}", _errors(results, inspected.descriptor, side)),
            "Convolution spreads each hit over its neighbours, so that hits close together count as one cluster. "
            "Quantisation error is the mean distance from an object to its unit; topographic error is the share of "
            "objects whose two nearest units are not neighbours. Choose a map above to inspect it here.",
            graph("class-figure", class_figure(inspected)),
        ),
    ]


def _caveats(results: Results, name: str, count: int) -> list[Children]:
    if not results.labelling:
        return [callout("note", "There are no labels, so the maps show all objects. Add labels on the Data page.")]
    if count < SMALLEST_JUDGED:
        return [callout("warning", f"Class {name} has {counted(count, 'object')}, and is too small to judge.")]
    return []


def _errors(results: Results, descriptor: str, side: int) -> str:
    errors = results.map_errors().set_index(["descriptor", "side"]).loc[descriptor, side]
    return f"quantisation error {errors['quantisation_error']:.3g}, topographic error {errors['topographic_error']:.1%}"


def _tile(shown: ClassMap, view: View, judged: bool, inspected: bool) -> html.A:
    def picture(kind: str, source: str, entropy: float, chance: float) -> html.Figure:
        caption = ["entropy ", html.B(number(entropy)), f" chance {number(chance)}"]
        image = html.Img(src=source, alt=f"{kind} on {shown.descriptor}")
        return html.Figure([image, html.Figcaption(caption)])

    compactness = [html.Span(["compactness ", html.B(number(shown.compactness))])] if judged else []
    controls = {name: view[name] for name in ("class", "side", "radius")}
    return html.A(
        [
            html.H3([html.Span(shown.descriptor, title=shown.descriptor), *compactness]),
            picture("Hits", field_picture(shown.hits), shown.entropy, shown.entropy_chance),
            picture("Convolved", field_picture(shown.smoothed), shown.convolved, shown.convolved_chance),
        ],
        href=address(view["study"], "maps", **controls, descriptor=shown.descriptor),
        className="tile inspected" if inspected else "tile",
    )


def _gap(descriptor: str) -> html.Div:
    return html.Div([html.H3(html.Span(descriptor)), html.P("Not trained yet")], className="tile gap")


PAGE = Page(
    "Maps",
    "Where a class falls on each descriptor’s map.",
    body,
    choices,
    watches=lambda results: results.finished(results.plan.maps),
)
