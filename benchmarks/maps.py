"""Time the training of a map, with every row's unit, beside fastersom.

    python benchmarks/maps.py small medium large --peer PEERS/bin/python --images train-images-idx3-ubyte.gz

Each library runs in a process of its own, and both maps are scored here by exhaustive search.
"""

import argparse
import gzip
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

SCORED_ROWS = 4_000
MOST_REPEATS, ENOUGH_SECONDS = 9, 8


class Workload(NamedTuple):
    kind: str
    objects: int
    columns: int
    side: int


WORKLOADS = {
    "small": Workload("images", 2_000, 64, 16),
    "medium": Workload("images", 60_000, 64, 16),
    "large": Workload("images", 60_000, 256, 64),
    "paper": Workload("images", 60_000, 256, 256),
    "noise": Workload("noise", 20_000, 128, 32),
    "plane": Workload("noise", 60_000, 2, 64),
    "sparse": Workload("sparse", 5_000, 500, 32),
    "short": Workload("sparse", 170, 3_600, 8),
    "duplicates": Workload("duplicates", 60_000, 32, 32),
}


def make_data(workload: Workload, images: Path | None) -> np.ndarray:
    kind, objects, columns, _ = workload
    rng = np.random.default_rng(7)
    if kind == "noise":
        return rng.normal(size=(objects, columns))
    if kind == "sparse":
        return rng.random((objects, columns)) < 0.01
    if kind == "duplicates":
        return rng.normal(size=(200, columns))[rng.integers(200, size=objects)]
    if images is None:  # clusters with a spectrum that falls as that of images does
        clusters = rng.normal(size=(20, columns))[rng.integers(20, size=objects)]
        scores = (clusters + rng.normal(size=(objects, columns))) / np.arange(1, columns + 1) ** 0.65
    else:
        from somviz.compute.pca import principal_axes

        with gzip.open(images) as file:
            _, count, height, width = np.frombuffer(file.read(16), ">u4")
            pixels = np.frombuffer(file.read(), np.uint8).reshape(count, height * width)
        scores = principal_axes(pixels, columns).project(pixels[:objects]) / 255
    # Mixed, as a real descriptor's columns are not in order of variance.
    return scores @ np.linalg.qr(rng.normal(size=(columns, columns)))[0]


def fit_somviz(X: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    from somviz import TreeSOM

    tree = TreeSOM(sides=(*(smaller for smaller in (4, 16, 64) if smaller < side), side)).fit(X)
    return tree.codebooks_[side], tree.units_[side]


def fit_fastersom(X: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    import fastersom

    som = fastersom.SOM(side, side, n_epochs=10, random_state=0, device="cpu").fit(X)
    return som.weights_, som.labels_


LIBRARIES: dict[str, Callable] = {"somviz": fit_somviz, "fastersom": fit_fastersom}


def work(library: str, side: int, folder: Path) -> None:
    """The child process: the best of a few runs, after one that loads and compiles."""
    X, fit = np.load(folder / "data.npy"), LIBRARIES[library]
    fit(X[:300], 8)
    seconds: list[float] = []
    while len(seconds) < MOST_REPEATS and sum(seconds) < ENOUGH_SECONDS:
        result: list[np.ndarray] = []  # frees the last one, which must not count towards the peak
        began = time.perf_counter()
        result += fit(X, side)
        seconds.append(time.perf_counter() - began)
    codebook, units = result
    np.savez(folder / "map.npz", codebook=codebook, units=units, seconds=min(seconds), megabytes=peak_megabytes())


def peak_megabytes() -> float:
    status = Path("/proc/self/status")  # getrusage would count what the parent held
    if not status.exists():
        return math.nan
    return next(int(line.split()[1]) for line in status.read_text().splitlines() if line.startswith("VmHWM")) / 1024


def run(library: str, python: str, X: np.ndarray, side: int) -> dict[str, float]:
    from sklearn.neighbors import NearestNeighbors

    with tempfile.TemporaryDirectory() as name:
        np.save(Path(name, "data.npy"), X)
        subprocess.run([python, __file__, "--work", library, str(side), name], check=True)
        with np.load(Path(name, "map.npz")) as saved:
            found = dict(saved)
    scored = slice(None, None, math.ceil(len(X) / SCORED_ROWS))
    rows, codebook = X[scored].astype(float), found["codebook"].reshape(side**2, -1).astype(float)
    distances, nearest = NearestNeighbors(n_neighbors=2, algorithm="brute").fit(codebook).kneighbors(rows)
    reported = np.linalg.norm(rows - codebook[found["units"].ravel()[scored]], axis=1)
    steps = np.ptp(np.divmod(nearest, side), axis=2).max(axis=0)
    return {
        "seconds": float(found["seconds"]),
        "QE": distances[:, 0].mean(),
        "TE": (steps > 1).mean(),
        "exact": np.isclose(reported, distances[:, 0], atol=1e-6).mean(),
        "peak MB": float(found["megabytes"]),
    }


def show(workload: str, library: str, cells: list[str]) -> None:
    print(f"{workload:<12}{library:<11}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="+", choices=WORKLOADS)
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter that has fastersom")
    parser.add_argument("--images", type=Path, help="Fashion-MNIST's gzipped idx file (default: generated data)")
    options = parser.parse_args()
    show("", "", ["seconds", "QE", "TE", "exact", "peak MB"])
    for name in options.workloads:
        X, side = make_data(WORKLOADS[name], options.images).astype(np.float32), WORKLOADS[name].side
        ours = run("somviz", sys.executable, X, side)
        show(name, "somviz", [f"{value:.4g}" for value in ours.values()])
        if options.peer:
            theirs = run("fastersom", options.peer, X, side)
            show(name, "fastersom", [f"{value:.4g}" for value in theirs.values()])
            speed, error = theirs["seconds"] / ours["seconds"], ours["QE"] / theirs["QE"]
            memory = ours["peak MB"] / theirs["peak MB"]
            show(
                name,
                "compared",
                [f"1/{speed:.1f}", f"×{error:.3f}", f"{ours['TE'] - theirs['TE']:+.3f}", "", f"×{memory:.2f}"],
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]))
    else:
        main()
