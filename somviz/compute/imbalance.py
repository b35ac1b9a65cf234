"""Measures how much of one descriptor another holds: by their neighbours, and by a linear fit."""

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from somviz.compute.knn.distances import measure, space_of
from somviz.compute.matrices import Matrix
from somviz.compute.parallel import Progress, all_cores, quiet
from somviz.compute.sampling import seeded_rows

Floats = NDArray[np.floating]
Ints = NDArray[np.int64]

FEWEST_OBJECTS = 20
_QUERIES = 600
_MOST_FITTED = 512  # columns
_TIE = 1e-4  # of a squared distance: rounding must not break the ties of discrete data
_PARTNERS = 8
_FEWEST_TELLING = 12  # queries, in effect, that can tell a neighbour from a stranger


def containment(forms: list[list[Matrix]], groups: Ints, progress: Progress = quiet) -> tuple[Floats, Floats]:
    """Returns two matrices with an entry from each descriptor to each: the information imbalance, and the linear share.

    Each descriptor comes in one or more `forms`, and the pair of forms with the least imbalance counts. Objects of
    one of the `groups` are not each other's neighbours.
    """
    queries = seeded_rows(len(groups), _QUERIES, 0)
    groups = groups if 2 * np.bincount(groups).max() < len(groups) else np.arange(len(groups))
    allowed, starts = groups[queries, None] != groups, np.cumsum([0, *map(len, forms)])[:-1]

    def neighbourhoods(features: Matrix) -> Neighbourhoods:
        space = [space_of(features)]
        return Neighbourhoods(measure(space, space, queries).squares[0], allowed)

    with all_cores() as cores:
        spaces = cores.map(neighbourhoods, [form for own in forms for form in own], progress)
        by_form = np.column_stack(cores.map(lambda space: space.imbalances(spaces), spaces))
        columns = [_standardised(own[0]) if own[0].shape[1] <= _MOST_FITTED else None for own in forms]
        linear = np.array(cores.map(lambda source: _linear_shares(source, columns), columns))
    return np.fmin.reduceat(np.fmin.reduceat(by_form, starts, axis=0), starts, axis=1), linear


class Neighbourhoods:
    """The nearest neighbour of some objects in one space, and the rank that any other object has there."""

    def __init__(self, squares: Floats, allowed: NDArray[np.bool_]) -> None:
        """`squares` holds the squared distances from each query to all objects, of which it may see the `allowed`."""
        self._squares = np.where(allowed, squares, np.inf).astype(np.float32)
        self._sorted = np.sort(self._squares, axis=1)
        self._slack = 1e-6 * float(np.median(self._sorted[:, : allowed.shape[1] // 2]))  # no group is half of all
        rng = np.random.default_rng(0)
        # Ties are drawn at random, since rows are often sorted by class.
        self.nearest = np.where(self._squares <= self._sorted[:, :1], rng.random(allowed.shape, np.float32), 2).argmin(
            axis=1
        )
        strangers = rng.integers(allowed.shape[1], size=(len(allowed), _PARTNERS))
        ranks = self._ranks(strangers)[np.take_along_axis(allowed, strangers, 1)]
        # Where nearly all objects are equal, any neighbour is likely to be a nearest one.
        self._by_chance = (
            ranks.mean() if np.sum(ranks) ** 2 > _PARTNERS * _FEWEST_TELLING * np.sum(ranks**2) else np.nan
        )

    def _ranks(self, objects: Ints) -> Ints:
        """Counts, for each query, the objects that are clearly nearer to it than each of these."""
        limits = np.take_along_axis(self._squares, objects, 1) * (1 - _TIE) - self._slack
        return np.array([row.searchsorted(limit) for row, limit in zip(self._sorted, limits, strict=True)])

    def imbalances(self, sources: "list[Neighbourhoods]") -> Floats:
        """Returns the information imbalance from each source to this space: near 0 if it holds all of this one.

        That is the mean rank here of the source's nearest neighbours, over that of random objects. Without ties,
        it is the measure of Glielmo and others (PNAS Nexus, 2022).
        """
        ranks = self._ranks(np.column_stack([source.nearest for source in sources])).mean(axis=0)
        return ranks / self._by_chance


def _linear_shares(source: Floats | None, targets: list[Floats | None]) -> Floats:
    """Returns the share of each target that is a linear function of the source, or NaN if rows are too few to tell.

    It is the mean of its columns' adjusted R². A few columns of a wide table are held by it, although they hardly
    move its neighbours.
    """
    shares = np.full(len(targets), np.nan)
    if source is None or not 0 < source.shape[1] <= len(source) / 2 - 5:
        return shares
    strengths, axes = scipy.linalg.eigh(source.T @ source)
    kept = strengths > 1e-10 * strengths[-1]
    basis = source @ (axes[:, kept] / np.sqrt(strengths[kept]))
    for place, target in enumerate(targets):
        if target is not None and target.size:
            left = 1 - np.sum((basis.T @ target) ** 2, axis=0).mean()
            shares[place] = 1 - left * (len(source) - 1) / (len(source) - 1 - kept.sum())
    return shares


def _standardised(values: Matrix) -> Floats:
    """Returns the varying columns, each centred and of length 1."""
    centred = np.array(values, np.float64)
    centred /= np.abs(centred).max(initial=0) or 1  # so that no square overflows
    centred -= centred.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    varies = lengths > 1e-12 * lengths.max(initial=0)
    return centred[:, varies] / lengths[varies]
