"""Fitting a network: where it starts, when it stops, and why it is never worse than PCA."""

from dataclasses import replace

import numpy as np

from somviz.compute.afn.lbfgs import descend
from somviz.compute.afn.network import Floats, Network, Weights
from somviz.compute.afn.objective import Objective, ridges
from somviz.compute.parallel import Cores, Progress, all_cores, chunks, quiet
from somviz.compute.pca import PrincipalAxes, principal_axes
from somviz.compute.sampling import seeded_rows

MOST_ROWS = 4_000
BLOCK = 512  # rows centred at a time
EXACT = 1e-10  # a loss that leaves nothing to learn
AXES = 64  # The output spans only x + d directions, so the axes after these have next to nothing to give.

# The stopping rule: the last PATIENCE iterations lowered the loss by less than the share LEAST_GAIN.
PATIENCE = 25
LEAST_GAIN = 0.005
MOST_ITERATIONS = 500


def hidden_width(columns: int, d: int) -> int:
    """x in a study: D, held between 20 and 40, and never narrower than the middle layer."""
    return max(min(max(columns, 20), 40), d)


def train_on_sample(X: Floats, d: int, *, hidden: int, seed: int, progress: Progress = quiet) -> Network:
    """Trains a network as a study does: on at most `MOST_ROWS` seeded rows."""
    rows = X[seeded_rows(len(X), MOST_ROWS, seed)] if len(X) > MOST_ROWS else X
    return train_afn(rows, d, hidden=hidden, seed=seed, progress=progress)


def train_afn(X: Floats, d: int, *, hidden: int, seed: int, progress: Progress = quiet) -> Network:
    """Minimise Σ ‖y − g(f(y))‖² over the rows y of X, for a network of layers D–hidden–d–hidden–D.

    Training sees the rows along their leading principal axes, all scaled by one factor. If it does not
    beat PCA, the result is the linear network that computes PCA.
    """
    if not 1 <= d <= X.shape[1] or hidden < 1:
        raise ValueError(f"A network needs 1 to {X.shape[1]} middle units and a hidden one, not {d} and {hidden}.")
    progress(0)
    with all_cores() as cores:
        pca = principal_axes(X, max(min(max(AXES, hidden + d), len(X)), d))
        total = sum(float(np.square(X[rows] - pca.mean).sum()) for rows in chunks(len(X), BLOCK))
        linear_loss = max(1 - (len(X) - 1) * pca.variances[:d].sum() / total, 0) if total else 0
        network = _linear_network(pca, hidden, d, linear_loss)
        if linear_loss > EXACT:
            trained, error = _fit_output(_descend(X, pca, total, hidden, d, seed, cores, progress), X)
            if error / total < linear_loss:
                network = trained
    progress(1)
    return network


def _descend(
    X: Floats, pca: PrincipalAxes, total: float, hidden: int, d: int, seed: int, cores: Cores, progress: Progress
) -> Network:
    """A network with all its weights trained but those to the output."""
    Y = pca.project(X)
    kept = np.square(Y).sum() / total
    factor = np.sqrt(Y.size / (kept * total))  # to a mean square of 1
    Y *= factor
    objective = Objective(Y, hidden, d, cores)
    start = objective.pack(_initial_weights(Y.std(axis=0), hidden, d, np.random.default_rng(seed)))

    losses: list[float] = []
    converged = True
    for packed, loss in descend(objective, start):  # noqa: B007  the last one is the result
        progress(len(losses) / (MOST_ITERATIONS + 1))
        losses.append(1 - kept + kept * loss)
        if len(losses) > PATIENCE and losses[-1] > (1 - LEAST_GAIN) * losses[-1 - PATIENCE]:
            break
        if len(losses) > MOST_ITERATIONS:
            converged = False
            break

    first, second, third = objective.unpack(packed.astype(np.float64))
    first = np.column_stack([factor * first[:, :-1] @ pca.axes, first[:, -1]])
    no_output = np.zeros((hidden + d + 1, X.shape[1]))
    return Network(pca.mean, Weights(first, second, third), no_output, np.array(losses), converged)


def _initial_weights(spreads: Floats, hidden: int, d: int, rng: np.random.Generator) -> Weights:
    """Whitened PCA through the skip weights, and beside it random weights that put each tanh on its bend.

    PCA is a saddle point of the error, so a network that starts too near it never leaves.
    """
    first = np.zeros((hidden + d, len(spreads) + 1))
    first[:hidden] = rng.normal(size=(hidden, len(spreads) + 1))
    first[:hidden, :-1] /= np.linalg.norm(spreads)
    first[hidden:, :d] = np.diag(1 / spreads[:d])
    second = rng.normal(scale=2 / np.sqrt(hidden), size=(d, hidden))
    third = rng.normal(size=(hidden, d + 1))
    third[:, :-1] /= 2 * np.sqrt(d)  # the middle layer starts with a spread of about 2
    return Weights(first, second, third)


def _fit_output(network: Network, X: Floats) -> tuple[Network, float]:
    """Solve for the output layer once more, in float64 and for every column. Gives the squared error too."""
    last = network.last_layer(network.encode(X))
    d, hidden = network.weights.second.shape
    blocks = chunks(len(X), BLOCK)
    cross = np.zeros_like(network.output)
    for rows in blocks:
        cross += last[rows].T @ (X[rows] - network.mean)
    output = np.linalg.solve(last.T @ last + np.diag(len(X) * ridges(hidden, d)), cross)
    error = sum(float(np.square(X[rows] - network.mean - last[rows] @ output).sum()) for rows in blocks)
    return replace(network, output=output), error


def _linear_network(pca: PrincipalAxes, hidden: int, d: int, loss: float) -> Network:
    """PCA, through the skip weights alone."""
    first, output = np.zeros((hidden + d, len(pca.mean) + 1)), np.zeros((hidden + d + 1, len(pca.mean)))
    first[hidden:, :-1] = output[hidden:-1] = pca.axes[:d]
    weights = Weights(first, np.zeros((d, hidden)), np.zeros((hidden, d + 1)))
    return Network(pca.mean, weights, output, np.array([loss], float), converged=True)
