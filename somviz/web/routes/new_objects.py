"""Files that are placed on a study's maps, and not kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from dash import html
from flask import Blueprint, Response, request
from plotly.io.json import to_json_plotly
from werkzeug.exceptions import RequestEntityTooLarge

from somviz.compute.fields import count_hits
from somviz.descriptors.pictures import thumbnail
from somviz.export.tables import csv_blocks
from somviz.figures.maps.drawing import data_address
from somviz.figures.maps.layers import hits_panel
from somviz.figures.maps.panels import Group, Layer
from somviz.model import InputError
from somviz.readers.formats.members import is_picture
from somviz.readers.sources import Source
from somviz.study.edits import NAME_LENGTH
from somviz.study.query.place import Placed, place, placed_table
from somviz.study.results import Results
from somviz.text import counted
from somviz.web.auth.permissions import open_study
from somviz.web.components.objects import cell_text
from somviz.web.components.tiles import map_tiles
from somviz.web.components.widgets import Children, table
from somviz.web.navigation import address
from somviz.web.routes.upload import admit_body
from somviz.web.url_state.search import written_units

newcomers = Blueprint("newcomers", __name__)

MOST_PICTURES = 2_000
"""The page waits for them, with no job and no progress bar."""
_LISTED = 50
MOST_FILES = 500
"""Each is an open file while it arrives."""


@newcomers.post("/place")
def place_files() -> Response:
    """Returns the units and predictions as CSV, and what the page is to show of them."""
    results = Results(open_study(request.args.get("study", "")))
    with _received() as sources:
        placed = place(results, sources, most_pictures=MOST_PICTURES)
    found = placed_table(results, placed)
    answer = {"csv": b"".join(csv_blocks(found)).decode(), "shown": _shown(results, placed, found)}
    return Response(to_json_plotly(answer), mimetype="application/json")


@newcomers.post("/example")
def place_example() -> dict[str, str]:
    """The address of a search for one picture."""
    study_id = request.args.get("study", "")
    results = Results(open_study(study_id))
    with _received() as sources:
        if len(sources) > 1 or not is_picture(sources[0].name):
            raise InputError("Drop one picture: a JPEG, PNG, TIFF or WebP file.")
        new = written_units(results, place(results, sources).units)
        picture = data_address(thumbnail(sources[0].path.read_bytes()), "jpeg")
    return {"href": address(study_id, "search", new=new), "new": new, "picture": picture}


@contextmanager
def _received() -> Iterator[list[Source]]:
    admit_body("The upload")
    request.max_form_parts = MOST_FILES
    try:
        files = request.files.getlist("file")
    except RequestEntityTooLarge:
        raise InputError(f"The page takes up to {MOST_FILES:,} files at once. Put them in a zip.") from None
    with TemporaryDirectory(prefix="somviz-") as folder:
        sources = []
        for index, file in enumerate(files):
            file.save(path := Path(folder, str(index)))
            sources.append(Source(path, (file.filename or "data")[-NAME_LENGTH:]))
        if not sources:
            raise InputError("No file arrived. Send it again.")
        yield sources


def _shown(results: Results, placed: Placed, found: pd.DataFrame) -> list[Any]:
    lattice = results.lattice()
    maps = [
        Group(name, [hits_panel("New objects", name, lattice, count_hits(units, lattice))])
        for (name, on), units in placed.units.items()
        if on == lattice
    ]
    done = f"Placed {counted(len(placed.ids), 'object')}, and saved the results as placed.csv."
    if len(found) > _LISTED:
        done += f" {_LISTED} are listed, the unfamiliar ones first."
    return [
        html.P(done, className="reading"),
        _predictions(found),
        map_tiles(Layer("New objects", "", maps), small=True),
        html.Ul([html.Li(note) for note in found.attrs["notes"]], className="remarks"),
    ]


def _predictions(found: pd.DataFrame) -> Children:
    shown = found.sort_values("unfamiliar", ascending=False, kind="stable").head(_LISTED)
    is_predicted = found["confidence"].notna().any()
    rows = [
        [
            row.id,
            *([cell_text(row.predicted), f"{row.confidence:.0%}"] if is_predicted else []),
            html.Span("unfamiliar", className="badge stopped") if row.unfamiliar else "",
        ]
        for row in shown.itertuples()
    ]
    return table(["Object", *(["Predicted", "Confidence"] if is_predicted else []), ""], rows, "narrow", tall=True)
