"""Arrays and data frames in, a collection out."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from somviz.model import Collection, InputError
from somviz.readers.columns.interpret import TableReader
from somviz.readers.files import densified
from somviz.readers.formats.anndata import anndata_table, is_anndata
from somviz.readers.formats.arrow import typed_table
from somviz.readers.formats.numpy import as_array, matrix_table
from somviz.readers.join.assemble import assemble
from somviz.readers.read_log import ReadLog
from somviz.readers.sources import ColumnNames
from somviz.readers.table import Entry, Table


def read_arrays(descriptors: Mapping[str, Any], labels: Any = None, groups: Any = None) -> Collection:
    """Each descriptor is an array, a sparse matrix or a data frame, with a row per object.

    `labels` is a sequence, a series or a data frame, or several of those by name. An item may list several classes.
    `groups` has a value per object.
    An index other than 0, 1, 2, ... holds the ids, and rows are then matched as pandas would match them.
    """
    if not isinstance(labels, Mapping):
        name = labels.name if isinstance(labels, pd.Series) and labels.name is not None else "labels"
        labels = {} if labels is None else {name: labels}
    given = [(name, values, "descriptor") for name, values in descriptors.items()]
    given += [(name, values, "labels") for name, values in labels.items()]
    loads = [(str(name), partial(_table, values, str(name), use), use) for name, values, use in given]
    loads += [] if groups is None else [("groups", partial(_groups, groups), "labels")]
    readers = [TableReader(Entry(name, name, name, load), use=use) for name, load, use in loads]
    reading = assemble(readers, ColumnNames(), {})
    if reading.collection is None:
        raise InputError(reading.problem)
    return densified(reading.collection)


def _table(values: Any, name: str, use: str, log: ReadLog) -> Table:
    if is_anndata(values):
        return anndata_table(values, log)
    indexed = isinstance(values, pd.Series | pd.DataFrame)
    if isinstance(values, pd.Series):
        values = values.to_frame(name)
    if not isinstance(values, pd.DataFrame):
        if use == "descriptor" or hasattr(values, "toarray") or getattr(values, "ndim", 1) > 1:
            return matrix_table(as_array(values), log, may_turn=False)
        values = pd.DataFrame({name: pd.Series(list(values), dtype=object)})
    if use == "labels" and values.shape[1] == 1:
        values = values.map(lambda v: [str(item) for item in v] if isinstance(v, list | tuple | set) else v)
    columns = [(str(title), cells) for title, cells in values.items()]
    index = None
    if not _is_default(values.index):
        index = str(values.index.name or ("index" if values.index.dtype.kind in "iu" else "id"))
        columns.insert(0, (index, values.index.map(str) if values.index.nlevels > 1 else values.index))
    table = typed_table(columns, log, index)
    table.indexed = indexed and index is None
    if use == "labels" and values.shape[1] == 1:
        table.columns[-1].role = table.columns[-1].role or "label"
    return table


def _groups(values: Any, log: ReadLog) -> Table:
    table = _table(values, str(getattr(values, "name", None) or "groups"), "labels", log)
    if np.shape(values)[1:] not in ((), (1,)):
        raise InputError("Give one value per object.")
    table.columns[-1].role = "group"
    return table


def _is_default(index: pd.Index) -> bool:
    return index.name is None and index.equals(pd.RangeIndex(len(index)))
