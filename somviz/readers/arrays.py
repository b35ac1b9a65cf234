"""Arrays and data frames in, a collection out."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from somviz.model import Collection, InputError
from somviz.readers.columns.contents import tidy_cells
from somviz.readers.columns.interpret import TableReader
from somviz.readers.files import readers_of, with_best_forms
from somviz.readers.formats.anndata import anndata_table, is_anndata
from somviz.readers.formats.arrow import typed_table
from somviz.readers.formats.batches import limit_threads
from somviz.readers.formats.file import Upload
from somviz.readers.formats.numpy import as_array, checked_sparse, is_sparse, matrix_table
from somviz.readers.join.assemble import assemble
from somviz.readers.read_log import ReadLog
from somviz.readers.sources import NO_NAMES, NO_OPTIONS, ColumnNames, ReadOptions, Source
from somviz.readers.table import Column, Entry, Table

LONE_NAME = "data"
"""Names the descriptor of an array or a table that was given with no name."""


def by_name(data: Any) -> Mapping[str, Any] | None:
    """Returns data that is in memory by the name of each descriptor, or None if it names files."""
    if isinstance(data, Mapping):
        return data
    if is_anndata(data):
        return {"X": data}
    in_memory = any(hasattr(data, name) for name in ("shape", "__array__", "__arrow_c_stream__"))
    return {LONE_NAME: data} if in_memory else None


def read_arrays(
    descriptors: Mapping[str, Any],
    labels: Any = None,
    groups: Any = None,
    names: ColumnNames = NO_NAMES,
    options: ReadOptions = NO_OPTIONS,
    annotations: Any = None,
) -> Collection:
    """Returns the collection of these arrays, sparse matrices, tensors, data frames or AnnData objects.

    `labels` is a sequence, a series or a data frame, or several of those by name. An item may list several classes.
    `groups` has a value per object. `names` gives roles to columns of the data frames.
    `annotations` is a data frame or a file.
    An index other than 0, 1, 2, ... holds the ids, and rows are then matched as pandas would match them.
    """
    limit_threads()
    if isinstance(labels, str):
        raise InputError("With data in memory, give a label per object, or name their column with label_column.")
    if not isinstance(labels, Mapping):
        own = getattr(labels, "name", None) if len(getattr(labels, "shape", ())) == 1 else None  # a series has one
        name = "labels" if own in (None, "") else own
        labels = {} if labels is None else {name: labels}
    given = [(name, values, "descriptor") for name, values in descriptors.items()]
    given += [(name, values, "labels") for name, values in labels.items()]
    is_file = isinstance(annotations, str | PathLike)
    given += [] if annotations is None or is_file else [("annotations", annotations, "annotations")]
    loads = [(str(name), partial(_table, values, str(name), use), use) for name, values, use in given]
    loads += [] if groups is None else [("groups", partial(_groups, groups), "labels")]
    readers = [TableReader(Entry(name, name, name, load), use=use) for name, load, use in loads]
    with ExitStack() as cleanup:
        if is_file:
            readers += readers_of(
                Upload(Source(Path(annotations), Path(annotations).name, annotations_only=True), 0, cleanup)
            )
        reading = assemble(readers, names, {}, options=options)
    if reading.collection is None:
        raise InputError(reading.problem)
    return with_best_forms(reading.collection)


def _table(values: Any, name: str, use: str, log: ReadLog) -> Table:
    if is_anndata(values):
        return anndata_table(values, log)
    if isinstance(values, pd.Categorical) or (use == "annotations" and isinstance(values, Mapping)):
        values = pd.DataFrame(values if isinstance(values, Mapping) else {name: values})
    if isinstance(values, pd.Series | pd.DataFrame):
        table = _frame_table(values.to_frame(name) if isinstance(values, pd.Series) else values, use, log)
        table.indexed = is_default_index(values.index)
    elif hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        table = typed_table(_arrow_fields(values, name), log)
    elif use == "descriptor" or is_sparse(values) or len(getattr(values, "shape", ())) > 1:
        return matrix_table(as_array(values), log, may_turn=False)
    else:
        is_tensor = hasattr(values, "__dlpack__") and not isinstance(values, np.ndarray)
        cells = pd.Series(list(as_array(values) if is_tensor else values), dtype=object)
        table = _frame_table(cells.to_frame(name), use, log)
    if use == "labels" and tuple(getattr(values, "shape", ()))[1:] in ((), (1,)):
        table.columns[-1].role = table.columns[-1].role or "label"
    return table


def _arrow_fields(values: Any, name: str) -> Iterable[tuple[str, Any]]:
    """Returns the columns of a table or a series of Arrow, Polars or any library that speaks Arrow's protocol."""
    cells = pa.chunked_array(values) if hasattr(values, "__arrow_c_stream__") else pa.chunked_array([pa.array(values)])
    if not pa.types.is_struct(cells.type):
        return [(name, cells)]
    return zip((field.name for field in cells.type), cells.flatten(), strict=True)


def _frame_table(frame: pd.DataFrame, use: str, log: ReadLog) -> Table:
    if use == "labels" and frame.shape[1] == 1 and pd.api.types.is_object_dtype(frame.dtypes.iloc[0]):
        frame = frame.map(lambda v: [str(item) for item in v] if isinstance(v, list | tuple | set) else v)
    is_sparse_column = np.array([isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in frame.dtypes])
    dense = frame.loc[:, ~is_sparse_column] if is_sparse_column.any() else frame
    fields = [(str(title), np.asarray(cells) if hasattr(cells, "sparse") else cells) for title, cells in dense.items()]
    index = None
    if not is_default_index(frame.index):
        index = str(frame.index.name or ("index" if frame.index.dtype.kind in "iu" else "id"))
        fields.insert(0, (index, _as_cells(frame.index)))
    columns = typed_table(fields, log, index).columns if fields or not is_sparse_column.any() else []
    if is_sparse_column.any():
        block = checked_sparse(frame.loc[:, is_sparse_column].sparse.to_coo())
        columns += [Column(str(title), block, place) for place, title in enumerate(frame.columns[is_sparse_column])]
    return Table(columns, len(frame))


def _groups(values: Any, log: ReadLog) -> Table:
    table = _table(values, str(getattr(values, "name", None) or "groups"), "labels", log)
    if tuple(np.shape(values))[1:] not in ((), (1,)):
        raise InputError("Give one value per object.")
    table.columns[-1].role = "group"
    return table


def _as_cells(index: pd.Index) -> pd.Index:
    return index.map(str) if index.nlevels > 1 else index


def ids_in(index: pd.Index) -> NDArray[np.object_]:
    """Returns the ids that the objects of a data frame with this index get."""
    columns = typed_table([("id", _as_cells(index))], ReadLog(), "id").columns
    return tidy_cells(columns[0]).to_numpy(zero_copy_only=False) if columns else np.full(len(index), None)


def is_default_index(index: pd.Index) -> bool:
    """Tells whether an index only counts the rows, and so holds no ids."""
    return index.name is None and index.equals(pd.RangeIndex(len(index)))
