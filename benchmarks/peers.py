"""The same work by other libraries. It runs in the peers' interpreter, which has no somviz."""

import time
from typing import Any

import numpy as np

from benchmarks.timing import best_of

Found = dict[str, Any]
_CHANCE_DRAWS = 4  # the fewest that keep the chance level within 0.01 for classes of a dozen objects


def train(X: np.ndarray, side: int) -> Found:
    flat_map(X[:300], 8, 8)
    seconds, (codebook, units) = best_of(lambda: flat_map(X, side, side))
    return {"seconds": seconds, "codebook": codebook, "units": units}


def nearest(X: np.ndarray, codebook: np.ndarray) -> Found:
    import faiss

    index = faiss.IndexFlatL2(X.shape[1])
    index.add(codebook.astype(np.float32))
    seconds, (_, units) = best_of(lambda: index.search(X, 1))
    return {"seconds": seconds, "units": units[:, 0]}


def vote(X: np.ndarray, y: np.ndarray) -> Found:
    algorithms = ["kd_tree", "ball_tree"] if X.shape[1] < 16 else ["brute"]
    seconds, accuracy = min(best_of(lambda: (_votes(X, y, name) == y).mean(), 3) for name in algorithms)  # noqa: B023
    return {"seconds": seconds, "accuracy": accuracy}


def autoencode(X: np.ndarray, d: int, hidden: int, goal: float) -> Found:
    """The time to reach a loss, given as a share of the total variance: the median over three starts."""
    _network(X[:50], d, hidden, 0, goal, 1)
    runs = [_network(X, d, hidden, seed, goal, 200) for seed in range(3)]
    seconds, loss = sorted(runs)[1]
    return {"seconds": seconds, "loss": loss}


def entropies(units: np.ndarray, side: int, radius: int, starts: np.ndarray, members: np.ndarray) -> Found:
    classes = np.split(members, starts[1:-1])
    seconds, table = best_of(lambda: _entropies(units, side, radius, classes))
    return {"seconds": seconds, "table": table}


def sparse_neighbours(data: np.ndarray, indices: np.ndarray, indptr: np.ndarray) -> Found:
    from scipy.sparse import csr_array
    from sklearn.neighbors import NearestNeighbors

    X = csr_array((data, indices, indptr))
    seconds, (distances, _) = best_of(lambda: NearestNeighbors(n_neighbors=5, n_jobs=-1).fit(X).kneighbors(), 3)
    return {"seconds": seconds, "distances": distances}


def doubts(X: np.ndarray, y: np.ndarray) -> Found:
    from cleanlab.classification import CleanLearning
    from sklearn.linear_model import LogisticRegression

    seconds, issues = best_of(lambda: CleanLearning(LogisticRegression(), seed=0).find_label_issues(X, y), 3)
    return {"seconds": seconds, "doubts": -issues["label_quality"].to_numpy()}


def flat_map(X: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    import fastersom

    som = fastersom.SOM(rows, columns, n_epochs=10, random_state=0, device="cpu").fit(X)
    return som.weights_, np.ravel(som.labels_)


def _votes(X: np.ndarray, y: np.ndarray, algorithm: str = "auto") -> np.ndarray:
    from sklearn.neighbors import NearestNeighbors

    near = y[NearestNeighbors(n_neighbors=5, algorithm=algorithm, n_jobs=-1).fit(X).kneighbors(return_distance=False)]
    return near[np.arange(len(y)), (near[:, :, None] == near[:, None]).sum(axis=2).argmax(axis=1)]


def _network(X: np.ndarray, d: int, hidden: int, seed: int, goal: float, rounds: int) -> tuple[float, float]:
    """Returns the seconds and the loss, after rounds of 25 iterations."""
    import torch
    from torch.nn import Linear

    torch.manual_seed(seed)
    began, width = time.perf_counter(), X.shape[1]
    Y = torch.from_numpy(((X - X.mean(axis=0)) / X.var(axis=0).mean() ** 0.5).astype(np.float32))
    sizes = (width, hidden), (hidden, d), (width, d), (d, hidden), (hidden, width), (d, width)
    layers = torch.nn.ModuleList(Linear(*size) for size in sizes)
    optimiser = torch.optim.LBFGS(layers.parameters(), max_iter=25, history_size=10, line_search_fn="strong_wolfe")

    def encode() -> Any:
        return layers[1](torch.tanh(layers[0](Y))) + layers[2](Y)

    def error() -> Any:
        z = encode()
        return torch.nn.functional.mse_loss(layers[4](torch.tanh(layers[3](z))) + layers[5](z), Y)

    def closure() -> Any:
        optimiser.zero_grad()
        (loss := error()).backward()
        return loss

    loss = np.inf
    for _ in range(rounds):
        optimiser.step(closure)
        before, loss = loss, error().item()
        if loss <= goal or loss > before:
            break
    return time.perf_counter() - began, loss


def _entropies(units: np.ndarray, side: int, radius: int, classes: list[np.ndarray]) -> np.ndarray:
    from scipy.ndimage import convolve1d

    mask, rng = (radius - np.abs(np.arange(1 - radius, radius))) / radius**2, np.random.default_rng(0)

    def measured(members: np.ndarray) -> list[float]:
        hits = np.bincount(units[members], minlength=side**2).reshape(side, side) / len(members)
        smooth = (convolve1d(convolve1d(field, mask, 0), mask, 1) for field in (hits, np.pad(hits, radius)))
        fields = (field[field > 0] for field in (hits, *smooth))
        return [-(shares * np.log2(shares)).sum() / np.log2(side**2) for shares in fields]

    def chance(size: int) -> np.ndarray:
        return np.mean([measured(rng.choice(len(units), size, replace=False)) for _ in range(_CHANCE_DRAWS)], axis=0)

    chances = {size: chance(size) for size in set(map(len, classes))}
    table = np.array([[*measured(members), *chances[len(members)]] for members in classes])
    return np.column_stack([table[:, [0, 1, 3, 4]], table[:, 5] - table[:, 2]])
