"""The owner's list of members, and the line that tells everyone who they are signed in as."""

from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, Input, Output, State, callback, ctx, html, set_props

from somviz.jobs.machine import in_bytes
from somviz.model import InputError
from somviz.text import counted
from somviz.web.auth.permissions import caller, editing_members
from somviz.web.auth.quotas import disk_used
from somviz.web.auth.users import NAME_LENGTH, OWNER
from somviz.web.components.sharing import new_link, small_button
from somviz.web.components.widgets import Children, card, table
from somviz.web.navigation import redraw
from somviz.web.workspace import workspace


def members_card() -> Children:
    field: dict[str, Any] = {"aria-label": "New member’s name", "inputProps": {"maxLength": NAME_LENGTH}}
    return card(
        "Members",
        "Each gets a personal link, and sees only their own studies and those shared with them. "
        f"A member may use {_limits()}.",
        html.Div(_listing(), id="members"),
        html.Div(
            [
                dmc.TextInput(id="member-name", placeholder="Name", size="xs", **field),
                html.Button("Add a member", id="add-member", className="button small"),
            ],
            className="adding",
        ),
        html.Div(id="member-link", role="status"),
    )


def account_line() -> Children:
    me = caller()
    if me.member is None:
        text = "You are here by a view-only link."
    elif me.member == OWNER:
        text = "Signed in as the owner."
    else:
        text = f"Signed in as {me.users.name_of(me.member)}. Your studies take {in_bytes(disk_used(me.member))}. "
        text += f"You may use {_limits()}."
    leave = small_button("Sign out", "leave", "Sign out? You will need your link to come back.")
    return html.Form([html.Span(text), leave], action="leave", method="post", className="account")


def _limits() -> str:
    limits = workspace().limits
    return (
        f"{in_bytes(limits.disk)} of disk and {limits.jobs:g} running or waiting jobs, "
        f"each with {in_bytes(limits.memory)} of memory for {limits.seconds / 3600:.3g} hours"
    )


def _listing() -> Children:
    users = caller().users
    rows = [
        [
            name,
            counted(len(users.studies_of(member)), "study"),
            in_bytes(disk_used(member)),
            [
                small_button("New link", {"renew": member}, f"Make a new link for {name}? The old one stops working."),
                small_button("Remove", {"dismiss": member}, f"Remove {name}? Their studies become yours."),
            ],
        ]
        for member, name in sorted(users.names.items(), key=lambda entry: entry[1].casefold())
    ]
    return table(["Name", "Studies", "Disk", ""], rows, "people") if rows else None


def _show(name: str, key: str) -> None:
    set_props("members", {"children": _listing()})
    set_props("member-link", {"children": new_link(f"Send this to {name}, and to nobody else.", key)})


@callback(
    Output("member-name", "error"),
    Input("add-member", "n_clicks"),
    Input("member-name", "n_submit"),
    State("member-name", "value"),
    prevent_initial_call=True,
)
def add(_clicks: Any, _submits: Any, name: str | None) -> str | None:
    try:
        with editing_members() as users:
            key = users.add_member(name or "")
    except InputError as error:
        return str(error)
    set_props("member-name", {"value": ""})
    _show(users.name_of(users.member_called(name or "")), key)
    return None


@callback(Output({"renew": MATCH}, "title"), Input({"renew": MATCH}, "n_clicks"), prevent_initial_call=True)
def renew(clicks: int | None) -> str:
    if clicks:
        with editing_members() as users:
            key = users.renew_key(ctx.triggered_id["renew"])
        _show(users.name_of(ctx.triggered_id["renew"]), key)
    return ""


@callback(Output({"dismiss": MATCH}, "title"), Input({"dismiss": MATCH}, "n_clicks"), prevent_initial_call=True)
def remove(clicks: int | None) -> str:
    if clicks:
        with editing_members() as users:
            users.remove_member(ctx.triggered_id["dismiss"])
        redraw()
    return ""
