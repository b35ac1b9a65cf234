"""MATLAB files: a table per variable, and per item of a cell array or a struct."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from somviz.readers import limits
from somviz.readers.errors import parsing
from somviz.readers.formats.file import File
from somviz.readers.formats.hdf5 import Hdf5File, is_group
from somviz.readers.formats.numpy import is_sparse, matrix_table
from somviz.readers.table import Entry

_COMPRESSED = 15  # the type of an element of a version 5 file
_DEPTH = 4
_MOST_DESCRIPTORS = 20


def variables(file: File) -> list[Entry]:
    """Returns an entry for each matrix in the file."""
    import scipy.io

    with file.path.open("rb") as stream, parsing():
        version = scipy.io.matlab.matfile_version(stream)[0]
    if version == 2:
        with Hdf5File(file.path) as store:
            found = _fields(store, store.root, 0)
    else:
        found = _read_classic(file.path, version)
    return [entry for name, value in found.items() for entry in _entries(name, value, view=False)]


def _entries(name: str, value: Any, *, view: bool) -> Iterator[Entry]:
    """Yields the matrices in a variable, in which a cell array is a list, a struct a dict, and anything else None."""
    if isinstance(value, list) and len(value) > 1:
        value = _by_object(value)
    if isinstance(value, dict):
        for field, item in value.items():
            yield from _entries(f"{name}.{field}", item, view=view)
    elif isinstance(value, list):
        limits.check_tables(len(value))
        for number, item in enumerate(value, 1):
            yield from _entries(f"{name}{{{number}}}", item, view=True)
    else:
        unused = "it is no matrix" if value is None else ""
        unused = "it is a single value or empty" if _size(value) in (0, 1) else unused
        short = name.rpartition(".")[2].replace("{", " ").replace("}", "")
        yield Entry(name, name, short, partial(matrix_table, value), view=view, unused=unused)


def _by_object(items: list[Any]) -> Any:
    """Returns the items of a cell or struct array as matrices with a row each, unless they are descriptors."""
    if not all(isinstance(item, dict) and item.keys() == items[0].keys() for item in items):
        stacked = _stacked(items)
        return items if stacked is None or (stacked.ndim > 1 and not _are_objects(items)) else stacked
    fields = {field: [item[field] for item in items] for field in items[0]}
    if len(items) > _MOST_DESCRIPTORS:
        are_objects = any(_are_objects(values) for values in fields.values() if max(map(_length, values)) > 1)
        are_objects |= all(_length(value) <= 1 for values in fields.values() for value in values)
    else:
        are_objects = all(_length(value) == (_size(value) or 0) for values in fields.values() for value in values)
    return {field: _stacked(values) for field, values in fields.items()} if are_objects else items


def _are_objects(items: list[Any]) -> bool:
    """Says whether there are too many items for descriptors, and each is a vector or has fewer rows than that."""
    return len(items) > _MOST_DESCRIPTORS and all(
        _length(item) == _size(item) or _length(item) < len(items) for item in items
    )


def _stacked(items: list[Any]) -> np.ndarray | None:
    """Returns a row per item, or None if they differ in size. An empty item has missing values."""
    if not all(isinstance(item, np.ndarray) for item in items) or len(sizes := {item.size for item in items} - {0}) > 1:
        return None
    size, texts = max(sizes, default=1), any(item.dtype.kind == "U" for item in items)
    rows = np.array([item.ravel(order="F") if item.size else np.full(size, "" if texts else np.nan) for item in items])
    return rows.ravel() if size == 1 else rows


def _length(value: Any) -> int:
    return max(getattr(value, "shape", ()), default=0) if _size(value) else 0


def _size(value: Any) -> int | None:
    return math.prod(value.shape) if hasattr(value, "shape") else None


def _read_classic(path: Path, version: int) -> dict[str, Any]:
    import scipy.io

    if version == 1:
        _check_swelling(path)
    with path.open("rb") as file, parsing(), warnings.catch_warnings(action="ignore"):
        for _, shape, kind in scipy.io.whosmat(file):
            limits.check_cells(0 if kind == "sparse" else math.prod(shape))
        file.seek(0)
        loaded = scipy.io.loadmat(file, spmatrix=False)
    return {name: _plain(value) for name, value in loaded.items() if not name.startswith("__")}


def _check_swelling(path: Path) -> None:
    """Refuses a file that unpacks to too much. Each compressed variable starts with its size."""
    packed, total = path.stat().st_size, 0
    with path.open("rb") as file:
        order = "<" if file.read(128).endswith(b"IM") else ">"
        while len(tag := file.read(8)) == 8:
            kind, size = struct.unpack(order + "II", tag)
            end = file.tell() + size
            if kind == _COMPRESSED:
                with parsing():
                    size = struct.unpack(order + "II", zlib.decompressobj().decompress(file.read(1024), 8))[1]
            total += size
            limits.check_unpacked_size(total, packed)
            file.seek(end)


def _plain(value: Any) -> Any:
    if is_sparse(value):
        return value
    if type(value) is not np.ndarray:
        return None
    if value.dtype.names:
        fields = [{name: _plain(item[name]) for name in value.dtype.names} for item in value.ravel(order="F")]
        return fields[0] if len(fields) == 1 else fields
    return [_plain(item) for item in value.ravel(order="F")] if value.dtype == object else value


def _fields(store: Hdf5File, group: Any, depth: int) -> dict[str, Any]:
    names = (name for name in store.names(group) if not name.startswith("#"))
    return {name: _value(store, store.member(group, name), depth + 1) for name in names}


def _value(store: Hdf5File, node: Any, depth: int) -> Any:
    """Returns a variable of version 7.3, which is HDF5 with every matrix transposed and cells stored by reference."""
    limits.check_count(depth, _DEPTH, "levels of cells and structs", "Save the matrices as variables.")
    if (rows := store.attribute(node, "MATLAB_sparse")) is not None:
        return _sparse(store, node, int(rows))
    if is_group(node):
        return _fields(store, node, depth)
    if store.attribute(node, "MATLAB_object_decode") is not None:
        return None
    if store.attribute(node, "MATLAB_empty"):
        return np.empty(0)
    values = store.data(node).T
    if values.dtype == object:
        with parsing():
            items = [store.root[reference] for reference in values.ravel(order="F")]
        return [_value(store, item, depth + 1) for item in items]
    if store.attribute(node, "MATLAB_class") == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in values])
    return values.view(complex) if values.dtype.names == ("real", "imag") else values


def _sparse(store: Hdf5File, group: Any, rows: int) -> Any:
    import scipy.sparse

    present = store.names(group)
    parts = tuple(store.data(store.member(group, key)) if key in present else () for key in ("data", "ir", "jc"))
    with parsing():
        return scipy.sparse.csc_array(parts, shape=(rows, len(parts[2]) - 1))
