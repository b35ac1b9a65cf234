"""Everything that a study can be taken away as."""

import mimetypes
from collections.abc import Callable, Iterator
from itertools import chain
from urllib.parse import quote

from flask import Blueprint, Response, abort, request

from somviz.compute.som.lattice import Lattice
from somviz.export.archive import archive_blocks
from somviz.export.codebooks import cod_blocks, npy_blocks, scaling_table
from somviz.export.command import data_blocks
from somviz.export.files import file_name
from somviz.export.report import report_blocks
from somviz.export.tables import csv_blocks
from somviz.export.workbook import workbook_blocks
from somviz.study.analyses.reduction import reduced
from somviz.study.plan import TABLES
from somviz.study.results import Results
from somviz.web.auth.permissions import view_study
from somviz.web.navigation import View
from somviz.web.routes import objects
from somviz.web.routes.maps import map_figure, relevance_figure

downloads = Blueprint("downloads", __name__)

File = tuple[str, Iterator[bytes]]
"""The name to save it under, and its contents."""


@downloads.get("/download/<name>")
def download(name: str) -> Response:
    view = request.args.to_dict()
    results = Results(view_study(view.get("study", "")))
    if name in TABLES:
        blocks = csv_blocks(TABLES[name].read(results))
    elif name in _OTHERS:
        name, blocks = _OTHERS[name](results, view)
    else:
        abort(404)
    first = next(blocks)  # a refusal must come before the download starts
    saving = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name(name), safe='')}"}
    kind = mimetypes.guess_type(file_name(name))[0] or "application/octet-stream"
    return Response(chain([first], blocks), headers=saving, mimetype=kind)


def _features(results: Results, view: View) -> File:
    point = view.get("descriptor", ""), view.get("method", ""), request.args.get("d", 0, int)
    return "features.csv", csv_blocks(reduced(results, *point).reset_index(allow_duplicates=True), exact=True)


def _scaling(results: Results, view: View) -> File:
    descriptor = view.get("descriptor", "")
    return f"{descriptor} scaling.csv", csv_blocks(scaling_table(results, descriptor), exact=True)


def _codebook(
    suffix: str, blocks: Callable[[Results, str, Lattice], Iterator[bytes]]
) -> Callable[[Results, View], File]:
    def file(results: Results, view: View) -> File:
        descriptor, lattice = view.get("descriptor", ""), results.lattice(view.get("side", ""))
        return f"{descriptor}@{lattice}.{suffix}", blocks(results, descriptor, lattice)

    return file


def _whole(ending: str, blocks: Callable[[Results], Iterator[bytes]]) -> Callable[[Results, View], File]:
    return lambda results, view: (results.manifest.name + ending, blocks(results))


_OTHERS = {
    **objects.FILES,
    "features.csv": _features,
    "scaling.csv": _scaling,
    "codebook.npy": _codebook("npy", npy_blocks),
    "codebook.cod": _codebook("cod", cod_blocks),
    "map.svg": map_figure,
    "relevance.svg": relevance_figure,
    "report.html": _whole(" report.html", report_blocks),
    "tables.xlsx": _whole(" tables.xlsx", workbook_blocks),
    "study.zip": _whole(" study.zip", archive_blocks),
    "data.zip": _whole(" data.zip", data_blocks),
}
