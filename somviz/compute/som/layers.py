"""What a map shows without any class: its borders, its clusters, its planes, and a typical object for each unit."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from somviz.compute.parallel import all_cores, chunks, kernel
from somviz.compute.pca import principal_axes
from somviz.compute.som.frame import frozen
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.search import nearest_units
from somviz.compute.som.trainer import final_width
from somviz.compute.som.update import blur

BLOCK_CELLS = 1 << 21
WARD_DRAWS, WARD_AXES = 1_000, 32
MEANS_UNITS = 2_048  # that k-means moves its centres by
MOST_ROUNDS = 15


def u_matrix(codebook: np.ndarray, lattice: Lattice) -> np.ndarray:
    """Returns each unit's mean distance to the units adjacent to it, in the lattice's shape. Ridges part clusters."""
    _check(codebook, lattice)
    neighbours = lattice.neighbours()
    units, slots = np.nonzero(neighbours > np.arange(lattice.size)[:, None])  # each pair once
    others = neighbours[units, slots]
    ends, gaps = np.append(units, others), np.tile(_distances(codebook, units, codebook, others), 2)
    return (np.bincount(ends, gaps) / np.bincount(ends)).reshape(lattice.shape)


def cluster_units(codebook: np.ndarray, hits: np.ndarray, lattice: Lattice, count: int, *, seed: int) -> np.ndarray:
    """Returns each unit's cluster, in the lattice's shape, by k-means in which a unit weighs as much as its hits.

    Cluster 0 has the most hits. There are fewer than `count` if too few different units have any.
    """
    _check(codebook, lattice)
    hits = np.ravel(hits)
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
    return np.argsort(by_size)[clusters].reshape(lattice.shape)


def typical_objects(X: np.ndarray, codebook: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Returns for each unit the nearest of the objects on it, or −1 if it has none. The lowest index wins a tie."""
    if X.shape != (len(units), codebook.shape[1]) or not ((units >= 0) & (units < len(codebook))).all():
        raise ValueError(f"Rows of shape {X.shape} and their units do not fit a {codebook.shape} codebook.")
    nearest_first = np.argsort(_distances(X, np.arange(len(X)), codebook, units), kind="stable")
    occupied, firsts = np.unique(units[nearest_first], return_index=True)
    typical = np.full(len(codebook), -1)
    typical[occupied] = nearest_first[firsts]
    return typical


def unit_means(values: np.ndarray, units: np.ndarray, lattice: Lattice, *, smooth: bool = False) -> np.ndarray:
    """Returns each unit's mean of a value per object, passing over NaN, or NaN where it has none.

    With `smooth`, objects on nearby units count too, as they do for the codebook, so empty units get a value.
    """
    present = ~np.isnan(values)
    values, units = values[present].astype(np.float64), units[present]
    # The blur is in float32, which would lose the detail to an offset.
    centre = np.median(values) if len(values) else 0.0
    scale = np.abs(values - centre).max(initial=0) or 1.0
    sums = np.column_stack([np.bincount(units, each, lattice.size) for each in ((values - centre) / scale, None)])
    totals, weights = (blur(sums.astype(np.float32), lattice, final_width(lattice)) if smooth else sums).T
    return centre + scale * (totals / np.where(weights > 0, weights, np.nan).astype(np.float64))


def _check(codebook: np.ndarray, lattice: Lattice) -> None:
    if codebook.ndim != 2 or len(codebook) != lattice.size:
        raise ValueError(f"A codebook of shape {codebook.shape} is not that of a {lattice.title} map.")


def _draw(hits: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draws units in proportion to their hits, at even steps through them, which is steadier than free draws."""
    running = np.cumsum(hits)
    return np.searchsorted(running, (np.arange(size) + rng.random()) / size * running[-1], side="right")


def _outline(vectors: np.ndarray) -> np.ndarray:
    """Returns their leading principal components, with copies kept exactly equal."""
    first_copy = np.append(True, (vectors[1:] != vectors[:-1]).any(axis=1))
    distinct = vectors[first_copy]
    return principal_axes(distinct, WARD_AXES).project(distinct)[np.cumsum(first_copy) - 1]


def _nearest(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return nearest_units(vectors, centres, Lattice((len(centres),)))


def _means(vectors: np.ndarray, weights: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Returns the centres of the clusters that have members."""
    return np.array([np.average(vectors[clusters == c], 0, weights[clusters == c]) for c in np.unique(clusters)])


def _distances(A: np.ndarray, rows_a: np.ndarray, B: np.ndarray, rows_b: np.ndarray) -> np.ndarray:
    """Returns ‖A[a] − B[b]‖ for each pair of rows. A missing column counts as much as the mean of the others."""
    A, B, distances = frozen(A), frozen(B), np.empty(len(rows_a))
    rows_a, rows_b = np.array(rows_a, np.int64), np.array(rows_b, np.int64)
    with all_cores() as cores:
        pieces = chunks(len(distances), max(BLOCK_CELLS // A.shape[1], 1))
        cores.map(lambda part: _measure(A, rows_a[part], B, rows_b[part], distances[part]), pieces)
    return distances


@kernel
def _measure(A: np.ndarray, rows_a: np.ndarray, B: np.ndarray, rows_b: np.ndarray, out: np.ndarray) -> None:
    for pair in range(len(out)):
        a, b, total, present = A[rows_a[pair]], B[rows_b[pair]], 0.0, 0
        for column in range(len(a)):
            if not np.isnan(a[column]):
                total += (np.float64(a[column]) - b[column]) ** 2
                present += 1
        out[pair] = np.sqrt(total * (len(a) / present)) if present else np.inf
