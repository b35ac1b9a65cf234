"""Search: objects like the chosen examples, refined by marking the results."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import Input, Output, State, callback, clientside_callback, dcc, html
from numpy.typing import NDArray

from somviz.figures.pictures import OVERLAID, signed_picture
from somviz.model import EVERYTHING, InputError
from somviz.readers.formats.members import last_part
from somviz.study.query.search import Found, objects_called, search
from somviz.study.query.selections import class_names, members_of, save_selection
from somviz.study.results import MAPS, Results
from somviz.study.storage.arrays import key_of
from somviz.text import counted
from somviz.web.auth.permissions import open_study, view_study
from somviz.web.components.objects import object_cards, object_list
from somviz.web.components.page import Choice, Page, side_choice
from somviz.web.components.tiles import Canvas, legend, tile, tiles
from somviz.web.components.widgets import Children, awaited, card, drop_zone, titled
from somviz.web.navigation import View, address, changed, go_to
from somviz.web.url_state.search import Marks, marks_in, written

_OFFERED = 36
_LISTED = 200


def choices(results: Results, view: View) -> list[Choice]:
    if marks_in(results, view).has_example:
        return [side_choice(results, label="Fields on")]
    classes = {name: name for name in class_names(results)} | {EVERYTHING: "All objects"}
    return [Choice("from", "Examples from", classes, listed=True)]


def body(results: Results, view: View) -> Children:
    if not results.mapped:
        return awaited(results, view, "maps")
    marks = marks_in(results, view)
    if not marks.has_example:
        return _start(results, view)
    found = search(results, marks.relevant, marks.unliked, marks.new)
    main = html.Div([_results(results, view, found), _relevant(results, view, marks)])
    return html.Div([main, _fields(results, found, int(view["side"]))], className="split top")


def _start(results: Results, view: View) -> Children:
    members, turn = members_of(results, view["from"]), view.get("turn", "0")
    seed = int(turn) if turn.isdecimal() and len(turn) < 10 else 0
    offered = np.sort(np.random.default_rng(seed).choice(members, min(len(members), _OFFERED), replace=False))
    others = html.A("Show others", href=changed(view, turn=seed + 1), className="button small")
    actions = [_button("search-again", "Find similar", "primary"), others if len(members) > _OFFERED else None]
    hint = "It is placed on the maps, and not kept."
    return card(
        "Choose examples",
        "Tick one or more, or type an id. A region on the Maps page can start a search too.",
        _ticks(results, view, offered),
        html.Div([*actions, _id_field()], className="actions"),
        html.Div(drop_zone("Or drop a picture", hint, view["study"], "example"), className="changes")
        if results.manifest.describes_pictures
        else None,
    )


def _results(results: Results, view: View, found: Found) -> Children:
    actions = [
        _button("search-again", "Search again", "primary"),
        _button("tick-all", "Tick all"),
        html.A("Start anew", href=address(view["study"], "search"), className="button small quiet"),
    ]
    reading = "Best first. Tick the relevant ones and search again: those left unticked count as not relevant."
    return card(
        "Most similar",
        reading if len(found.objects) else "Every object has been marked.",
        _ticks(results, view, found.objects, remembered=True),
        html.Div(actions, className="actions"),
    )


def _relevant(results: Results, view: View, marks: Marks) -> Children:
    label: dict[str, Any] = {"aria-label": "Name of the new class"}
    actions = [
        dmc.TextInput(id="found-name", placeholder="Name", size="xs", w=160, className="changes", **label),
        _button("save-found", "Save as a class", "changes"),
        _id_field(),
    ]
    listed = object_list(results, view, np.array(marks.relevant[:_LISTED], np.int64))
    if marks.new:
        upload: dict[str, Any] = {"data-upload": view["new"]}
        listed.children.insert(0, html.Li([html.Div(className="uploaded", **upload), html.Small("Your picture")]))
    counts = f"{'your picture and ' if marks.new else ''}{counted(len(marks.relevant), 'object')}"
    reading = "Saving takes these objects and the results ticked above."
    return card(
        titled("Relevant so far", counts + (f"; {len(marks.unliked):,} rejected" if marks.unliked else "")),
        reading + (f" The first {_LISTED} are listed." if len(marks.relevant) > _LISTED else ""),
        listed,
        html.Div(actions, className="actions"),
        anchor="relevant",
    )


def _fields(results: Results, found: Found, side: int) -> Children:
    fields = {name: field for (name, at), field in found.fields.items() if at == side}
    peak = max(np.abs(field).max() for field in fields.values())
    shown = [
        tile(name, None, canvas.picture("Relevance", signed_picture(field, peak), None if field.any() else "no marks"))
        for name, field in fields.items()
        for canvas in [Canvas(results, name, side, selectable=False)]
    ]
    return card(
        titled("Relevance fields", f"{side}×{side} units"),
        "The marks, convolved, all on one scale. An object scores the sum of the fields at its units, so a "
        "descriptor that gathers the relevant ones has the most say.",
        tiles(shown, "sheet"),
        legend(zip(("relevant", "not relevant"), OVERLAID, strict=True)),
        figure="relevance",
    )


def _ticks(results: Results, view: View, objects: NDArray[np.integer], *, remembered: bool = False) -> Children:
    cards = object_cards(results, view, objects)
    ticks = [
        dmc.CheckboxCard([*parts, dmc.CheckboxIndicator(size="xs", radius="sm")], value=str(index), className="tick")
        for index, parts in zip(objects, cards, strict=True)
    ]
    # Ticks outlive a redrawing, or the next round would take those results as not relevant.
    round_key = key_of("round", view["study"], objects.tolist()) if remembered else None
    group = dmc.CheckboxGroup(
        html.Div(ticks, className="ticks"), id="ticked", value=[], persistence=round_key, persistence_type="memory"
    )
    return html.Div([group, dcc.Store("offered", data=list(map(str, objects)))], key=str(objects.tolist()))


def _id_field() -> Children:
    label: dict[str, Any] = {"aria-label": "Id of an example"}
    return dmc.TextInput(
        id="example-id", placeholder="Add an example by id", size="xs", w=220, ml="auto", value="", **label
    )


def _button(name: str, text: str, kind: str = "") -> html.Button:
    return html.Button(text, id=name, className=f"button small {kind}")


clientside_callback(
    "(_, offered) => offered",
    Output("ticked", "value"),
    Input("tick-all", "n_clicks"),
    State("offered", "data"),
    prevent_initial_call=True,
)


@callback(
    Input("search-again", "n_clicks"),
    State("ticked", "value"),
    State("offered", "data"),
    State("drawn", "data"),
    prevent_initial_call=True,
)
def search_again(_: Any, ticks: list[str], offered: list[str], drawn: dict[str, View]) -> None:
    view = drawn["view"]
    results = Results(view_study(view["study"]))
    marks, ticked = marks_in(results, view), list(map(int, ticks))
    if not (marks.has_example or ticked):
        raise InputError("Tick at least one example first.")
    unticked = [int(index) for index in offered if index not in ticks] if marks.has_example else []
    go_to(changed(view, **written(marks.liked + ticked, marks.unliked + unticked)))


def _whole_id(results: Results, text: str) -> str:
    """A picture’s card shows its file name without the folders, so that will do if no other has it."""
    named = [one for one in results.ids if last_part(one) == text.strip()] if results.manifest.pictures else []
    return named[0] if len(named) == 1 else text


@callback(
    Output("example-id", "error"),
    Input("example-id", "n_submit"),
    State("example-id", "value"),
    State("ticked", "value"),
    State("drawn", "data"),
    prevent_initial_call=True,
)
def add_example(_: Any, text: str, ticks: list[str], drawn: dict[str, View]) -> str | None:
    view = drawn["view"]
    results = Results(view_study(view["study"]))
    marks = marks_in(results, view)
    try:
        added = [*map(int, ticks), *objects_called(results, [_whole_id(results, text)])]
        go_to(changed(view, **written(marks.liked + added, [n for n in marks.unliked if n not in added])))
    except InputError as error:
        return str(error)
    return None


@callback(
    Output("found-name", "error"),
    Input("save-found", "n_clicks"),
    Input("found-name", "n_submit"),
    State("found-name", "value"),
    State("ticked", "value"),
    State("drawn", "data"),
    prevent_initial_call=True,
)
def save(_clicks: Any, _submits: Any, name: str | None, ticks: list[str], drawn: dict[str, View]) -> str | None:
    view = drawn["view"]
    results = Results(open_study(view["study"]))
    objects = np.unique([*marks_in(results, view).relevant, *map(int, ticks)])
    try:
        saved = save_selection(results, name or "", objects)
    except InputError as error:
        return str(error)
    go_to(address(view["study"], "maps", **{"class": saved}))
    return None


PAGE = Page(
    "Search",
    "Find objects like your examples, on all the maps at once.",
    body,
    choices,
    watches=(MAPS,),
)
