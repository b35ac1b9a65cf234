"""The squared error E = Σ ‖y − g(f(y))‖² and its gradient, by backpropagation in float32.

The output layer is linear, so for any other weights its best values come from least squares. They
are solved for at each step (variable projection), which leaves L-BFGS a much easier problem. Since E
is flat in them there, the gradient in the other weights is that of ordinary backpropagation.
"""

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
        self._grams = np.empty((blocks, hidden + d + 1, hidden + d + 1), np.float32)
        self._crosses = np.empty((blocks, hidden + d + 1, columns), np.float32)
        self._slopes = np.empty((blocks, self._ends[-1]), np.float32)
        parts = zip(np.array_split(Y, blocks), self._grams, self._crosses, map(self.unpack, self._slopes), strict=True)
        self._blocks = [_Block(*part) for part in parts]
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
        self._cores.map(lambda block: block.forward(weights), self._blocks)
        _, best, failed = dposv(self._grams.sum(axis=0, dtype=np.float64) + self._ridges, self._crosses.sum(axis=0))
        if failed:
            return np.inf, packed
        output = best.astype(np.float32, order="C")
        errors = self._cores.map(lambda block: block.backward(weights, output), self._blocks)
        penalty = float(np.vdot(best, self._ridges @ best))
        return (sum(errors) + penalty) / self._total, self._slopes.sum(axis=0) * (2 / self._total)


class _Block:
    """Some of the objects, one to a column, so that each layer is a run of whole rows.

    Each pass is one kernel, since threads that came back to Python after every product would queue there.
    """

    def __init__(self, Y: Floats, gram: Singles, cross: Singles, slopes: Weights) -> None:
        (objects, columns), units = Y.shape, len(slopes.first)
        inputs = np.ones((columns + 1, objects), np.float32)  # y and 1
        inputs[:-1] = Y.T
        first = np.empty((units, objects), np.float32)  # h, and what skips past it
        last = np.ones((units + 1, objects), np.float32)  # the second tanh layer, z and 1
        self._layers, self._equations, self._slopes = (inputs, first, last), (gram, cross), slopes
        self._residual, self._delta = np.empty((columns, objects), np.float32), np.empty_like(first)

    def forward(self, weights: Weights) -> None:
        _forward(*weights, *self._layers, *self._equations)

    def backward(self, weights: Weights, output: Singles) -> float:
        return _backward(*weights[1:], output, *self._layers, self._residual, self._delta, *self._slopes)


@kernel
def _forward(
    W1: Singles, W2: Singles, W3: Singles, inputs: Singles, first: Singles, last: Singles, gram: Singles, cross: Singles
) -> None:
    """Writes G Gᵀ and G Yᵀ, the normal equations of the output layer, where G is the last layer."""
    x = len(W3)
    np.dot(W1, inputs, first)
    _tanh(first[:x])
    np.dot(W2, first[:x], last[x:-1])
    _add(last[x:-1], first[x:])
    np.dot(W3, last[x:], last[:x])
    _tanh(last[:x])
    np.dot(last, last.T, gram)
    np.dot(last, inputs[:-1].T, cross)


@kernel
def _backward(
    W2: Singles,
    W3: Singles,
    output: Singles,
    inputs: Singles,
    first: Singles,
    last: Singles,
    residual: Singles,
    delta: Singles,
    by_W1: Singles,
    by_W2: Singles,
    by_W3: Singles,
) -> float:
    """Returns E, and writes half its gradient. `delta` is half of ∂E by each unit's input, for one layer at a time."""
    x = len(W3)
    np.dot(output.T, last, residual)
    error = _subtract(residual, inputs)
    np.dot(output[:-1], residual, delta)
    _through_tanh(delta[:x], last[:x])
    np.dot(delta[:x], last[x:].T, by_W3)
    _add(delta[x:], np.dot(W3.T, delta[:x]))
    np.dot(delta[x:], first[:x].T, by_W2)
    np.dot(W2.T, delta[x:], delta[:x])
    _through_tanh(delta[:x], first[:x])
    np.dot(delta, inputs.T, by_W1)
    return error


@kernel
def _add(target: Singles, source: Singles) -> None:
    for i in range(target.shape[0]):
        for j in range(target.shape[1]):
            target[i, j] += source[i, j]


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
