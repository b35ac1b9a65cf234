"""The squared error E = Σ ‖y − g(f(y))‖² and its gradient, by backpropagation in float32.

The output layer is linear, so for any other weights its best values come from least squares. They
are solved for at each step (variable projection), which leaves L-BFGS a much easier problem. Since E
is flat in them there, the gradient in the other weights is that of ordinary backpropagation.
"""

from functools import reduce

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

from somviz.compute.afn.network import Floats, Weights
from somviz.compute.parallel import Cores, kernel, kernel_with

Singles = NDArray[np.float32]

RIDGE = 5e-4  # on the weights out of the second tanh layer, whose units are close to linearly dependent
SKIP_RIDGE = 1e-7
BLOCK_WORK = 3_000_000  # objects × weights: enough to be worth handing to a thread


def ridges(hidden: int, d: int) -> Floats:
    """λ for each unit that feeds the output. The loss has the term λ ‖v‖² for that unit's weights v."""
    return np.repeat([RIDGE, SKIP_RIDGE], [hidden, d + 1])


class Objective:
    """The loss, as a share of Σ ‖y‖², and its gradient, as a function of the packed weights."""

    def __init__(self, Y: Floats, hidden: int, d: int, cores: Cores) -> None:
        objects, columns = Y.shape
        self._shapes = [(hidden + d, columns + 1), (d, hidden), (hidden, d + 1)]
        self._ends = np.cumsum([0] + [rows * width for rows, width in self._shapes]).tolist()
        work = objects * (hidden + d) * (columns + hidden)
        blocks = min(max(1, 2 * round(work / BLOCK_WORK / 3)), objects)  # an even number, to share out well
        self._blocks = [_Block(part, hidden, d) for part in np.array_split(Y, blocks)]
        self._ridges = np.diag(objects * ridges(hidden, d))
        self._total = float(np.square(Y).sum())
        self._cores = cores

    @staticmethod
    def pack(weights: Weights) -> Singles:
        return np.concatenate(weights, axis=None, dtype=np.float32)

    def unpack(self, packed: Floats) -> Weights:
        return Weights(*(packed[self._ends[i] : self._ends[i + 1]].reshape(self._shapes[i]) for i in range(3)))

    def __call__(self, packed: Singles) -> tuple[float, Singles]:
        weights = self.unpack(packed)
        grams, crosses = zip(*self._cores.map(lambda block: block.forward(weights), self._blocks), strict=True)
        _, best, failed = dposv(sum(grams, self._ridges), sum(crosses))
        if failed:
            return np.inf, packed
        output = best.astype(np.float32, order="C")
        errors, slopes = zip(*self._cores.map(lambda block: block.backward(weights, output), self._blocks), strict=True)
        penalty = float(np.vdot(best, self._ridges @ best))
        return (sum(errors) + penalty) / self._total, reduce(np.add, slopes) * (2 / self._total)


class _Block:
    """Some of the objects, one to a column, so that each layer is a run of whole rows."""

    def __init__(self, Y: Floats, hidden: int, d: int) -> None:
        objects, columns = Y.shape
        self._hidden = hidden
        self._input = np.ones((columns + 1, objects), np.float32)  # y and 1
        self._input[:-1] = Y.T
        self._first = np.empty((hidden + d, objects), np.float32)  # h, and what skips past it
        self._last = np.ones((hidden + d + 1, objects), np.float32)  # the second tanh layer, z and 1
        self._residual = np.empty((columns, objects), np.float32)
        self._delta = np.empty((hidden + d, objects), np.float32)

    def forward(self, weights: Weights) -> tuple[Singles, Singles]:
        """G Gᵀ and G Yᵀ, the normal equations of the output layer, where G is the last layer."""
        x, first, last = self._hidden, self._first, self._last
        np.matmul(weights.first, self._input, out=first)
        _tanh(first[:x])
        np.add(weights.second @ first[:x], first[x:], out=last[x:-1])
        np.matmul(weights.third, last[x:], out=last[:x])
        _tanh(last[:x])
        return last @ last.T, last @ self._input[:-1].T

    def backward(self, weights: Weights, output: Singles) -> tuple[float, Singles]:
        """E, and half of its gradient. `delta` is half of ∂E by each unit's input, for one layer and then the next."""
        x, first, last, residual, delta = self._hidden, self._first, self._last, self._residual, self._delta
        np.matmul(output.T, last, out=residual)
        error = _subtract(residual, self._input)
        np.matmul(output[:-1], residual, out=delta)
        _through_tanh(delta[:x], last[:x])
        third = delta[:x] @ last[x:].T
        delta[x:] += weights.third[:, :-1].T @ delta[:x]
        second = delta[x:] @ first[:x].T
        np.dot(weights.second.T, delta[x:], out=delta[:x])
        _through_tanh(delta[:x], first[:x])
        return error, Objective.pack(Weights(delta @ self._input.T, second, third))


simd_kernel = kernel_with(error_model="numpy", fastmath={"reassoc", "contract"})

# Lambert's continued fraction, cut off after nine terms: tanh t ≈ t P(t²) / Q(t²), within 1e-5.
_P = tuple(np.float32(c / 34459425) for c in (1, 990, 135135, 4729725, 34459425))
_Q = tuple(np.float32(c / 34459425) for c in (45, 13860, 945945, 16216200, 34459425))
_FLAT = np.float32(6.3)  # where the fraction reaches 1


@simd_kernel
def _tanh(layer: Singles) -> None:
    """In place, and several times as fast as numpy's."""
    for i in range(layer.shape[0]):
        for j in range(layer.shape[1]):
            t = min(max(layer[i, j], -_FLAT), _FLAT)
            s = t * t
            p = (((_P[0] * s + _P[1]) * s + _P[2]) * s + _P[3]) * s + _P[4]
            q = (((_Q[0] * s + _Q[1]) * s + _Q[2]) * s + _Q[3]) * s + _Q[4]
            layer[i, j] = t * p / q


@kernel
def _through_tanh(delta: Singles, layer: Singles) -> None:
    """The slope of tanh is 1 − tanh²."""
    for i in range(layer.shape[0]):
        for j in range(layer.shape[1]):
            delta[i, j] *= np.float32(1) - layer[i, j] * layer[i, j]


@simd_kernel
def _subtract(output: Singles, target: Singles) -> float:
    """Turn the output into the residual, and give its sum of squares."""
    total = 0.0
    for i in range(output.shape[0]):
        squares = np.float32(0)
        for j in range(output.shape[1]):
            output[i, j] -= target[i, j]
            squares += output[i, j] * output[i, j]
        total += float(squares)
    return total
