"""The table of objects: ids, classes, annotations and predictions, each column loaded when it is asked for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.model import AnnotationKind, Labelling
from somviz.study.analyses.base import table
from somviz.study.objects.cache import cached
from somviz.study.objects.predictions import doubts, predicted_by, predicting
from somviz.study.results import Results
from somviz.study.storage.collection import load_annotation, load_labelling
from somviz.study.storage.records import StoredAnnotation, StoredLabelling
from somviz.text import made_unique, natural_order

ID, CLASS, PREDICTED, DOUBT, LIKELIER = "id", "class", "predicted", "doubt", "likelier"


@dataclass(frozen=True)
class Column:
    """A value for each object: categorical for a category, floats for a number, and otherwise text."""

    name: str
    kind: AnnotationKind
    role: Literal["id", "class", "annotation", "result"]
    load: Callable[[], pd.Series]
    labelling: StoredLabelling | None = None
    """The classes that it lists. An object with several has them in one cell."""

    @property
    def values(self) -> pd.Series:
        return self.load()


def object_columns(results: Results) -> dict[str, Column]:
    """Returns the table's columns by name. The labellings that are not scored count as annotations."""
    collection, scored = results.manifest.collection, results.manifest.labelling
    if not collection:
        return {}
    ids = partial(cached, partial(results.study.parts.load_texts, collection.ids_part, "ids"), collection.ids_part)
    own = [Column(ID, "text", "id", ids)]
    if scored:
        own.append(Column(CLASS, "category", "class", partial(_classes, results, scored), scored))
    given = [_of_annotation(results, one) for one in results.manifest.annotations]
    given += [_of_labelling(results, one) for one in results.manifest.labellings if one != scored or one.is_quantity]
    found = _result_columns(results)
    names = made_unique((column.name for column in given), reserved=(column.name for column in (*own, *found)))
    given = [replace(column, name=name) for column, name in zip(given, names, strict=True)]
    return {column.name: column for column in (*own, *given, *found)}


def rows_of(columns: Iterable[Column], objects: NDArray[np.integer] | slice) -> pd.DataFrame:
    """Returns these objects' rows, indexed by their places in the study."""
    return pd.DataFrame({column.name: column.values.iloc[objects] for column in columns})


@table("objects", "Each object’s class, annotations, predictions and doubt", stored=False)
def object_table(results: Results) -> pd.DataFrame:
    """Returns each object's `id`, `class` and annotations, and what it is taken for when it is left out.

    `predicted` is by the best set, and `predicted@DESCRIPTOR` by one descriptor. `doubt` says how strongly the
    descriptors together contradict the label, and `likelier` is the class that they favour instead.
    """
    rows = rows_of(object_columns(results).values(), slice(None))
    return rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))


def main_text(columns: dict[str, Column]) -> Column | None:
    """Returns the text annotation to read an object by: the one whose first cells are longest."""
    texts = [column for column in columns.values() if (column.kind, column.role) == ("text", "annotation")]
    return max(texts, key=lambda column: column.values.iloc[:200].str.len().sum(), default=None)


def target_column(results: Results, columns: dict[str, Column]) -> Column | None:
    """Returns the column of what is scored: the class or, for a quantity, its value."""
    scored = results.manifest.labelling
    return columns.get(scored.name if scored and scored.is_quantity else CLASS) or columns.get(CLASS)


def predicted_column(descriptor: str) -> str:
    return f"{PREDICTED}@{descriptor}"


def _result_columns(results: Results) -> list[Column]:
    scored, descriptors = results.manifest.labelling, predicting(results)
    if not scored or scored.overlapping or not descriptors:
        return []
    kind: AnnotationKind = "number" if scored.is_quantity else "category"

    def as_target(values: NDArray) -> pd.Series:
        classes = list(results.class_sizes)[1:] if kind == "category" else None
        return pd.Series(values if classes is None else pd.Categorical.from_codes(values, pd.Index(classes)))

    def predictions(descriptor: str | None) -> pd.Series:
        return as_target(predicted_by(results, descriptor))

    names = {PREDICTED: None} | {predicted_column(name): name for name in descriptors}
    columns = [Column(name, kind, "result", partial(predictions, by)) for name, by in names.items()]
    columns.append(Column(DOUBT, "number", "result", lambda: pd.Series(doubts(results)[0].round(6))))
    if kind == "category":
        columns.append(Column(LIKELIER, kind, "result", lambda: as_target(doubts(results)[1])))
    return columns


def _of_annotation(results: Results, stored: StoredAnnotation) -> Column:
    def load() -> pd.Series:
        if stored.kind == "number":
            return pd.Series(load_annotation(results.study.parts, stored).values, dtype=float, copy=True)
        texts = results.study.parts.load_texts(stored.part, "values")
        if stored.kind != "category":
            return texts
        found = texts.astype("category")
        return found.cat.reorder_categories(sorted(found.cat.categories, key=natural_order))

    return Column(stored.name, stored.kind, "annotation", partial(cached, load, stored.part, stored.kind))


def _of_labelling(results: Results, stored: StoredLabelling) -> Column:
    def quantity() -> pd.Series:
        return pd.Series(load_labelling(results.study.parts, stored).quantity, copy=True)

    if stored.is_quantity:
        return Column(stored.name, "number", "annotation", quantity)
    return Column(stored.name, "category", "annotation", partial(_classes, results, stored), stored)


def _classes(results: Results, stored: StoredLabelling) -> pd.Series:
    def load() -> pd.Series:
        return _class_names(load_labelling(results.study.parts, stored), results.objects)

    return cached(load, stored.part, stored.overlapping, results.objects)


def _class_names(labelling: Labelling, count: int) -> pd.Series:
    codes = np.repeat(np.arange(len(labelling.classes)), labelling.sizes)
    if labelling.overlapping:
        names = pd.Series(np.array(labelling.classes, object)[codes], labelling.members, "str")
        return (names + "; ").groupby(level=0).sum().str[:-2].reindex(range(count)).astype("category")
    of_object = np.full(count, -1)
    of_object[labelling.members] = codes
    return pd.Series(pd.Categorical.from_codes(of_object, pd.Index(labelling.classes)))
