"""What a sample of the values says about whether the rows of two tables are the same objects."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somviz.model import Descriptor, Labelling

SAMPLED_ROWS = 500
_SAMPLED_COLUMNS = 512
_FEWEST_ROWS = 60
_MOST_TABLES = 20


def sampled(values: Any, rows: NDArray[np.integer]) -> np.ma.MaskedArray:
    """Returns these rows of up to 512 evenly spaced columns of a dense or sparse matrix, with the gaps masked."""
    picked = values[np.ix_(rows, np.arange(0, values.shape[1], -(-values.shape[1] // _SAMPLED_COLUMNS)))]
    return np.ma.masked_invalid(np.asarray(picked.toarray() if hasattr(picked, "toarray") else picked, np.float64))


def standardised(values: Any, rows: NDArray[np.integer]) -> NDArray[np.float64]:
    """Returns the same sample standardised, with the gaps at the mean."""
    sample = sampled(values, rows)
    with np.errstate(all="ignore"):
        return np.asarray(((sample - sample.mean(axis=0)) / sample.std(axis=0)).filled(0))


def squared_distances(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns the squared distance from each row of `a` to each row of `b`."""
    return np.asarray((a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T)


def agreement(a: NDArray[np.float64], b: NDArray[np.float64], among: NDArray[np.bool_]) -> float:
    """Returns by how many standard errors each row's nearest neighbour by the distances `a` is near by `b` too.

    `among[i, j]` says whether row j may be the neighbour of row i.
    """
    choices = among.sum(axis=1)
    chosen = np.take_along_axis(b, np.where(among, a, np.inf).argmin(axis=1)[:, None], axis=1)
    ranks = (((b < chosen) + 0.5 * (b == chosen)) * among).sum(axis=1)[choices > 1] / choices[choices > 1]
    return float((0.5 - ranks).sum() * np.sqrt(12 / max(len(ranks), 1)))


def unrelated(descriptors: Sequence[Descriptor], target: Labelling | None) -> list[int]:
    """Returns the places of the descriptors whose rows may be in another order than those of all the others.

    Such a one shares no neighbours with them. Following the classes clears it, unless those lie in sorted runs,
    inside which rows can be shuffled unseen.
    """
    count, descriptors = descriptors[0].values.shape[0], descriptors[:_MOST_TABLES]
    if count < _FEWEST_ROWS or len(descriptors) < 2:
        return []
    classes = np.full(count, -1)
    if target and not target.overlapping and target.sizes.mean() >= 10:
        classes[target.members] = np.repeat(np.arange(len(target.classes)), target.sizes)
    shuffled = np.random.default_rng(0).permutation(count)
    # Of many classes, a few with enough objects each say more than all with one or two.
    rows = shuffled[classes[shuffled] < 25][:SAMPLED_ROWS]
    distances = [squared_distances(*[standardised(one.values, rows)] * 2) for one in descriptors]
    others, same = ~np.eye(len(rows), dtype=bool), classes[rows, None] == classes[rows]
    related = set()
    for (i, a), (j, b) in combinations(enumerate(distances), 2):
        if max(agreement(a, b, same & others), agreement(b, a, same & others)) > 3:
            related |= {i, j}
    if np.count_nonzero(np.diff(classes)) > 2 * (classes.max() + 1):
        related |= {i for i, one in enumerate(distances) if agreement(one, ~same * 1.0, others) > 2}
    return [place for place in range(len(descriptors)) if place not in related]
