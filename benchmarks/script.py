"""A default study as a careful user would script it, on scikit-learn, faiss and fastersom, with somviz's samples.

It runs in the peers' interpreter, and makes the ranking, the probe, the maps and the curves. It makes no intervals,
tests, sets, redundancy, entropies, doubts, markers or report.
"""

import warnings
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import QuantileTransformer, StandardScaler, normalize

from benchmarks.peers import flat_map

CHOOSING, SCORED, IN_CURVES, NETWORK_ROWS, COMPONENTS = 2_000, 10_000, 10_000, 4_000, 128
LATTICES = {1: (2500, 1), 2: (50, 50), 3: (15, 15, 15), 4: (7, 7, 7, 7)}


def study(files: np.ndarray, labels: str, sides: np.ndarray, out: str) -> dict[str, float]:
    """Writes the tables, and returns the best single descriptor's score."""
    warnings.simplefilter("ignore")  # of networks that run out of iterations
    y = np.unique(np.loadtxt(labels, str), return_inverse=True)[1]
    order = np.random.default_rng(0).permutation(len(y))
    data = {Path(file).stem: _best_scaled(_read(file), y, order[:CHOOSING]) for file in files}
    scored = order[:SCORED]
    singles = [(name, _left_out(X, y, scored), _probe(X[scored], y[scored])) for name, X in data.items()]
    pairs = [(f"{a}+{b}", _left_out(_joined(data[a], data[b]), y, order[:CHOOSING])) for a, b in combinations(data, 2)]
    mapped = {name: PCA(COMPONENTS).fit_transform(X) if _is_sparse(X) else X for name, X in data.items()}
    units = {f"{name}@{side}": flat_map(X, int(side), int(side))[1] for name, X in mapped.items() for side in sides}
    curves = [(name, *point) for name, X in data.items() for point in _curves(X, y, order[:IN_CURVES])]
    for name, table in {"ranking": singles + pairs, "units": units, "curves": curves}.items():
        pd.DataFrame(table).to_csv(Path(out, f"{name}.csv"))
    return {"score": max(score for _, score, _ in singles)}


def _is_sparse(X: Any) -> bool:
    return scipy.sparse.issparse(X)


def _read(file: str) -> Any:
    load = {".npy": np.load, ".npz": scipy.sparse.load_npz}.get(Path(file).suffix, np.loadtxt)
    return load(file).astype(np.float32, copy=False)


def _best_scaled(X: Any, y: np.ndarray, rows: np.ndarray) -> Any:
    """Returns X in the scaling that scores best on some rows. A sparse one cannot be centred."""
    scalings = [lambda X: X, StandardScaler(with_mean=not _is_sparse(X)).fit_transform, normalize]
    if not _is_sparse(X):
        scalings += [lambda X: normalize(X - X.mean(axis=0)), QuantileTransformer(n_quantiles=129).fit_transform]
    if X.min() >= 0:
        scalings += [lambda X: normalize(np.sqrt(X))]
        scalings += [] if _is_sparse(X) else [lambda X: normalize(np.sqrt(X) - np.sqrt(X).mean(axis=0))]
    return max(scalings, key=lambda scale: _left_out(scale(X[rows]), y[rows], np.arange(len(rows))))(X)


def _joined(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.hstack([X / np.sqrt(X[:CHOOSING].var(axis=0).sum()) for X in (a, b)])


def _nearest(known: Any, asked: Any, count: int) -> np.ndarray:
    import faiss

    if _is_sparse(known) or known.shape[1] <= 4:
        return NearestNeighbors(n_neighbors=count, n_jobs=-1).fit(known).kneighbors(asked, return_distance=False)
    return faiss.knn(*(np.ascontiguousarray(X, np.float32) for X in (asked, known)), count)[1]


def _score(votes: np.ndarray, truth: np.ndarray) -> float:
    winners = (votes[:, :, None] == votes[:, None]).sum(axis=2).argmax(axis=1)
    return balanced_accuracy_score(truth, votes[np.arange(len(votes)), winners])


def _left_out(X: Any, y: np.ndarray, rows: np.ndarray) -> float:
    return _score(y[_nearest(X, X[rows], 6)[:, 1:]], y[rows])


def _probe(X: Any, y: np.ndarray) -> float:
    model = LogisticRegression() if _is_sparse(X) else LinearDiscriminantAnalysis("lsqr", 0.1)
    return cross_val_score(model, X, y, scoring="balanced_accuracy").mean()


def _curves(X: Any, y: np.ndarray, rows: np.ndarray) -> list[tuple[str, int, float]]:
    """Returns the points of each fold that it takes to score 2,000 objects. Maps and networks get the first alone."""
    folds, points = np.array_split(rows, 5), []
    for turn, test in enumerate(folds[: -(-2_000 // len(folds[0]))]):
        train = np.setdiff1d(rows, test)
        known, asked = X[train], X[test]
        pca = PCA(min(256 if _is_sparse(X) else 1_024, len(train) - 1, X.shape[1]))
        nested = {"pca": (pca.fit_transform(known), pca.transform(asked)), "first": (known, asked)}
        features = {
            (method, d): (a[:, :d], b[:, :d])
            for method, (a, b) in nested.items()
            for d in {1, 2, 3, 4, *(2**power for power in range(3, 20)), a.shape[1]}
            if d <= a.shape[1]
        }
        a, b = (one[:, :COMPONENTS] for one in nested["pca"])
        for d in () if turn else LATTICES:
            features |= {("som", d): _on_lattice(a, b, LATTICES[d]), ("afn", d): _encoded(a[:, :64], b[:, :64], d)}
        points += [(*key, _score(y[train][_nearest(*both, 5)], y[test])) for key, both in features.items()]
    return points


def _on_lattice(known: np.ndarray, asked: np.ndarray, shape: tuple[int, ...]) -> tuple[Any, ...]:
    codebook = flat_map(known, *shape)[0].reshape(-1, known.shape[1]) if len(shape) == 2 else _batch_map(known, shape)
    return tuple(np.column_stack(np.unravel_index(_nearest(codebook, X, 1)[:, 0], shape)) for X in (known, asked))


def _batch_map(X: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Returns the codebook of a batch SOM in NumPy and faiss, since fastersom has only flat maps."""
    places = np.indices(shape, np.float32).reshape(len(shape), -1)
    apart = np.square(places[:, :, None] - places[:, None]).sum(axis=0)
    codebook = X[np.random.default_rng(0).integers(len(X), size=len(apart))]
    for width in np.geomspace(shape[0] / 2, 0.9, 10, dtype=np.float32):
        cells = _nearest(codebook, X, 1)[:, 0], np.arange(len(X))
        hits = scipy.sparse.csr_array((np.ones(len(X), np.float32), cells), (len(apart), len(X)))
        pull = np.exp(np.maximum(apart / (-2 * width**2), -30))
        codebook = pull @ (hits @ X) / (pull @ hits.sum(axis=1))[:, None]
    return codebook


def _encoded(known: np.ndarray, asked: np.ndarray, d: int) -> tuple[Any, ...]:
    size, width = np.sqrt(known.var(axis=0).mean()), min(max(known.shape[1], 20), 40)
    rows = known[:NETWORK_ROWS] / size
    network = MLPRegressor(hidden_layer_sizes=(width, d, width), activation="tanh", solver="lbfgs", random_state=0)
    (first, second, *_), (bias, *_) = network.fit(rows, rows).coefs_, network.intercepts_
    return tuple(np.tanh(X / size @ first + bias) @ second for X in (known, asked))
