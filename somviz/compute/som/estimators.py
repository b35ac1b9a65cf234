"""The maps as scikit-learn estimators. They take the values as given, NaN for a missing one, and never scale them."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from somviz.compute.som.lattice import Grid, Lattice, Side, map_lattices
from somviz.compute.som.reducer import SIDES, split_layout, train_joined
from somviz.compute.som.search import nearest_units
from somviz.compute.som.trainer import train_maps
from somviz.compute.som.tree import train_tree

RandomState = int | np.random.RandomState | None
FLOATS = (np.float64, np.float32)


class _MapEstimator(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _rows(self, X: ArrayLike, *, fitted: bool) -> np.ndarray:
        if fitted:
            check_is_fitted(self)
        return validate_data(self, X, dtype=FLOATS, reset=not fitted, ensure_all_finite=False)  # checked as it is read


class TreeSOM(_MapEstimator):
    """Self-organizing maps of several sizes, each started from a smaller one.

    Parameters
    ----------
    sides : sequence of int, str or (int, int)
        A map for each: 16 for 16×16, and "10x14" or (10, 14) for 10 rows of 14.
    random_state : int, RandomState or None
    grid : {"square", "hex"}

    Attributes
    ----------
    codebooks_ : dict of ndarray
        By side, 16 or "10x14": a row for each unit, numbered `row * columns + column`.
    units_ : dict of ndarray
        By side: the exact nearest unit of each row of X.
    """

    def __init__(
        self,
        sides: Sequence[Side | tuple[int, int]] = (4, 16, 64),
        random_state: RandomState = 0,
        grid: Grid = "square",
    ) -> None:
        self.sides = sides
        self.random_state = random_state
        self.grid = grid

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Trains the maps on the rows of X.

        Parameters
        ----------
        X : array of shape (n, D)
        y : ignored

        Returns
        -------
        self
        """
        lattices = map_lattices(self.sides, self.grid)
        maps = train_tree(self._rows(X, fitted=False), lattices, seed=_seed(self.random_state))
        self.codebooks_ = {lattice.side: trained.codebook for lattice, trained in maps.items()}
        self.units_ = {lattice.side: trained.units for lattice, trained in maps.items()}
        return self

    def predict(self, X: ArrayLike, side: Side | tuple[int, int] | None = None) -> np.ndarray:
        """Returns the exact nearest unit of each row of X.

        Parameters
        ----------
        X : array of shape (n, D)
        side : optional
            The map. By default, the largest.

        Returns
        -------
        ndarray of shape (n,)
        """
        rows = self._rows(X, fitted=True)
        lattice = Lattice.of_side([*self.codebooks_][-1] if side is None else side, self.grid)
        if lattice.side not in self.codebooks_:
            raise ValueError(f"No map has side {side}. The sides are {tuple(self.codebooks_)}.")
        return nearest_units(rows, self.codebooks_[lattice.side], lattice)


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _MapEstimator):
    """A self-organizing map on a lattice of the given shape, whose positions serve as features.

    Parameters
    ----------
    shape : tuple of int
        The units along each of 1 to 6 axes.
    random_state : int, RandomState or None
    grid : {"square", "hex"}
        A hexagonal lattice has two axes.

    Attributes
    ----------
    codebook_ : ndarray of shape (units, columns)
        The units' vectors, in C order.
    positions_ : ndarray of shape (units, axes)
        Where each unit lies along each axis, with neighbours 1 apart.
    units_ : ndarray of shape (objects,)
        The exact nearest unit of each row of X.
    """

    def __init__(
        self, shape: tuple[int, ...] = (15, 15, 15), random_state: RandomState = 0, grid: Grid = "square"
    ) -> None:
        self.shape = shape
        self.random_state = random_state
        self.grid = grid

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Trains the map on the rows of X.

        Parameters
        ----------
        X : array of shape (n, D)
        y : ignored

        Returns
        -------
        self
        """
        lattice = Lattice.checked(self.shape, self.grid)
        (trained,) = train_maps(self._rows(X, fitted=False), [lattice], seed=_seed(self.random_state), as_features=True)
        self.lattice_, self.codebook_, self.units_ = lattice, trained.codebook, trained.units
        self.positions_, self._n_features_out = lattice.positions(), len(lattice.shape)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Returns the exact nearest unit of each row of X.

        Parameters
        ----------
        X : array of shape (n, D)

        Returns
        -------
        ndarray of shape (n,)
        """
        return nearest_units(self._rows(X, fitted=True), self.codebook_, self.lattice_)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Returns the position of the unit of each row of X.

        Parameters
        ----------
        X : array of shape (n, D)

        Returns
        -------
        ndarray of shape (n, d)
        """
        units = self.predict(X)
        return self.positions_[units]

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        """Trains the map, and returns the position of the unit of each row of X.

        Parameters
        ----------
        X : array of shape (n, D)
        y : ignored

        Returns
        -------
        ndarray of shape (n, d)
        """
        return self.fit(X).positions_[self.units_]


class SplitSOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _MapEstimator):
    """The approximation to a SOM of many dimensions: groups of columns, each on a square map of its own.

    Parameters
    ----------
    n_components : int
        How many features to make: the coordinates on all the maps. If it is odd, the last map is a chain.
    side : int
        Of each map, so that a feature runs from 0 to `side` − 1.
    random_state : int, RandomState or None

    Attributes
    ----------
    n_components_ : int
        `n_components`, capped at the number of columns.
    maps_ : JoinedMaps
        Each map's columns, lattice and codebook.
    """

    def __init__(self, n_components: int = 6, side: int = SIDES[2], random_state: RandomState = 0) -> None:
        self.n_components = n_components
        self.side = side
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Trains the maps on the rows of X.

        Parameters
        ----------
        X : array of shape (n, D)
        y : ignored

        Returns
        -------
        self
        """
        self.fit_transform(X)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Returns the coordinates of each row's unit on each map.

        Parameters
        ----------
        X : array of shape (n, D)

        Returns
        -------
        ndarray of shape (n, d)
        """
        rows = self._rows(X, fitted=True)
        return self.maps_.transform(rows)

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        """Trains the maps, and returns the coordinates of each row's unit on each.

        Parameters
        ----------
        X : array of shape (n, D)
        y : ignored

        Returns
        -------
        ndarray of shape (n, d)
        """
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        check_scalar(self.side, "side", Integral, min_val=1)
        rows = self._rows(X, fitted=False)
        self.n_components_ = self._n_features_out = min(self.n_components, rows.shape[1])
        layout = split_layout(rows.shape[1], self.n_components_, self.side)
        self.maps_, features = train_joined(rows, layout, seed=_seed(self.random_state))
        return features


def _seed(random_state: RandomState) -> int:
    """Returns a seed. A whole number is its own, so that an estimator repeats a study's maps."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
