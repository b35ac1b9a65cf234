"""Tables with typed columns: Parquet, data frames and record arrays."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.cells import is_meant_as_number
from somviz.readers.errors import parsing
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import names_a_role, sounds_like
from somviz.text import quoted


def read_parquet(path: Path, log: ReadLog) -> Table:
    import pyarrow.parquet

    with parsing(), pyarrow.parquet.ParquetFile(path) as file:
        metadata = file.metadata
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        limits.check_cells(sum(group.column(c).num_values for group in groups for c in range(group.num_columns)))
        limits.check_unpacked_size(sum(group.total_byte_size for group in groups), path.stat().st_size)
        data = file.read()
    columns = dict(zip(data.column_names, data.columns, strict=True))
    index = None
    if len(indices := (data.schema.pandas_metadata or {}).get("index_columns", [])) == 1:
        if isinstance(indices[0], str):
            index = indices[0]
        elif (span := range(indices[0]["start"], indices[0]["stop"], indices[0]["step"])) != range(len(span)):
            index = indices[0]["name"] or "index"  # pandas stores a regular index as its ends only
            columns = {index: pa.array(span)} | columns if len(span) == data.num_rows else columns
    log.traits.append("Parquet")
    table = typed_table(columns.items(), log, index)
    table.indexed = len(indices) == 1 and index is None
    return table


def typed_table(named: Iterable[tuple[str, Any]], log: ReadLog, index: str | None = None) -> Table:
    """Columns as anything that Arrow converts. `index` names the one that holds the ids."""
    columns: list[Column] = []
    rows = 0
    for name, values in named:
        cells = _as_arrow(values)
        rows = len(cells)
        found = typed_columns(name, cells, log)
        if name == index and found and not any(column.role == "id" for column in columns):
            found[0].role = None if sounds_like(name, "counter") else "id"
            columns[:0] = found
        else:
            columns += found
    limits.check_shape(rows, len(columns))
    return Table(columns, rows)


def typed_columns(name: str, values: Any, log: ReadLog, *, about_objects: bool = False) -> list[Column]:
    """Returns the columns that one field gives. With `about_objects`, none of them is a feature."""
    columns = _columns(name, _as_arrow(values), log)
    for column in columns if about_objects else ():
        column.role = column.role or (None if column.item_of else "annotation")
    return columns


def _as_arrow(values: Any) -> pa.Array:
    if isinstance(values, pa.ChunkedArray):
        return values.combine_chunks()
    try:
        cells = values if isinstance(values, pa.Array) else pa.array(values, from_pandas=True)
    except pa.ArrowException:  # a mixture of types
        cells = pa.array(["" if value is None or value != value else str(value) for value in values])
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _columns(name: str, cells: pa.Array, log: ReadLog) -> list[Column]:
    category = pa.types.is_dictionary(cells.type)
    cells = cells.dictionary_decode() if category else cells
    cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
    kind = cells.type
    if hasattr(kind, "value_type") and not pa.types.is_nested(kind.value_type):
        if _is_number(kind.value_type) and not (sounds_like(name, "label") and pa.types.is_integer(kind.value_type)):
            return list_columns(name, cells)
        return [Column(name, text=_text(pc.binary_join(cells.cast(pa.list_(pa.string())), ";")), role="list")]
    if pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        log.notes.append(f"Ignored {quoted(name)}, which holds neither numbers nor text.")
        return []
    if category:
        return [Column(name, text=_text(cells), role="label" if 2 * len(cells.unique()) <= len(cells) else None)]
    if _is_number(kind):
        exact = _text(cells) if not pa.types.is_floating(kind) and names_a_role(name) else None
        return [Column(name, _numbers(cells)[:, None], text=exact)]
    column = Column(name, text=_text(cells))
    first = [cell for cell in column.first_cells(100) if cell]
    if not names_a_role(name) and 2 * sum(map(is_meant_as_number, first)) > len(first):  # numbers, kept as text
        values, column.stray = column.parsed
        column.block = values[:, None]
    return [column]


def list_columns(name: str, cells: pa.Array) -> list[Column]:
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    width = int(lengths.max(initial=0))
    limits.check_shape(len(cells), width)
    if len(odd := np.flatnonzero((lengths != width) & (lengths > 0))):
        raise InputError(
            f"Row {odd[0] + 1:,}, column {quoted(name)}: the list has {lengths[odd[0]]:,} values, but another has "
            f"{width:,}. Give every object the same number."
        )
    block = given = _numbers(cells.flatten()).reshape(np.count_nonzero(lengths), width)
    if len(given) < len(cells):
        block = np.full((len(cells), width), np.nan, np.result_type(given, np.float32))
        block[lengths > 0] = given
    return [Column(f"{name}[{position}]", block, position, item_of=name) for position in range(width)]


def _is_number(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind) or types.is_decimal(kind))


def _numbers(cells: pa.Array) -> np.ndarray:
    native = pa.types.is_floating(cells.type) or (pa.types.is_integer(cells.type) and not cells.null_count)
    return np.asarray((cells if native else cells.cast(pa.float64(), safe=False)).to_numpy(zero_copy_only=False))


def _text(cells: pa.Array) -> pa.Array:
    text = cells.cast(pa.string())
    return (pc.utf8_capitalize(text) if pa.types.is_boolean(cells.type) else text).fill_null("")
