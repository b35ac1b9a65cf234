"""Search: objects like the chosen examples, refined by marking the results."""

import secrets
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import MATCH, Input, Output, State, callback, clientside_callback, ctx, dcc, html, no_update
from numpy.typing import NDArray

from somviz.figures.maps.layers import relevance
from somviz.model import EVERYTHING, InputError
from somviz.readers.formats.members import last_part
from somviz.study.query.search import Found, objects_called, search
from somviz.study.query.selections import class_names, members_of, save_selection
from somviz.study.results import MAPS, Results
from somviz.study.storage.arrays import key_of
from somviz.text import counted
from somviz.web.auth.permissions import open_study, view_study
from somviz.web.components.map_cards import layer_card
from somviz.web.components.objects import object_cards
from somviz.web.components.page import Choice, Page, side_choice
from somviz.web.components.tiles import map_tiles
from somviz.web.components.widgets import Children, awaited, button, callout, card, drop_zone, text_field, titled
from somviz.web.navigation import View, address, changed, go_to, number_in, without
from somviz.web.url_state.search import Marks, marks_in, rows_in, written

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
        return [_gone(marks), _start(results, view)]
    found = search(results, marks.relevant, marks.unliked, marks.new)
    main = html.Div([_results(results, view, found), _relevant(results, view, marks)])
    return [_gone(marks), html.Div([main, _fields(results, view, found)], className="split top")]


def _gone(marks: Marks) -> html.Div:
    text = f"Marked, but no longer in the study: {', '.join(marks.gone)}. The search goes on without them."
    return html.Div(callout("warning", text) if marks.gone else None)


def _start(results: Results, view: View) -> Children:
    members, seed = members_of(results, view["from"]), number_in(view, "turn")
    kept, _ = rows_in(results, view, "ticked")
    drawn = np.sort(np.random.default_rng(seed).choice(members, min(len(members), _OFFERED), replace=False))
    offered = np.array(list(dict.fromkeys([*kept, *drawn])), np.int64)
    others = button("Show others", "show-others") if len(members) > _OFFERED else None
    actions = [button("Find similar", "search-again", "primary"), others]
    hint = "It is placed on the maps, and not kept."
    return card(
        "Choose examples",
        "Tick one or more, or type an id. A region on the Maps page can start a search too.",
        _ticks(results, view, offered, kept),
        html.Div([*actions, _id_field()], className="actions in-reach"),
        html.Div(drop_zone("Or drop a picture", hint, view["study"], "example"), className="changes")
        if results.manifest.describes_pictures
        else None,
    )


def _results(results: Results, view: View, found: Found) -> Children:
    actions = [
        button("Search again", "search-again", "primary"),
        button("Tick all", "tick-all"),
        html.A("Start anew", href=address(view["study"], "search"), className="button small quiet"),
    ]
    reading = "Best first. Tick the relevant ones and search again: those left unticked count as not relevant."
    return card(
        "Most similar",
        reading if len(found.objects) else "Every object has been marked.",
        _ticks(results, view, found.objects, []),
        html.Div(actions, className="actions in-reach"),
    )


def _relevant(results: Results, view: View, marks: Marks) -> Children:
    actions = [
        text_field("found-name", "Name of the new class", "Name", w=160, className="changes"),
        button("Save as a class", "save-found", "changes"),
        _id_field(),
    ]
    listed = _marked(results, view, marks.relevant)
    rejected = html.Details(
        [html.Summary(f"{len(marks.unliked):,} not relevant"), _marked(results, view, marks.unliked)]
    )
    if marks.new:
        upload: dict[str, Any] = {"data-upload": view["new"]}
        listed.children.insert(0, html.Li([html.Div(className="uploaded", **upload), html.Small("Your picture")]))
    counts = f"{'your picture and ' if marks.new else ''}{counted(len(marks.relevant), 'object')}"
    reading = "Saving takes these objects and the results ticked above. A cross takes a mark back."
    return card(
        titled("Relevant so far", counts),
        reading + (f" The first {_LISTED} are listed." if len(marks.relevant) > _LISTED else ""),
        listed,
        html.Div(actions, className="actions"),
        rejected if marks.unliked else None,
        anchor="relevant",
    )


def _marked(results: Results, view: View, objects: list[int]) -> html.Ul:
    """Lists marked objects, each with a button that takes its mark back."""
    listed, items = objects[:_LISTED], []
    for index, parts in zip(listed, object_cards(results, view, np.array(listed, np.int64)), strict=True):
        label: dict[str, Any] = {"aria-label": f"Take back the mark on {results.ids[index]}"}
        items.append(
            html.Li([*parts, html.Button("×", id={"unmark": index}, className="button quiet unmark", **label)])
        )
    return html.Ul(items, className="objects")


def _fields(results: Results, view: View, found: Found) -> Children:
    layer = relevance(found.fields, results.lattice(view["side"]))
    return layer_card(layer, view, map_tiles(layer, small=True), file="relevance.svg")


def _ticks(results: Results, view: View, objects: NDArray[np.integer], ticked: list[int]) -> Children:
    cards = object_cards(results, view, objects)
    ticks = [
        dmc.CheckboxCard([*parts, dmc.CheckboxIndicator(size="xs", radius="sm")], value=str(index), className="tick")
        for index, parts in zip(objects, cards, strict=True)
    ]
    group = dmc.CheckboxGroup(html.Div(ticks, className="ticks"), id="ticked", value=list(map(str, ticked)))
    # Ticks are kept from one drawing to the next for as long as the key stays.
    return html.Div([group, dcc.Store("offered", data=list(map(str, objects)))], key=key_of("round", objects.tolist()))


def _id_field() -> Children:
    return text_field("example-id", "Id of an example", "Add an example by id", w=220, ml="auto")


clientside_callback(
    "(_, offered) => offered",
    Output("ticked", "value"),
    Input("tick-all", "n_clicks"),
    State("offered", "data"),
    prevent_initial_call=True,
)


@callback(Input("show-others", "n_clicks"), State("ticked", "value"), State("drawn", "data"), prevent_initial_call=True)
def show_others(_: Any, ticks: list[str], drawn: dict[str, View]) -> None:
    view = drawn["view"]
    ticked = written(Results(view_study(view["study"])), ticked=list(map(int, ticks)))
    go_to(changed(view, turn=secrets.randbelow(10**6), **ticked))


@callback(
    Output("example-id", "error"),
    Output("example-id", "value"),
    Input("search-again", "n_clicks"),
    Input("example-id", "n_submit"),
    State("example-id", "value"),
    State("ticked", "value"),
    State("offered", "data"),
    State("drawn", "data"),
    prevent_initial_call=True,
)
def search_again(
    _clicks: Any, _submits: Any, typed: str, ticks: list[str], offered: list[str], drawn: dict[str, View]
) -> tuple[str | None, Any]:
    """Adds the ticked objects and the typed id to the marks. The button also rejects the results left unticked."""
    view = drawn["view"]
    results = Results(view_study(view["study"]))
    marks = marks_in(results, view)
    try:
        added = [*map(int, ticks), *(objects_called(results, [_whole_id(results, typed)]) if typed.strip() else [])]
    except InputError as error:
        return str(error), no_update
    if not (marks.has_example or added):
        raise InputError("Tick at least one example, or type an id.")
    rejected = list(map(int, offered)) if marks.has_example and ctx.triggered_id == "search-again" else []
    go_to(_with_marks(results, view, marks.liked + added, [n for n in marks.unliked + rejected if n not in added]))
    return None, ""


@callback(
    Output({"unmark": MATCH}, "title"),
    Input({"unmark": MATCH}, "n_clicks"),
    State("drawn", "data"),
    prevent_initial_call=True,
)
def unmark(_: Any, drawn: dict[str, View]) -> None:
    view, index = drawn["view"], ctx.triggered_id["unmark"]
    marks = marks_in(results := Results(view_study(view["study"])), view)
    liked, unliked = ([n for n in marked if n != index] for marked in (marks.liked, marks.unliked))
    # An object of the selection has no mark of its own to remove.
    go_to(
        _with_marks(
            results, view, liked, [*unliked, index] if index in set(marks.selection) - set(marks.unliked) else unliked
        )
    )


def _with_marks(results: Results, view: View, liked: list[int], unliked: list[int]) -> str:
    return changed(without(view, "ticked"), **written(results, like=liked, unlike=unliked))


def _whole_id(results: Results, text: str) -> str:
    """Returns the id that a text stands for. A picture’s file name will do, if no other has it."""
    named = [one for one in results.ids if last_part(one) == text.strip()] if results.manifest.pictures else []
    return named[0] if len(named) == 1 else text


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
