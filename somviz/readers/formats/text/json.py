"""JSON Lines, and JSON documents that hold a table in any of the usual shapes."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.formats.arrow import as_arrow, typed_table
from somviz.readers.formats.file import File
from somviz.readers.formats.numpy import as_array, matrix_table
from somviz.readers.formats.text.lines import TextFile, open_text
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Table
from somviz.readers.vocabulary import names_a_role
from somviz.text import listed, made_unique

_KEYS = {"objects": "Each key is an object", "columns": "Each key is a column"}
_DEPTH = 10
_FEW_KEYS = 20
_ESCAPE = re.compile(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")
"""Matches, outside its group, half of a pair, as is left where text was cut inside an emoji."""


def is_json(file: File) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*"', file.start_text))


def read_json(path: Path, log: ReadLog, *, of_records: bool = False) -> Table:
    """Returns the file's table. With `of_records`, a lone mapping is one object, as it is in JSON Lines."""
    file = open_text(path, log)
    if _has_lines(file):
        return _from_lines(file, log)
    limits.check_count(path.stat().st_size, limits.JSON_BYTES, "bytes for one JSON value", "Save it as JSON Lines.")
    with file.open() as stream:
        document = _decoded(stream.read(), 1)
    log.traits.append("JSON")
    if of_records and isinstance(document, dict):
        document = [document]
    return _from_mapping(document, log) if isinstance(document, dict) else _from_rows(document, log)


def _from_lines(file: TextFile, log: ReadLog) -> Table:
    rows, lines, values = [], [], 0
    for number, line in file.lines():
        rows.append(_compact(_decoded(line.removesuffix(","), number)))
        lines.append(number)
        limits.check_shape(len(rows), 1, values := values + line.count(","))
    log.traits.append("JSON Lines")
    table = _from_rows(rows, log)
    table.lines = np.array(lines) if table.rows == len(lines) else None
    return table


def _has_lines(file: TextFile) -> bool:
    """Says whether the first line is a value of its own, with more after it."""
    with file.open() as stream:
        lines = iter(lambda: stream.readline(limits.LINE_LENGTH), "")
        first, *more = [*islice(filter(str.strip, lines), 2)] or [""]
    try:
        _decoded(first.strip().removesuffix(","), 1)
    except InputError:
        return False
    return bool(more)


def _decoded(text: str, line: int) -> Any:
    try:
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:  # the slower parser takes Python's NaN, and says where a fault is
            return json.loads(_ESCAPE.sub(lambda found: found[1] or "\ufffd", text), strict=False)
    except json.JSONDecodeError as error:
        place = f"Row {line + error.lineno - 1:,}, character {error.colno:,}"
        raise InputError(f"{place}: it is not valid JSON ({error.msg}). Correct it, or save it again.") from None
    except (RecursionError, ValueError):
        raise InputError(f"Row {line:,}: a value is too long or too deeply nested. Save a plain table.") from None


def _compact(value: Any, depth: int = 0) -> Any:
    """Returns the value with its lists of fractions as arrays, which take a quarter of the memory."""
    if isinstance(value, dict) and depth < _DEPTH:
        return {key: _compact(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and float in (kinds := set(map(type, value))) and kinds <= {float, int}:
        return np.array(value, float)
    return value


def _from_rows(rows: Any, log: ReadLog, ids: Sequence[Any] | None = None) -> Table:
    """Returns the table of a list with an item per object: a record, a list of values, or one value."""
    if not isinstance(rows, list) or not rows:
        raise InputError("It has no rows of values. Check that it was saved in full.")
    if all(isinstance(row, dict) for row in rows):
        return _from_columns(_fields(rows), log, ids)
    if not all(isinstance(row, list | np.ndarray) for row in rows):
        return _from_columns({"label" if log.of_labels else "value": rows}, log, ids)
    if ids is not None or (log.of_labels and any(isinstance(cell, str) for cell in rows[0])):
        return _from_columns({"labels" if log.of_labels else "vector": rows}, log, ids)
    if odd := next((number for number, row in enumerate(rows, 1) if len(row) != len(rows[0])), None):
        raise InputError(f"Row {odd:,} has {len(rows[odd - 1]):,} values, but the first has {len(rows[0]):,}.")
    if all(isinstance(cell, str) for cell in rows[0]) and not all(isinstance(cell, str) for cell in rows[-1]):
        return _from_columns(dict(zip(made_unique(rows[0]), map(list, zip(*rows[1:], strict=True)), strict=True)), log)
    if not any(isinstance(cell, str) for cell in rows[-1]):
        return matrix_table(as_array(rows), log)
    return _from_columns({f"column {n}": list(cells) for n, cells in enumerate(zip(*rows, strict=True), 1)}, log)


def _from_mapping(document: dict[str, Any], log: ReadLog) -> Table:
    """Returns the table of a mapping: of ids to objects, of names to columns, or with the rows under one key."""
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if {"columns", "data"} <= lists.keys():  # pandas' orient="split"
        columns = _fields(
            [dict(zip(map(str, lists["columns"]), row, strict=False)) for row in lists["data"] if isinstance(row, list)]
        )
        return _from_columns(columns, log, lists.get("index"))
    nested: dict[str, Any] = lists or {key: value for key, value in document.items() if isinstance(value, dict)}
    if not nested:
        return _from_rows(list(document.values()), log, list(document))
    lengths = Counter(map(len, nested.values()))
    length = max(lengths, key=lambda length: (length * lengths[length], length))
    if len(lists) == 1:
        return _from_rows(next(iter(lists.values())), log)
    firsts = [value[0] for value in lists.values() if value]
    if firsts and all(isinstance(first, dict) and first.keys() == firsts[0].keys() for first in firsts):  # train, test
        name = made_unique(["split"], reserved=firsts[0])[0]
        return _from_rows(
            [{name: key} | row for key, rows in lists.items() for row in rows if isinstance(row, dict)], log
        )
    is_mixed = len({type(first) for first in firsts} - {int}) > 1 or any(
        names_a_role(key) and value and not any(isinstance(item, float) for item in value)
        for key, value in lists.items()
    )
    guess = "columns" if is_mixed or len(nested) <= min(length, _FEW_KEYS if lists else length) else "objects"
    if log.ask("keys", "Keys", guess, _KEYS) == "objects":
        table, other = _from_rows(list(nested.values()), log, list(nested)), {length: {"keys": "columns"}}
    else:
        table, other = _from_keyed_columns(nested, length, log), {len(nested): {"keys": "objects"}}
    table.alternatives |= {} if "keys" in log.corrected else other
    return table


def _from_keyed_columns(columns: dict[str, Any], length: int, log: ReadLog) -> Table:
    if isinstance(next(iter(columns.values())), dict):  # pandas' default
        ids = list(dict.fromkeys(chain.from_iterable(columns.values())))
        limits.check_shape(len(ids), len(columns))
        return _from_columns({name: [cells.get(key) for key in ids] for name, cells in columns.items()}, log, ids)
    if odd := [name for name, cells in columns.items() if len(cells) != length]:
        log.warn(f"Left out {listed(odd)}, which should have {length:,} items as the other columns do.")
    return _from_columns({name: cells for name, cells in columns.items() if len(cells) == length}, log)


def _from_columns(columns: dict[str, list], log: ReadLog, ids: Sequence[Any] | None = None) -> Table:
    named = {name: _cells(values, 0) for name, values in columns.items()}
    if ids is None or list(map(str, ids)) == list(map(str, range(len(ids)))):
        table = typed_table(named.items(), log)
        table.indexed = ids is not None
        return table
    if any(len(cells) != len(ids) for cells in named.values()):
        raise InputError("Its index and its data differ in length. Save it again.")
    index = "index" if all(str(key).isdecimal() for key in ids) and len(named) > 1 else "key"
    return typed_table([(index, list(map(str, ids))), *named.items()], log, index)


def _fields(records: Sequence[dict | None]) -> dict[str, list]:
    """Returns each field's values, with None where a record lacks it."""
    names = dict.fromkeys(chain.from_iterable(filter(None, records)))
    limits.check_count(
        len(records) * len(names), limits.JSON_FIELDS, "fields in all its records", "Save it as Parquet."
    )
    return {name: [record.get(name) if record else None for record in records] for name in names}


def _cells(values: list, depth: int) -> pa.Array:
    """Returns one field as an Arrow array. Each nested field is converted alone, since it may mix types."""
    limits.check_count(depth, _DEPTH, "levels of nested fields", "Save a flatter table.")
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {dict} and (fields := _fields(values)):
        return pa.StructArray.from_arrays([_cells(cells, depth + 1) for cells in fields.values()], list(fields))
    if kinds == {np.ndarray, list}:  # a vector may be all whole numbers, or have a null
        values = [value.tolist() if isinstance(value, np.ndarray) else value for value in values]
    elif kinds == {str, list}:  # one tag may stand without its brackets
        values = [[value] if isinstance(value, str) else value for value in values]
    return as_arrow(values)
