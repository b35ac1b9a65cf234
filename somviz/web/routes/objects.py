"""The downloads of the Objects page."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from flask import request

from somviz.export.tables import csv_blocks
from somviz.model import InputError
from somviz.study.objects.clusters import clusters
from somviz.study.objects.corrections import corrected_labels
from somviz.study.objects.markers import column_markers
from somviz.study.objects.table import object_columns, rows_of
from somviz.study.query.selections import members_of
from somviz.study.results import Results
from somviz.web.navigation import View
from somviz.web.pages.objects.listing import in_order
from somviz.web.pages.objects.profile import sides_in
from somviz.web.url_state.selection import selected, selection_in


def _selection(results: Results, view: View) -> pd.DataFrame:
    objects = members_of(results, view["members"]) if "members" in view else selected(results, view)
    if objects is None and any(selection_in(view).values()):
        raise InputError("This address holds no selection that fits the study.")
    columns = object_columns(results)
    return rows_of(
        columns.values(), in_order(columns, view, np.arange(results.objects) if objects is None else objects)
    )


def _profile(results: Results, view: View) -> pd.DataFrame:
    if not (results.mapped and (sides := sides_in(results, view))):
        raise InputError("A comparison needs at least one object on each side.")
    return column_markers(results, sides).drop(columns=["z", "place"])


def _memberships(results: Results, view: View) -> pd.DataFrame:
    return clusters(results, view.get("descriptor", ""), view.get("side"), request.args.get("count", type=int))


def _as_csv(
    name: str, build: Callable[[Results, View], pd.DataFrame]
) -> Callable[[Results, View], tuple[str, Iterator[bytes]]]:
    return lambda results, view: (name, csv_blocks(build(results, view), exact=build is _selection))


_TABLES: dict[str, Callable[[Results, View], pd.DataFrame]] = {
    "selection.csv": _selection,
    "profile.csv": _profile,
    "memberships.csv": _memberships,
    "corrected.csv": lambda results, view: corrected_labels(results),
}
FILES = {name: _as_csv(name, build) for name, build in _TABLES.items()}
