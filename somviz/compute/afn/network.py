"""A trained network, and the two functions f and g that it computes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from somviz.compute.parallel import all_cores, chunks

Floats = NDArray[np.floating]

CHUNK_CELLS = 2**18


class Weights(NamedTuple):
    """All weights before the output layer, with a row for each unit that they lead to."""

    first: Floats
    """(x + d, D + 1): from the input and a bias to the first tanh layer, then the skip weights to the middle."""
    second: Floats
    """(d, x): from the first tanh layer to the middle."""
    third: Floats
    """(x, d + 1): from the middle and a bias to the second tanh layer."""


@dataclass(frozen=True, eq=False)
class Network:
    mean: Floats
    weights: Weights
    output: Floats
    """(x + d + 1, D): from the second tanh layer, the middle and a bias to the output."""
    losses: Floats
    """The loss at the start and after each iteration, as a share of the total variance."""
    converged: bool
    """False if training was still making headway when it ran out of iterations."""

    def encode(self, X: Floats) -> Floats:
        """z = f(y) = W₂ tanh(W₁ y + b₁) + S₁ y + b₂, for each centred row y."""
        first, second, _ = self.weights
        hidden = second.shape[1]

        def f(rows: Floats) -> Floats:
            sums = (rows - self.mean) @ first[:, :-1].T + first[:, -1]
            return np.tanh(sums[:, :hidden]) @ second.T + sums[:, hidden:]

        return self._in_chunks(f, X)

    def decode(self, Z: Floats) -> Floats:
        """g(z) = W₄ tanh(W₃ z + b₃) + S₂ z + b₄, for each row z, with the mean put back."""
        return self._in_chunks(lambda rows: self.last_layer(rows) @ self.output + self.mean, Z)

    def last_layer(self, Z: Floats) -> Floats:
        """All that the output is a weighted sum of: tanh(W₃ z + b₃), z and 1."""
        middle = np.column_stack([Z, np.ones(len(Z))])
        return np.hstack([np.tanh(middle @ self.weights.third.T), middle])

    def _in_chunks(self, function: Callable[[Floats], Floats], X: Floats) -> Floats:
        pieces = chunks(max(len(X), 1), max(64, CHUNK_CELLS // max(self.output.shape)))
        with all_cores() as cores:
            return np.vstack(cores.map(lambda rows: function(X[rows]), pieces))
