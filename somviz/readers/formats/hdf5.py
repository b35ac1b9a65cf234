"""HDF5 files: a table per dataset. Links to other files are never followed."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.errors import parsing
from somviz.readers.formats.file import File
from somviz.readers.formats.numpy import are_keyed_vectors, keyed_vectors, matrix_table
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Entry, Table
from somviz.text import quoted

MAGIC = b"\x89HDF"
_SPARSE_PARTS = ("data", "indices", "indptr")
_DEPTH = 10


class Hdf5File(ExitStack):
    """Reads what the file itself holds, within the limit on its unpacked size."""

    def __init__(self, path: Path) -> None:
        import h5py

        super().__init__()
        self._packed = path.stat().st_size
        self._unpacked = 0
        self._read: set[object] = set()
        with parsing():
            self.root = self.enter_context(h5py.File(path, "r", locking=False))

    def names(self, group: Any) -> list[str]:
        with parsing():
            return list(group)

    def is_link(self, group: Any, name: str) -> bool:
        """Says whether a member only points elsewhere. So may any step of a name with a slash in it."""
        with parsing():
            return "/" in name or type(group.get(name, getlink=True)).__name__ not in ("HardLink", "NoneType")

    def member(self, group: Any, path: str) -> Any:
        for name in path.split("/"):
            if self.is_link(group, name):
                raise _outside(name)
            with parsing():
                group = group[name]
        return group

    def attribute(self, node: Any, name: str, default: Any = None) -> Any:
        with parsing():
            value = node.attrs.get(name, default)
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def data(self, dataset: Any) -> np.ndarray:
        """Returns a dataset's values, with text decoded."""
        import h5py

        with parsing():
            if dataset.external or dataset.is_virtual:
                raise _outside(dataset.name)
            if not all(map(h5py.h5z.filter_avail, dataset.filter_ids)):
                raise InputError(f"{quoted(dataset.name)} is packed by a plug-in. Save it with gzip compression.")
            self._unpacked += 0 if dataset.name in self._read else dataset.nbytes
            self._read.add(dataset.name or object())
            limits.check_unpacked_size(self._unpacked, self._packed)
            if h5py.check_string_dtype(dataset.dtype):
                return np.asarray(dataset.asstr("utf-8", "replace")[()], np.dtypes.StringDType())
            return np.asarray(dataset[()])

    def array(self, node: Any) -> Any:
        """Returns a dataset's values, or the sparse matrix that a group holds as SciPy lays it out."""
        if not is_group(node):
            return self.data(node)
        import scipy.sparse

        parts = tuple(self.data(self.member(node, name)) for name in _SPARSE_PARTS)
        shape = self.attribute(node, "shape", self.attribute(node, "h5sparse_shape"))
        shape = self.data(self.member(node, "shape")) if shape is None else shape
        layout = self.attribute(node, "encoding-type", self.attribute(node, "h5sparse_format"))
        with parsing():
            rows, columns = map(int, shape)
            if layout is None and len(parts[2]) != rows + 1:  # 10x Genomics stores each cell as a column
                rows, columns = columns, rows
            build = scipy.sparse.csc_array if str(layout).startswith("csc") else scipy.sparse.csr_array
            return build(parts, shape=(rows, columns))

    def is_sparse(self, node: Any) -> bool:
        return is_group(node) and set(_SPARSE_PARTS) <= set(self.names(node))


def is_group(node: Any) -> bool:
    return hasattr(node, "keys")


def datasets(file: File) -> list[Entry]:
    """Returns an entry for each dataset and sparse matrix, at any depth."""
    store = file.upload.cleanup.enter_context(Hdf5File(file.path))
    found = dict(_arrays(store, store.root, (), {store.root.id}))
    if are_keyed_vectors([(getattr(node, "shape", None) or (), _kind(node)) for node in found.values()]):
        keys = ["/".join(path) for path in found]
        return [Entry("vectors", "", "", partial(_vectors, store, keys))]
    limits.check_tables(len(found))
    repeats = Counter(path[-1] for path in found)
    entries = []
    for path, node in found.items():
        key, name = "/".join(path), path[-1] if repeats[path[-1]] == 1 else " ".join(path)
        if node is None:
            unused = "it points to data elsewhere, which is never followed"
        elif not is_group(node) and _kind(node) == "O" and (node.dtype.metadata or {}).get("vlen") not in (str, bytes):
            unused = "it holds references or lists of several lengths"
        else:
            unused = "" if is_group(node) or (getattr(node, "size", 0) or 0) > 1 else "it is a single value or empty"
        entries.append(Entry(key, key, name, partial(_table, store, key), unused=unused))
    if None in found.values() and all(entry.unused for entry in entries):
        raise _outside(next(path[-1] for path, node in found.items() if node is None))
    return entries


def _arrays(store: Hdf5File, group: Any, path: tuple[str, ...], seen: set) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yields each array with its path, and None for a link."""
    limits.check_count(len(path), _DEPTH, "levels of groups", "Save the arrays nearer the top.")
    if store.attribute(group, "pandas_type"):
        raise InputError("pandas pickles parts of its HDF5 files, so they are not read. Save it with to_parquet.")
    names = store.names(group)
    if sparse := store.is_sparse(group):
        yield path or ("",), group
        names = [name for name in names if name not in (*_SPARSE_PARTS, "shape")]
    for name in names:
        node = None if store.is_link(group, name) else store.member(group, name)
        if node is None or node.id not in seen:
            seen.add(name if node is None else node.id)
            limits.check_count(len(seen), limits.ARRAYS, "arrays in a file", "Stack them into one matrix.")
            if not is_group(node):
                yield (*path, name), node
            elif not sparse:  # a group beside a sparse matrix's parts describes its columns
                yield from _arrays(store, node, (*path, name), seen)


def _kind(node: Any) -> str:
    with parsing():
        return str(node.dtype.kind) if hasattr(node, "dtype") else ""


def _vectors(store: Hdf5File, keys: list[str], log: ReadLog) -> Table:
    group = posixpath.commonpath(keys)
    ids = [key.removeprefix(group).lstrip("/") for key in keys]
    return keyed_vectors(ids, lambda key: store.data(store.member(store.root, f"{group}/{key}".lstrip("/"))), log)


def _table(store: Hdf5File, key: str, log: ReadLog) -> Table:
    return matrix_table(store.array(store.member(store.root, key) if key else store.root), log)


def _outside(name: str) -> InputError:
    return InputError(f"{quoted(name)} points to data elsewhere, which is never followed. Save the values in the file.")
