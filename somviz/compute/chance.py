"""The mean entropy, in bits, of a class drawn at random from the objects on a map.

`hits` counts all objects per unit. A class is drawn without replacement.
"""

from collections.abc import Callable

import numpy as np

from somviz.compute.entropies import Floats, Ints, entropy_from_sums
from somviz.compute.parallel import kernel

STANDARD_ERROR = 0.002  # of a sampled mean, as a share of the greatest entropy
FEWEST_DRAWS = 8
FEWEST_OBJECTS = 512  # over all draws; with fewer, the standard error is itself a poor estimate
MOST_OBJECTS = 40_000  # enough on any map, since one draw of n objects has a deviation below about 0.5 / √n


def expected_entropies(hits: Ints, sizes: Ints) -> Floats:
    """Returns exactly E[H] = log₂ n − Σ E[n_i log₂ n_i] / n for each size n, since each n_i is hypergeometric."""
    counts, repeats = np.unique(hits[hits > 0], return_counts=True)
    distinct, places = np.unique(sizes, return_inverse=True)
    return entropy_from_sums(distinct, _expected_sums(counts, repeats, distinct, int(hits.sum())))[places]


@kernel
def _expected_sums(counts: Ints, repeats: Ints, sizes: Ints, objects: int) -> Floats:
    sums = np.zeros(len(sizes))
    for i in range(len(sizes)):
        for j in range(len(counts)):
            sums[i] += repeats[j] * _expected_n_log_n(counts[j], sizes[i], objects)
    return sums


@kernel
def _expected_n_log_n(count: int, size: int, objects: int) -> float:
    """E[n log₂ n], where n of the `count` objects on a unit are among the `size` drawn.

    Walks both ways from the mode, by P(n + 1) / P(n) = (count − n)(size − n) / ((n + 1)(rest + n + 1)).
    """
    rest = objects - count - size
    mode = float((count + 1) * (size + 1) // (objects + 2))
    mass = total = 0.0
    n, p = mode, 1.0
    while p > 1e-20:
        mass += p
        total += p * n * np.log2(max(n, 1.0))
        p *= (count - n) * (size - n) / ((n + 1) * (rest + n + 1))
        n += 1
    n, p = mode, 1.0
    while p > 1e-20:
        p *= n * (rest + n) / ((count - n + 1) * (size - n + 1))
        n -= 1
        mass += p
        total += p * n * np.log2(max(n, 1.0))
    return total / mass


def rungs_around(sizes: Ints, objects: int) -> Ints:
    """Returns the sizes at which to sample, so as to interpolate at `sizes`.

    They come from a fixed ladder 1, 2, 3, 4, 6, 8, 11, 16, …, so that many classes share a few
    samples, and no class's chance depends on which others are asked about.
    """
    ladder = np.unique(np.minimum(np.round(2 ** np.arange(0, np.log2(objects) + 1, 0.5)), objects)).astype(np.int64)
    below, above = np.searchsorted(ladder, sizes, "right") - 1, np.searchsorted(ladder, sizes, "left")
    return ladder[np.union1d(below, above)]


def sample_convolved_entropy(
    units: Ints, size: int, entropies: Callable[[Ints, Ints], Floats], unit_count: int, seed: int
) -> float:
    """Returns the mean convolved entropy of `size` of the `units`, drawn until its standard error is small."""
    rng = np.random.default_rng([seed, size])
    goal = STANDARD_ERROR * np.log2(unit_count)
    if size == len(units):
        return float(entropies(units, np.array([0, size]))[0])
    most = -(-MOST_OBJECTS // size)
    wanted = min(max(FEWEST_DRAWS, FEWEST_OBJECTS // size), most)
    bits = np.empty(0)
    while len(bits) < wanted:
        drawn = _draw(units, size, wanted - len(bits), rng)
        bits = np.append(bits, entropies(drawn, np.arange(0, len(drawn) + 1, size)))
        if len(bits) < most:
            wanted = min(int(bits.var(ddof=1) / goal**2) + 1, most)
    return float(bits.mean())


def _draw(units: Ints, size: int, draws: int, rng: np.random.Generator) -> Ints:
    """Returns `draws` random classes end to end. Like hands of cards, several are dealt from one shuffle."""
    hands = min(draws, len(units) // size)
    deals = [rng.choice(len(units), hands * size, replace=False) for _ in range(0, draws, hands)]
    return units[np.concatenate(deals)[: draws * size]]
