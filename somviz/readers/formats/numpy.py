"""Bare arrays as tables, and NumPy's files."""

import math
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.errors import parsing
from somviz.readers.formats.arrow import typed_table
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table

ORIENTATIONS = {"rows": "Each row is an object", "columns": "Each column is an object"}
_MOST_DESCRIPTORS = 20


def read_npy(path: Path, log: ReadLog) -> Table:
    with path.open("rb") as file:
        shape, kind = npy_header(file)
        if kind.hasobject:
            raise InputError(
                "It holds pickled Python objects, which are never loaded because they can run code. "
                "Save it with .astype(float), or .astype(str) for labels."
            )
        limits.check_cells(math.prod(shape))
        if file.tell() + math.prod(shape) * kind.itemsize > path.stat().st_size:
            raise InputError("It is shorter than its header says. Save or copy it again.")
    with parsing():
        array = np.load(path, allow_pickle=False)
    return matrix_table(array, log)


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """Returns the shape and the type that a .npy file declares."""
    with parsing():
        is_old = np.lib.format.read_magic(file) == (1, 0)
        shape, _, kind = (np.lib.format.read_array_header_1_0 if is_old else np.lib.format.read_array_header_2_0)(file)
    return shape, kind


def read_sparse_npz(path: Path, log: ReadLog) -> Table:
    import scipy.sparse

    with parsing():
        matrix = scipy.sparse.load_npz(path)
    return matrix_table(matrix, log)


def matrix_table(array: Any, log: ReadLog, *, may_turn: bool = True) -> Table:
    """Returns a NumPy or SciPy array as a table. A vector is one column, whichever way it lies."""
    values = checked_sparse(array) if is_sparse(array) else np.atleast_1d(array)
    if values.dtype.name == "bfloat16":
        values = values.astype(np.float32)
    if values.dtype.names:
        return typed_table(
            (
                (name, _decoded(values[name].ravel() if values.ndim > 1 else values[name]))
                for name in values.dtype.names
            ),
            log,
        )
    if values.dtype.kind not in "biufUST":
        raise InputError(f"It holds values of type {values.dtype}. Save them as real numbers, or as text for labels.")
    if values.ndim > 2:
        log.notes.append(f"Each object's {' × '.join(map(str, values.shape[1:]))} values were laid out as one row.")
    may_turn &= values.ndim == 2 and math.prod(values.shape) > 1
    values = values.reshape(values.shape[0], math.prod(values.shape[1:]))
    guess = "columns" if values.shape[0] == 1 else "rows"
    if may_turn and log.ask("orientation", "Orientation", guess, ORIENTATIONS) == "columns":
        values = values.T
        if guess == "rows":
            log.notes.append(f"Each column was read as an object, which gives {values.shape[0]:,} objects.")
    limits.check_shape(values.shape[0], values.shape[1], values.size)
    if values.dtype.kind in "UST":
        columns = [Column(None, text=pa.array(_decoded(cells), pa.string())) for cells in values.T]
    else:
        columns = [Column(None, values, position) for position in range(values.shape[1])]
    table = Table(columns, values.shape[0], matrix=values.dtype.kind not in "UST")
    if may_turn and min(values.shape) > 1 and "orientation" not in log.corrected:
        table.alternatives[values.shape[1]] = {"orientation": "columns"}
    return table


def are_keyed_vectors(arrays: Collection[tuple[tuple[int, ...], str]]) -> bool:
    """Says whether a file's arrays, given by shape and kind of value, are one vector for each object."""
    if len(arrays) <= _MOST_DESCRIPTORS or len(set(arrays)) > 1:
        return False
    shape, kind = next(iter(arrays))
    return kind == "f" and math.prod(shape) == max(shape, default=0) > 1


def keyed_vectors(keys: Sequence[str], load: Callable[[str], np.ndarray], log: ReadLog) -> Table:
    """Returns the table with a row for each key, which is its id."""
    width = load(keys[0]).size
    limits.check_shape(len(keys), width)
    values = np.stack([load(key).ravel() for key in keys])
    log.traits.append("an array for each object")
    ids = Column("id", text=pa.array(keys, pa.string()), role="id")
    table = Table([ids, *(Column(f"column {place + 1}", values, place) for place in range(width))], len(keys))
    table.alternatives[width] = {"orientation": "columns"}
    return table


def _decoded(values: np.ndarray) -> list:
    return [cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in values.tolist()]


def is_sparse(values: Any) -> bool:
    return hasattr(values, "tocsr")


def checked_sparse(matrix: Any) -> Any:
    """Returns a sparse matrix as CSR or CSC, once its size is within the limits and its indices within its shape."""
    import scipy.sparse

    matrix = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    limits.check_shape(max(matrix.shape), min(matrix.shape), stored=matrix.nnz)  # it may yet be turned
    with parsing():
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # SciPy's routines trust the indices
        return (scipy.sparse.csc_array if matrix.format == "csc" else scipy.sparse.csr_array)(matrix)


def as_array(values: Any) -> Any:
    """Returns a NumPy or sparse array from anything that converts to one, such as lists or a tensor."""
    if hasattr(values, "to_memory"):  # AnnData's matrices that stay on disk
        values = values.to_memory()
    if is_sparse(values):
        return values
    if hasattr(values, "detach"):  # NumPy takes no PyTorch tensor that has a gradient, is on a GPU or is bfloat16
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() and values.element_size() < 4 else values
    try:
        masked = isinstance(values, np.ma.MaskedArray)
        array = np.ma.filled(values.astype(float), np.nan) if masked else np.asarray(values)
        return array.astype(float) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise InputError("It is not a table of numbers. Give a row of the same length for each object.") from error
