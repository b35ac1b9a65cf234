"""SOM_PAK data files: the number of values, then a row per object with its labels after the values."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.model import InputError
from somviz.readers.cells import is_meant_as_number, mask
from somviz.readers.formats.file import File
from somviz.readers.formats.text.grid import read_grid
from somviz.readers.formats.text.header import Layout
from somviz.readers.formats.text.lines import Block, Rows, open_text, split_plainly
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Table

_START = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*([1-9]\d{0,5})(?:[ \t]+(?:hexa|rect)\b.*)?[ \t]*\n")


def is_som_pak(file: File) -> bool:
    if not (start := _START.match(file.start_text)):
        return False
    width = int(start[1])
    rows = [
        row for line in file.start_text[start.end() :].split("\n")[:20] if (row := line.split()) and row[0][0] != "#"
    ]
    fitting = [
        len(row) >= max(width, 2) and all(cell == "x" or is_meant_as_number(cell) for cell in row[:width])
        for row in rows
    ]
    return 2 * sum(fitting) > len(rows)


def read_som_pak(path: Path, log: ReadLog) -> Table:
    file = open_text(path, log)
    head = file.head()
    start = _START.match(head.text)
    assert start
    width = int(start[1])
    declared = re.search(r"^#(?:n|att)[ \t]+(.*)", head.text, re.MULTILINE)
    names = declared[1].split() if declared else []
    headers = names if len(names) == width else [f"column {number + 1}" for number in range(width)]
    layout = Layout([*headers, None], start[0].count("\n") + 1, [True] * width + [False], [width], width)
    log.traits.append("SOM_PAK")
    table = read_grid(file.blocks(), lambda block: _rows(block, width, layout.first_line), layout, log)
    for column in table.columns[width:]:
        column.header, column.name, column.role = "label", "label", "label"
    return table


def _rows(block: Block, width: int, first_line: int) -> Rows:
    """Returns each row as its values and one more cell that lists its labels."""
    rows, lines = split_plainly(block, " ")
    kept = ~mask(pc.match_substring_regex(pc.list_element(rows, 0), "^(#|$)")) & (lines >= first_line)
    rows, lines = rows.filter(kept), lines[kept]
    if (short := pc.list_value_length(rows).to_numpy() < width).any():
        raise InputError(f"Row {lines[short][0]:,} has fewer than the {width:,} values declared. Write x for a gap.")
    values = pc.list_slice(rows, 0, width).flatten()
    labels = pc.binary_join(pc.list_slice(rows, width), ";")
    labels = pc.replace_substring_regex(labels, r"(^|;)(weight|fixed)=[^;]*", "")  # training options, not labels
    cells = pa.concat_arrays([pc.if_else(pc.equal(values, "x"), "NA", values), labels])
    order = np.column_stack([np.arange(len(values)).reshape(-1, width), len(values) + np.arange(len(labels))])
    return Rows(pa.ListArray.from_arrays(np.arange(len(labels) + 1) * (width + 1), cells.take(order.ravel())), lines)
