"""Studies: a drop zone, the examples, and what has been saved."""

from typing import Any

from dash import MATCH, Input, Output, callback, ctx, html

from somviz.model import InputError
from somviz.study.examples import EXAMPLES
from somviz.study.results import Results
from somviz.web import running
from somviz.web.access import create_study, delete_study, open_study, visible_studies
from somviz.web.signals import address, go_to, redraw
from somviz.web.widgets import Children, card, counted, drop_zone, table
from somviz.web.workspace import workspace

_STATES = {
    "running": "Running",
    "done": "Finished",
    "ready": "Ready to run",
    "stopped": "Stopped",
    "failed": "Failed",
    "blocked": "Needs attention",
}


def body() -> Children:
    hint = "One file per descriptor, a row per object. Labels can be a column or a file of their own."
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
                html.Div([html.H2("Or try an example"), *examples], className="examples"),
            ],
            className="start",
        ),
        _saved(),
    ]


def stamp() -> str:
    """Empty unless a job is at work."""
    records = (workspace().jobs.of_study(open_study(study_id).folder) for study_id in sorted(visible_studies()))
    return " ".join(f"{record.job}:{record.share:.1f}" for record in records if record and record.active)


def _saved() -> Children:
    rows = [row for _, row in sorted(map(_row, visible_studies()), key=lambda dated: -dated[0])]
    if not rows:
        return card("Saved studies", "None yet. Every study is saved as you go, and is here after a restart.")
    listing = table(["Name", "Contents", "Created", "State", ""], rows, "studies")
    return card("Saved studies", "Every study is saved as you go, and is here after a restart.", listing)


def _row(study_id: str) -> tuple[float, list[Children]]:
    confirm: dict[str, Any] = {"data-confirm": "Delete this study, with its files and results?"}
    delete = html.Button("Delete", id={"delete": study_id}, className="button small quiet", **confirm)
    try:
        results = Results(open_study(study_id))
    except (InputError, OSError) as error:
        return 0, [study_id, str(error), "", html.Span("Cannot be opened", className="badge failed"), delete]
    manifest, (state, text, share) = results.manifest, running.status(results)
    contents = counted(len(manifest.files), "file")
    if manifest.collection:
        contents = f"{counted(manifest.collection.objects, 'object')}, {counted(len(manifest.studied), 'descriptor')}"
    if manifest.labelling:
        contents += f", {counted(manifest.labelling.classes, 'class', 'classes')}"
    badge = _STATES[state] + (f", {share:.0%}" if state == "running" else "")
    return manifest.created.timestamp(), [
        html.A(manifest.name, href=address(study_id, "maps" if share or state == "running" else "data")),
        contents,
        f"{manifest.created.astimezone():%d %b %Y, %H:%M}".lstrip("0"),
        html.Span(badge, className=f"badge {state}", title=text),
        delete,
    ]


@callback(Output({"example": MATCH}, "title"), Input({"example": MATCH}, "n_clicks"), prevent_initial_call=True)
def open_example(_: Any) -> str:
    example = EXAMPLES[ctx.triggered_id["example"]]
    study_id = create_study(example.title)
    example.fill(open_study(study_id))
    go_to(address(study_id, "maps"))
    running.start(study_id)
    return ""


@callback(Output({"delete": MATCH}, "title"), Input({"delete": MATCH}, "n_clicks"), prevent_initial_call=True)
def delete(_: Any) -> str:
    delete_study(ctx.triggered_id["delete"])
    redraw()
    return ""
