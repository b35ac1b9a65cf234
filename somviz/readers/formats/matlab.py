"""MATLAB files: a table per variable, and per item of a cell array or a struct."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.formats.numpy import matrix_table
from somviz.readers.table import Entry

_COMPRESSED = 15  # the type of an element of a version 5 file
_DEPTH = 4


def variables(path: Path, _: ExitStack) -> list[Entry]:
    with path.open("rb") as file:
        version = scipy.io.matlab.matfile_version(file)[0]
    found = _Hdf5Reader(path).read() if version == 2 else _read_classic(path, version)
    entries = [entry for name, value in found.items() for entry in _entries(name, value, view=False)]
    sparse = (entry.load.args[0] for entry in entries if isinstance(entry.load, partial))
    limits.check_sparse_cells(sum(math.prod(matrix.shape) for matrix in sparse if scipy.sparse.issparse(matrix)))
    return entries


def _entries(name: str, value: Any, *, view: bool) -> Iterator[Entry]:
    """`value` is a matrix, a list for a cell array, a dict for a struct, or None for anything else."""
    if isinstance(value, list) and len(value) > 1 and all(_size(item) == 1 or _size(item) == 0 for item in value):
        texts = any(item.dtype.kind == "U" for item in value)
        value = np.array([item.item() if item.size else "" if texts else np.nan for item in value])
    if isinstance(value, dict):
        for field, item in value.items():
            yield from _entries(f"{name}.{field}", item, view=view)
    elif isinstance(value, list):
        limits.check_tables(len(value))
        for number, item in enumerate(value, 1):
            yield from _entries(f"{name}{{{number}}}", item, view=True)
    else:
        unused = "it is a MATLAB object; save it as a matrix" if value is None else ""
        unused = "it is a single value or empty" if _size(value) in (0, 1) else unused
        short = name.rpartition(".")[2].replace("{", " ").replace("}", "")
        yield Entry(name, name, short, partial(matrix_table, value), view=view, unused=unused)


def _size(value: Any) -> int | None:
    return math.prod(value.shape) if hasattr(value, "shape") else None


def _read_classic(path: Path, version: int) -> dict[str, Any]:
    if version == 1:
        _check_swelling(path)
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        for _, shape, kind in scipy.io.whosmat(file):
            (limits.check_sparse_cells if kind == "sparse" else limits.check_cells)(math.prod(shape))
        file.seek(0)
        loaded = scipy.io.loadmat(file, spmatrix=False)
    return {name: _plain(value) for name, value in loaded.items() if not name.startswith("__")}


def _check_swelling(path: Path) -> None:
    """Each compressed variable starts with its unpacked size."""
    packed, total = path.stat().st_size, 0
    with path.open("rb") as file:
        order = "<" if file.read(128).endswith(b"IM") else ">"
        while len(tag := file.read(8)) == 8:
            kind, size = struct.unpack(order + "II", tag)
            end = file.tell() + size
            if kind == _COMPRESSED:
                size = struct.unpack(order + "II", zlib.decompressobj().decompress(file.read(1024), 8))[1]
            total += size
            limits.check_unpacked_size(total, packed)
            file.seek(end)


def _plain(value: Any) -> Any:
    if scipy.sparse.issparse(value):
        return value
    if type(value) is not np.ndarray:
        return None
    if value.dtype.names:
        fields = [{name: _plain(item[name]) for name in value.dtype.names} for item in value.ravel(order="F")]
        return fields[0] if len(fields) == 1 else fields
    return [_plain(item) for item in value.ravel(order="F")] if value.dtype == object else value


class _Hdf5Reader:
    """Version 7.3 is HDF5, with every matrix transposed and the items of cells stored by reference."""

    def __init__(self, path: Path) -> None:
        self.path, self.bytes = path, 0

    def read(self) -> dict[str, Any]:
        import h5py

        with h5py.File(self.path, "r") as file:
            return self._fields(file, 0)

    def _fields(self, group: Any, depth: int) -> dict[str, Any]:
        return {name: self._value(self._member(group, name), depth + 1) for name in group if not name.startswith("#")}

    def _value(self, node: Any, depth: int) -> Any:
        limits.check_count(depth, _DEPTH, "levels of cells and structs", "Save the matrices as variables.")
        kind = np.bytes_(node.attrs.get("MATLAB_class", b""))
        if "MATLAB_sparse" in node.attrs:
            return self._sparse(node)
        if hasattr(node, "keys"):
            return self._fields(node, depth)
        if "MATLAB_object_decode" in node.attrs:
            return None
        if node.attrs.get("MATLAB_empty"):
            return np.empty(0)
        values = self._data(node).T
        if values.dtype == object:
            return [self._value(node.file[reference], depth + 1) for reference in values.ravel(order="F")]
        if kind == b"char":
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
        return values.view(complex) if values.dtype.names == ("real", "imag") else values

    def _sparse(self, group: Any) -> scipy.sparse.csc_array:
        rows, starts = int(group.attrs["MATLAB_sparse"]), self._data(self._member(group, "jc"))
        values, indices = (self._data(self._member(group, key)) if key in group else () for key in ("data", "ir"))
        return scipy.sparse.csc_array((values, indices, starts), shape=(rows, len(starts) - 1))

    def _member(self, group: Any, name: str) -> Any:
        if type(group.get(name, getlink=True)).__name__ != "HardLink":
            raise _outside(name)
        return group[name]

    def _data(self, dataset: Any) -> np.ndarray:
        if dataset.external or dataset.is_virtual:
            raise _outside(dataset.name)
        self.bytes += dataset.nbytes
        limits.check_unpacked_size(self.bytes, self.path.stat().st_size)
        return np.asarray(dataset[()])


def _outside(name: str) -> InputError:
    return InputError(f"The variable {name} points to data elsewhere, which is never followed. Save the values in it.")
