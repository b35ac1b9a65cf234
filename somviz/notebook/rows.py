"""Puts a study's results for each object on the rows of the user's own table."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from somviz.model import InputError
from somviz.readers.arrays import ids_in, is_default_index
from somviz.study.objects.clusters import object_clusters
from somviz.study.objects.table import object_columns
from somviz.study.query.selections import SAVED, members_of
from somviz.study.results import Results


def saved_selections(results: Results) -> dict[str, NDArray[np.int64]]:
    """Returns the objects of each selection, those saved since the results were opened included."""
    latest = Results(results.study, replace(results.draft, selections=results.study.manifest().selections))
    return {name: members_of(latest, SAVED + name) for name in latest.draft.selections}


def per_object(results: Results, like: Any, given: pd.DataFrame | None) -> pd.DataFrame:
    """Returns the results on the index of `like`, or else of the table that the study was `given`, or else by id."""
    table = _results(results)
    rows_like = given if like is None else keys_of([like])
    if rows_like is not None and (objects := _objects_at(rows_like, results.ids)) is not None:
        return table.reindex(objects).set_axis(rows_like.index)
    if like is not None:
        raise InputError(
            f"This table does not list the study’s objects, whose ids look like {results.ids[0]!r}. Give all its rows, "
            "with the ids in its index or a column or, if it had no ids, in their first order."
        )
    return table.set_axis(pd.Index(results.ids, name="id"))


def keys_of(tables: Iterable[Any]) -> pd.DataFrame | None:
    """Returns the index, and the columns that could hold ids, of the first table with an index, or else the first."""
    frames = [frame for frame in map(_as_frame, tables) if frame is not None]
    return next((frame for frame in frames if not is_default_index(frame.index)), next(iter(frames), None))


def _as_frame(table: Any) -> pd.DataFrame | None:
    if hasattr(table, "obs_names"):
        return pd.DataFrame(index=table.obs_names)
    if isinstance(table, pd.Series | pd.DataFrame):
        return pd.DataFrame(table).select_dtypes(["object", "string", "category", "datetime", "int32", "int64"])
    if hasattr(table, "__arrow_c_stream__") and len(getattr(table, "shape", ())) == 2:
        fields = (columns := pa.table(table)).schema
        keys = [
            i for i, kind in enumerate(fields.types) if not (pa.types.is_floating(kind) or pa.types.is_nested(kind))
        ]
        return columns.select(keys).to_pandas(ignore_metadata=True).reindex(range(columns.num_rows))
    return pd.DataFrame(index=range(table.shape[0])) if getattr(table, "shape", ()) else None


def _results(results: Results) -> pd.DataFrame:
    """Its types can hold a gap, for a row that the study left out."""
    found = {name: column.values for name, column in object_columns(results).items() if column.role == "result"}
    for name in results.mapped:
        found[f"unit@{name}"] = pd.Series(results.units_on(name, results.usual_side), dtype="Int64")
        found[f"cluster@{name}"] = pd.Series(object_clusters(results, name), dtype="category")
    everything = pd.RangeIndex(results.objects)
    for name, members in saved_selections(results).items():
        found[f"selected@{name}"] = pd.Series(everything.isin(members), dtype="boolean")
    return pd.DataFrame(found, everything)


def _objects_at(table: pd.DataFrame, ids: NDArray[np.object_]) -> NDArray[np.intp] | None:
    """Returns the object of each row, or −1, by the first of the table's keys that names every object."""
    objects = pd.Index(ids)
    for key, in_order in _keys(table):
        found = objects.get_indexer(ids_in(key))
        named = found[found >= 0]
        if np.array_equal(named if in_order else np.unique(named), np.arange(len(ids))):
            return found
    return None


def _keys(table: pd.DataFrame) -> Iterator[tuple[pd.Index, bool]]:
    """Yields what the ids may have come from, and whether the objects would then be in the order of the rows."""
    counts_rows = is_default_index(table.index)
    yield (table.index + 1, True) if counts_rows else (table.index, False)
    yield from ((pd.Index(column), False) for _, column in table.items())
    if counts_rows:  # beside a shuffled table, a plain index is read as ids
        yield table.index, True
