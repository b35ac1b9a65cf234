"""Mutual information between places on two maps, which stays meaningful when units outnumber objects.

Each object moves to a random point in its unit's cell. That leaves the information as it was, and
lets the nearest-neighbour estimator of Kraskov, Stögbauer and Grassberger use the maps' geometry:

    I = ψ(k) + ψ(n) − ⟨ψ(n_a + 1) + ψ(n_b + 1)⟩

Let ε be the distance from an object to its k-th neighbour, by the largest of the four coordinate
differences. Then n_a and n_b count the other objects nearer than ε on each map alone.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import digamma

from somviz.compute.parallel import kernel
from somviz.compute.sampling import seeded_rows
from somviz.compute.som.lattice import Grid, Lattice, Side

Singles = NDArray[np.float32]

NEIGHBOURS = 5
MOST_OBJECTS = 10_000
RUN = 64  # objects measured at once


def spatial_mutual_information(
    units_a: ArrayLike,
    units_b: ArrayLike,
    side: Side | tuple[int, int] | Lattice,
    *,
    grid: Grid = "square",
    seed: int = 0,
) -> float:
    """Estimates how much an object's place on one map says about its place on another.

    Parameters
    ----------
    units_a, units_b : array-like of shape (objects,)
        Each object's unit on each map. Of more than 10,000 objects, a seeded 10,000 are used.
    side : int, str or (int, int)
        The size of both maps: 16, "10x14" or (10, 14).
    grid : {"square", "hex"}
    seed : int

    Returns
    -------
    float
        In bits, and near 0 if the maps are independent. NaN for five objects or fewer.
    """
    lattice = side if isinstance(side, Lattice) else Lattice.of_side(side, grid)
    a, b = np.asarray(units_a), np.asarray(units_b)
    if a.ndim != 1 or a.shape != b.shape:
        raise ValueError(f"Give one unit per object on each map, not arrays of shapes {a.shape} and {b.shape}.")
    units = np.stack([a, b])
    whole = units.dtype.kind in "iuf" and (units == units.round()).all()
    if not whole or ((units < 0) | (units >= lattice.size)).any():
        raise ValueError(f"The units of a {lattice.title} map are whole numbers from 0 to {lattice.size - 1}.")
    if len(a) <= NEIGHBOURS:
        return np.nan
    places = _places(units[:, seeded_rows(len(a), MOST_OBJECTS, seed)].astype(np.int64), lattice, seed)
    by_a, by_b = np.argsort(places[0]), np.argsort(places[2])
    reach = np.empty(places.shape[1], np.float32)
    reach[by_a] = _kth_distances(places.take(by_a, axis=1))
    near_a = _count_within(places[0, by_a], places[1, by_a], reach[by_a])
    near_b = _count_within(places[2, by_b], places[3, by_b], reach[by_b])
    nats = digamma(NEIGHBOURS) + digamma(len(reach)) - digamma(near_a).mean() - digamma(near_b).mean()
    return max(float(nats / np.log(2)), 0.0)


def _places(units: NDArray[np.int64], lattice: Lattice, seed: int) -> Singles:
    """Returns four rows: the two coordinates on one map, then on the other."""
    first_difference = np.argmax(units[0] != units[1])
    units = units[np.argsort(units[:, first_difference])]  # so that a map gets the same draws as a or as b
    cells = lattice.positions(units).transpose(0, 2, 1)
    # Hexagons give way to rectangles of the same area, which touch the same neighbours.
    within = np.random.default_rng([seed, 1]).random(cells.shape) * lattice.spacing[:, None]
    return (cells + within).reshape(4, -1).astype(np.float32)


@kernel
def _kth_distances(places: Singles) -> Singles:
    """Returns ε for objects in order of their first coordinate, searching both ways until that alone is too far."""
    w, x, y, z = places[0], places[1], places[2], places[3]
    count = len(w)
    reach, gaps = np.empty(count, np.float32), np.empty(RUN, np.float32)
    nearest = np.empty(NEIGHBOURS + 1, np.float32)  # rising, and the object itself is among them
    for i in range(count):
        nearest[:] = np.inf
        wi, xi, yi, zi = w[i], x[i], y[i], z[i]
        low = high = max(i - RUN // 2, 0)
        while True:
            below = wi - w[low - 1] if low else np.inf
            above = w[high] - wi if high < count else np.inf
            limit = nearest[-1]
            if min(below, above) >= limit:
                break
            if below < above:
                start, stop = max(low - RUN, 0), low
                low = start
            else:
                start, stop = high, min(high + RUN, count)
                high = stop
            near = np.int32(0)
            for slot in range(stop - start):
                j = np.uint64(start + slot)
                gaps[slot] = gap = max(max(abs(w[j] - wi), abs(x[j] - xi)), max(abs(y[j] - yi), abs(z[j] - zi)))
                near = np.int32(near + np.int32(gap < limit))  # 32 bits wide, for SIMD
            for slot in range(stop - start if near else 0):
                gap = gaps[slot]
                if gap < nearest[NEIGHBOURS]:
                    for rank in range(NEIGHBOURS + 1):
                        nearest[rank], gap = min(nearest[rank], gap), max(nearest[rank], gap)
        reach[i] = nearest[-1]
    return reach


@kernel
def _count_within(x: Singles, y: Singles, reach: Singles) -> NDArray[np.int64]:
    """Counts, for objects in order of x, those nearer than each one's reach, itself among them."""
    counts = np.empty(len(x), np.int64)
    marks = x[::RUN].copy()
    for i in range(len(x)):
        xi, yi, limit = x[i], y[i], reach[i]
        low = high = i // RUN
        while low and xi - marks[low] < limit:
            low -= 1
        while high < len(marks) and marks[high] - xi < limit:
            high += 1
        near = np.int32(0)
        for j in range(np.uint64(low * RUN), np.uint64(min(high * RUN, len(x)))):
            near = np.int32(near + np.int32(max(abs(x[j] - xi), abs(y[j] - yi)) < limit))
        counts[i] = near
    return counts
