"""A study's tables as files."""

import io

import pandas as pd
from flask import Blueprint, Response, abort, request, send_file

from somviz.export.tables import TABLES, write_csv
from somviz.model import InputError
from somviz.study.dimensions import reduced
from somviz.study.results import Results
from somviz.study.selections import listing, members_of
from somviz.web.access import view_study
from somviz.web.selecting import selected
from somviz.web.signals import View

downloads = Blueprint("downloads", __name__)


@downloads.get("/download/<name>")
def download(name: str) -> Response:
    view = request.args.to_dict()
    results = Results(view_study(view.get("study", "")))
    if name in TABLES:
        table = TABLES[name](results)
    elif name in _OF_A_VIEW:
        table = _OF_A_VIEW[name](results, view)
    else:
        abort(404)
    file = io.BytesIO()
    write_csv(table, file)
    file.seek(0)
    return send_file(file, "text/csv", as_attachment=True, download_name=name)


def _selection(results: Results, view: View) -> pd.DataFrame:
    objects = members_of(results, view["members"]) if "members" in view else selected(results, view)
    if objects is None:
        raise InputError("This address holds no selection on the study’s maps.")
    return listing(results, objects)


def _features(results: Results, view: View) -> pd.DataFrame:
    point = view.get("descriptor", ""), view.get("method", ""), request.args.get("d", 0, int)
    return reduced(results, *point).reset_index(allow_duplicates=True)


_OF_A_VIEW = {"selection.csv": _selection, "features.csv": _features}
