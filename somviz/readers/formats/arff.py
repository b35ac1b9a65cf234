"""Weka's ARFF, dense and sparse, and Mulan's list of the columns that are classes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.cells import is_meant_as_number, to_numbers
from somviz.readers.errors import parsing
from somviz.readers.formats.file import File
from somviz.readers.formats.grid import read_grid
from somviz.readers.formats.header import Layout
from somviz.readers.formats.text import Block, Rows, TextFile, open_text, split
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Entry, Table
from somviz.text import quoted

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)", re.IGNORECASE)
_SPARSE_ITEM = re.compile(rf"\s*(\d+)\s+({_QUOTED}|[^,]*?)\s*(?:,|$)|(.+)")
_LABEL_LIST_BYTES = 20 * 10**6


class _Attribute(NamedTuple):
    name: str
    numeric: bool
    choices: list[str]


def read_label_list(file: File) -> list[Entry]:
    """Records the label columns that Mulan's XML file names."""
    limits.check_count(file.path.stat().st_size, _LABEL_LIST_BYTES, "bytes for a list of labels", "Save tables as CSV.")
    with parsing():
        elements = ElementTree.parse(file.path).iter()
    names = [one.attrib["name"] for one in elements if one.tag.rpartition("}")[2] == "label" and "name" in one.attrib]
    if not names:
        raise InputError('It has no <label name="…"> entries. XML is read only as the label list of an ARFF file.')
    file.upload.class_lists[file.title] = names
    cause = "It names the label columns of an ARFF file, and is no table itself."
    return [file.refusal(cause, f"it only names {len(names):,} label columns of another file")]


def read_arff(path: Path, log: ReadLog) -> Table:
    file = open_text(path)
    lines = _lines(file)
    relation, attributes = _header(lines)
    first_line, first = next(lines, (0, ""))
    if first.startswith("{"):
        log.traits.append("sparse ARFF")
        table = _read_sparse(file, first_line, attributes)
    else:
        log.traits.append("ARFF")
        numeric = [attribute.numeric and not attribute.choices for attribute in attributes]
        spelled = [index for index, wanted in enumerate(numeric) if not wanted]
        layout = Layout([a.name for a in attributes], first_line, numeric, spelled, len(attributes))
        separator = "\t" if "\t" in first and "," not in first else ","
        table = read_grid(file.blocks(), lambda block: _dense_rows(block, separator), layout, log)
    for column, attribute in zip(table.columns, attributes, strict=True):
        if column.text is not None:
            column.text = pc.if_else(pc.equal(column.text, "?"), "", column.text)
        if attribute.choices and not attribute.numeric:
            column.role = "label"
    # MEKA counts the class columns in the relation's name. Weka's class is the last, unless that is one of many 0/1.
    if (meka := re.search(r"-C\s+(-?\d+)", relation)) and (count := int(meka[1])):
        for column in table.columns[:count] if count > 0 else table.columns[count:]:
            column.role = "label"
    elif attributes[-1].choices and (len(attributes) < 2 or attributes[-2].choices != attributes[-1].choices):
        table.columns[-1].role = "label"
    return table


def _lines(file: TextFile) -> Iterator[tuple[int, str]]:
    for block in file.blocks():
        for number, line in enumerate(block.text.split("\n"), block.first_line):
            if (line := line.strip()) and not line.startswith("%"):
                yield number, line


def _header(lines: Iterator[tuple[int, str]]) -> tuple[str, list[_Attribute]]:
    relation = ""
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return relation, attributes
        if line.lower().startswith("@relation"):
            relation = line
        elif (found := _ATTRIBUTE.match(line)) and (kind := found[2]).lower() != "relational":
            listed = re.findall(rf"\s*({_QUOTED}|[^,]+)", kind[1:-1]) if kind.startswith("{") else []
            choices = [_unquoted(choice.strip()) for choice in listed]
            numeric = all(map(is_meant_as_number, choices)) and kind.lower() not in ("string", "date")
            attributes.append(_Attribute(_unquoted(found[1]), numeric, choices))
            limits.check_shape(0, len(attributes))
        else:
            raise InputError(f"Row {number:,}: {quoted(line)} is not a plain ARFF attribute. Correct or remove it.")
    raise InputError("It has no @data line. Check that it was saved in full.")


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _dense_rows(block: Block, separator: str) -> Rows:
    text = block.text
    if "%" in text or "@" in text:
        text = re.sub(r"(?m)^[ \t]*[%@].*", "%", text)  # their apostrophes open no quote
    quote = opening[1] if (opening := re.search(r"""(?m)(?:^|[,\t]) *(['"])""", text) if "'" in text else None) else '"'
    return split(Block(text, block.first_line), separator, quote, escape="\\")


def _read_sparse(file: TextFile, first_line: int, attributes: list[_Attribute]) -> Table:
    lines, counts, indices, texts = [], [], [], []
    for number, line in _lines(file):
        if number < first_line:
            continue
        items = _SPARSE_ITEM.findall(line[1:-1].strip())
        if line[0] + line[-1] != "{}" or any(rest or int(index) >= len(attributes) for index, _, rest in items):
            raise InputError(f"Row {number:,}: {quoted(line)} is not a row like {{0 1.5, 3 2}} of these attributes.")
        lines.append(number)
        counts.append(len(items))
        indices += [int(item[0]) for item in items]
        texts += [_unquoted(item[1]) for item in items]
        limits.check_sparse_cells(len(lines) * len(attributes))
    rows, positions, cells = np.repeat(np.arange(len(lines)), counts), np.array(indices, int), pa.array(texts, "string")
    values, strays = to_numbers(cells)
    block = np.zeros((len(lines), len(attributes)))
    columns = [Column(attribute.name, block, position) for position, attribute in enumerate(attributes)]
    for position, (name, numeric, choices) in enumerate(attributes):
        # A value that is left out is 0 or, where the values are listed, the first of them.
        if not numeric:
            text = np.full(len(lines), choices[0] if choices else "", dtype=object)
            text[rows[positions == position]] = cells.filter(positions == position).to_pylist()
            columns[position] = Column(name, text=pa.array(text, "string"))
        elif choices and choices[0] != "0":
            block[:, position] = to_numbers(pa.array(choices[:1]))[0]
    block[rows, positions] = values
    for item in np.flatnonzero(strays)[::-1]:
        columns[positions[item]].stray = int(rows[item]), texts[item]
    return Table(columns, len(lines), np.array(lines))
