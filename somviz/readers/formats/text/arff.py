"""Weka's ARFF, dense and sparse, and Mulan's list of the columns that are classes."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.cells import is_meant_as_number, mask, to_numbers
from somviz.readers.errors import parsing
from somviz.readers.formats.file import File
from somviz.readers.formats.text.grid import read_grid
from somviz.readers.formats.text.header import Layout
from somviz.readers.formats.text.lines import Block, Rows, TextFile, open_text, split
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Entry, Table
from somviz.text import listed, quoted

_QUOTED = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{(?:{_QUOTED}|[^}}])*+\}}|\w+)", re.IGNORECASE)
_SPARSE_ITEM = re.compile(rf"\s*(\d+)\s+({_QUOTED}|[^,]*?)\s*(?:,|$)|(.+)")
_WEIGHT = r",[ \t]*\{[ \t]*[\d.eE+-]+[ \t]*\}(?=[ \t]*(?:%|$))"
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


def is_arff(file: File) -> bool:
    return bool(re.match(r"(?i)(?:\s*+%.*\n)*+\s*@relation\s", file.start_text))


def read_arff(path: Path, log: ReadLog) -> Table:
    file = open_text(path, log)
    lines = _lines(file)
    relation, attributes = _header(lines)
    first_line, first = next(lines, (0, ""))
    # Weka starts a comment at any % outside quotes, but other writers leave the one in `50%` bare.
    bare = any("%" in choice for attribute in attributes for choice in attribute.choices)
    extras = re.compile(rf"(?m)(?<![^,\s])({_QUOTED})|{'(?<![^ ])' * bare}%.*|({_WEIGHT})")
    if first.startswith("{"):
        log.traits.append("sparse ARFF")
        table = _read_sparse(chain([(first_line, first)], lines), attributes, extras)
    else:
        log.traits.append("ARFF")
        numeric = [attribute.numeric and not attribute.choices for attribute in attributes]
        spelled = [index for index, wanted in enumerate(numeric) if not wanted]
        layout = Layout([a.name for a in attributes], first_line, numeric, spelled, len(attributes), comments="keep")
        separator = "\t" if "\t" in first and "," not in first else ","
        table = read_grid(file.blocks(), lambda block: _dense_rows(block, separator, extras), layout, log)
    if re.search(_WEIGHT, first):
        log.notes.append("The rows' weights are not used: every object counts once.")
    for column, attribute in zip(table.columns, attributes, strict=True):
        if column.text is not None:
            column.text = pc.if_else(pc.equal(column.text, "?"), "", column.text)
        if attribute.choices and not column.sparse:
            _check_choices(table, column, attribute)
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
    return ((number, line) for number, line in file.lines() if not line.startswith("%"))


def _header(lines: Iterator[tuple[int, str]]) -> tuple[str, list[_Attribute]]:
    relation = ""
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return relation, attributes
        if line.lower().startswith("@relation"):
            relation = line
        elif (found := _ATTRIBUTE.match(line)) and (kind := found[2]).lower() != "relational":
            items = re.findall(rf"\s*({_QUOTED}|[^,]+)", kind[1:-1]) if kind.startswith("{") else []
            choices = [_unquoted(choice.strip()) for choice in items]
            numeric = all(map(is_meant_as_number, choices)) and kind.lower() not in ("string", "date")
            attributes.append(_Attribute(_unquoted(found[1]), numeric, choices))
            limits.check_shape(0, len(attributes))
        else:
            raise InputError(f"Row {number:,}: {quoted(line)} is not a plain ARFF attribute. Correct or remove it.")
    raise InputError("It has no @data line. Check that it was saved in full.")


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _check_choices(table: Table, column: Column, attribute: _Attribute) -> None:
    if len(odd := np.flatnonzero(_undeclared(column.cells, attribute))):
        raise _not_declared(table.place(odd[0], column), column.cells[odd[0]].as_py(), attribute)


def _undeclared(cells: pa.Array, attribute: _Attribute) -> NDArray[np.bool_]:
    odd = ~mask(pc.is_in(cells, pa.array(["", "?", *map(str.strip, attribute.choices)])))
    if attribute.numeric and odd.any():  # 1.0 is 1
        odd &= ~np.isin(to_numbers(cells)[0], to_numbers(pa.array(attribute.choices))[0])
    return odd


def _not_declared(place: str, value: str, attribute: _Attribute) -> InputError:
    declared = listed(attribute.choices)
    return InputError(f"{place}: {quoted(value)} is not among its declared values, {declared}. Correct or declare it.")


def _dense_rows(block: Block, separator: str, extras: re.Pattern[str]) -> Rows:
    """Returns the rows without comments and weights, with both kinds of quotes read."""
    text = block.text
    if any(mark in text for mark in "%@'\"{"):
        text = re.sub(r"(?m)^[ \t]*[%@].*", "\0", text)
        text = extras.sub(lambda found: '"' + _unquoted(found[1]).replace('"', '""') + '"' if found[1] else "", text)
    cells, lines = split(Block(text, block.first_line), separator)
    kept = ~mask(pc.equal(pc.list_element(cells, 0), "\0"))
    return Rows(cells, lines) if kept.all() else Rows(cells.filter(kept), lines[kept])


def _read_sparse(numbered: Iterator[tuple[int, str]], attributes: list[_Attribute], extras: re.Pattern[str]) -> Table:
    import scipy.sparse

    lines, rows, positions, cells = _sparse_items(numbered, len(attributes), extras)
    values, strays = to_numbers(cells)
    order = np.argsort(positions, kind="stable")
    starts = np.searchsorted(positions[order], np.arange(len(attributes) + 1))
    block = scipy.sparse.csc_array((values[order], rows[order], starts), shape=(len(lines), len(attributes)))
    columns = [Column(attribute.name, block, position) for position, attribute in enumerate(attributes)]
    for position, attribute in enumerate(attributes):
        items = order[starts[position] : starts[position + 1]]
        # A value that is left out is 0 or, where the values are listed, the first of them.
        if not attribute.numeric or attribute.choices[:1] not in ([], ["0"]):
            text = np.full(len(lines), attribute.choices[0] if attribute.choices else "", dtype=object)
            text[rows[items]] = cells.take(items).to_pylist()
            columns[position] = Column(attribute.name, text=pa.array(text, "string"))
        elif attribute.choices and len(odd := items[_undeclared(cells.take(items), attribute)]):
            place = f"Row {lines[rows[odd[0]]]:,}, column {quoted(attribute.name)}"
            raise _not_declared(place, cells[odd[0]].as_py(), attribute)
        elif len(odd := items[strays[items]]):
            columns[position].stray = int(rows[odd[0]]), cells[odd[0]].as_py()
    return Table(columns, len(lines), np.array(lines))


def _sparse_items(
    numbered: Iterator[tuple[int, str]], width: int, extras: re.Pattern[str]
) -> tuple[list[int], NDArray[np.int64], NDArray[np.int64], pa.Array]:
    """Returns each row's line, and the row, column and text of each value."""
    lines, counts, indices, texts = [], [], [], []
    for number, line in numbered:
        if "%" in line or line.count("{") > 1:
            line = extras.sub(lambda found: found[1] or "", line).rstrip()
        items = _SPARSE_ITEM.findall(line[1:-1].strip())
        if line[0] + line[-1] != "{}" or any(rest or int(index) >= width for index, _, rest in items):
            raise InputError(f"Row {number:,}: {quoted(line)} is not a row like {{0 1.5, 3 2}} of these attributes.")
        lines.append(number)
        counts.append(len(items))
        indices += [int(item[0]) for item in items]
        texts += [_unquoted(item[1]) for item in items]
        limits.check_shape(len(lines), width, stored=len(indices))
    return lines, np.repeat(np.arange(len(lines)), counts), np.array(indices, int), pa.array(texts, "string")
