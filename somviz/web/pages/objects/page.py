"""Objects: from any result to the objects behind it, and to what they have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dash import html

from somviz.study.analyses.predictions import DOUBTS
from somviz.study.analyses.ranking import SETS
from somviz.study.objects.associations import associated_columns
from somviz.study.objects.predictions import predicting
from somviz.study.results import MAPS, SCORES, Results
from somviz.web.components.page import Page
from somviz.web.components.widgets import Children, awaited
from somviz.web.navigation import View, address
from somviz.web.pages.objects import clusters, confusions, doubts, drivers, listing, profile, single
from somviz.web.url_state.selection import selection_in


@dataclass(frozen=True)
class Tab:
    title: str
    draw: Callable[[Results, View], Children]
    offered: Callable[[Results], object] = lambda results: True


def _predicts_classes(results: Results) -> bool:
    return results.measure == "accuracy" and bool(predicting(results))


_TABS = {
    "list": Tab("List", listing.draw),
    "profile": Tab("What sets these apart", profile.draw),
    "confusions": Tab("Confusions", confusions.draw, _predicts_classes),
    "doubts": Tab("Doubtful labels", doubts.draw, lambda r: _predicts_classes(r) and r.finished(DOUBTS)),
    "clusters": Tab("Clusters", clusters.draw),
    "drivers": Tab("What drives each descriptor", drivers.draw, associated_columns),
}


def body(results: Results, view: View) -> Children:
    if not results.mapped:
        return awaited(results, view, "objects")
    tabs = {name: tab for name, tab in _TABS.items() if tab.offered(results)}
    shown = view["show"] if view.get("show") in tabs else "list"
    kept = selection_in(view) | {name: view[name] for name in ("descriptor", "side") if name in view}

    def link(name: str) -> html.A:
        current: dict[str, Any] = {"aria-current": str(name == shown).lower()}
        return html.A(tabs[name].title, href=address(view["study"], "objects", show=name, **kept), **current)

    draw = single.draw if "object" in view else tabs[shown].draw
    content = html.Div(draw(results, view), key=view.get("object", shown))
    placing = html.A("Predict new objects →", href=address(view["study"], "export"), className="changes")
    return [html.Div([*map(link, tabs), placing], className="views"), content]


PAGE = Page(
    "Objects",
    "Which objects go wrong, what they have in common, and whether the label or the descriptor is at fault.",
    body,
    watches=(MAPS, SCORES, SETS, DOUBTS),
)
