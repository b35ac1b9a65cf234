"""What a square map shows without any class: its borders, its clusters, and a typical object for each unit."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from somviz.compute.parallel import all_cores, chunks, kernel
from somviz.compute.pca import principal_axes
from somviz.compute.som.frame import frozen
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.search import nearest_units

BLOCK_CELLS = 1 << 21
WARD_DRAWS, WARD_AXES = 1_000, 32
MEANS_UNITS = 2_048  # that k-means moves its centres by
MOST_ROUNDS = 15


def u_matrix(codebook: np.ndarray, side: int) -> np.ndarray:
    """Each unit's mean distance to the units adjacent to it, of shape (side, side). Ridges part clusters."""
    lattice = _square(codebook, side)
    neighbours = lattice.neighbours()
    units, slots = np.nonzero(neighbours > np.arange(lattice.size)[:, None])  # each pair once
    others = neighbours[units, slots]
    ends, gaps = np.append(units, others), np.tile(_distances(codebook, units, codebook, others), 2)
    return (np.bincount(ends, gaps) / np.bincount(ends)).reshape(side, side)


def cluster_units(codebook: np.ndarray, hits: np.ndarray, side: int, count: int, *, seed: int) -> np.ndarray:
    """Each unit's cluster, of shape (side, side), by k-means in which a unit weighs as much as its hits.

    Cluster 0 has the most hits. There are fewer than `count` if too few different units have any.
    """
    lattice, hits = _square(codebook, side), np.ravel(hits)
    if len(hits) != lattice.size or hits.min() < 0 or not hits.any() or count < 1:
        raise ValueError(f"Clustering takes the hits of {lattice.size:,} units, not all 0, and a count of 1 or more.")
    rng = np.random.default_rng(seed)
    # Ward's method gives a start that hardly depends on the draw, and changes little from one count to the next.
    drawn = codebook[_draw(hits, WARD_DRAWS, rng)]
    clusters = fcluster(ward(_outline(drawn)), count, "maxclust")
    centres = _means(drawn, np.ones(len(drawn)), clusters)

    weights = hits if np.count_nonzero(hits) <= MEANS_UNITS else np.bincount(_draw(hits, MEANS_UNITS, rng))
    vectors, weights = codebook[np.flatnonzero(weights)], weights[weights > 0]
    for _ in range(MOST_ROUNDS):
        before, centres = centres, _means(vectors, weights, _nearest(vectors, centres))
        if np.array_equal(before, centres):
            break
    clusters = _nearest(codebook, centres)
    by_size = np.argsort(-np.bincount(clusters, hits), kind="stable")
    return np.argsort(by_size)[clusters].reshape(side, side)


def typical_objects(X: np.ndarray, codebook: np.ndarray, units: np.ndarray) -> np.ndarray:
    """For each unit, the nearest of the objects on it, or −1 if it has none. The lowest index wins a tie."""
    if X.shape != (len(units), codebook.shape[1]) or not ((units >= 0) & (units < len(codebook))).all():
        raise ValueError(f"Rows of shape {X.shape} and their units do not fit a {codebook.shape} codebook.")
    nearest_first = np.argsort(_distances(X, np.arange(len(X)), codebook, units), kind="stable")
    occupied, firsts = np.unique(units[nearest_first], return_index=True)
    typical = np.full(len(codebook), -1)
    typical[occupied] = nearest_first[firsts]
    return typical


def _square(codebook: np.ndarray, side: int) -> Lattice:
    if side < 2 or codebook.ndim != 2 or len(codebook) != side**2:
        raise ValueError(f"A codebook of shape {codebook.shape} is not that of a square map of side {side}.")
    return Lattice((side, side))


def _draw(hits: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Units in proportion to their hits, at even steps through them, which is steadier than free draws."""
    running = np.cumsum(hits)
    return np.searchsorted(running, (np.arange(size) + rng.random()) / size * running[-1], side="right")


def _outline(vectors: np.ndarray) -> np.ndarray:
    """Their leading principal components, with copies kept exactly equal."""
    first_copy = np.append(True, (vectors[1:] != vectors[:-1]).any(axis=1))
    distinct = vectors[first_copy]
    return principal_axes(distinct, WARD_AXES).project(distinct)[np.cumsum(first_copy) - 1]


def _nearest(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return nearest_units(vectors, centres, Lattice((len(centres),)))


def _means(vectors: np.ndarray, weights: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Of the clusters that have members."""
    return np.array([np.average(vectors[clusters == c], 0, weights[clusters == c]) for c in np.unique(clusters)])


def _distances(A: np.ndarray, rows_a: np.ndarray, B: np.ndarray, rows_b: np.ndarray) -> np.ndarray:
    """‖A[a] − B[b]‖ for each pair of rows, without a copy of them."""
    A, B, distances = frozen(A), frozen(B), np.empty(len(rows_a))
    rows_a, rows_b = np.array(rows_a, np.int64), np.array(rows_b, np.int64)
    with all_cores() as cores:
        pieces = chunks(len(distances), max(BLOCK_CELLS // A.shape[1], 1))
        cores.map(lambda part: _measure(A, rows_a[part], B, rows_b[part], distances[part]), pieces)
    return distances


@kernel
def _measure(A: np.ndarray, rows_a: np.ndarray, B: np.ndarray, rows_b: np.ndarray, out: np.ndarray) -> None:
    for pair in range(len(out)):
        a, b, total = A[rows_a[pair]], B[rows_b[pair]], 0.0
        for column in range(len(a)):
            total += (np.float64(a[column]) - b[column]) ** 2
        out[pair] = np.sqrt(total)
