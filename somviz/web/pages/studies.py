"""Studies: a drop zone, the examples, and what has been saved."""

from typing import Any

from dash import MATCH, Input, Output, callback, ctx, html

from somviz.jobs.machine import in_bytes
from somviz.jobs.records import Record
from somviz.model import InputError
from somviz.study.examples import EXAMPLES
from somviz.study.results import Results
from somviz.study.storage.arrays import key_of
from somviz.text import counted
from somviz.web import jobs
from somviz.web.auth.permissions import (
    caller,
    delete_study,
    may_change,
    may_manage,
    new_study,
    open_study,
    view_study,
    visible_studies,
)
from somviz.web.auth.quotas import check_room
from somviz.web.auth.users import OWNER
from somviz.web.components.members import account_line, members_card
from somviz.web.components.status import WAITING, status_of
from somviz.web.components.widgets import Children, button, card, drop_zone, table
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
    if caller().embedded:
        return saved
    return [*_start(), saved, members_card() if member == OWNER else None, account_line()]


def _start() -> list[Children]:
    hint = "A table per descriptor with a row per object, a folder or zip of pictures, or an exported study."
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
            className="start" + " returning" * bool(visible_studies()),
        ),
    ]


def stamp() -> str:
    """Returns a text that changes when a study comes or goes, and as jobs advance."""
    progress = [f"{record.job}:{record.state}:{record.share:.1f}" for record in _active_jobs()]
    return key_of("stamp", sorted(visible_studies()), sorted(progress))


def any_running() -> bool:
    return bool(_active_jobs())


def _active_jobs() -> list[Record]:
    records = (workspace().jobs.of_study(view_study(study_id).folder) for study_id in visible_studies())
    return [record for record in records if record and record.active]


def _saved(title: str, reading: str) -> Children:
    rows = [row for _, row in sorted(map(_row, visible_studies()), key=lambda dated: -dated[0])]
    if not rows:
        return card(title, f"None yet. {reading}")
    return card(title, reading, table(["Name", "Contents", "Size", "Created", "State", ""], rows, "studies"))


def _origin(study_id: str) -> Children:
    """Says whose study it is, unless it is the caller's own."""
    me = caller()
    creator = me.users.creator_of(study_id)
    if creator == me.member or not me.member:
        return None
    return html.Small(f"from {me.users.name_of(creator)}{'' if may_change(study_id) else ', view only'}")


def _row(study_id: str) -> tuple[float, list[Children]]:
    size = in_bytes(workspace().directory.size(study_id))
    try:
        results = Results(view_study(study_id))
        manifest, (state, text, share, has_changes) = results.manifest, status_of(results)
    except Exception as error:  # noqa: BLE001  whatever is wrong with one study, the others must be listed
        cause = (
            str(error)
            if isinstance(error, InputError)
            else "Some of its files are missing or damaged. Restore it from a backup."
        )
        badge = html.Span("Cannot be opened", className="badge failed")
        return 0, [[study_id, _origin(study_id)], cause, size, "", badge, _delete_button(study_id, study_id)]
    contents = counted(len(manifest.files), "file")
    if manifest.collection:
        contents = f"{counted(manifest.collection.objects, 'object')}, {counted(len(manifest.studied), 'descriptor')}"
    if manifest.labelling and not manifest.labelling.is_quantity:
        contents += f", {counted(manifest.labelling.classes, 'class')}"
    wording = _STATES[state] + (f", {share:.0%}" if state == "running" else "")
    if text == WAITING["queued"]:
        wording = "Waiting"
    elif has_changes and state == "ready":
        wording = "Changed since its run"
    link = html.A(manifest.name, href=address(study_id, "summary" if share or state == "running" else "data"))
    return manifest.created.timestamp(), [
        [link, _origin(study_id)],
        contents,
        size,
        f"{manifest.created.astimezone():%d %b %Y, %H:%M}".lstrip("0"),
        html.Span(wording, className=f"badge {state}", title=text),
        _delete_button(study_id, manifest.name),
    ]


def _delete_button(study_id: str, name: str) -> Children:
    question = f"Delete “{name}”, with its files and results? This cannot be undone."
    return button("Delete", {"delete": study_id}, "quiet", question) if may_manage(study_id) else None


@callback(Output({"example": MATCH}, "title"), Input({"example": MATCH}, "n_clicks"), prevent_initial_call=True)
def open_example(_: Any) -> str:
    example = EXAMPLES[ctx.triggered_id["example"]]
    check_room(_EXAMPLE_BYTES)
    with new_study(example.title) as study_id:
        example.fill(open_study(study_id))
    go_to(address(study_id, "summary"))
    jobs.start(study_id)
    return ""


@callback(Output({"delete": MATCH}, "title"), Input({"delete": MATCH}, "n_clicks"), prevent_initial_call=True)
def delete(_: Any) -> str:
    delete_study(ctx.triggered_id["delete"])
    redraw()
    return ""
