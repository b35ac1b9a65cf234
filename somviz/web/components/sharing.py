"""A study's view-only links, and the members it is shared with."""

from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, Input, Output, State, callback, ctx, html, set_props

from somviz.web.auth.keys import link_to
from somviz.web.auth.middleware import root
from somviz.web.auth.permissions import caller, editing_shares, may_manage
from somviz.web.auth.users import NAME_LENGTH, Share
from somviz.web.components.widgets import Children, button, card, options_of, table, text_field
from somviz.web.navigation import redraw

_CHOICES = {"none": "No access", "view": "Can view", "change": "Can change"}
_SHARES: dict[str, Share] = {"view": "view", "change": "change"}


def sharing_card(study_id: str) -> Children:
    """Draws the links and the shares, or nothing for a caller who may not share the study."""
    if not may_manage(study_id):
        return None
    limit = {"maxLength": NAME_LENGTH}
    return card(
        "Sharing",
        "Anyone who has a view-only link, and can reach this server, can explore this study and download it, "
        "with all its annotations: names, texts and any other columns about the objects. They can change "
        "nothing, and see no other study.",
        html.Div(_links(study_id), id="links"),
        html.Div(id="new-link", role="status"),
        html.Div(
            [
                text_field("link-label", "Who the link is for", "Who it is for (optional)", inputProps=limit),
                button("Make a view-only link", "add-link"),
            ],
            className="adding",
        ),
        _members(study_id),
    )


def new_link(advice: str, key: str) -> Children:
    link = link_to(root(), key)
    return html.Div(
        [
            html.P(f"{advice} Copy it now: it is not stored, and cannot be shown again."),
            html.Code(link),
            dmc.CopyButton("Copy", value=link, copiedChildren="Copied", size="xs", w=76),
        ],
        className="callout new-link",
    )


def _links(study_id: str) -> Children:
    rows = [
        [
            key.label or "Anyone",
            f"{key.issued.astimezone():%d %b %Y, %H:%M}".lstrip("0"),
            button(
                "Revoke", {"revoke": digest}, "quiet", f"Revoke the link for {key.label or 'anyone'}? It stops at once."
            ),
        ]
        for digest, key in caller().users.links_to(study_id).items()
    ]
    return table(["Link for", "Made", ""], rows, "people") if rows else None


def _members(study_id: str) -> Children:
    users = caller().users
    shares = users.shares.get(study_id, {})

    def control(member: str) -> Children:
        shared: dict[str, Any] = {
            "aria-label": f"Access for {users.names[member]}",
            "value": shares.get(member, "none"),
        }
        return dmc.SegmentedControl(id={"share": member}, data=options_of(_CHOICES), size="xs", **shared)

    others = sorted(set(users.names) - {users.creator_of(study_id)}, key=lambda member: users.names[member].casefold())
    rows = [[users.names[member], control(member)] for member in others]
    return table(["Member", "Access"], rows, "people shares") if rows else None


@callback(
    Output("new-link", "children"),
    Input("add-link", "n_clicks"),
    Input("link-label", "n_submit"),
    State("link-label", "value"),
    State("study", "data"),
    prevent_initial_call=True,
)
def add_link(_clicks: Any, _submits: Any, label: str | None, study_id: str) -> Children:
    with editing_shares(study_id) as users:
        key = users.add_link(study_id, label or "")
    redraw()
    set_props("link-label", {"value": ""})
    whose = f"This is the link for {label.strip()}. It" if label and label.strip() else "This link"
    return new_link(f"{whose} shows the study to anyone who has it.", key)


@callback(
    Output({"revoke": MATCH}, "title"),
    Input({"revoke": MATCH}, "n_clicks"),
    State("study", "data"),
    prevent_initial_call=True,
)
def revoke(_: Any, study_id: str) -> str:
    with editing_shares(study_id) as users:
        users.revoke_link(study_id, ctx.triggered_id["revoke"])
    set_props("new-link", {"children": None})
    redraw()
    return ""


@callback(
    Output({"share": MATCH}, "data-saved"),
    Input({"share": MATCH}, "value"),
    State("study", "data"),
    prevent_initial_call=True,
)
def share(choice: str, study_id: str) -> str:
    with editing_shares(study_id) as users:
        users.share(study_id, ctx.triggered_id["share"], _SHARES.get(choice))
    redraw()
    return choice
