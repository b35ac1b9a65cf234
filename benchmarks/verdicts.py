"""How often the ranking's intervals hold the truth, and how often noise wins, with every choice that a study makes.

python -m benchmarks.verdicts [STUDIES]
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from somviz.compute.folds import score_split
from somviz.compute.knn import Score, Target, prepare_target
from somviz.compute.ranking import interval, is_above_chance, is_better
from somviz.compute.scaling import default_scaling, fit_scaler, profile_columns
from somviz.compute.supervised.scalings import choose_scaling, score_scaled
from somviz.compute.supervised.sets import join, score_sets

STUDIES = 200
DESCRIPTORS = 4
FRESH = 3  # times as many new objects measure the truth


class World(NamedTuple):
    draws: int
    label: Callable[[NDArray[np.int64], np.random.Generator], NDArray]
    """Gives each draw a class, a 0/1 row, or a quantity."""
    gap: float
    copies: int = 1


WORLDS = {
    "120 objects, 2 classes": World(120, lambda n, rng: n % 2, 1.5),
    "150 objects, classes of 120, 20 and 10": World(150, lambda n, rng: np.digitize(n % 15, [12, 14]), 2),
    "120 objects, 4 overlapping classes": World(120, lambda n, rng: rng.random((len(n), 4)) < 0.25, 1.5),
    "120 objects, a quantity": World(120, lambda n, rng: rng.normal(size=len(n)), 1),
    "30 groups of 5 near copies, 2 classes": World(30, lambda n, rng: n % 2, 1.5, 5),
}


def target_of(labels: NDArray, groups: NDArray[np.int64], k: int | None = None) -> Target:
    quantity = labels if labels.dtype.kind == "f" else None
    codes = labels if quantity is None else np.argsort(np.argsort(labels)) * 5 // len(labels)
    classes, members = np.nonzero((codes if codes.ndim == 2 else np.eye(codes.max() + 1)[codes]).T)
    starts = np.searchsorted(classes, np.arange(classes.max() + 2))
    return prepare_target(
        len(labels), starts, members, overlapping=labels.ndim == 2, groups=groups, quantity=quantity, k=k
    )


def study(world: World, gap: float, rng: np.random.Generator) -> dict[str, tuple[Score, float]]:
    """Returns the scores of one study, each with what the same choice scores on new objects."""
    groups = np.repeat(np.arange(world.draws * (1 + FRESH)), world.copies)
    labels = world.label(np.arange(groups[-1] + 1), rng)
    signal = labels.reshape(len(labels), -1) if labels.dtype.kind in "fb" else np.eye(labels.max() + 1)[labels]
    signal = np.pad(gap * signal, ((0, 0), (0, 6 - signal.shape[1])))
    seen = groups < world.draws
    target = target_of(labels[groups[seen]], groups[seen])
    everyone = target_of(labels[groups], groups, target.k)
    tables, scores = [], []
    for _ in range(DESCRIPTORS):
        values = (signal + rng.normal(size=signal.shape))[groups]
        values = np.abs(values + 4 + (world.copies > 1) * 0.3 * rng.normal(size=values.shape))  # so all are tried
        choice = choose_scaling(values[seen], target, default_scaling(values[seen], profile_columns(values[seen])))
        scores.append(score_scaled(values[seen], target, choice.candidates, choice.held_out))
        tables.append(fit_scaler(values[seen], choice.candidates[choice.chosen]).apply(values))
    best, leader = score_sets([table[seen] for table in tables], target).best, np.argmax([one.score for one in scores])
    return {
        "descriptor": (scores[0], score_split(tables[0], everyone, seen).score),
        "leader": (scores[leader], score_split(tables[leader], everyone, seen).score),
        "set": (best.score, score_split(join(tables, best.weights), everyone, seen).score),
    }


def coverage(found: list[tuple[Score, float]]) -> float:
    truth, (low, high) = np.mean([fresh for _, fresh in found]), np.transpose([interval(one) for one, _ in found])
    return float(np.mean((low <= truth) & (truth <= high)))


def main(studies: int) -> None:
    print("| Data | Signal | A descriptor | The leader | The best set | A winner | A better set |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, world in WORLDS.items():
        for gap in (world.gap, 0):
            rng = np.random.default_rng(0)
            runs = [study(world, gap, rng) for _ in range(studies)]
            shares: list[Any] = [coverage([run[which] for run in runs]) for which in runs[0]]
            shares.append(np.mean([is_above_chance(run["leader"][0], DESCRIPTORS) for run in runs]))
            shares.append(np.mean([is_better(run["set"][0], run["leader"][0]) for run in runs]))
            print(f"| {name} | {'yes' if gap else 'none'} |", *(f"{share:.1%} |" for share in shares), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else STUDIES)
