"""The maps as scikit-learn estimators. They take the values as given, and never scale them."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from somviz.compute.som.lattice import Lattice
from somviz.compute.som.reducer import SIDES, split_layout, train_joined
from somviz.compute.som.search import nearest_units
from somviz.compute.som.trainer import train_maps
from somviz.compute.som.tree import train_tree

RandomState = int | np.random.RandomState | None
FLOATS = (np.float64, np.float32)


class TreeSOM(BaseEstimator):
    """Square self-organizing maps of several sides, each started from a smaller one.

    After `fit`, `codebooks_[side]` has a row for each unit, numbered `row * side + column`, and
    `units_[side]` holds the exact nearest unit of each row of X.
    """

    def __init__(self, sides: tuple[int, ...] = (4, 16, 64), random_state: RandomState = 0) -> None:
        self.sides = sides
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        rows = validate_data(self, X, dtype=FLOATS, ensure_all_finite=False)  # the trainer checks as it reads
        maps = train_tree(rows, self.sides, seed=_seed(self.random_state))
        self.codebooks_ = {side: trained.codebook for side, trained in maps.items()}
        self.units_ = {side: trained.units for side, trained in maps.items()}
        return self

    def predict(self, X: ArrayLike, side: int | None = None) -> np.ndarray:
        """The exact nearest unit of each row, by default on the largest map."""
        check_is_fitted(self)
        side = max(self.codebooks_) if side is None else side
        if side not in self.codebooks_:
            raise ValueError(f"No map has side {side}. The sides are {tuple(self.codebooks_)}.")
        rows = validate_data(self, X, dtype=FLOATS, reset=False)
        return nearest_units(rows, self.codebooks_[side], Lattice((side, side)))


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A self-organizing map on a lattice of the given shape, whose coordinates serve as features.

    After `fit`, `codebook_` has a row for each unit, in C order, and `units_` holds the exact nearest
    unit of each row of X.
    """

    def __init__(self, shape: tuple[int, ...] = (15, 15, 15), random_state: RandomState = 0) -> None:
        self.shape = shape
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        lattice = Lattice.checked(self.shape)
        rows = validate_data(self, X, dtype=FLOATS)
        (trained,) = train_maps(rows, [lattice], seed=_seed(self.random_state), as_features=True)
        self.lattice_, self.codebook_, self.units_ = lattice, trained.codebook, trained.units
        self._n_features_out = len(lattice.shape)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The exact nearest unit of each row."""
        check_is_fitted(self)
        return nearest_units(validate_data(self, X, dtype=FLOATS, reset=False), self.codebook_, self.lattice_)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The lattice coordinates of each row's unit."""
        units = self.predict(X)
        return self.lattice_.coordinates(units).astype(np.float64)

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        return self.fit(X).lattice_.coordinates(self.units_).astype(np.float64)


class SplitSOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The approximation to a SOM of many dimensions: groups of columns, each on a square map of its own.

    The features are the coordinates on all the maps, each from 0 to `side` − 1. If `n_components` is
    odd, the last map is a chain. After `fit`, `n_components_` is that number capped at the number of
    columns, and `maps_` holds each map's columns, lattice and codebook.
    """

    def __init__(self, n_components: int = 6, side: int = SIDES[2], random_state: RandomState = 0) -> None:
        self.n_components = n_components
        self.side = side
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The coordinates of each row's unit on each map."""
        check_is_fitted(self)
        return self.maps_.transform(validate_data(self, X, dtype=FLOATS, reset=False))

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        check_scalar(self.side, "side", Integral, min_val=1)
        rows = validate_data(self, X, dtype=FLOATS)
        self.n_components_ = self._n_features_out = min(self.n_components, rows.shape[1])
        layout = split_layout(rows.shape[1], self.n_components_, self.side)
        self.maps_, features = train_joined(rows, layout, seed=_seed(self.random_state))
        return features


def _seed(random_state: RandomState) -> int:
    """A whole number is its own seed, so that an estimator repeats a study's maps."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
