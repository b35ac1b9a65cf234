"""Bare arrays as tables, and NumPy's files."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table

ORIENTATIONS = {"rows": "Each row is an object", "columns": "Each column is an object"}


def read_npy(path: Path, log: ReadLog) -> Table:
    with path.open("rb") as file:
        version = np.lib.format.read_magic(file)
        header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
        shape, _, kind = header(file)
        if kind.hasobject:
            raise InputError(
                "It holds pickled Python objects, which are never loaded because they can run code. "
                "Save it with .astype(float), or .astype(str) for labels."
            )
        limits.check_cells(math.prod(shape))
        if file.tell() + math.prod(shape) * kind.itemsize > path.stat().st_size:
            raise InputError("It is shorter than its header says. Save or copy it again.")
    return matrix_table(np.load(path, allow_pickle=False), log)


def read_sparse_npz(path: Path, log: ReadLog) -> Table:
    import scipy.sparse

    return matrix_table(scipy.sparse.load_npz(path), log)


def matrix_table(array: Any, log: ReadLog, *, may_turn: bool = True) -> Table:
    """A NumPy or SciPy array. A vector is one column, whichever way it lies."""
    values = _dense(array) if hasattr(array, "toarray") else np.atleast_1d(array)
    if values.dtype.names:
        from somviz.readers.formats.arrow import typed_table

        fields = {name: values[name] for name in values.dtype.names}
        decoded = {name: np.char.decode(one) if one.dtype.kind == "S" else one for name, one in fields.items()}
        return typed_table(((name, one.tolist()) for name, one in decoded.items()), log)
    if values.dtype.kind not in "biufUS":
        raise InputError(f"It holds values of type {values.dtype}. Save them as real numbers, or as text for labels.")
    if values.ndim > 2:
        log.notes.append(f"Each object's {' × '.join(map(str, values.shape[1:]))} values were laid out as one row.")
    may_turn &= values.ndim == 2 and values.size > 1
    values = values.reshape(len(values), math.prod(values.shape[1:]))
    guess = "columns" if len(values) == 1 else "rows"
    if may_turn and log.ask("orientation", "Orientation", guess, ORIENTATIONS) == "columns":
        values = values.T
        if guess == "rows":
            log.notes.append(f"Each column was read as an object, which gives {len(values):,} objects.")
    limits.check_shape(*values.shape)
    if values.dtype.kind in "US":
        columns = [Column(None, text=pa.array(cells.tolist()).cast(pa.string())) for cells in values.T]
    else:
        columns = [Column(None, values, position) for position in range(values.shape[1])]
    table = Table(columns, len(values), matrix=values.dtype.kind not in "US")
    if may_turn and min(values.shape) > 1 and "orientation" not in log.corrected:
        table.alternatives[values.shape[1]] = {"orientation": "columns"}
    return table


def _dense(sparse: Any) -> NDArray:
    limits.check_sparse_cells(math.prod(sparse.shape))
    if hasattr(sparse, "check_format"):
        sparse.check_format(full_check=True)  # toarray trusts the indices
    return np.asarray(sparse.toarray(order="C"))
