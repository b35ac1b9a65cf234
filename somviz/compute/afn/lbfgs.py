"""Limited-memory BFGS in float32. scipy's works in float64 and minds bounds, which costs more than a small network."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from somviz.compute.parallel import kernel

Singles = NDArray[np.float32]
Function = Callable[[Singles], tuple[float, Singles]]

MEMORY = 30
FIRST_STEP = 0.3
MOST_TRIALS = 15


def descend(function: Function, point: Singles) -> Iterator[tuple[Singles, float]]:
    """Yield the start and its loss, then each step w ← w − t H⁻¹ ∇E, for as long as a step lowers the loss.

    `function` gives the loss and its gradient. When to stop is up to the caller.
    """
    loss, gradient = function(point)
    steps, changes = np.zeros((2, MEMORY, len(point)), np.float32)  # the last few s = Δw and y = Δ∇E, in a ring
    curvatures = np.zeros(MEMORY)  # s·y
    known, scale = 0, FIRST_STEP / max(float(np.linalg.norm(gradient)), 1e-30)
    while True:
        yield point, loss
        direction = _direction(gradient, steps, changes, curvatures, known, scale)
        found = _line_search(function, point, loss, direction, float(gradient @ direction))
        if found is None:
            return
        step, change = found[0] - point, found[2] - gradient
        point, loss, gradient = found
        curvature, size = float(step @ change), float(change @ change)
        if curvature > 1e-10 * size > 0:  # or else H⁻¹ would not stay positive definite
            slot = known % MEMORY
            steps[slot], changes[slot], curvatures[slot] = step, change, curvature
            known, scale = known + 1, curvature / size


def _line_search(
    function: Function, point: Singles, loss: float, direction: Singles, slope: float
) -> tuple[Singles, float, Singles] | None:
    """Start with t = 1, and move back to the foot of a fitted parabola until Armijo's condition holds."""
    length = 1.0
    for _ in range(MOST_TRIALS if slope < 0 else 0):
        trial = point + length * direction
        new_loss, gradient = function(trial)
        if new_loss < loss + 1e-4 * length * slope:
            return trial, new_loss, gradient
        foot = -slope * length / (2 * (new_loss - loss - slope * length))
        length *= min(foot, 0.5) if foot > 0.1 else 0.1
    return None


@kernel
def _direction(
    gradient: Singles, steps: Singles, changes: Singles, curvatures: NDArray[np.float64], known: int, scale: float
) -> Singles:
    """−H⁻¹ ∇E, by the two-loop recursion from the first guess H⁻¹ = scale · I."""
    direction, alphas = np.zeros_like(gradient), np.zeros(MEMORY)
    _add(direction, -1.0, gradient)
    oldest = max(known - MEMORY, 0)
    for age in range(known - 1, oldest - 1, -1):
        i = age % MEMORY
        alphas[i] = np.dot(steps[i], direction) / curvatures[i]
        _add(direction, -alphas[i], changes[i])
    for j in range(len(direction)):
        direction[j] *= scale
    for age in range(oldest, known):
        i = age % MEMORY
        _add(direction, alphas[i] - np.dot(changes[i], direction) / curvatures[i], steps[i])
    return direction


@kernel
def _add(target: Singles, factor: float, source: Singles) -> None:
    for j in range(len(target)):
        target[j] += np.float32(factor) * source[j]
