"""Hexagonal maps beside square ones and MiniSom's, and maps of data with gaps beside those of filled data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import WORKLOADS, descriptor_files, make_data
from benchmarks.timing import Row, best_of, call_in

_MISSING, _SEEDS = 0.3, 5


def hexagons(peer: str, images: Path | None) -> Iterator[Row]:
    from somviz import SOM, TreeSOM

    for name in ("small", "medium", "large"):
        X, side = make_data(WORKLOADS[name], images), WORKLOADS[name].side
        ours, squares = (best_of(lambda: TreeSOM((side,), grid=grid).fit(X))[0] for grid in ("hex", "square"))  # noqa: B023
        yield Row(f"Hexagons, `{name}`", "squares", ours, squares, 1 / 1.5)
    X = make_data(WORKLOADS["small"], images)
    seconds, model = best_of(lambda: SOM((10, 14), grid="hex").fit(X))
    theirs = call_in(peer, "lattices.minisom", X=X, rows=10, columns=14)
    error, twists = _errors(X, model.codebook_, model.positions_)
    their_error, their_twists = _errors(X, theirs["codebook"], theirs["positions"])
    remark = f"QE ×{error / their_error:.3f}, TE {twists - their_twists:+.3f}"
    yield Row("Hexagons, `small` on 10×14", "MiniSom", seconds, theirs["seconds"], 2, remark)


def minisom(X: np.ndarray, rows: int, columns: int) -> dict[str, Any]:
    """Trains for ten epochs, from the principal axes, with a neighbourhood that narrows from half the map to 1."""
    from minisom import MiniSom

    def fit() -> Any:
        decay = {"sigma": columns / 2, "sigma_decay_function": "linear_decay_to_one"}
        model = MiniSom(columns, rows, X.shape[1], topology="hexagonal", random_seed=0, **decay)
        model.pca_weights_init(X)
        model.train(X, 10 * len(X), random_order=True)
        return model

    seconds, model = best_of(fit, 2)
    positions = np.column_stack([axis.ravel() for axis in model.get_euclidean_coordinates()])
    return {"seconds": seconds, "codebook": model.get_weights().reshape(rows * columns, -1), "positions": positions}


def gaps(folder: Path) -> Iterator[Row]:
    """Blanks 30% of the cells, from none to 60% of a row, and votes on the class by the places on a 16×16 map."""
    from sklearn.preprocessing import scale

    from somviz import SOM, knn_accuracy

    labels = np.loadtxt(folder / "labels.txt", str)
    for file in descriptor_files(folder):
        whole, found = np.loadtxt(file), []
        for seed in range(_SEEDS):
            rng = np.random.default_rng(seed)
            X = scale(np.where(rng.random(whole.shape) < 2 * _MISSING * rng.random((len(whole), 1)), np.nan, whole))
            for rows in (X, np.nan_to_num(X)):
                seconds, places = best_of(lambda: SOM((16, 16), seed).fit_transform(rows), 2)  # noqa: B023
                found.append((seconds, knn_accuracy(places, labels)))
        (ours, kept), (theirs, filled) = np.reshape(found, (_SEEDS, 2, 2)).mean(axis=0)
        remark = f"accuracy on the map {kept:.1%} and {filled:.1%}"
        yield Row(f"A map of {file.name} with {_MISSING:.0%} missing", "column means", ours, theirs, 1 / 10, remark)


def _errors(X: np.ndarray, codebook: np.ndarray, positions: np.ndarray) -> tuple[float, float]:
    """Returns the quantisation and topographic errors, by exhaustive search."""
    from scipy.spatial.distance import cdist

    distances = cdist(X, codebook)
    first, second = positions[np.argsort(distances, axis=1)[:, :2].T]
    return distances.min(axis=1).mean(), (np.linalg.norm(first - second, axis=1) > 1.2).mean()
