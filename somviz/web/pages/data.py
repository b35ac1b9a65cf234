"""Data: what was read, the settings, and Run."""

from dash import html

from somviz.study.results import Results
from somviz.web.page import Page
from somviz.web.pages.data_descriptors import descriptors_card
from somviz.web.pages.data_files import files_card
from somviz.web.pages.settings import settings_card
from somviz.web.signals import View
from somviz.web.widgets import Children, callout


def body(results: Results, view: View) -> Children:
    manifest = results.manifest
    obstacle = [callout("problem", manifest.obstacle)] if manifest.obstacle and manifest.files else []
    descriptors = [descriptors_card(results)] if manifest.collection and not manifest.problem else []
    main = html.Div([html.Div(obstacle), html.Div(descriptors), files_card(results, view["study"])])
    return html.Div([main, settings_card(results)], className="with-sidebar")


PAGE = Page("Data", "Check what was read, correct any guess, then run.", body)
