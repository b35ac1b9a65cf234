"""The numerical work beside its peers. Each comparison checks that the answers agree."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import WORKLOADS, Workload, descriptor_files, make_data
from benchmarks.timing import Row, best_of, call_in

_SCORED_ROWS = 5_000
_TARGETS = {"small": 2, "medium": 8, "large": 40, "paper": 100, "short": 2, "sparse": 10, "noise": 10}


def maps(peer: str, name: str, images: Path | None) -> Iterator[Row]:
    X, side = make_data(WORKLOADS[name], images), WORKLOADS[name].side
    ours, theirs = (
        call_in(sys.executable, "kernels.train", X=X, side=side),
        call_in(peer, "peers.train", X=X, side=side),
    )
    (error, twists, exact), (their_error, their_twists, _) = (_quality(X, side, one) for one in (ours, theirs))
    assert exact == 1, f"{name}: only {exact:.1%} of the units are the nearest"
    remark = f"QE ×{error / their_error:.3f}, TE {twists - their_twists:+.3f}, {ours['megabytes']:.0f} MB"
    work = f"Map, `{name}`: {len(X):,} × {X.shape[1]:,} on {side}×{side}"
    yield Row(work, "fastersom", ours["seconds"], theirs["seconds"], _TARGETS.get(name, 1), remark)


def train(X: np.ndarray, side: int) -> dict[str, Any]:
    from somviz import TreeSOM

    def fit(X: np.ndarray, side: int) -> Any:
        return TreeSOM(sides=(*(smaller for smaller in (4, 16, 64) if smaller < side), side)).fit(X)

    fit(X[:500], min(side, 64))
    seconds, tree = best_of(lambda: fit(X, side))
    return {"seconds": seconds, "codebook": tree.codebooks_[side], "units": tree.units_[side]}


def new_rows(peer: str, images: Path | None) -> Iterator[Row]:
    from somviz import TreeSOM

    known, new = np.split(make_data(WORKLOADS["paper"], images), [50_000])
    tree = TreeSOM(sides=(256,)).fit(known)
    seconds, units = best_of(lambda: tree.predict(new))
    theirs = call_in(peer, "peers.nearest", X=new, codebook=tree.codebooks_[256])
    ours, others = (np.linalg.norm(new - tree.codebooks_[256][at], axis=1) for at in (units, theirs["units"]))
    assert (ours <= others * (1 + 1e-12)).all()
    yield Row("Nearest units of 10,000 new rows on 256×256", "faiss `IndexFlatL2`", seconds, theirs["seconds"], 10)


def votes(peer: str, images: Path | None) -> Iterator[Row]:
    from somviz import SOM, knn_accuracy
    from somviz.compute.pca import principal_axes

    X = make_data(WORKLOADS["medium"], images)
    noisy = X + np.random.default_rng(0).normal(scale=X.std(), size=X.shape)
    y, leading = noisy[:, :10].argmax(axis=1), principal_axes(X, 4).project(X)
    cases = {f"60,000 × {d}": leading[:, :d].copy() for d in (2, 3, 4)}
    cases |= {"60,000 lattice coordinates": SOM(shape=(50, 50)).fit_transform(X), "20,000 × 64": X[:20_000]}
    for name, rows in cases.items():
        knn_accuracy(rows[:2000], y[:2000])
        seconds, accuracy = best_of(lambda: knn_accuracy(rows, y[: len(rows)]))  # noqa: B023
        theirs = call_in(peer, "peers.vote", X=rows, y=y[: len(rows)])
        remark = f"accuracy {accuracy:.1%} and {theirs['accuracy']:.1%}"
        yield Row(f"Leave-one-out 5-NN, {name}", "scikit-learn", seconds, theirs["seconds"], 2, remark)


def autoencoders(peer: str, folder: Path) -> Iterator[Row]:
    from somviz.compute.afn.training import hidden_width, train_afn
    from somviz.compute.scaling import fit_scaler
    from somviz.study.examples import simplex

    file = max(descriptor_files(folder), key=lambda file: np.loadtxt(file, max_rows=1).size)
    widest = np.loadtxt(file)
    cases = {
        "the simplex": simplex()["simplex"].drop(columns="label").to_numpy(),
        file.name: fit_scaler(widest, "standard").apply(widest),
    }
    for name, X in cases.items():
        hidden = hidden_width(X.shape[1], 2)
        seconds, network = best_of(lambda: train_afn(X, 2, hidden=hidden, seed=0))  # noqa: B023
        loss = np.square(network.decode(network.encode(X)) - X).mean() / X.var(axis=0).mean()
        theirs = call_in(peer, "peers.autoencode", X=X, d=2, hidden=hidden, goal=loss)
        remark = f"loss {loss:.4f} and {theirs['loss']:.4f}"
        yield Row(f"AFN to the same loss, {name}, d = 2", "PyTorch’s L-BFGS", seconds, theirs["seconds"], 3, remark)


def entropies(peer: str, images: Path | None) -> Iterator[Row]:
    from somviz import TreeSOM
    from somviz.compute.fields import class_entropies
    from somviz.compute.som.lattice import Lattice

    X, rng = make_data(Workload("images", 60_000, 64, 256), images), np.random.default_rng(0)
    units, sizes = TreeSOM(sides=(256,)).fit(X).units_[256], 12_000 // np.arange(1, 375) + 12
    members = np.concatenate(
        [np.sort(np.argsort(X @ rng.normal(size=64) + rng.normal(size=len(X)))[:n]) for n in sizes]
    )
    classes = {"starts": np.append(0, sizes.cumsum()), "members": members}
    seconds, found = best_of(
        lambda: class_entropies(units, Lattice((256, 256)), classes["starts"], members, radius=8, seed=0)
    )
    theirs = call_in(peer, "peers.entropies", units=units, side=256, radius=8, **classes)
    ours = np.column_stack(
        [found.entropy, found.convolved, found.entropy_chance, found.convolved_chance, found.compactness]
    )
    assert (np.abs(ours - theirs["table"]).max(axis=0) < [1e-9, 1e-9, 0.02, 0.02, 0.02]).all()
    yield Row(
        "Entropies, chance and compactness, 374 classes on 256×256", "`scipy.ndimage`", seconds, theirs["seconds"], 5
    )


def _quality(X: np.ndarray, side: int, found: dict[str, Any]) -> tuple[float, float, float]:
    """Quantisation error, topographic error and the share of exact units, by exhaustive search."""
    from sklearn.neighbors import NearestNeighbors

    scored = np.random.default_rng(0).permutation(len(X))[:_SCORED_ROWS]
    rows, codebook = X[scored].astype(float), found["codebook"].reshape(side**2, -1).astype(float)
    distances, nearest = NearestNeighbors(n_neighbors=2, algorithm="brute").fit(codebook).kneighbors(rows)
    reported = np.linalg.norm(rows - codebook[found["units"][scored]], axis=1)
    steps = np.ptp(np.divmod(nearest, side), axis=2).max(axis=0)
    return distances[:, 0].mean(), (steps > 1).mean(), np.isclose(reported, distances[:, 0], atol=1e-6).mean()
