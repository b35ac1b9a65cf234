"""Where the header and the values are in the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import NamedTuple

from somviz.model import InputError
from somviz.readers.cells import is_meant_as_number, is_missing
from somviz.readers.formats.text.lines import Rows
from somviz.readers.formats.text.notation import find_notation
from somviz.readers.read_log import PREVIEW_COLUMNS, PREVIEW_ROWS, ReadLog
from somviz.readers.sources import PreviewColumn
from somviz.readers.table import column_names
from somviz.readers.vocabulary import names_a_role, sounds_like
from somviz.text import counted, quoted

COMMENT = r"^[#%](\s|$)"
_HEAD_ROWS = 100
_HEAD_CELLS = 8_000
_UNIT_LENGTH = 20


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def used(self) -> int:
        """The number of cells, less the empty ones at the end."""
        return next((index for index in range(len(self.cells), 0, -1) if self.cells[index - 1]), 0)

    @property
    def is_comment(self) -> bool:
        return bool(re.match(COMMENT, self.cells[0]))

    @property
    def is_aside(self) -> bool:
        """A comment, Excel's line that names the separator, or the fence around a table pasted from Markdown."""
        return self.is_comment or self.cells[0].startswith(("```", "sep="))

    @property
    def shown(self) -> str:
        return quoted(" ".join(cell for cell in self.cells[:20] if cell))


@dataclass(frozen=True)
class Layout:
    headers: Sequence[str | None]
    first_line: int
    numeric: Sequence[bool]
    """Which columns are read as numbers."""
    spelled: Sequence[int]
    """Which columns are kept as text, whether or not they are read as numbers too."""
    least: int
    """The fewest cells that a row may have."""
    decimal: str = "."
    """The decimal mark, after the mark between thousands if there is one."""
    comments: str = "skip"
    """`keep` if a row that starts like a comment is an object, provided that it fits the table."""


def head_rows(rows: Rows) -> list[Row]:
    head: list[Row] = []
    count = cells = 0
    for line, values in zip(rows.lines, rows.cells, strict=True):
        row = Row(int(line), values.values.to_pylist())
        if row.filled:
            head.append(row)
            count, cells = count + (not row.is_comment), cells + len(row.cells)
        if count >= _HEAD_ROWS or (count >= 12 and cells > _HEAD_CELLS):
            break
    return head


def find_layout(head: list[Row], log: ReadLog, separator: str = "", later: Sequence[Row] = ()) -> Layout:
    """Returns the layout that the first rows show. `later` rows show how numbers are written, if those do not."""
    rows = [row for row in head if not row.is_aside]
    if not rows:
        raise InputError("It is empty. Check that it was saved in full.")
    header, start = _guess_header(head, rows, separator)
    options = {"none": "No header"} | {str(row.line): f"Row {row.line}: {row.shown}" for row in head[:10]}
    options |= {str(header.line): f"Row {header.line}: {header.shown}"} if header else {}
    answer = log.ask("header", "Header row", str(header.line) if header else "none", options)
    if answer == "none":
        header, start = None, min(start, header.line if header else start)
    elif not header or answer != str(header.line):
        header = _uncommented(next(row for row in head if str(row.line) == answer), separator)
        start = header.line + 1
    body = [row for row in rows if row.line >= start]
    if header and len(body) > 1 and _gives_units(body):
        log.notes.append(f"Skipped row {body[0].line:,}, which gives units: {body[0].shown}.")
        start, body = body[0].line + 1, body[1:]
    if not body:
        raise InputError("It has a header but no rows of values. Check that it was saved in full.")
    above = [row for row in head if row.line < start]
    if not header and above and all(row.is_comment and (len(row.cells[0]) == 1 or separator == "\t") for row in above):
        start = above[0].line  # they may be objects, which shows in whether they fit
    _remark(log, header, [row for row in rows if row.line < (header.line if header else start)])
    headers, least = _headers(header, body)
    columns = _columns(body, len(headers))
    names = column_names(headers)
    log.preview = [
        PreviewColumn(name, "ignored", list(cells[:PREVIEW_ROWS]))
        for name, cells in zip(names[:PREVIEW_COLUMNS], columns, strict=False)
    ]
    chosen = set(log.named("id", "labels", "group"))
    numeric = [
        name not in chosen and not (title is not None and _names_words(title)) and _holds_numbers(cells)
        for name, title, cells in zip(names, headers, columns, strict=True)
    ]
    # An id or a label with no telling name is nearly always at an edge, or in a narrow table.
    edges = range(len(headers)) if len(headers) <= 4 else (0, max(least, 1) - 1)
    spelled = [
        index
        for index, cells in enumerate(columns)
        if index in edges or not numeric[index] or (len(headers) <= 100 and all(map(is_missing, cells)))
    ]
    measured = list(compress(_columns([*body, *later], len(headers)), numeric))
    return Layout(headers, start, numeric, spelled, least, find_notation(measured, separator, log))


def _gives_units(body: list[Row]) -> bool:
    """Says whether the first row has short words above all the numbers, and nothing like an id or a class."""
    first, *below = body
    if 2 * sum(map(is_meant_as_number, first.cells)) > len(first.cells):
        return False
    columns = list(zip(first.cells, _columns(below, len(first.cells)), strict=True))
    numeric = [
        index
        for index, (_, cells) in enumerate(columns)
        if any(map(is_meant_as_number, cells)) and _holds_numbers(cells)
    ]
    units = [first.cells[index] for index in numeric if not is_missing(first.cells[index])]
    others = [(cell, cells) for index, (cell, cells) in enumerate(columns) if index not in numeric and cell]
    return (
        any(re.search(r"[^\W\d]|[%–-]", unit) and not re.match(r"[-+.#]?\d|#", unit) for unit in units)
        and not any((is_meant_as_number(unit) and unit != "1") or len(unit) > _UNIT_LENGTH for unit in units)
        and 2 * units.count("1") < len(units)
        and not any(cell in cells or re.search(r"\d", cell) for cell, cells in others)
    )


def _names_words(title: str) -> bool:
    """Says whether a column with this header is kept as text, even if its first cells are empty or numbers."""
    return names_a_role(title) or (sounds_like(title, "caption") and " " not in title)


def _remark(log: ReadLog, header: Row | None, skipped: list[Row]) -> None:
    log.traits.append(f"header in row {header.line}" if header else "no header")
    if skipped:
        log.notes.append(f"Skipped {counted(len(skipped), 'row')} above the table, from {skipped[0].shown}.")
    if header and "header" not in log.corrected and any(map(is_meant_as_number, header.cells)):
        log.warn(f"Row {header.line} holds numbers, but was read as the header: {header.shown}.")


def _guess_header(head: list[Row], rows: list[Row], separator: str) -> tuple[Row | None, int]:
    """Returns the header, if there is one, and the line from which the values run."""
    typical = rows[len(rows) // 2 :]
    width = max(row.used for row in typical)
    filled = sorted(row.filled for row in typical)[len(typical) // 2]
    numeric = [
        index
        for index, cells in enumerate(_columns(typical, width))
        if _holds_numbers(cells) and not all(map(is_missing, cells))
    ]
    full = [row for row in rows if 2 * row.filled > filled or (row.filled == 1 and not row.cells[0])]
    first = next((row for row in full if not _has_names(row, numeric) and len(row.cells) >= width), full[0])
    above = [row for row in rows if row.line < first.line]
    named = [row for row in above if _has_names(row, numeric) or not numeric]
    if fitting := [row for row in named if _can_head(row, typical, width, separator)]:
        # Of equally full rows the last is the header if a gap sets it apart. If not, the others may be units.
        lines = {row.line for row in head}
        header = max(fitting, key=lambda row: (row.filled, row.line - 1 not in lines and row.line > 1, -row.line))
        return header, header.line + 1
    if _heads(first, [row for row in rows if row.line > first.line], numeric):
        return first, first.line + 1
    titles = [row for row in above if not is_meant_as_number(row.cells[0]) and (row in named or row.filled == 1)]
    start = next(row.line for row in rows if row not in titles)
    comments = [_uncommented(row, separator) for row in head if row.line < start and row.is_comment]
    if comments and numeric and comments[-1].used == width and not any(map(is_meant_as_number, comments[-1].cells)):
        return comments[-1], start
    return None, start


def _has_names(row: Row, numeric: list[int]) -> bool:
    """Says whether there are words where the rows below have numbers. A mistyped number is no word."""
    cells = [row.cells[index] for index in numeric if index < len(row.cells) and not is_missing(row.cells[index])]
    numbers = sum(map(is_meant_as_number, cells))
    words = sum(not is_meant_as_number(cell) and not re.match(r"[-+.]?\d", cell) for cell in cells)
    return words >= max(numbers, 1) or (numbers == 0 and len(cells) > 1)


def _can_head(row: Row, typical: list[Row], width: int, separator: str) -> bool:
    if separator == " ":  # any title falls into several cells
        return row.used == width or (row.used == width - 1 and _has_row_names(typical))
    return row.filled > 1 or row.used == width or (len(row.cells) == width - 1 and _has_row_names(typical))


def _heads(first: Row, below: list[Row], numeric: list[int]) -> bool:
    """Says whether a row that could be values is a header all the same."""
    if not below:
        return not any(map(is_meant_as_number, first.cells))
    columns = _columns(below, len(first.cells))
    corner, measured = first.cells[0], [index for index in numeric if index]
    whole = all(cell.isdecimal() or not is_meant_as_number(cell) for cell in first.cells)
    for cell, cells in zip(first.cells, columns, strict=True):
        if cell not in cells and _names_words(cell) and (len(cell) > 2 or cell.lower() == "id"):
            return whole or _rises(first, measured)
    if len(columns) > 1 and _has_row_names(below):
        if not corner:
            return 0 not in numeric or first.cells[1] == "0" or not measured or (whole and _rises(first, measured))
        coded = len(below) > 5 and all(re.search(r"\d", name) for name in columns[0])
        if coded and not re.search(r"\d", corner) and (not numeric or _rises(first, numeric)):
            return True
    return _numbers_columns(first, below, numeric)


def _numbers_columns(first: Row, below: list[Row], numeric: list[int]) -> bool:
    """Says whether the row counts the columns, as pandas does, or gives their wavelengths."""
    cells = [first.cells[index] for index in numeric if index < len(first.cells)]
    fractions = all(any(re.search(r"\d[.,]\d", cell) for cell in row.cells) for row in below)
    if first.cells == [str(index) for index in range(len(first.cells))]:
        return len(first.cells) > len(cells) or len(cells) > 3 or (fractions and len(cells) > 1)
    if len(cells) > 2 and fractions and cells[0] in ("0", "1"):
        return cells == [str(int(cells[0]) + index) for index in range(len(cells))]
    return len(cells) >= 12 and _rises(first, numeric) and not any(_rises(row, numeric) for row in below)


def _rises(row: Row, numeric: list[int]) -> bool:
    try:
        values = [float(row.cells[index].replace(",", ".")) for index in numeric]
    except (ValueError, IndexError):
        return False
    return len(values) > 2 and all(a < b for a, b in pairwise(values))


def _has_row_names(rows: list[Row]) -> bool:
    names = {row.cells[0] for row in rows}
    return len(names) == len(rows) and not any(re.fullmatch(r"|[-+]?\d*[.,]\d+(e.*)?", name) for name in names)


def _uncommented(row: Row, separator: str) -> Row:
    if not row.is_comment:
        return row
    return Row(row.line, row.cells[1:] if separator == " " else [row.cells[0][1:].strip(), *row.cells[1:]])


def _headers(header: Row | None, body: list[Row]) -> tuple[Sequence[str | None], int]:
    """Returns each column's header, and the fewest cells that a row may have."""
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    used = max(row.used for row in body if len(row.cells) == width)
    if header is None:
        return [None] * width, used
    cells = header.cells
    if header.used == used - 1 and len(cells) < width and _has_row_names(body):
        cells = ["", *cells]  # R leaves out the corner
    least = Row(0, cells).used
    return cells + [""] * (width - len(cells)) if len(cells) >= used else cells, max(least, min(used, len(cells)))


def _columns(rows: list[Row], width: int) -> list[tuple[str, ...]]:
    return list(zip(*((row.cells + [""] * width)[:width] for row in rows), strict=True))


def _holds_numbers(cells: Sequence[str]) -> bool:
    present = Counter(cell for cell in cells if not is_missing(cell))
    numbers = [count for cell, count in present.items() if is_meant_as_number(cell)]
    return 2 * sum(numbers) >= present.total() or len(numbers) > 2 * (len(present) - len(numbers))
