"""All of a study's tables as one workbook."""

import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from somviz.fileutils import file_blocks
from somviz.study.plan import TABLES
from somviz.study.results import Results

MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384
"""What Excel holds under a header."""
MOST_CELLS = 3_000_000
"""Of one table. A larger one would keep the download waiting for minutes."""
_WIDTHS = range(9, 41)


def workbook_blocks(results: Results) -> Iterator[bytes]:
    """A sheet per table, after one that lists them and says which are too large to be there."""
    tables = {name.removesuffix(".csv"): table.read(results) for name, table in TABLES.items()}
    contents = pd.DataFrame(
        {
            "sheet": list(tables),
            "holds": [table.holds for table in TABLES.values()],
            "rows": [len(table) for table in tables.values()],
            "remark": [None if fits(table) else f"Too large: download {name}.csv" for name, table in tables.items()],
        }
    )
    with TemporaryDirectory(prefix="somviz-") as folder:
        path = Path(folder, "tables.xlsx")
        with Workbook(path, {"constant_memory": True, "tmpdir": folder}) as book:
            heading = book.add_format({"bold": True, "bottom": 1})
            for name, table in {"contents": contents, **tables}.items():
                if fits(table):
                    _fill(book.add_worksheet(name), table, heading)
            book.worksheets()[0].set_column(1, 1, 60)
        yield from file_blocks(path)


def fits(table: pd.DataFrame) -> bool:
    return len(table) <= MOST_ROWS and table.shape[1] <= MOST_COLUMNS and table.size <= MOST_CELLS


def _fill(sheet: Worksheet, table: pd.DataFrame, heading: Format) -> None:
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, heading)
    for column, (name, values) in enumerate(table.head(100).items()):
        longest = max(len(text) for text in (name, *values) if isinstance(text, str))
        sheet.set_column(column, column, min(max(longest + 2, _WIDTHS[0]), _WIDTHS[-1]))
        _write_text(sheet, 0, column, name)
    for row, values in enumerate(table.itertuples(index=False, name=None), 1):
        for column, value in enumerate(values):
            if isinstance(value, str):
                _write_text(sheet, row, column, value)
            elif pd.api.types.is_bool(value):
                sheet.write_boolean(row, column, bool(value))
            elif value is not None and value is not pd.NA and math.isfinite(value):
                sheet.write_number(row, column, value)


def _write_text(sheet: Worksheet, row: int, column: int, text: str) -> None:
    if text.startswith("<r>"):  # xlsxwriter would take it for its own markup, and not escape it
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
