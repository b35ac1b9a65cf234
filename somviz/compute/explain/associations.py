"""How well the neighbours of an object tell something that is known about it. One list of them serves every column."""

import numpy as np
from scipy.sparse import csr_array

from somviz.compute.knn.points import Floats, Ints


def adjacency(neighbours: Ints) -> csr_array:
    """Returns a square matrix with a 1 for each neighbour of each row. A neighbour of −1 is none."""
    rows, places = np.nonzero(neighbours >= 0)
    return csr_array((np.ones(len(rows)), (rows, neighbours[rows, places])), (len(neighbours),) * 2)


def explained_ranks(graph: csr_array, values: Floats) -> float:
    """Returns the R² of the neighbours' mean rank as a prediction of each known value's rank, or 0 if that is less.

    Ranks keep a few extreme values from deciding it.
    """
    known = ~np.isnan(values)
    rising, ranks = np.sort(values[known]), np.zeros(len(values))
    ranks[known] = np.searchsorted(rising, values[known]) + np.searchsorted(rising, values[known], "right")
    voters = graph @ known.astype(np.float64)
    judged = known & (voters > 0)
    if not judged.any() or not np.ptp(ranks[judged]):
        return np.nan
    errors = (graph @ ranks)[judged] / voters[judged] - ranks[judged]
    return max(0.0, float(1 - np.mean(errors**2) / ranks[judged].var()))


def class_precision(graph: csr_array, members: csr_array) -> tuple[float, float]:
    """Returns the share of a member's neighbours that are in its class, averaged over classes, and its chance level.

    `members` has a 1 for each object and each of its classes. Objects with no class, and classes of one, take no part.
    """
    known = (members.sum(axis=1) > 0).astype(np.float64)
    voters, sizes = graph @ known, members.sum(axis=0)
    shares = (graph @ members).multiply(members).T @ np.divide(1, voters, out=np.zeros(len(voters)), where=voters > 0)
    judged = members.T @ (voters > 0).astype(np.float64)
    counted = (sizes > 1) & (judged > 0)
    if not counted.any() or np.count_nonzero(sizes) < 2:
        return np.nan, np.nan
    return float(np.mean(shares[counted] / judged[counted])), float(np.mean((sizes[counted] - 1) / (known.sum() - 1)))
