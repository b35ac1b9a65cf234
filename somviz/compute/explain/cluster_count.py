"""How many clusters a table has, by silhouettes against those of a single Gaussian with the same spread."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import pdist, squareform

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.pca import principal_axes

COUNTS = range(2, 13)
AXES = 16
SMALLEST_SHARE = 0.01
"""Of the rows. A smaller cluster is taken for outliers, which would otherwise give the best silhouette of all."""
LARGEST_SHARE = 0.8
"""A cut that leaves more rows in one cluster says little of them, and gives way to any other that is clear."""
CLEAR_GAP = 0.1
LEVEL = 0.02
"""Of counts that fit this nearly as well as the best, the smallest wins."""


class ClusterCount(NamedTuple):
    count: int  # type: ignore[assignment]
    silhouette: float
    chance: float
    """The silhouette of as many clusters cut from one Gaussian."""

    @property
    def is_clear(self) -> bool:
        return self.silhouette - self.chance >= CLEAR_GAP


def cluster_count(X: NDArray[np.floating], seed: int) -> ClusterCount:
    """Returns the number of Ward's clusters whose silhouette is furthest above chance. It takes rows squared."""
    if len(X) < 3:
        return ClusterCount(COUNTS[0], 0.0, 0.0)
    points = principal_axes(X, min(AXES, len(X))).project(X)
    points /= np.abs(points).max() or 1
    gaussian = np.random.default_rng(seed).normal(size=points.shape) * points.std(axis=0)
    (found, largest), (chance, _) = _cuts(points), _cuts(gaussian)
    gaps = (found - chance)[: max(1, len(X) // 5 - 1)]  # five rows to a cluster at least
    telling = (largest[: len(gaps)] <= LARGEST_SHARE) & (gaps >= CLEAR_GAP)
    gaps = np.where(telling, gaps, -np.inf) if telling.any() else gaps
    best = int(np.argmax(gaps >= gaps.max() - LEVEL))
    return ClusterCount(COUNTS[best], float(found[best]), float(chance[best]))


def silhouette(distances: Floats, clusters: Ints, parts: Ints | slice = slice(None)) -> float:
    """Returns the mean silhouette of clusters numbered from 0, given the square matrix of distances.

    Its columns may instead be summed over smaller clusters, of each of which `parts` names one row.
    """
    sizes = np.bincount(clusters)
    large = sizes >= max(2, SMALLEST_SHARE * len(clusters))
    if large.sum() < 2:
        return 0.0
    own = np.eye(len(sizes), dtype=bool)[clusters]
    sums = distances @ own[parts].astype(np.float64)
    within = sums[own] / np.maximum(sizes[clusters] - 1, 1)
    between = np.where(own | ~large, np.inf, sums / np.maximum(sizes, 1)).min(axis=1)
    return float(np.mean(large[clusters] * (between - within) / np.maximum(np.maximum(within, between), 1e-300)))


def _cuts(points: Floats) -> Floats:
    """Returns a row of silhouettes, and one of the largest cluster's share, with a column for each count."""
    pairs = pdist(points)
    tree = ward(pairs)
    cuts = [fcluster(tree, count, "maxclust") - 1 for count in COUNTS]
    # Each cut joins clusters of the finest, so the distances are summed once.
    finest, parts = np.unique(cuts[-1], return_index=True)
    sums = squareform(pairs) @ (cuts[-1][:, None] == finest).astype(np.float64)
    return np.transpose([(silhouette(sums, cut, parts), np.bincount(cut).max() / len(cut)) for cut in cuts])
