"""Parquet, Arrow and Feather files, as pandas and the model hubs write them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.errors import parsing
from somviz.readers.formats.arrow import typed_table, with_index
from somviz.readers.formats.batches import PARQUET, batches
from somviz.readers.formats.file import File
from somviz.readers.formats.stored_pictures import list_pictures
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Entry, Table

_BATCH_ROWS = 2**20


def find_table(file: File) -> list[Entry]:
    """Returns the file's one table, and records the pictures that it holds as bytes."""
    if file.start.startswith(PARQUET):
        _check_declared_size(file.path)
    return [file.entry(partial(_read, file, list_pictures(file)))]


def fields_of(pieces: Sequence[pa.Table], rows: Sequence[int]) -> tuple[dict[str, Any], str | None]:
    """Returns the columns of a table's parts, with classes by their names, and the column that is pandas' index.

    `rows` counts each part's rows, which a part that was read with no columns does not know.
    """
    try:
        whole = pa.concat_tables([_with_class_names(piece) for piece in pieces], promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"Its files differ in a column’s type ({error}). Save them with one schema.") from None
    fields = dict(zip(whole.column_names, whole.columns, strict=True))
    indices = [index_of(piece.schema) for piece in pieces]
    if not all(len(index) == 1 and isinstance(index[0], dict) for index in indices):
        return with_index(fields, [name for name in indices[0] if isinstance(name, str) and name in fields])
    spans = [range(index[0]["start"], index[0]["stop"], index[0]["step"]) for index in indices]  # stored as their ends
    name = indices[0][0]["name"] or "index"
    if list(map(len, spans)) != list(rows) or name in fields:
        return fields, None
    numbers = np.concatenate([np.arange(span.start, span.stop, span.step) for span in spans])
    is_telling = not np.array_equal(numbers, np.arange(len(numbers))) and len(np.unique(numbers)) == len(numbers)
    return ({name: numbers} | fields, name) if is_telling else (fields, None)


def index_of(schema: pa.Schema) -> list[Any]:
    """Returns the name of each column that holds a level of pandas' index, or the ends of a regular one."""
    with parsing():
        return list((schema.pandas_metadata or {}).get("index_columns", []))


def class_names(schema: pa.Schema) -> dict[str, list[str]]:
    """Returns the names behind each column of class numbers, as Hugging Face's datasets records them."""
    found = {}
    with suppress(AttributeError, KeyError, TypeError, ValueError):  # without them the classes are still numbers
        for name, feature in json.loads(schema.metadata[b"huggingface"])["info"]["features"].items():
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(feature.get("names"), list):
                found[name] = list(map(str, feature["names"]))
    return found


def _check_declared_size(path: Path) -> None:
    import pyarrow.parquet

    with parsing():
        metadata = pyarrow.parquet.read_metadata(path)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    limits.check_cells(sum(group.column(c).num_values for group in groups for c in range(group.num_columns)))
    limits.check_unpacked_size(sum(group.total_byte_size for group in groups), path.stat().st_size)


def _read(file: File, pictures: dict[str, list[str]], log: ReadLog) -> Table:
    """Returns the file's table, with the names in `pictures` in place of their column of bytes."""
    found, rows, size = [], 0, 0
    for batch in _all_batches(file, list(pictures)):
        rows, size = rows + batch.num_rows, size + batch.nbytes
        limits.check_shape(rows, batch.num_columns)
        if not file.start.startswith(PARQUET):  # Arrow's files declare no sizes
            limits.check_unpacked_size(size, file.path.stat().st_size)
        found.append(batch)
    if not rows:
        raise InputError("It has no rows of values. Check that it was saved in full.")
    data = pa.Table.from_batches(found)
    fields, index = fields_of([data], [rows])
    log.traits.append("Parquet" if file.start.startswith(PARQUET) else "Arrow")
    table = typed_table((fields | pictures).items(), log, index)
    table.indexed = index is None and [type(level) for level in index_of(data.schema)] == [dict]
    for column in table.columns:
        column.role = "picture" if column.header in pictures else column.role
    return table


def _all_batches(file: File, left_out: list[str]) -> Iterator[pa.RecordBatch]:
    with pa.OSFile(str(file.path)) as stream:
        yield from batches(stream, lambda field: field.name not in left_out, _BATCH_ROWS)


def _with_class_names(piece: pa.Table) -> pa.Table:
    """Returns the table with its class numbers as categories, or lists of names. A number such as −1 has no class."""
    for name, classes in class_names(piece.schema).items():
        if name not in piece.column_names:
            continue
        cells = piece[name].combine_chunks()
        is_list = pa.types.is_nested(cells.type) and hasattr(cells, "offsets")
        codes = cells.values if is_list else cells
        if pa.types.is_integer(codes.type):
            known = pc.index_in(codes.cast(pa.int64()), pa.array(np.arange(len(classes))))
            named = pa.DictionaryArray.from_arrays(known, pa.array(classes, pa.string()))
            if is_list:
                named = type(cells).from_arrays(cells.offsets, named.dictionary_decode().fill_null(""))
            piece = piece.set_column(piece.column_names.index(name), name, named)
    return piece
