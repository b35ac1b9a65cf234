"""How strongly several descriptors together contradict each object's label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.matrices import Matrix, SparseMatrix
from somviz.compute.parallel import chunks
from somviz.compute.pca import principal_axes
from somviz.compute.scaling.scaler import FITTING_ROWS, fitting_rows

NEIGHBOURS = 15
COMPONENTS = 128
BLOCK_CELLS = 2**20
SHARPNESS = 6
"""A model's weight is its accuracy to this power, so that poor descriptors hardly count."""


class Opinion(NamedTuple):
    """One model's held-out view of each object: some classes, where −1 is none, and the weight that it gives each."""

    classes: Ints
    weights: Floats


def neighbours_space(X: Matrix) -> Matrix:
    """Returns the rows to find neighbours among: of a long and wide dense table, its leading components."""
    if isinstance(X, SparseMatrix) or len(X) <= FITTING_ROWS or X.shape[1] <= 2 * COMPONENTS:
        return X
    return principal_axes(fitting_rows(X), COMPONENTS).project(X, X.dtype)


def neighbours_opinion(classes: Ints) -> Opinion:
    """Returns the vote of each row's neighbours, given their classes, nearest first. Nearer ones count for more."""
    return Opinion(classes, np.broadcast_to(np.arange(1, classes.shape[1] + 1) ** -0.5, classes.shape))


def label_doubts(labels: Ints, opinions: Sequence[Opinion], class_count: int) -> tuple[Floats, Ints]:
    """Returns each object's doubt, and its best other class. The doubt is that class's share less its own class's."""
    rows = np.arange(len(labels))
    shares, total = csr_array((len(labels), class_count)), 0.0
    for classes, weights in opinions:
        weights = np.where(classes >= 0, weights, 0)
        weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        cells = np.repeat(rows, classes.shape[1]), np.maximum(classes, 0).ravel()
        own = csr_array((weights.ravel(), cells), shares.shape)
        trust = max(np.mean(_likeliest(own) == labels), 0.01) ** SHARPNESS
        shares, total = shares + trust * own, total + trust
    of_label = shares[rows, labels]
    # Far below every other class, so that even one with no share is a better rival.
    others = shares - csr_array((np.full(len(labels), 2 * total), (rows, labels)), shares.shape)
    return (others.max(axis=1).toarray() - of_label) / total, _likeliest(others)


def _likeliest(shares: csr_array) -> Ints:
    """Returns the column of each row's largest entry. SciPy's own `argmax` loops over the rows in Python."""
    blocks = chunks(shares.shape[0], BLOCK_CELLS // shares.shape[1] + 1)
    return np.concatenate([shares[rows].toarray().argmax(axis=1) for rows in blocks])


def value_doubts(values: Floats, predictions: Floats) -> Floats:
    """Returns how many standard deviations each value lies from the weighted mean of the rows of `predictions`."""
    fits = 1 - np.mean((predictions - values) ** 2, axis=1) / values.var()
    return np.abs(np.average(predictions, 0, np.maximum(fits, 0.01) ** SHARPNESS) - values) / values.std()
