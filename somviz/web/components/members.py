"""The owner's list of members, and the line that tells everyone who they are signed in as."""

from typing import Any

from dash import MATCH, Input, Output, State, callback, ctx, html, set_props

from somviz.jobs.machine import in_bytes
from somviz.model import InputError
from somviz.text import counted
from somviz.web.auth.permissions import caller, editing_members
from somviz.web.auth.quotas import disk_used
from somviz.web.auth.users import NAME_LENGTH, OWNER
from somviz.web.components.sharing import new_link
from somviz.web.components.widgets import Children, button, card, table, text_field
from somviz.web.navigation import redraw
from somviz.web.workspace import workspace

_ON_REMOVAL = (
    "Their link stops working, and their runs are cancelled. Their studies become yours, and the view-only links to "
    "those are revoked. Members with whom they shared a study keep it."
)


def members_card() -> Children:
    return card(
        "Members",
        "Each gets a personal link, and sees only their own studies and those shared with them. "
        f"A member may use {_limits()}.",
        html.Div(_listing(), id="members"),
        html.Div(id="member-link", role="status"),
        html.Div(
            [
                text_field("member-name", "New member’s name", "Name", inputProps={"maxLength": NAME_LENGTH}),
                button("Add a member", "add-member"),
            ],
            className="adding",
        ),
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
    leave = button("Sign out", "leave", "quiet", "Sign out? You will need your link to come back.")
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
                button(
                    "New link", {"renew": member}, "quiet", f"Make a new link for {name}? The old one stops working."
                ),
                button("Remove", {"dismiss": member}, "quiet", f"Remove {name}? {_ON_REMOVAL}"),
            ],
        ]
        for member, name in sorted(users.names.items(), key=lambda entry: entry[1].casefold())
    ]
    return table(["Name", "Studies", "Disk", ""], rows, "people") if rows else None


def _show(name: str, key: str) -> None:
    redraw()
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
def renew(_: Any) -> str:
    with editing_members() as users:
        key = users.renew_key(ctx.triggered_id["renew"])
    _show(users.name_of(ctx.triggered_id["renew"]), key)
    return ""


@callback(Output({"dismiss": MATCH}, "title"), Input({"dismiss": MATCH}, "n_clicks"), prevent_initial_call=True)
def remove(_: Any) -> str:
    with editing_members() as users:
        users.remove_member(member := ctx.triggered_id["dismiss"])
    workspace().jobs.cancel_all_of(member)
    set_props("member-link", {"children": None})
    redraw()
    return ""
