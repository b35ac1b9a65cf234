"""Studies: a drop zone, the examples, and what has been saved."""

from typing import Any

from dash import MATCH, Input, Output, callback, ctx, html

from somviz.model import InputError
from somviz.study.examples import EXAMPLES
from somviz.study.results import Results
from somviz.text import counted
from somviz.web import jobs as running
from somviz.web.auth.permissions import (
    caller,
    create_study,
    delete_study,
    may_change,
    may_manage,
    open_study,
    view_study,
    visible_studies,
)
from somviz.web.auth.quotas import check_room
from somviz.web.auth.users import OWNER
from somviz.web.components.members import account_line, members_card
from somviz.web.components.widgets import Children, card, drop_zone, table
from somviz.web.navigation import address, go_to, redraw
from somviz.web.workspace import workspace

_EXAMPLE_BYTES = 10**7
_STATES = {
    "running": "Running",
    "done": "Finished",
    "ready": "Ready to run",
    "stopped": "Stopped",
    "failed": "Failed",
    "blocked": "Needs attention",
}


def body() -> Children:
    member = caller().member
    if not member:
        return [_saved("Shared with you", "You can explore these studies and download their tables."), account_line()]
    saved = _saved("Saved studies", "Every study is saved as you go, and is here after a restart.")
    return [*_start(), saved, members_card() if member == OWNER else None, account_line()]


def _start() -> list[Children]:
    hint = "A table per descriptor with a row per object, a zip of pictures, or an exported study."
    examples = [
        html.Button([html.Strong(example.title), html.Span(example.blurb)], id={"example": name}, className="example")
        for name, example in EXAMPLES.items()
    ]
    return [
        html.H1("Which of your feature sets keeps the classes together?", className="hero"),
        html.P(
            "Compare descriptors of the same objects: where classes lie, what is redundant, and how few dimensions do.",
            className="lead",
        ),
        html.Div(
            [
                drop_zone("Drop your files here, or choose them", hint),
                html.Div([html.H2("Or try an example"), html.Div(examples)], className="examples"),
            ],
            className="start",
        ),
    ]


def stamp() -> str:
    """Empty unless a job is at work."""
    records = (workspace().jobs.of_study(view_study(study_id).folder) for study_id in sorted(visible_studies()))
    return " ".join(f"{record.job}:{record.state}:{record.share:.1f}" for record in records if record and record.active)


def _saved(title: str, reading: str) -> Children:
    rows = [row for _, row in sorted(map(_row, visible_studies()), key=lambda dated: -dated[0])]
    if not rows:
        return card(title, f"None yet. {reading}")
    return card(title, reading, table(["Name", "Contents", "Created", "State", ""], rows, "studies"))


def _standing(study_id: str) -> Children:
    """Whose study it is, unless the caller's own."""
    me = caller()
    holder = me.users.holder_of(study_id)
    if holder == me.member or not me.member:
        return None
    return html.Small(f"from {me.users.name_of(holder)}{'' if may_change(study_id) else ', view only'}")


def _row(study_id: str) -> tuple[float, list[Children]]:
    confirm: dict[str, Any] = {"data-confirm": "Delete this study, with its files and results?"}
    delete = html.Button("Delete", id={"delete": study_id}, className="button small quiet", **confirm)
    action = delete if may_manage(study_id) else None
    try:
        results = Results(view_study(study_id))
        manifest, (state, text, share) = results.manifest, running.status(results)
    except Exception as error:  # noqa: BLE001  whatever is wrong with one study, the others must be listed
        cause = (
            str(error)
            if isinstance(error, InputError)
            else "Some of its files are missing or damaged. Restore it from a backup."
        )
        badge = html.Span("Cannot be opened", className="badge failed")
        return 0, [[study_id, _standing(study_id)], cause, "", badge, action]
    contents = counted(len(manifest.files), "file")
    if manifest.collection:
        contents = f"{counted(manifest.collection.objects, 'object')}, {counted(len(manifest.studied), 'descriptor')}"
    if manifest.labelling:
        contents += f", {counted(manifest.labelling.classes, 'class')}"
    wording = _STATES[state] + (f", {share:.0%}" if state == "running" else "")
    if text == running.WAITING["queued"]:
        wording = "Waiting"
    link = html.A(manifest.name, href=address(study_id, "summary" if share or state == "running" else "data"))
    return manifest.created.timestamp(), [
        [link, _standing(study_id)],
        contents,
        f"{manifest.created.astimezone():%d %b %Y, %H:%M}".lstrip("0"),
        html.Span(wording, className=f"badge {state}", title=text),
        action,
    ]


@callback(Output({"example": MATCH}, "title"), Input({"example": MATCH}, "n_clicks"), prevent_initial_call=True)
def open_example(_: Any) -> str:
    example = EXAMPLES[ctx.triggered_id["example"]]
    check_room(_EXAMPLE_BYTES)
    study_id = create_study(example.title)
    try:
        example.fill(open_study(study_id))
    except BaseException:
        delete_study(study_id)
        raise
    go_to(address(study_id, "summary"))
    running.start(study_id)
    return ""


@callback(Output({"delete": MATCH}, "title"), Input({"delete": MATCH}, "n_clicks"), prevent_initial_call=True)
def delete(clicks: int | None) -> str:
    if clicks:
        delete_study(ctx.triggered_id["delete"])
        redraw()
    return ""
