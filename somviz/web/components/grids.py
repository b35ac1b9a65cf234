"""Sortable tables with a row per class and a shaded column per descriptor. grid.js draws the cells."""

from typing import Any

import pandas as pd
from dash_ag_grid import AgGrid

from somviz.model import EVERYTHING
from somviz.web.navigation import address

_ROW_HEIGHT = 30
_MOST_ROWS = 20


def class_grid(name: str, cells: pd.DataFrame, study: str, side: object, mean: tuple[str, str]) -> AgGrid:
    """Each of `cells` has a `descriptor`, `class` and `count`, and says whether the class is `small`.

    It sorts by its `value`, is filled to its `shade`, shows a `main` and a `minor` text, and has a `hint`.
    `mean` is the title and the format of the row that averages the values.
    """
    # Fields are numbered, so that a descriptor's name is only ever text.
    fields = {descriptor: f"d{index}" for index, descriptor in enumerate(dict.fromkeys(cells["descriptor"]))}
    rows: dict[str, dict[str, Any]] = {}
    for cell in cells.to_dict("records"):
        row = rows.setdefault(cell["class"], {"name": cell["class"], "count": cell["count"], "small": cell["small"]})
        field = fields[cell["descriptor"]]
        row |= {field: cell["value"], f"{field}-cell": [cell[part] for part in ("shade", "main", "minor", "hint")]}
    means = cells.groupby("descriptor")[["value", "shade"]].mean().dropna()
    averages = {f"{fields[row.Index]}-cell": [row.shade, format(row.value, mean[1])] for row in means.itertuples()}
    everything = [rows.pop(EVERYTHING)] if EVERYTHING in rows else []
    columns = [
        {"field": "name", "headerName": "Class", "pinned": "left", "width": 220, "cellRenderer": "ClassName"}
        | {"filter": len(rows) > _MOST_ROWS, "tooltipField": "name"},
        {"field": "count", "headerName": "Objects", "width": 100, "type": "rightAligned", "cellRenderer": "Count"},
        *(
            {"field": field, "headerName": descriptor, "headerTooltip": descriptor, "flex": 1, "minWidth": 124}
            | {"cellRenderer": "Shaded", "cellClass": "shaded", "sortingOrder": ["desc", "asc", None]}
            | {"cellRendererParams": {"href": address(study, "maps", side=side, descriptor=descriptor)}}
            for descriptor, field in fields.items()
        ),
    ]
    short = len(rows) <= _MOST_ROWS
    return AgGrid(
        id=name,
        rowData=list(rows.values()),
        columnDefs=columns,
        defaultColDef={
            "suppressMovable": True,
            "cellDataType": False,
            "wrapHeaderText": True,
            "autoHeaderHeight": True,
        },
        dashGridOptions={
            "pinnedTopRowData": everything,
            "pinnedBottomRowData": [{"name": mean[0], **averages}] if averages else [],
            "rowHeight": _ROW_HEIGHT,
            "headerHeight": _ROW_HEIGHT + 4,
            "domLayout": "autoHeight" if short else "normal",
            "suppressNoRowsOverlay": True,
            "suppressFieldDotNotation": True,
        },
        style={"height": None if short else _ROW_HEIGHT * _MOST_ROWS},
    )
