"""Export: everything that a study can be taken away as, and new objects on its maps."""

import dash_mantine_components as dmc
from dash import html
from flask import request

from somviz.export.command import command_line, why_it_differs
from somviz.study.plan import TABLES
from somviz.study.results import MAPS, Results
from somviz.web.components.page import Page
from somviz.web.components.sharing import sharing_card
from somviz.web.components.widgets import Children, callout, card, download, drop_zone, table
from somviz.web.navigation import View

_WHOLES = {
    "report.html": ("Report", "The answers and their figures, in one file that opens offline."),
    "tables.xlsx": ("Workbook", "Every table below, a sheet each."),
    "study.zip": ("The whole study", "Data, settings and results. Drop it on another somviz to open it there."),
}


def body(results: Results, view: View) -> Children:
    wholes = [
        html.A([html.Strong(title), html.Span(about), html.Small(file)], href=download(view, file), className="example")
        for file, (title, about) in _WHOLES.items()
        if results.mapped or file == "study.zip"
    ]
    mapped = results.mapped
    unfinished = "The study is not finished. Downloads hold the results that there are so far."
    right = [_codebooks(results, view, mapped), _placing(results, view)] if mapped else []
    return [
        html.Div(callout("note", unfinished) if results.share_finished < 1 else None),
        html.Div(wholes, className="thirds wholes"),
        html.Div(
            [
                html.Div(_tables(results, view)),
                html.Div([*right, sharing_card(view["study"]), _command(results, view)]),
            ],
            className="split even",
        ),
    ]


def _tables(results: Results, view: View) -> Children:
    filled = {name: found for name, found in TABLES.items() if results.mapped and found.has_rows(results)}
    rows = [(html.A(name, href=download(view, name)), found.holds) for name, found in filled.items()]
    reading = "Each figure has its own PNG and SVG buttons, in the corner of its card."
    return card("Tables", reading, table(["File", "Holds"], rows, "tables")) if rows else None


def _codebooks(results: Results, view: View, mapped: list[str]) -> Children:
    def links(name: str, side: object) -> Children:
        files = [
            html.A(kind, href=download(view, f"codebook.{kind}", descriptor=name, side=side)) for kind in ("npy", "cod")
        ]
        return [files[0], " · ", files[1]]

    rows = [
        [
            name,
            *(links(name, side) for side in results.sides),
            html.A("csv", href=download(view, "scaling.csv", descriptor=name)),
        ]
        for name in mapped
    ]
    return card(
        "Codebooks",
        "A vector per unit, for NumPy or SOM_PAK. They are in scaled values, and the last column gives that scaling.",
        table(["Descriptor", *(lattice.title for lattice in results.lattices), "Scaling"], rows, "codebooks"),
    )


def _placing(results: Results, view: View) -> Children:
    hint = (
        "Pictures, or a zip of them."
        if results.manifest.describes_pictures
        else "With the same columns as the study’s."
    )
    placing = card(
        "Predict and place new objects",
        "Predicts the target for them, flags those unlike any studied object, and finds their units on these maps. "
        "The study does not change.",
        drop_zone("Drop their files here, or choose them", hint, view["study"], "place"),
        html.Div(id="placed", role="status"),
    )
    return html.Div(placing, className="changes")


def _command(results: Results, view: View) -> Children:
    title = "Repeat it from the command line"
    powershell = "Windows" in request.user_agent.string
    if not (command := command_line(results, powershell=powershell)):
        return None
    caveat = why_it_differs(results.manifest)
    copy = dmc.CopyButton("Copy", value=command, copiedChildren="Copied", size="compact-xs", variant="default")
    files = html.A("the data files", href=download(view, "data.zip"))
    return card(
        title,
        [f"Run this in {'PowerShell' if powershell else 'a terminal'}, in the folder that holds ", files, "."],
        callout("warning", caveat) if caveat else None,
        html.Div([copy, html.Pre(command, id="command")], className="code"),
    )


PAGE = Page(
    "Export",
    "Take the results away, repeat them, or share them.",
    body,
    watches=(MAPS,),
)
