"""What drives each descriptor: how well an object's neighbours in it tell each annotation and labelling."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from somviz.compute.explain.associations import adjacency, class_precision, explained_ranks
from somviz.compute.knn.neighbours import nearest_neighbours
from somviz.compute.sampling import seeded_rows
from somviz.study.analyses.base import table
from somviz.study.analyses.scaling import scaler_of
from somviz.study.objects.cache import cached
from somviz.study.objects.filters import Objects
from somviz.study.objects.markers import memberships
from somviz.study.objects.table import Column, object_columns
from somviz.study.results import MAPS, Results

MOST_OBJECTS = 3_000
NEIGHBOURS = 15
CLASS_NEIGHBOURS = 5
"""Fewer than for a number, whose mean needs many, so that a small class can fill them."""


@table("associations", "How well each descriptor’s neighbours tell each annotation and labelling", stored=False)
def associations(results: Results) -> pd.DataFrame:
    """Returns a `score` beside `chance` for each annotation or labelling, and each descriptor.

    For a number or a date, `measure` is `r2`: the share of the variance of its ranks that the neighbours' mean
    explains. For a category it is `precision`: the share of neighbours with the same value, averaged over values.
    """
    columns = associated_columns(results)
    sample = seeded_rows(len(results.sample), MOST_OBJECTS, results.manifest.settings.seed)
    lists = {name: _neighbours(results, name, sample) for name in results.mapped if columns}
    wide, narrow = ({name: adjacency(rows[:, :k]) for name, rows in lists.items()} for k in (None, CLASS_NEIGHBOURS))
    found = [
        row
        for column in columns
        for row in _scores(results, column, results.sample[sample], narrow if column.kind == "category" else wide)
    ]
    table = pd.DataFrame(found, columns=["annotation", "descriptor", "score", "chance", "measure"])
    return table.dropna(subset="score", ignore_index=True)


def associated_columns(results: Results) -> list[Column]:
    """Lists the labellings and annotations that are no texts. A quantity stands there once, and not as its bands."""
    columns = [one for one in object_columns(results).values() if one.role in ("class", "annotation")]
    return [one for one in columns if one.kind != "text" and not (one.labelling and one.labelling.is_quantity)]


def _scores(results: Results, column: Column, objects: Objects, graphs: dict[str, csr_array]) -> list[tuple]:
    if column.kind == "category":
        members, name = memberships(results, column, objects)[0], (column.labelling or column).name
        return [(name, of, *class_precision(graph, members), "precision") for of, graph in graphs.items()]
    values = column.values.iloc[objects]
    numbers = (values.rank() if column.kind == "date" else values).to_numpy(float, na_value=np.nan)
    return [(column.name, of, explained_ranks(graph, numbers), 0.0, "r2") for of, graph in graphs.items()]


def _neighbours(results: Results, descriptor: str, sample: Objects) -> Objects:
    """Returns each sampled object's neighbours in the sample. Groups are not barred, as they may be the cause."""

    def search() -> Objects:
        features = scaler_of(results, descriptor).apply(results.values(descriptor)["values"][sample])
        return nearest_neighbours(features, NEIGHBOURS, seed=results.manifest.settings.seed)[1]

    return cached(search, "neighbours", results.keys(MAPS)[descriptor])
