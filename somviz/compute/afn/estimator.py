"""The network as a scikit-learn transformer."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from somviz.compute.afn.network import Floats
from somviz.compute.afn.training import train_afn

DTYPES = [np.float64, np.float32]


class Autoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An auto-associative network of layers D–x–d–x–D, trained by L-BFGS. It never reconstructs worse than PCA.

    Parameters
    ----------
    n_components : d, the number of features to make. It is capped at the number of columns.
    hidden : x, the width of the two tanh layers.
    random_state : the seed of the first weights.

    Attributes
    ----------
    network_ : the trained network.
    n_components_ : d, after the cap.
    loss_curve_ : the loss at the start and after each iteration, as a share of the total variance.
    converged_ : False if the loss was still falling at the last iteration allowed.
    """

    def __init__(self, n_components: int = 2, hidden: int = 20, random_state: Any = 0) -> None:
        self.n_components = n_components
        self.hidden = hidden
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Trains the network to give back the rows of X.

        Parameters
        ----------
        X : array of shape (n, D)
        y : ignored

        Returns
        -------
        self
        """
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        check_scalar(self.hidden, "hidden", Integral, min_val=1)
        rows = validate_data(self, X, dtype=DTYPES)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        self.n_components_ = self._n_features_out = min(self.n_components, rows.shape[1])
        self.network_ = train_afn(rows, self.n_components_, hidden=self.hidden, seed=int(seed))
        self.loss_curve_, self.converged_ = self.network_.losses, self.network_.converged
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Returns the values of the middle layer.

        Parameters
        ----------
        X : array of shape (n, D)

        Returns
        -------
        ndarray of shape (n, d)
        """
        check_is_fitted(self)
        return self.network_.encode(validate_data(self, X, dtype=DTYPES, reset=False))

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Returns the output for these values of the middle layer.

        Parameters
        ----------
        X : array of shape (n, d)

        Returns
        -------
        ndarray of shape (n, D)
        """
        check_is_fitted(self)
        features = check_array(X, dtype=DTYPES)
        if features.shape[1] != self.n_components_:
            raise ValueError(f"X has {features.shape[1]} features, but the middle layer has {self.n_components_}.")
        return self.network_.decode(features)
