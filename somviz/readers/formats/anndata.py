"""AnnData, as an .h5ad file of any age or as the object: descriptors in `X` and `obsm`, other columns in `obs`."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.errors import damaged, parsing
from somviz.readers.formats.arrow import typed_columns
from somviz.readers.formats.file import File
from somviz.readers.formats.hdf5 import MAGIC, Hdf5File, is_group
from somviz.readers.formats.numpy import as_array, checked_sparse, is_sparse
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table
from somviz.text import listed, made_unique

_INDEX = "\0index"  # no HDF5 name can hold this


def is_h5ad(file: File) -> bool:
    if file.start.startswith(MAGIC):
        with suppress(InputError), Hdf5File(file.path) as store:
            return {"obs", "var"} <= set(store.names(store.root))
    return False


def is_anndata(data: Any) -> bool:
    return all(hasattr(type(data), name) for name in ("obs", "obsm", "var_names"))


def read_h5ad(path: Path, log: ReadLog) -> Table:
    """Reads the file with h5py, which starts sooner than anndata and lets every link be checked."""
    with Hdf5File(path) as store:
        present = store.names(store.root)
        obs, genes = _frame(store, "obs"), _frame(store, "var")[_INDEX].to_pylist()
        matrices = {"X": _matrix(store, "X", genes)} if "X" in present else {}
        if "obsm" in present and is_group(obsm := store.member(store.root, "obsm")):
            matrices |= {name: _matrix(store, f"obsm/{name}") for name in store.names(obsm)}
        elif "obsm" in present:  # before anndata 0.7, one array of records
            records = store.data(obsm)
            matrices |= {name: (records[name], None) for name in records.dtype.names or ()}
    log.traits.append("AnnData")
    return _table(obs.pop(_INDEX).to_pylist(), obs, matrices, log)


def anndata_table(data: Any, log: ReadLog) -> Table:
    """Returns the table of an AnnData object."""
    matrices: dict[str, tuple[Any, list | None]] = (
        {} if data.X is None else {"X": (as_array(data.X), list(data.var_names))}
    )
    for name, values in data.obsm.items():
        named = list(values.columns) if hasattr(values, "columns") else None
        try:
            matrices[name] = as_array(values), named
        except InputError:
            matrices[name] = None, None
    return _table(list(data.obs_names), {str(name): cells for name, cells in data.obs.items()}, matrices, log)


def _table(ids: list, obs: Mapping[str, Any], matrices: Mapping[str, tuple[Any, list | None]], log: ReadLog) -> Table:
    """Returns the ids, the columns of `obs`, and those of each matrix, which comes with their names or None."""
    unique = made_unique(map(str, ids))
    if len(set(ids)) < len(ids):
        log.notes.append("Some names of cells are repeated, and were numbered.")
    columns = [Column(made_unique(["id"], reserved=obs)[0], text=pa.array(unique, pa.string()), role="id")]
    for name, cells in obs.items():
        if len(cells) != len(ids):
            raise damaged(f"obs/{name} has {len(cells):,} rows, not {len(ids):,}")
        columns += typed_columns(name, cells, log, about_objects=True)
    unusable = [name for name, (values, _) in matrices.items() if values is None or values.dtype.kind not in "biuf"]
    if unusable:
        log.notes.append(f"Left out {listed(unusable)}, as no matrix of numbers.")
    for name, (values, names) in matrices.items():
        if name not in unusable:
            columns += _matrix_columns(name, values, names, len(ids))
    return Table(columns, len(ids))


def _matrix_columns(name: str, values: Any, names: list | None, rows: int) -> list[Column]:
    if values.shape[:1] != (rows,) or (names is not None and values.shape[1:] != (len(names),)):
        raise damaged(f"{name} has the shape {values.shape}, which does not fit obs and var")
    block = checked_sparse(values) if is_sparse(values) else values.reshape(rows, values.size // max(rows, 1))
    limits.check_shape(rows, block.shape[1], block.size)
    headers = names or [f"{name}[{position}]" for position in range(block.shape[1])]
    return [Column(str(header), block, position, item_of=name) for position, header in enumerate(headers)]


def _matrix(store: Hdf5File, path: str, names: list | None = None) -> tuple[Any, list | None]:
    """Returns a matrix and the names of its columns. The matrix is None if the element is of another kind."""
    node = store.member(store.root, path)
    if not is_group(node) or store.is_sparse(node):
        return store.array(node), names
    if store.attribute(node, "_index") is None:
        return None, None
    frame = {name: cells.to_numpy(zero_copy_only=False) for name, cells in _frame(store, path).items()}
    del frame[_INDEX]
    with parsing():
        return np.column_stack(list(frame.values())) if frame else None, list(frame)


def _frame(store: Hdf5File, path: str) -> dict[str, pa.Array]:
    """Returns the columns of a data frame, with its index under `_INDEX`."""
    node = store.member(store.root, path)
    if not is_group(node):
        return _records(store, store.data(node))
    index = _cells(store, store.member(node, store.attribute(node, "_index", "_index")))
    names = [name.decode() if isinstance(name, bytes) else name for name in store.attribute(node, "column-order", [])]
    return {_INDEX: index} | {name: _cells(store, store.member(node, name)) for name in names}


def _cells(store: Hdf5File, node: Any) -> pa.Array:
    if not is_group(node):
        if (reference := store.attribute(node, "categories")) is None:
            return _arrow(store.data(node))
        with parsing():  # anndata 0.7 refers to the categories
            categories = store.root[reference]
        return _categorical(store.data(node), _arrow(store.data(categories)))
    if "codes" in store.names(node):
        return _categorical(store.data(store.member(node, "codes")), _cells(store, store.member(node, "categories")))
    return _arrow(store.data(store.member(node, "values")), store.data(store.member(node, "mask")))


def _records(store: Hdf5File, records: np.ndarray) -> dict[str, pa.Array]:
    """Returns a data frame from before anndata 0.7: records that start with the index, and categories in `uns`."""
    if not records.dtype.names:
        raise damaged("obs or var is no data frame")
    index, *names = records.dtype.names
    uns = store.member(store.root, "uns") if "uns" in store.names(store.root) else ()
    frame = {_INDEX: _arrow(records[index])}
    for name in names:
        if (key := f"{name}_categories") in store.names(uns):
            frame[name] = _categorical(records[name], _arrow(np.atleast_1d(store.data(store.member(uns, key)))))
        else:
            frame[name] = _arrow(records[name])
    return frame


def _categorical(codes: np.ndarray, categories: pa.Array) -> pa.Array:
    with parsing():
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), categories)


def _arrow(values: np.ndarray, missing: np.ndarray | None = None) -> pa.Array:
    with parsing():
        if values.dtype.kind in "biuf":
            return pa.array(values.astype(values.dtype.newbyteorder("=")), mask=missing)
        return pa.array(values.tolist(), mask=missing).cast(pa.string())
