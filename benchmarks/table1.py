"""Rerun Tables 1 and 2 of the feature-extraction paper, with the intrinsic dimensions, and print Markdown.

    python benchmarks/table1.py

A seed draws the data and starts the reducers. `docs/paper-table.md` discusses the results.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from somviz.compute.fractal import fractal_dimension
from somviz.compute.knn import knn_accuracy
from somviz.compute.reducers import fit_reducer
from somviz.compute.scaling import fit_scaler
from somviz.compute.selection import select_features
from somviz.descriptors.textures import Patches, colour_textures, grey_textures
from somviz.study.examples import simplex

Data = tuple[np.ndarray, list[str]]
Rows = dict[str, list[tuple[object, str]]]  # for each data set, the paper's figure and ours

DIMS = (1, 2, 3, 4)
MOST_SELECTED = 10


class DataSet(NamedTuple):
    make: Callable[[int], Data]
    hidden: int
    dimension: str
    accuracies: dict[str, tuple[int, ...]]
    minutes: dict[str, tuple[int, ...]]


def simplex_points(seed: int) -> Data:
    table = simplex(seed)["simplex"]
    return table.drop(columns="label").to_numpy(), list(table["label"])


def standardised(patches: Patches) -> Data:
    return fit_scaler(patches.features, "standard").apply(patches.features), patches.classes


# All the figures here are the paper's.
SETS = {
    "Simplex": DataSet(
        simplex_points,
        hidden=20,
        dimension="10",
        accuracies={"pca": (15, 22, 30, 43), "som": (82, 80, 79, 76), "afn": (37, 60, 68, 73)},
        minutes={"som": (17, 13, 15, 10), "afn": (75, 120, 135, 150)},
    ),
    "Grey textures": DataSet(
        lambda seed: standardised(grey_textures(seed)),
        hidden=30,
        dimension="about 3",
        accuracies={"pca": (42, 62, 83, 89), "som": (85, 88, 88, 87), "afn": (78, 78, 88, 86)},
        minutes={"som": (13, 9, 10, 6), "afn": (76, 100, 120, 130)},
    ),
    "Colour textures": DataSet(
        lambda seed: standardised(colour_textures(seed)),
        hidden=40,
        dimension="about 5",
        accuracies={"pca": (29, 50, 72, 83), "som": (74, 88, 91, 90), "afn": (40, 72, 86, 88)},
        minutes={"som": (67, 33, 31, 18), "afn": (611, 790, 840, 893)},
    ),
}


def measure(data_set: DataSet, seeds: int) -> dict[str, list[float]]:
    """Each figure, once for each seed."""
    figures = defaultdict(list)
    for seed in range(seeds):
        X, y = data_set.make(seed)
        for method, d in product(data_set.accuracies, DIMS):
            if (seed, d) == (0, 1):  # so that loading the kernels is not timed
                fit_reducer(X, method, d, seed=seed)
            start = time.process_time()
            features = fit_reducer(X, method, d, seed=seed, hidden=data_set.hidden).features
            figures[f"{method} {d} seconds"].append(time.process_time() - start)
            figures[f"{method} {d}"].append(100 * knn_accuracy(features, y))
        figures["full"].append(100 * knn_accuracy(X, y))
        figures["fractal"].append(fractal_dimension(X))
        figures["selection"].append(fewest_columns(X, np.array(y)))
    return figures


def fewest_columns(X: np.ndarray, y: np.ndarray) -> int:
    """Chosen on half of the objects: the smallest subset within one standard error of the best on the other half."""
    subsets = select_features(X[::2], y[::2], max_features=MOST_SELECTED).subsets
    scores = {size: knn_accuracy(X[1::2, columns], y[1::2]) for size, columns in subsets.items()}
    best = max(scores.values())
    error = np.sqrt(2 * best * (1 - best) / len(y[1::2]))  # widened by √2, as leave-one-out scores are not independent
    return min(size for size, score in scores.items() if score >= best - error)


def spread(values: list[float], digits: int = 0) -> str:
    mean, low, high = (f"{value:.{digits}f}" for value in (np.mean(values), min(values), max(values)))
    return mean if low == high else f"{mean} ({low}–{high})"


def show(title: str, rows: Rows) -> None:
    def line(label: str, pairs: Iterable[tuple[object, str]]) -> None:
        print(f"| {label} |", *(f"{paper} | {ours} |" for paper, ours in pairs))

    print(f"\n## {title}\n")
    line("", ((f"{name}, paper", "ours") for name in SETS))
    line("---", [("--:", "--:")] * len(SETS))
    for label, pairs in rows.items():
        line(label, pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=5, help="how many runs to average (default: 5)")
    seeds = parser.parse_args().seeds
    if seeds < 1:
        parser.error("--seeds must be at least 1")
    runs = [(paper, measure(paper, seeds)) for paper in SETS.values()]
    print(f"Ours is the mean over seeds 0 to {seeds - 1}, with the range in brackets.")

    accuracies: Rows = {}
    times: Rows = {}
    for method, d in product(("pca", "som", "afn"), DIMS):
        label, key = f"{method.upper()}, d = {d}", f"{method} {d}"
        accuracies[label] = [(paper.accuracies[method][d - 1], spread(ours[key])) for paper, ours in runs]
        if method != "pca":
            times[label] = [(paper.minutes[method][d - 1], spread(ours[f"{key} seconds"], 2)) for paper, ours in runs]
    accuracies["All features"] = [("", spread(ours["full"])) for _, ours in runs]
    show("Table 1: leave-one-out 5-NN accuracy, in percent", accuracies)
    show("Table 2: CPU time, the paper's in minutes and ours in seconds", times)
    show(
        "Intrinsic dimension",
        {
            "Feature selection": [(paper.dimension, spread(ours["selection"])) for paper, ours in runs],
            "Fractal dimension": [(paper.dimension, spread(ours["fractal"], 1)) for paper, ours in runs],
        },
    )


if __name__ == "__main__":
    main()
