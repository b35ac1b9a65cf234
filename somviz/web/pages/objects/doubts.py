"""Doubtful labels, most doubtful first, for the user to accept or dismiss."""

from functools import partial
from typing import Any

import numpy as np
from dash import MATCH, Input, Output, State, callback, ctx, html

from somviz.study.identity import numbers_of
from somviz.study.objects.corrections import correction_count, decide, decisions, scoring_corrected
from somviz.study.objects.filters import ordered
from somviz.study.objects.predictions import FIRM_DOUBT
from somviz.study.objects.table import CLASS, DOUBT, ID, LIKELIER, main_text, object_columns, rows_of
from somviz.study.results import FLATTERED, Results
from somviz.text import counted
from somviz.web import jobs
from somviz.web.auth.permissions import is_view_only, open_study
from somviz.web.components.objects import cell_text, id_style, object_links, picture_of
from somviz.web.components.selection import filter_chips
from somviz.web.components.widgets import Children, button, card, download, table, titled
from somviz.web.navigation import View, address, go_to, redraw
from somviz.web.pages.objects.listing import extension, pager, start_in
from somviz.web.url_state.selection import selected

_PER_PAGE = 25


def draw(results: Results, view: View) -> Children:
    columns, picked = object_columns(results), selected(results, view)
    doubted = np.flatnonzero(columns[DOUBT].values > 0)
    doubted = doubted if picked is None else np.intersect1d(doubted, picked)
    firm = (columns[DOUBT].values.iloc[doubted] >= FIRM_DOUBT).sum()
    start = start_in(view, len(doubted), _PER_PAGE)
    objects = ordered(columns[DOUBT], doubted, falling=True, most=start + _PER_PAGE)[start:]
    reading = (
        "Labels that the descriptors together contradict, the most doubtful first. Doubt runs up to 1, where all agree "
        "on another class. It marks a wrong label or a hard object, and only reading the object tells which."
    )
    listed = card(
        titled("Doubtful labels", f"{counted(len(doubted), 'object')}, {firm:,} with a doubt of {FIRM_DOUBT} or more"),
        reading if len(doubted) else "The descriptors together contradict none of these labels.",
        filter_chips(results, view),
        _progress(results, view),
        _table(results, view, objects) if len(objects) else None,
        pager(view, start, _PER_PAGE, len(doubted)),
        anchor="listed",
    )
    return [extension(results), listed]


def _progress(results: Results, view: View) -> Children:
    accepted = correction_count(results)
    text = f"{accepted:,} accepted, {len(decisions(results)) - accepted:,} dismissed. The original labels never change."
    actions = [
        html.A("Download the corrected labels", href=download(view, "corrected.csv"), className="button small"),
        button("Score the corrected labels", "score-corrected", "changes"),
    ]
    parts = [html.Span(f"{text} {FLATTERED}"), *actions] if accepted else [html.Span(text)]
    return html.Div(parts, className="callout note review" + " changes" * (not decisions(results)), role="status")


def _table(results: Results, view: View, objects: np.ndarray) -> Children:
    columns, picture, decided = object_columns(results), picture_of(results, view), decisions(results)
    text, numbers, is_viewer, rows = main_text(columns), numbers_of(results), is_view_only(results.study), []
    values = rows_of([columns[name] for name in (ID, CLASS, LIKELIER, DOUBT)], objects).itertuples(name=None)
    for (index, name, own, likelier, doubt), href in zip(values, object_links(results, view, objects), strict=True):
        about = [
            html.A([picture(index), html.Span(name, className=id_style(name))], href=href),
            html.P(cell_text(text.values.iloc[index])) if text else None,
        ]
        choice = partial(_choice, int(numbers[index]), name, decided.get(index), disabled=is_viewer)
        rows.append(
            (about, own, html.B(likelier), f"{doubt:.2f}", [choice("Accept", likelier), choice("Dismiss", own)])
        )
    return table(["Object", "Label", "Likelier", "Doubt", ""], rows, "doubts")


def _choice(number: int, name: str, decided: str | None, verb: str, given: str, *, disabled: bool) -> html.Button:
    pressed = decided == given
    state: dict[str, Any] = {"aria-pressed": str(pressed).lower(), "aria-label": f"{verb}: {name} is {given}"}
    return html.Button(
        f"{verb}ed" if pressed else verb,
        id={"decide": number, "as": given},
        className="button small" + " changes" * (not pressed),
        disabled=disabled,
        **state,
    )


@callback(
    Output({"decide": MATCH, "as": MATCH}, "title"),
    Input({"decide": MATCH, "as": MATCH}, "n_clicks"),
    State("study", "data"),
    prevent_initial_call=True,
)
def record(_: Any, study_id: str) -> str:
    decide(Results(open_study(study_id)), ctx.triggered_id["decide"], ctx.triggered_id["as"])
    redraw()
    return ""


@callback(
    Output("score-corrected", "title"),
    Input("score-corrected", "n_clicks"),
    State("study", "data"),
    prevent_initial_call=True,
)
def score(_: Any, study_id: str) -> str:
    jobs.start_with(study_id, partial(scoring_corrected, Results(open_study(study_id))))
    go_to(address(study_id, "summary"))
    return ""
