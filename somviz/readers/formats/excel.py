"""Excel and OpenDocument workbooks: a table per sheet."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import IO, Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.errors import parsing
from somviz.readers.formats.archives import open_zip
from somviz.readers.formats.file import File
from somviz.readers.formats.text.grid import read_grid
from somviz.readers.formats.text.header import find_layout, head_rows
from somviz.readers.formats.text.lines import Rows
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Entry, Table

_FILLED_CELL = re.compile(rb"""[<:]c\s[^>]*?\br=["']([A-Za-z]+)(\d+)["'][^>]*(?<!/)>""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_BLOCK_CELLS = 200_000


def xlsx_sheets(file: File) -> list[Entry]:
    _check_extents(open_zip(file)[0])
    return sheets(file)


def ods_sheets(file: File) -> list[Entry]:
    archive, _ = open_zip(file)
    with parsing(), archive.open("content.xml") as content:
        _check_repeats(content)
    return sheets(file)


def sheets(file: File) -> list[Entry]:
    """Returns an entry for each worksheet that is not empty."""
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    with file.path.open("rb") as stream, parsing():  # given a path, calamine would go by its extension
        try:
            book = file.upload.cleanup.enter_context(CalamineWorkbook.from_filelike(stream))
        except PasswordError:
            raise InputError("The workbook has a password. Save it again without one.") from None
    entries, cells = [], 0
    for about in (about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet):
        with parsing():
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        _check_cells(cells := cells + sheet.height * sheet.width)
        if sheet.height:
            hidden = "" if about.visible == SheetVisibleEnum.Visible else "it is hidden"
            unused = hidden or ("it has only one row" if sheet.height == 1 and len(book.sheet_names) > 1 else "")
            entries.append(Entry(about.name, about.name, about.name, partial(_read_sheet, sheet), unused=unused))
    return entries


def _check_extents(archive: zipfile.ZipFile) -> None:
    """Refuses a workbook with a cell far away: calamine fills in the rectangle around a sheet's cells."""
    cells = 0
    for member in archive.infolist():
        rows = columns = 0
        tail = b""
        for chunk in _chunks(archive, member):
            if found := _FILLED_CELL.findall(tail + chunk):
                letters, numbers = map(set, zip(*found, strict=True))
                rows = max(rows, *map(int, numbers))
                columns = max(columns, *map(_column_number, letters))
                _check_cells(cells + rows * columns)
            tail = chunk[-1000:]
        cells += rows * columns


def _check_repeats(content: IO[bytes]) -> None:
    """Does the same for OpenDocument, in which one row or cell may stand for a million."""
    cells = rows = columns = row = column = 0
    is_filled = False
    for _, element in ElementTree.iterparse(content):
        tag = element.tag.removeprefix(_TABLE)
        if tag in ("table-cell", "covered-table-cell"):
            column += int(element.get(f"{_TABLE}number-columns-repeated", 1))
            if len(element) or any("value" in name for name in element.attrib):
                columns, is_filled = max(columns, column), True
        elif tag == "table-row":
            row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            rows, column, is_filled = row if is_filled else rows, 0, False
            _check_cells(cells + rows * columns)
            element.clear()
        elif tag == "table":
            cells, rows, columns, row = cells + rows * columns, 0, 0, 0


def _check_cells(cells: int) -> None:
    remedy = "Delete stray cells far from the table, or save it as CSV."
    limits.check_count(cells, limits.WORKBOOK_CELLS, "cells in a workbook", remedy)


def _chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    with parsing(), archive.open(member) as file:
        yield from iter(partial(file.read, 2**22), b"")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def _read_sheet(sheet: Any, log: ReadLog) -> Table:
    blocks = _blocks(sheet)
    if (head := next((rows for rows in blocks if head_rows(rows)), None)) is None:
        raise InputError("It is empty. Check that it was saved in full.")
    return read_grid(chain([head], blocks), lambda rows: rows, find_layout(head_rows(head), log), log)


def _blocks(sheet: Any) -> Iterator[Rows]:
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    line = 1
    while block := list(islice(rows, max(100, _BLOCK_CELLS // sheet.width))):
        lists = pa.array([[_spelled(cell) for cell in row] for row in block], pa.list_(pa.string()))
        cells = pa.ListArray.from_arrays(lists.offsets, pc.utf8_trim_whitespace(lists.values))
        yield Rows(cells, line + np.arange(len(block)))
        line += len(block)


def _spelled(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(getattr(cell, "value", cell))  # an error, such as #DIV/0!, has a value
