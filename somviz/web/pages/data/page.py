"""Data: what was read, the settings, and Run."""

from dash import html

from somviz.study.results import Results
from somviz.web.auth.permissions import is_view_only
from somviz.web.components.page import Page
from somviz.web.components.settings import settings_card
from somviz.web.components.widgets import Children, callout
from somviz.web.navigation import View
from somviz.web.pages.data.decisions import decisions_card
from somviz.web.pages.data.descriptors import descriptors_card
from somviz.web.pages.data.files import files_card
from somviz.web.pages.data.overview import overview


def body(results: Results, view: View) -> Children:
    if is_view_only(results.study):
        return overview(results)
    manifest = results.manifest
    obstacle = [callout("problem", manifest.obstacle)] if manifest.obstacle and manifest.files else []
    descriptors = [descriptors_card(results)] if manifest.collection and not manifest.problem else []
    main = html.Div(
        [
            html.Div(obstacle),
            html.Div(decisions_card(results)),
            html.Div(descriptors),
            files_card(results, view["study"]),
        ]
    )
    return html.Div([main, settings_card(results)], className="with-sidebar")


PAGE = Page("Data", "What was read from the files, and how it is studied.", body, watches=())
