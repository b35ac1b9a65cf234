"""Puts what marks each cluster into a few words."""

import numpy as np
import pandas as pd

from somviz.compute.som.lattice import Lattice
from somviz.study.objects.cache import cached
from somviz.study.objects.clusters import object_clusters
from somviz.study.objects.markers import Sides, markers_of_each, named_descriptors, typical_words, value_counts
from somviz.study.objects.table import CLASS, main_text, object_columns
from somviz.study.results import MAPS, Results

_COLUMNS, _WORDS = 3, 6
_LEAST_LEAD = 0.15
"""How far from a half the AUC of a column that is named must lie."""


def cluster_profiles(results: Results, descriptor: str, lattice: Lattice, count: int) -> dict[int, list[str]]:
    """Returns, for each cluster, a line each on its commonest class, its typical words and its markers.

    The markers come from the descriptors whose columns have names, so that clusters of a PCA are told by genes.
    """

    def profiles() -> dict[int, list[str]]:
        codes, columns = object_clusters(results, descriptor, lattice, count), object_columns(results)
        masks = {int(number): codes == number for number in np.unique(codes)}
        has_text = main_text(columns) is not None
        telling = named_descriptors(results) or ([] if has_text else [descriptor])
        found = markers_of_each(results, {number: np.flatnonzero(mask) for number, mask in masks.items()}, telling)
        lines: dict[int, list[str]] = {number: [] for number in masks}
        for number, mask in masks.items():
            if CLASS in columns and (counts := value_counts(results, columns[CLASS], np.flatnonzero(mask))).any():
                lines[number].append(f"{counts.max() / mask.sum():.0%} in class {counts.idxmax()}")
            if has_text and all(map(len, sides := Sides.of(results, mask))):
                lines[number].append(", ".join(f"“{word}”" for word in typical_words(results, sides)["word"][:_WORDS]))
            lines[number].append(_markers(found[found[CLASS] == number]))
        return {number: list(filter(None, own)) for number, own in lines.items()}

    run = results.run and results.run.tables
    return (
        cached(profiles, "profiles", run, *results.keys(MAPS).values(), descriptor, lattice, count)
        if run
        else profiles()
    )


def _markers(rows: pd.DataFrame) -> str:
    high, low = rows[rows["auc"] >= 0.5 + _LEAST_LEAD], rows[rows["auc"] <= 0.5 - _LEAST_LEAD]
    sides = {"high": high.nlargest(_COLUMNS, "auc")["column"], "low": low.nsmallest(_COLUMNS, "auc")["column"]}
    return "; ".join(f"{word} {', '.join(names)}" for word, names in sides.items() if len(names))
