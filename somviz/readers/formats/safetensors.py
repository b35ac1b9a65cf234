"""Safetensors files: a table per tensor."""

import math
from functools import partial
from typing import Any

import numpy as np

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.errors import parsing
from somviz.readers.formats.file import File
from somviz.readers.formats.numpy import are_keyed_vectors, keyed_vectors, matrix_table
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Entry, Table


def is_safetensors(file: File) -> bool:
    """Recognises the length of the header, and the JSON that it starts with."""
    return file.start[4:9] == b"\0\0\0\0{"


def tensors(file: File) -> list[Entry]:
    import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
    from safetensors import safe_open

    with parsing():
        store = file.upload.cleanup.enter_context(safe_open(file.path, "numpy"))
        slices = {name: store.get_slice(name) for name in store.offset_keys()}
    if are_keyed_vectors([(tuple(one.get_shape()), one.get_dtype().lstrip("B")[0].lower()) for one in slices.values()]):
        return [Entry("vectors", "", "", partial(keyed_vectors, list(slices), partial(_tensor, store)))]
    sizes = {name: math.prod(one.get_shape()) for name, one in slices.items()}
    limits.check_cells(max(sizes.values(), default=0))
    return [
        Entry(
            name, name, name, partial(_table, store, name), unused="" if size > 1 else "it is a single value or empty"
        )
        for name, size in sizes.items()
    ]


def _table(store: Any, name: str, log: ReadLog) -> Table:
    return matrix_table(_tensor(store, name), log)


def _tensor(store: Any, name: str) -> np.ndarray:
    if (kind := store.get_slice(name).get_dtype()).startswith(("F8", "F6_", "F4")):
        raise InputError(f"It holds values of type {kind}. Save them with 16 bits or more.")
    with parsing():
        values: np.ndarray = store.get_tensor(name)
    return values.astype(np.float32) if kind == "BF16" else values
