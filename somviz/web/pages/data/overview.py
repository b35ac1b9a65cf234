"""The Data page for someone who may only look: the same facts as text, with no controls."""

from dash import html

from somviz.jobs.machine import in_bytes
from somviz.study.results import Results
from somviz.text import counted
from somviz.web.components.settings import settings_table
from somviz.web.components.widgets import Children, callout, card, table, titled


def overview(results: Results) -> Children:
    manifest, tables = results.manifest, results.reading.tables
    descriptors = [(name, f"{descriptor.columns:,}") for name, descriptor in manifest.studied.items()]
    files = [
        (file.name, in_bytes(file.size), "; ".join(found.summary for found in tables if found.source == index))
        for index, file in enumerate(manifest.files)
    ]
    notes = html.Ul([html.Li(note) for note in results.notes], className="remarks")
    cards = [
        card(
            titled("Descriptors", counted(results.objects, "object")),
            "Each has its own maps and curves.",
            table(["Name", "Columns"], descriptors, "numbers narrow"),
        )
        if descriptors
        else None,
        card("Files", "What each was read as.", table(["File", "Size", "Holds"], files, "files")) if files else None,
        card("Notes", "Each guess, repair and doubt about the data.", notes) if results.notes else None,
    ]
    return [
        callout("note", "This visit is view-only. You can explore the study and download it, but not change it."),
        html.Div([html.Div(cards), settings_table(results)], className="with-sidebar"),
    ]
