"""Entropy: every class on every descriptor, before and after convolution."""

from typing import Any

import pandas as pd
from dash_ag_grid import AgGrid

from somviz.compute.fields import default_radius
from somviz.model import EVERYTHING
from somviz.study.results import SMALLEST_JUDGED, Results
from somviz.web.page import Page, side_choice
from somviz.web.signals import View, address
from somviz.web.widgets import Children, awaited, card

_ROW_HEIGHT = 30
_MOST_ROWS = 15
_FULL_SHADE = 0.1
"""A smaller gap never gets the deepest shade, or noise would look like a finding."""


def body(results: Results, view: View) -> Children:
    table, side = results.entropy(), int(view["side"] or 0)
    if table.empty:
        return awaited(results, view, "entropies")
    table = table[table["side"] == side]
    return [
        card(
            f"After convolution, radius {default_radius(side)}",
            "Each cell gives the relative entropy, then the chance level for a class of that size. Deeper cells lie "
            "further below chance, and columns sort by that gap, the compactness. A cell opens its map.",
            _grid(table, "convolved", view),
        ),
        card(
            "Before convolution",
            "The same for the raw hits, shaded by their own gap to chance. This counts the units that a class "
            "occupies, whether or not they lie together.",
            _grid(table, "entropy", view),
        ),
    ]


def _grid(table: pd.DataFrame, measure: str, view: View) -> AgGrid:
    """grid.js draws the cells. Fields are numbered, so that a descriptor's name is only ever text."""
    judged = (table["count"] >= SMALLEST_JUDGED) & (table["class"] != EVERYTHING)
    table = table.assign(value=table[measure], chance=table[f"{measure}_chance"])
    table = table.assign(gap=(table["chance"] - table["value"]).where(judged))
    descriptors = list(dict.fromkeys(table["descriptor"]))
    rows: dict[str, dict[str, Any]] = {}
    for cell in table.to_dict("records"):
        name, field = cell["class"], f"d{descriptors.index(cell['descriptor'])}"
        row = rows.setdefault(name, {"name": name, "count": cell["count"], "small": cell["count"] < SMALLEST_JUDGED})
        row |= {field: cell["gap"], f"{field}-pair": [cell["value"], cell["chance"]]}
    means = table.groupby("descriptor", sort=False)["gap"].mean()
    summary = [{"name": "Mean gap", **{f"d{index}": mean for index, mean in enumerate(means)}}] if judged.any() else []
    everything = rows.pop(EVERYTHING)
    deepest = max(_FULL_SHADE, table["gap"].fillna(0).max())
    columns = [
        {"field": "name", "headerName": "Class", "pinned": "left", "width": 220, "cellRenderer": "ClassName"}
        | {"filter": len(rows) > _MOST_ROWS, "tooltipField": "name"},
        {"field": "count", "headerName": "Objects", "width": 100, "type": "rightAligned", "cellRenderer": "Count"},
        *(
            {"field": f"d{index}", "headerName": name, "headerTooltip": name, "flex": 1, "minWidth": 124}
            | {"cellRenderer": "Entropy", "cellClass": "entropy", "sortingOrder": ["desc", "asc", None]}
            | {
                "cellRendererParams": {
                    "href": address(view["study"], "maps", side=view["side"], descriptor=name),
                    "deepest": deepest,
                }
            }
            for index, name in enumerate(descriptors)
        ),
    ]
    short = len(rows) <= _MOST_ROWS
    return AgGrid(
        id=f"{measure}-table",
        rowData=list(rows.values()),
        columnDefs=columns,
        defaultColDef={"suppressMovable": True, "cellDataType": False},
        dashGridOptions={
            "pinnedTopRowData": [everything],
            "pinnedBottomRowData": summary,
            "rowHeight": _ROW_HEIGHT,
            "headerHeight": _ROW_HEIGHT + 4,
            "domLayout": "autoHeight" if short else "normal",
            "suppressNoRowsOverlay": True,
            "suppressFieldDotNotation": True,
        },
        style={"height": None if short else _ROW_HEIGHT * (_MOST_ROWS + 3)},
    )


PAGE = Page(
    "Entropy",
    "How widely each class spreads over each map, from 0 on one unit to 1 on all alike.",
    body,
    lambda results: [side_choice(results)],
    watches=lambda results: results.finished(results.plan.entropies),
)
