"""The three ways from D features to d, behind one call. None of them sees a label."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from somviz.compute.afn.training import hidden_width, train_on_sample
from somviz.compute.parallel import Progress, quiet
from somviz.compute.pca import principal_axes
from somviz.compute.som.reducer import LARGEST_LATTICE, som_layout, train_joined

__all__ = ["LARGEST_LATTICE", "Reducer", "fit_reducer"]


@dataclass(frozen=True, eq=False)
class Reducer:
    features: np.ndarray
    """Of the rows that it was fitted on, in float64 and of shape (n, d)."""
    _columns: int
    _encode: Callable[[np.ndarray], np.ndarray]
    losses: np.ndarray = field(default_factory=lambda: np.empty(0))
    """The AFN's loss at the start and after each iteration, as a share of the total variance."""
    converged: bool = True
    """False if the AFN was still making headway when it ran out of iterations."""

    def transform(self, X: np.ndarray) -> np.ndarray:
        """The features of other rows, which must be scaled as the fitted ones were."""
        if X.ndim != 2 or X.shape[1] != self._columns:
            raise ValueError(f"Expected a table of {self._columns} columns, not one of shape {X.shape}.")
        return self._encode(X)


def fit_reducer(
    X: np.ndarray,
    method: str,
    d: int,
    *,
    seed: int,
    lattice: int | None = None,
    hidden: int | None = None,
    progress: Progress = quiet,
) -> Reducer:
    """Fit `pca`, `som` or `afn` to the rows of X, for any d from 1 to the number of columns.

    `lattice` is the side of the SOM's lattice or, above `LARGEST_LATTICE`, of each map of the split
    SOM. `hidden` is the width of the AFN's tanh layers. A method ignores the other's setting.
    """
    if X.ndim != 2 or not len(X) or not 1 <= d <= X.shape[1]:
        raise ValueError(f"A table of shape {X.shape} cannot be reduced to {d} features.")
    columns = X.shape[1]
    if method == "pca":
        axes = principal_axes(X, d, progress=progress)
        return Reducer(axes.project(X), columns, axes.project)
    if method == "som":
        maps, features = train_joined(X, som_layout(columns, d, lattice), seed=seed, progress=progress)
        return Reducer(features, columns, maps.transform)
    if method == "afn":
        hidden = hidden_width(columns, d) if hidden is None else hidden
        network = train_on_sample(X, d, hidden=hidden, seed=seed, progress=progress)
        return Reducer(network.encode(X), columns, network.encode, network.losses, network.converged)
    raise ValueError(f"There is no method {method!r}. Choose from pca, som, afn.")
