"""The ways from D features to d, behind one call. None of them sees a label."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somviz.compute.afn.training import hidden_width, train_on_sample
from somviz.compute.matrices import Matrix
from somviz.compute.parallel import Progress, quiet
from somviz.compute.pca import principal_axes
from somviz.compute.som.reducer import som_layout, train_joined

WIDEST = 128  # columns; maps and networks reduce a wider table's leading components


@dataclass(frozen=True, eq=False)
class Source:
    """Rows to reduce, with the principal components that every reducer and every d shares."""

    X: Matrix
    training: NDArray[np.bool_]
    """The rows that reducers are fitted to."""
    components: NDArray[np.floating]
    """Of all rows, along the leading axes of the training ones."""
    shares: NDArray[np.floating]
    """Of the total variance, on each of those axes."""
    seconds: float
    """That the components took."""

    @classmethod
    def of(
        cls, X: Matrix, count: int, training: NDArray[np.bool_] | None = None, progress: Progress = quiet
    ) -> "Source":
        """Returns the rows with up to `count` components. By default all rows are for training."""
        start, training = time.perf_counter(), np.ones(len(X), bool) if training is None else training
        found = principal_axes(X if training.all() else X[training], count, progress=progress)
        components = found.project(X, np.float32 if X.dtype == np.float32 else np.float64)
        return cls(X, training, components, found.variances / (found.total_variance or 1), time.perf_counter() - start)

    def narrowed(self, d: int) -> tuple[NDArray[np.floating], float]:
        """Returns the rows or, if they are wide, their leading components, and the share of the variance in those."""
        width = max(WIDEST, d)
        if self.X.shape[1] <= width:
            return np.asarray(self.X), 1.0
        leading = self.components[:, :width]
        return np.pad(leading, [(0, 0), (0, width - leading.shape[1])]), float(self.shares[:width].sum())


@dataclass(frozen=True, eq=False)
class Reduction:
    features: Matrix
    """Of all rows."""
    losses: NDArray[np.floating] = field(default_factory=lambda: np.empty(0))
    """The AFN's loss at the start and after each iteration, as a share of the total variance."""
    converged: bool = True
    """False if the AFN was still making headway when it ran out of iterations."""


def _pca(source: Source, d: int, **_: Any) -> Reduction:
    return Reduction(source.components[:, :d])


def _first_columns(source: Source, d: int, **_: Any) -> Reduction:
    return Reduction(source.X[:, :d])


def _som(source: Source, d: int, *, seed: int, lattice: int | None = None, progress: Progress, **_: Any) -> Reduction:
    rows, training = source.narrowed(d)[0], source.training
    layout = som_layout(rows.shape[1], d, lattice)
    if rows.shape != source.X.shape:  # dealt in turn, or the split SOM's first map would get nearly all the variance
        rows = rows.take(np.argsort(np.arange(rows.shape[1]) % len(layout), kind="stable"), axis=1)
    features = np.empty((len(rows), d))
    maps, features[training] = train_joined(rows[training], layout, seed=seed, progress=progress)
    if not training.all():
        features[~training] = maps.transform(rows[~training])
    return Reduction(features)


def _afn(source: Source, d: int, *, seed: int, hidden: int | None = None, progress: Progress, **_: Any) -> Reduction:
    rows, share = source.narrowed(d)
    hidden = hidden or hidden_width(rows.shape[1], d)
    network = train_on_sample(rows[source.training], d, hidden=hidden, seed=seed, progress=progress)
    return Reduction(network.encode(rows), 1 - share + share * network.losses, network.converged)


@dataclass(frozen=True)
class Reducer:
    """All that a study, its pages and its figures know of one way to reduce."""

    title: str
    reduce: Callable[..., Reduction]
    """Called with a `Source` and d, and with `progress` and its `options` as keywords."""
    cost: float
    """Its rough share of a study's time, for each fit."""
    options: tuple[str, ...] = ()
    nested: bool = False
    """The features for a smaller d are the first of those for a larger, so one fit serves a whole curve."""
    needs_axes: bool = True


REDUCERS = {
    "pca": Reducer("PCA", _pca, 2, nested=True),
    "som": Reducer("SOM", _som, 0.3, ("seed", "lattice")),
    "afn": Reducer("AFN", _afn, 1, ("seed", "hidden")),
    "first": Reducer("First columns", _first_columns, 1, nested=True, needs_axes=False),
}


def fit_reducer(X: Matrix, method: str, d: int, *, progress: Progress = quiet, **options: Any) -> Reduction:
    """Fits one of `REDUCERS` to all rows of X, for any d from 1 to the number of columns.

    The SOM and the AFN take a `seed`. `lattice` is the side of the SOM's lattice or, above `LARGEST_LATTICE`,
    of each map of the split SOM. `hidden` is the width of the AFN's tanh layers. Each ignores the other's.
    """
    if X.ndim != 2 or not len(X) or not 1 <= d <= X.shape[1]:
        raise ValueError(f"A table of shape {X.shape} cannot be reduced to {d} features.")
    if not (reducer := REDUCERS.get(method)):
        raise ValueError(f"There is no method {method!r}. Choose from {', '.join(REDUCERS)}.")
    source = Source(X, np.ones(len(X), bool), np.empty((len(X), 0)), np.empty(0), 0)
    if reducer.needs_axes:
        source = Source.of(X, d if reducer.nested else max(WIDEST, d))
    return reducer.reduce(source, d, progress=progress, **options)
