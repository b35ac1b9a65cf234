"""The same work by other libraries. It runs in the peers' interpreter, which has no somviz."""

import time
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import best_of

Found = dict[str, Any]
_CHANCE_DRAWS = 4  # the fewest that keep the chance level within 0.01 for classes of a dozen objects
_LATTICES = {1: (2500, 1), 2: (50, 50), 3: (15, 15, 15), 4: (7, 7, 7, 7)}


def train(X: np.ndarray, side: int) -> Found:
    _map(X[:300], 8, 8)
    seconds, (codebook, units) = best_of(lambda: _map(X, side, side))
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
    runs = [_network(X, d, hidden, seed, goal, 200)[1:] for seed in range(3)]
    seconds, loss = sorted(runs)[1]
    return {"seconds": seconds, "loss": loss}


def entropies(units: np.ndarray, side: int, radius: int, starts: np.ndarray, members: np.ndarray) -> Found:
    classes = np.split(members, starts[1:-1])
    seconds, table = best_of(lambda: _entropies(units, side, radius, classes))
    return {"seconds": seconds, "table": table}


def study(files: np.ndarray, labels: str, out: str) -> Found:
    """The five main tables of a default study, as a careful user would script them. It leaves out spatial bits."""
    import pandas as pd
    from sklearn.decomposition import PCA
    from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score
    from sklearn.preprocessing import scale

    data = {Path(file).name: scale(np.loadtxt(file)).astype(np.float32) for file in files}
    y = np.unique(np.loadtxt(labels, str), return_inverse=True)[1]
    classes = [np.arange(len(y)), *(np.flatnonzero(y == code) for code in range(y.max() + 1))]
    sides = {4: 2, 16: 4, 32: 5}
    units = {(name, side): _map(X, side, side)[1] for name, X in data.items() for side in sides}
    entropy = [(*key, *row) for key, at in units.items() for row in _entropies(at, key[1], sides[key[1]], classes)]
    information = [
        (a, b, side, *(measure(units[a, side], units[b, side], average_method="min") for measure in measures))
        for measures in [(normalized_mutual_info_score, adjusted_mutual_info_score)]
        for a, b in combinations(data, 2)
        for side in sides
    ]
    pairs = {
        f"{a}+{b}": np.hstack([data[n] / data[n].shape[1] ** 0.5 for n in (a, b)]) for a, b in combinations(data, 2)
    }
    ranking = [(name, (_votes(X, y) == y).mean()) for name, X in (data | pairs).items()]
    curves = [
        (name, method, d, (_votes(features, y) == y).mean())
        for name, X in data.items()
        for d, shape in _LATTICES.items()
        for method, features in {
            "pca": PCA(d).fit_transform(X),
            "som": np.column_stack(np.unravel_index(_map(X, *shape)[1] if d < 3 else _lattice(X, shape), shape)),
            "afn": _network(X, d, min(max(X.shape[1], 20), 40), 0, 0, 20, patient=False)[0],
        }.items()
    ]
    columns = {f"{name}@{side}": at for (name, side), at in units.items()}
    for name, table in {
        "units": columns,
        "entropy": entropy,
        "mi": information,
        "ranking": ranking,
        "curves": curves,
    }.items():
        pd.DataFrame(table).to_csv(Path(out, f"{name}.csv"))
    return {"curve": np.mean([row[-1] for row in curves])}


def _map(X: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    import fastersom

    som = fastersom.SOM(rows, columns, n_epochs=10, random_state=0, device="cpu").fit(X)
    return som.weights_, np.ravel(som.labels_)


def _lattice(X: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A batch SOM in PyTorch, since fastersom has only flat maps."""
    import torch

    rows, places = torch.from_numpy(X), torch.from_numpy(np.indices(shape, np.float32).reshape(len(shape), -1).T)
    apart, codebook = torch.cdist(places, places) ** 2, rows[torch.randint(len(X), (len(places),))]
    for width in np.geomspace(shape[0] / 2, 0.9, 10):
        pull = torch.exp((apart[torch.cdist(rows, codebook).argmin(1)] / (-2 * width**2)).clamp(min=-30))
        codebook = pull.T @ rows / pull.sum(0)[:, None]
    return torch.cdist(rows, codebook).argmin(1).numpy()


def _votes(X: np.ndarray, y: np.ndarray, algorithm: str = "auto") -> np.ndarray:
    from sklearn.neighbors import NearestNeighbors

    near = y[NearestNeighbors(n_neighbors=5, algorithm=algorithm, n_jobs=-1).fit(X).kneighbors(return_distance=False)]
    return near[np.arange(len(y)), (near[:, :, None] == near[:, None]).sum(axis=2).argmax(axis=1)]


def _network(
    X: np.ndarray, d: int, hidden: int, seed: int, goal: float, rounds: int, *, patient: bool = True
) -> tuple[np.ndarray, float, float]:
    """Features, seconds and loss, after rounds of 25 iterations. Unless `patient`, it stops as somviz does."""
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
        if loss <= goal or loss > before * (1 if patient else 0.995):
            break
    return encode().detach().numpy(), time.perf_counter() - began, loss


def _entropies(units: np.ndarray, side: int, radius: int, classes: list[np.ndarray]) -> np.ndarray:
    from scipy.ndimage import convolve1d

    mask, rng = (radius - np.abs(np.arange(1 - radius, radius))) / radius**2, np.random.default_rng(0)

    def both(members: np.ndarray) -> list[float]:
        hits = np.bincount(units[members], minlength=side**2).reshape(side, side) / len(members)
        fields = (field[field > 0] for field in (hits, convolve1d(convolve1d(hits, mask, 0), mask, 1)))
        return [-(shares * np.log2(shares)).sum() / np.log2(side**2) for shares in fields]

    def chance(size: int) -> np.ndarray:
        return np.mean([both(rng.choice(len(units), size, replace=False)) for _ in range(_CHANCE_DRAWS)], axis=0)

    chances = {size: chance(size) for size in set(map(len, classes))}
    return np.array([[*both(members), *chances[len(members)]] for members in classes])
