"""Sortable tables. grid.js draws their cells, and remembers their order."""

from typing import Any

import pandas as pd
from dash_ag_grid import AgGrid

from somviz.model import EVERYTHING
from somviz.web.navigation import address

_ROW_HEIGHT = 30
_MOST_ROWS = 20
_PARTS = ("shade", "main", "minor", "hint", "href")


def grid(name: str, columns: list[dict[str, Any]], rows: list[dict[str, Any]], **options: Any) -> AgGrid:
    """Draws a table that keeps its sort, is one stop for Tab, and fits a phone. `options` are AG Grid's.

    On a phone a column that is `initialPinned` shrinks, and one whose `context` says `minor` is hidden.
    """
    short, leave = len(rows) <= _MOST_ROWS, {"function": "false"}
    return AgGrid(
        id=name,
        rowData=rows,
        columnDefs=columns,
        defaultColDef={
            "suppressMovable": True,
            "cellDataType": False,
            "wrapHeaderText": True,
            "autoHeaderHeight": True,
        },
        dashGridOptions={
            "gridId": name,
            "rowHeight": _ROW_HEIGHT,
            "headerHeight": _ROW_HEIGHT + 4,
            "domLayout": "autoHeight" if short else "normal",
            "suppressNoRowsOverlay": True,
            "suppressFieldDotNotation": True,
            "tabToNextCell": leave,
            "tabToNextHeader": leave,
            # Dash adds its `eventListeners` only after the grid's first events have passed.
            "processRowPostCreate": {"function": "prepareGrid(params)"},
            **options,
        },
        style={"height": None if short else _ROW_HEIGHT * _MOST_ROWS},
    )


def class_grid(name: str, cells: pd.DataFrame, study: str, side: object, mean: tuple[str, str]) -> AgGrid:
    """Draws a row per class and a shaded column per descriptor.

    Each of `cells` has a `descriptor`, `class` and `count`, and says whether the class is `small`.
    It sorts by its `value`, is filled to its `shade`, shows a `main` and a `minor` text, and has a `hint`.
    It opens its `href`, or else its map.
    `mean` is the title and the format of the row that averages the values.
    """
    # Fields are numbered, so that a descriptor's name is only ever text.
    fields = {descriptor: f"d{index}" for index, descriptor in enumerate(dict.fromkeys(cells["descriptor"]))}
    rows: dict[str, dict[str, Any]] = {}
    for cell in cells.to_dict("records"):
        row = rows.setdefault(cell["class"], {"name": cell["class"], "count": cell["count"], "small": cell["small"]})
        field = fields[cell["descriptor"]]
        row |= {field: cell["value"], f"{field}-cell": [cell.get(part) for part in _PARTS]}
    means = cells.groupby("descriptor")[["value", "shade"]].mean().dropna()
    averages = {f"{fields[row.Index]}-cell": [row.shade, format(row.value, mean[1])] for row in means.itertuples()}
    everything = [rows.pop(EVERYTHING)] if EVERYTHING in rows else []
    columns: list[dict[str, Any]] = [
        {"field": "name", "headerName": "Class", "initialPinned": "left", "initialWidth": 220}
        | {"cellRenderer": "ClassName", "comparator": {"function": "naturalOrder"}}
        | {"filter": len(rows) > _MOST_ROWS, "tooltipField": "name"}
        | {"cellRendererParams": {"href": address(study, "maps", side=side)}},
        {"field": "count", "headerName": "Objects", "width": 100, "type": "rightAligned", "cellRenderer": "Count"}
        | {"context": {"minor": True}},
        *(
            {"field": field, "headerName": descriptor, "headerTooltip": descriptor, "flex": 1, "minWidth": 124}
            | {"cellRenderer": "Shaded", "cellClass": "shaded", "sortingOrder": ["desc", "asc", None]}
            | {"cellRendererParams": {"href": address(study, "maps", side=side, descriptor=descriptor)}}
            for descriptor, field in fields.items()
        ),
    ]
    bottom = [{"name": mean[0], **averages}] if averages else []
    return grid(name, columns, list(rows.values()), pinnedTopRowData=everything, pinnedBottomRowData=bottom)
