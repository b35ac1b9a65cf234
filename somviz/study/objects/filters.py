"""Filters and orders the table of objects. Neither touches a descriptor's values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.study.objects.table import CLASS, Column, object_columns
from somviz.study.query.selections import class_names, members_of
from somviz.study.results import Results
from somviz.study.storage.collection import load_labelling

Mask = NDArray[np.bool_]
Objects = NDArray[np.int64]


def marked(results: Results, objects: NDArray[np.integer] | list[int]) -> Mask:
    """Returns, for each object, whether it is one of these."""
    mask = np.zeros(results.objects, bool)
    mask[objects] = True
    return mask


def in_classes(results: Results, names: Sequence[str]) -> Mask:
    """Marks the members of any of these classes or saved selections."""
    known = set(class_names(results))
    return marked(results, np.concatenate([np.empty(0, int), *(members_of(results, n) for n in names if n in known)]))


def category_values(results: Results, column: Column) -> list[str]:
    """Lists the values that a category can be filtered by."""
    if column.labelling:
        return list(load_labelling(results.study.parts, column.labelling).classes)
    return column.values.cat.categories.tolist()


def with_values(results: Results, column: Column, wanted: Sequence[Any]) -> Mask:
    """Marks the objects that have one of these values or, for numbers and dates, lie from the first to the second.

    A bound of None is open.
    """
    if column.name == CLASS:
        return in_classes(results, wanted)
    if column.labelling and column.labelling.overlapping:
        labelling = load_labelling(results.study.parts, column.labelling)
        return marked(results, labelling.members[np.repeat(pd.Index(labelling.classes).isin(wanted), labelling.sizes)])
    values = column.values
    if column.kind not in ("number", "date"):
        return values.isin(wanted).to_numpy()
    (low, high), inside = wanted, values.notna()
    if low is not None:
        inside &= values >= low
    if high is not None:  # a day or a month holds every time in it
        inside &= (values.str[: len(high)] if column.kind == "date" else values) <= high
    return inside.to_numpy()


def with_words(results: Results, text: str, among: Mask) -> Mask:
    """Marks those objects that have each of the words somewhere in their id or their texts, whatever the case."""
    texts = [pa.array(column.values) for column in object_columns(results).values() if column.kind == "text"]
    objects = np.flatnonzero(among)
    for word in text.split():
        found = np.zeros(len(objects), bool)
        for values in texts:
            some = values if len(objects) == len(values) else values.take(objects)
            found |= np.asarray(pc.match_substring(some, word, ignore_case=True).fill_null(False))
        objects = objects[found]
    return marked(results, objects)


def ordered(column: Column, objects: Objects, *, falling: bool = False, most: int | None = None) -> Objects:
    """Returns the first `most` objects, or all, by a column. Ties keep the study's order, and blanks come last."""
    values = column.values if len(objects) == len(column.values) else column.values.iloc[objects]
    known = values.notna().to_numpy()
    rows = pa.table({"value": _sort_keys(values if known.all() else values[known]), "object": objects[known]})
    keys = [("value", "descending" if falling else "ascending"), ("object", "ascending")]
    is_few = most is not None and 20 * most < len(rows)
    order = pc.select_k_unstable(rows, most, keys) if is_few else pc.sort_indices(rows, keys)
    return np.append(objects[known][np.asarray(order, np.int64)], objects[~known])[:most]


def _sort_keys(values: pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return pa.array(values.cat.codes)
    if pd.api.types.is_numeric_dtype(values):
        return pa.array(values)
    texts = pa.array(values)
    return texts.cast(pa.float64()) if pc.all(pc.ascii_is_decimal(texts)).as_py() else pc.utf8_lower(texts)
