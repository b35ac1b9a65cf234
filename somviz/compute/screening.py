"""A short list of columns, for data that is too wide to try them all."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.parallel import all_cores, chunks
from somviz.compute.scaling import fit_scaler

BINS = 4
BLOCK_COLUMNS = 256


def screen_columns(X: NDArray[np.floating], rows: Ints, classes: Ints, count: int) -> Ints:
    """At most `count` columns that vary, in rising order. Row `rows[i]` is a member of `classes[i]`.

    They are taken one by one, by their bearing on the classes times the share of their variance that
    those already taken leave unexplained. So near copies of one good column do not fill the list.
    """
    scaler = fit_scaler(X, "standard")
    varying = np.flatnonzero(~scaler.profile.constant)
    if len(varying) <= count:
        return varying
    standard = scaler.apply(X).astype(np.float64, copy=False)
    membership = csr_array(
        (np.ones(len(rows)), (np.unique(classes, return_inverse=True)[1], rows)), (len(set(classes)), len(X))
    )
    with all_cores() as cores:
        blocks = chunks(len(varying), BLOCK_COLUMNS)
        bearing = np.concatenate(cores.map(lambda block: _bearing(standard[:, block], membership), blocks))
        return np.sort(varying[_take_in_turn(standard, bearing, count)])


def _bearing(X: Floats, membership: csr_array) -> Floats:
    """χ² of the classes against each column's quartiles and mean, above what chance gives, which catches bends too."""
    sizes = membership.sum(axis=1)[:, None]
    edges = [*np.quantile(X, np.arange(1, BINS) / BINS, axis=0), X.mean(axis=0)]  # the mean splits a sparse column
    bins = np.sum([edge < X for edge in edges], axis=0)
    excess = np.zeros(X.shape[1])
    for number in range(len(edges) + 1):
        inside = (bins == number).astype(np.float64)
        share = inside.mean(axis=0)
        expected = sizes * np.where(share > 0, share, 1)
        squares = (membership @ inside - expected) ** 2 / expected - (1 - share) * (1 - sizes / len(X))
        excess += np.where(share > 0, squares.sum(axis=0), 0)
    return np.maximum(excess, 0) + 1e-9


def _take_in_turn(standard: Floats, bearing: Floats, count: int) -> Ints:
    """A pivoted Cholesky factorisation of the correlations, with a ridge so that few rows do not use up the rank."""
    ridge = 0.01
    factors, unexplained = np.zeros((count, len(bearing))), np.ones(len(bearing))
    taken = np.empty(count, np.int64)
    for turn in range(count):
        merit = bearing * unexplained
        merit[taken[:turn]] = -np.inf
        column = taken[turn] = np.argmax(merit)
        left = standard[:, column] @ standard / len(standard) - factors[:turn, column] @ factors[:turn]
        factors[turn] = left / np.sqrt(unexplained[column] + ridge)
        unexplained = np.maximum(unexplained - factors[turn] ** 2, 0)
    return taken
