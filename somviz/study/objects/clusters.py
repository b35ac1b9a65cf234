"""Clusters of a map's units, and so of its objects. They use no labels."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.explain.cluster_count import ClusterCount, cluster_count
from somviz.compute.sampling import seeded_rows
from somviz.compute.som.lattice import Lattice, Side
from somviz.compute.som.layers import cluster_units
from somviz.model import InputError
from somviz.study.analyses.base import table
from somviz.study.analyses.scaling import scaler_of
from somviz.study.objects.cache import cached
from somviz.study.results import MAPS, Results, require

MOST_CLUSTERS = 100
_COUNTED_ON = 1_000  # objects


def suggested_count(results: Results, descriptor: str) -> ClusterCount:
    """Returns how many clusters a sample of a descriptor's objects falls into, and how clearly."""
    require(descriptor, results.mapped, "mapped descriptor")

    def count() -> ClusterCount:
        seed = results.manifest.settings.seed
        values = results.values(descriptor)["values"][seeded_rows(len(results.sample), _COUNTED_ON, seed)]
        return cluster_count(scaler_of(results, descriptor).apply(values), seed)

    return cached(count, "cluster count", results.keys(MAPS)[descriptor])


def unit_clusters(
    results: Results, descriptor: str, side: Side | Lattice, count: int | None = None
) -> NDArray[np.int64]:
    """Returns each unit's cluster, from 0 for the one with the most objects. The default count is suggested."""
    wanted = suggested_count(results, descriptor).count if count is None else count
    if wanted not in range(1, MOST_CLUSTERS + 1):
        raise InputError(f"The number of clusters must be a whole number from 1 to {MOST_CLUSTERS}, not {count!r}.")
    codebook, lattice = results.unit_points(descriptor, side), results.lattice(side)

    def codes() -> NDArray[np.int64]:
        hits = np.bincount(results.units_on(descriptor, side), minlength=len(codebook))
        return cluster_units(codebook, hits, lattice, int(wanted), seed=results.manifest.settings.seed).ravel()

    return cached(codes, "clusters", results.keys(MAPS)[descriptor], str(lattice), wanted)


def object_clusters(
    results: Results, descriptor: str, side: Side | Lattice | None = None, count: int | None = None
) -> NDArray[np.int64]:
    """Returns each object's cluster as users see it: from 1 for the largest."""
    side = side or results.usual_side
    return unit_clusters(results, descriptor, side, count)[results.units_on(descriptor, side)] + 1


def clusters(results: Results, descriptor: str, side: Side | None = None, count: int | None = None) -> pd.DataFrame:
    """Groups the objects by their units on a descriptor's map. No labels are used.

    Parameters
    ----------
    descriptor : str
        Whose map to cut up.
    side : int or str, optional
        One of `sides`. By default the largest map with a few objects per unit.
    count : int, optional
        The number of clusters, up to 100. By default the one from 2 to 12 that fits best.

    Returns
    -------
    DataFrame
        Each object's `id` and `cluster`. Cluster 1 is the largest.
    """
    return pd.DataFrame({"id": results.ids, "cluster": object_clusters(results, descriptor, side, count)})


def clearest(results: Results) -> str:
    """Returns the mapped descriptor whose clusters stand out most from chance."""
    counts = {name: suggested_count(results, name) for name in results.mapped}
    return max(counts, key=lambda name: counts[name].silhouette - counts[name].chance)


@table("clusters", "Each object’s cluster on each descriptor, at the suggested count", stored=False)
def cluster_table(results: Results) -> pd.DataFrame:
    """Returns each object's cluster on each descriptor's usual map. `clusters` gives other sides and counts."""
    found = {f"cluster@{name}": object_clusters(results, name) for name in results.mapped}
    return pd.DataFrame({"id": results.ids, **found})
