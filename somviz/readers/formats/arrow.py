"""Tables with typed columns: those of Arrow, data frames, JSON and record arrays."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.cells import is_meant_as_number, to_numbers
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import names_a_role, sounds_like
from somviz.text import made_unique, quoted

_TOKENS = re.compile(r"(input|token_type|position)_ids|(attention|special_tokens)_mask")


def typed_table(named: Iterable[tuple[str, Any]], log: ReadLog, index: str | None = None) -> Table:
    """Returns the table of fields that Arrow can convert. `index` names the one that holds the ids."""
    columns: list[Column] = []
    nested: list[Column] = []
    rows = 0
    for name, values in named:
        cells = as_arrow(values)
        rows = len(cells)
        found = typed_columns(name, cells, log)
        nested += found if pa.types.is_struct(cells.type) else []
        if name == index and found and not any(column.role == "id" for column in columns):
            found[0].role = None if sounds_like(name, "counter") else "id"
            columns[:0] = found
        else:
            columns += found
    limits.check_shape(rows, len(columns))
    measured = {column for column in columns if column.block is not None and not names_a_role(column.header or "")}
    if measured.difference(
        column for column in nested if not column.item_of
    ):  # or else the nested fields are the features
        _mark_about_objects(nested)
    return Table(columns, rows)


def typed_columns(name: str, values: Any, log: ReadLog, *, about_objects: bool = False) -> list[Column]:
    """Returns the columns that one field gives. With `about_objects`, only its vectors can be features."""
    columns = [column for leaf in _leaves(name, as_arrow(values)) for column in _columns(*leaf, log)]
    _mark_about_objects(columns if about_objects else [])
    return columns


def with_index(fields: Mapping[str, Any], levels: Sequence[str]) -> tuple[dict[str, Any], str | None]:
    """Returns the fields with none of pandas' index `levels` left to be a feature, and the field that holds the ids."""
    cells = {level: as_arrow(fields[level]) for level in levels}
    unique = [level for level in levels if len(cells[level].unique()) == len(cells[level])]
    named = [level for level in levels if not level.startswith("__index_level_")]
    index = unique[0] if unique else None
    kept = {name: values for name, values in fields.items() if name == index or name not in levels}
    kept |= {level: cells[level].cast(pa.string()).dictionary_encode() for level in named if level != index}
    if len(levels) > 1 and index is None:
        ids = list(map(str, zip(*(level.to_pylist() for level in cells.values()), strict=True)))
        if len(set(ids)) == len(ids):
            kept[index := made_unique(["id"], reserved=fields)[0]] = ids
    return kept, index


def as_arrow(values: Any) -> pa.Array:
    try:
        cells = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # a mixture of types
        are_lists = all(isinstance(value, list | np.ndarray | None) for value in values)
        spelled = (
            [*map(_spelled, () if value is None else value)] if are_lists else _spelled(value) for value in values
        )
        cells = pa.array(list(spelled))
    if isinstance(cells, pa.ChunkedArray):
        return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    return cells


def _spelled(value: Any) -> str:
    return "" if value is None or (isinstance(value, float) and value != value) else str(value)


def _mark_about_objects(columns: list[Column]) -> None:
    for column in columns:
        column.role = column.role or (None if column.item_of else "annotation")


def _leaves(name: str, cells: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    """Yields the field itself or, if it has fields, each of those as `name.field`."""
    if pa.types.is_struct(cells.type) and not holds_bytes(cells.type):
        for field, inner in zip(cells.type, cells.flatten(), strict=True):
            yield from _leaves(f"{name}.{field.name}", inner)
    else:
        yield name, cells


def _is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_nested(kind) and hasattr(kind, "value_type"))


def _as_vectors(cells: pa.Array) -> pa.Array:
    """Returns lists of lists of numbers, such as a small image or a batch of one, as one list each."""
    inner = cells.type
    while _is_list(inner):
        inner = inner.value_type
    while _is_number(inner) and _is_list(cells.type) and _is_list(cells.type.value_type):
        outer, items = cells, cells.flatten()
        ends = [np.append(0, pc.list_value_length(one).fill_null(0).to_numpy().cumsum()) for one in (outer, items)]
        cells = pa.LargeListArray.from_arrays(ends[1][ends[0]], items.flatten())
    return cells


def _holds_vectors(name: str, lists: pa.Array) -> bool:
    """Says whether the lists are of measurements, even if written as text, and not of classes."""
    if _is_number(kind := lists.type.value_type):
        return not (sounds_like(name, "label") and pa.types.is_integer(kind))
    first = _text(lists.flatten()[:100]).to_pylist()
    return not sounds_like(name, "label") and 2 * sum("." in c and is_meant_as_number(c) for c in first) > len(first)


def _vary_in_length(cells: pa.Array) -> bool:
    """Says whether the lists are sequences, such as tokens, and not vectors of which a few are faulty."""
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    counts = np.unique(lengths[lengths > 0], return_counts=True)[1]
    return bool(2 * counts.max(initial=0) < counts.sum())


def _columns(name: str, cells: pa.Array, log: ReadLog) -> list[Column]:
    category = pa.types.is_dictionary(cells.type)
    if category:
        cells = _plain(cells.dictionary).take(cells.indices)
    cells = _as_vectors(_plain(cells))
    kind = cells.type
    if _is_list(kind) and not pa.types.is_nested(kind.value_type) and not holds_bytes(kind.value_type):
        if not _holds_vectors(name, cells):
            return [Column(name, text=_text(pc.binary_join(cells.cast(pa.list_(pa.string())), ";")), role="list")]
        if _TOKENS.fullmatch(name):
            log.notes.append(f"Ignored {quoted(name)}, which is a model's input.")
        elif _vary_in_length(cells):
            log.warn(f"Ignored {quoted(name)}, whose lists differ in length.")
        else:
            return list_columns(name, cells)
        return []
    if pa.types.is_nested(kind) or holds_bytes(kind):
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
    """Returns a column for each item of these lists of numbers."""
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    width = int(lengths.max(initial=0))
    limits.check_shape(len(cells), width)
    if len(odd := np.flatnonzero((lengths != width) & (lengths > 0))):
        raise InputError(
            f"Row {odd[0] + 1:,}, column {quoted(name)}: the list has {lengths[odd[0]]:,} values, but another has "
            f"{width:,}. Give every object the same number."
        )
    if _is_number((items := cells.flatten()).type):
        values = _numbers(items)
    else:
        values, strays = to_numbers(_text(items))
        if strays.any():
            raise InputError(
                f"Column {quoted(name)}: {quoted(str(items[strays.argmax()]))} in a list is not a number. Correct it "
                "or, if NumPy cut long lists short, save the table as Parquet."
            )
    block = given = values.reshape(np.count_nonzero(lengths), width)
    if len(given) < len(cells):
        block = np.full((len(cells), width), np.nan, np.result_type(given, np.float32))
        block[lengths > 0] = given
    return [Column(f"{name}[{position}]", block, position, item_of=name) for position in range(width)]


def _plain(cells: pa.Array) -> pa.Array:
    """Returns the cells in a type that all of Arrow's functions take."""
    cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
    return cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells


def holds_bytes(kind: pa.DataType) -> bool:
    """Says whether it is bytes, bare or with their path, as the model hubs store pictures and sounds."""
    if pa.types.is_struct(kind):
        return any(field.name == "bytes" and holds_bytes(field.type) for field in kind)
    return bool(kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind))


def _is_number(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind) or types.is_decimal(kind))


def _numbers(cells: pa.Array) -> np.ndarray:
    native = pa.types.is_floating(cells.type) or (pa.types.is_integer(cells.type) and not cells.null_count)
    return np.asarray((cells if native else cells.cast(pa.float64(), safe=False)).to_numpy(zero_copy_only=False))


def _text(cells: pa.Array) -> pa.Array:
    text = cells.cast(pa.string())
    return (pc.utf8_capitalize(text) if pa.types.is_boolean(cells.type) else text).fill_null("")
