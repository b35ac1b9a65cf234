"""The Data page's files: a preview of each table, and a control for each guess."""

import json
from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, Input, Output, State, callback, ctx, html

from somviz.readers.sources import Guess, Override, TableReport
from somviz.study import edits
from somviz.study.results import Results
from somviz.study.storage.manifest import Manifest
from somviz.study.storage.records import StoredFile
from somviz.text import counted
from somviz.web.auth.permissions import open_study
from somviz.web.components.widgets import Children, button, callout, card, drop_zone, options_of, table, titled
from somviz.web.navigation import redraw

_IDS_LISTED = 500


def files_card(results: Results, study_id: str) -> Children:
    """Returns the card that lists the files."""
    manifest, report = results.manifest, results.reading
    if manifest.collection and not manifest.files:
        return card("Files", "This study was made from arrays in Python, so it has no files to correct or add to.")
    files = [
        _file(file, [found for found in report.tables if found.source == index])
        for index, file in enumerate(manifest.files)
    ]
    more = len(report.left_out) - _IDS_LISTED
    left_out = html.Details(
        [
            html.Summary(f"{counted(len(report.left_out), 'object')} left out: not in every file"),
            html.P(", ".join(report.left_out[:_IDS_LISTED]) + (f" and {more:,} more" if more > 0 else "")),
        ],
        className="callout warning",
    )
    return card(
        "Files",
        "Open a file to see its first rows and change how it is read.",
        html.Div(left_out if report.left_out else None),
        html.Div(files),
        drop_zone("Add files", "More descriptors, labels or annotations.", study_id),
    )


def _file(file: StoredFile, tables: Sequence[TableReport]) -> Children:
    key, doubts = edits.file_key(file), sum(len(found.warnings) for found in tables)
    troubled = any(found.problem for found in tables)
    badges = [html.Span("Problem", className="badge failed")] if troubled else []
    badges += [html.Span(counted(doubts, "doubt"), className="badge stopped")] if doubts else []
    summary = tables[0].summary if len(tables) == 1 else counted(len(tables), "table")
    actions = [
        button("Remove this file", {"file": key, "do": "remove"}, question=f"Remove “{file.name}” from this study?")
    ]
    actions += [button("Undo my corrections", {"file": key, "do": "reset"})] if file.corrections else []
    return html.Details(
        [
            html.Summary([html.Strong(file.name), html.Span(summary), *badges]),
            *(_table(key, found, one_of_many=len(tables) > 1) for found in tables),
            html.Div(actions, className="actions"),
        ],
        key=key,
        className="file",
        open=troubled or bool(file.corrections) or None,
    )


def _table(file: str, found: TableReport, *, one_of_many: bool) -> Children:
    header = [[html.Span(column.name), html.Small(column.role, className=column.role)] for column in found.preview]
    rows = zip(*(column.cells for column in found.preview), strict=False)
    return html.Div(
        [
            html.H3(titled(found.title, found.summary)) if one_of_many else None,
            callout("problem", found.problem) if found.problem else None,
            html.Div([callout("warning", warning) for warning in found.warnings]),
            table(header, rows, "preview") if found.preview else None,
            html.Div([_control(file, found.key, guess) for guess in found.guesses], className="guesses"),
        ]
    )


def _control(file: str, table_key: str, guess: Guess) -> Children:
    # Values are quoted, since an answer may be empty or a tab, which a select takes for no value.
    options = options_of({json.dumps(answer): wording for answer, wording in guess.options.items()})
    shared: dict[str, Any] = {"id": {"guess": json.dumps([file, table_key, guess.key])}, "label": guess.question}
    shared |= {"data": options, "size": "xs", "limit": 200, "searchable": len(options) > 8}
    if isinstance(guess.answer, list):
        chosen = [json.dumps(answer) for answer in guess.answer]
        return dmc.MultiSelect(value=chosen, placeholder="" if chosen else "None", **shared)
    return dmc.Select(value=json.dumps(guess.answer), allowDeselect=False, **shared)


@callback(
    Output({"guess": MATCH}, "error"),
    Input({"guess": MATCH}, "value"),
    State("study", "data"),
    prevent_initial_call=True,
)
def correct(value: Override, study_id: str) -> None:
    """Stores the answer that was chosen in a control."""
    file, table_key, guess = json.loads(ctx.triggered_id["guess"])
    answer = [json.loads(item) for item in value] if isinstance(value, list) else json.loads(value)
    store_answer(study_id, file, table_key, guess, answer)


def store_answer(study_id: str, file: str, table_key: str, guess: str, answer: Override) -> None:
    """Corrects one guess, and redraws the page. A column that this marks as labels becomes the one that is scored."""
    study = open_study(study_id)

    def change(manifest: Manifest) -> Manifest:
        known = {labelling.name for labelling in manifest.labellings}
        marked = [name for name in answer if name not in known] if guess == "labels" else []
        manifest = edits.correct(manifest, file, table_key, guess, answer)
        return edits.change_settings(manifest, labelling=marked[-1]) if marked else manifest

    study.edit(change)
    redraw()


@callback(
    Output({"file": MATCH, "do": MATCH}, "title"),
    Input({"file": MATCH, "do": MATCH}, "n_clicks"),
    State("study", "data"),
    prevent_initial_call=True,
)
def change_file(_: Any, study_id: str) -> str:
    """Removes a file, forgets its corrections, or puts it in the place of its older namesakes."""
    pressed = ctx.triggered_id
    changes = {"remove": edits.remove_file, "reset": edits.forget_corrections, "replace": edits.replace_namesakes}
    change = changes[pressed["do"]]
    open_study(study_id).edit(lambda manifest: change(manifest, pressed["file"]))
    redraw()
    return ""
