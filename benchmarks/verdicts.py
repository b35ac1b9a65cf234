"""How often the ranking's intervals hold the truth, and how often noise wins, with every choice that a study makes.

python -m benchmarks.verdicts [STUDIES]
"""

import sys
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from somviz.compute.folds import score_split
from somviz.compute.knn import Target, prepare_target
from somviz.compute.ranking import SIGNIFICANT, holm, interval, is_above_chance, is_better, p_value
from somviz.compute.scaling import default_scaling, fit_scaler, profile_columns
from somviz.compute.supervised.probe import linear_probe
from somviz.compute.supervised.scalings import choose_scaling, score_scaled
from somviz.compute.supervised.sets import join, score_sets

STUDIES = 110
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


class Study(NamedTuple):
    intervals: list[tuple[float, float]]
    """Of the first descriptor, the leader and the best set."""
    fresh: list[float]
    """What the same scalings and weights score on new objects."""
    has_winner: bool
    has_better_set: bool


def study(world: World, gap: float, rng: np.random.Generator) -> Study:
    """Draws descriptors of equal quality, and makes a default study's choices and claims about them."""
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
    own, top = [table[seen] for table in tables], int(np.argmax([one.score for one in scores]))
    sets, leader = score_sets(own, target), scores[top]
    rivals = [*scores[:top], *scores[top + 1 :], *sets.pairs.values()]
    tested = zip(rivals, holm([p_value(rival, leader) for rival in rivals]), strict=True)
    winners = chain([leader], (linear_probe(table, target).score for table in own))
    return Study(
        [interval(one) for one in (scores[0], leader, sets.best.score)],
        [score_split(one, everyone, seen).score for one in (tables[0], tables[top], join(tables, sets.best.weights))],
        any(is_above_chance(one, DESCRIPTORS) for one in winners),
        is_better(sets.best.score, leader) or any(p < SIGNIFICANT and one.score > leader.score for one, p in tested),
    )


def shares(world: World, gap: float, count: int) -> NDArray[np.float64]:
    """Returns the coverage of each interval, then the shares of studies with a winner and with a better set."""
    rng = np.random.default_rng(0)
    intervals, fresh, *claims = map(np.array, zip(*(study(world, gap, rng) for _ in range(count)), strict=True))
    covered = (intervals[..., 0] <= fresh.mean(axis=0)) & (fresh.mean(axis=0) <= intervals[..., 1])
    return np.append(covered.mean(axis=0), np.mean(claims, axis=1))


def main(count: int) -> None:
    print("| Data | A descriptor | The leader | The best set | Winner in noise | Better set in noise |")
    print("|---|--:|--:|--:|--:|--:|")
    rows = {}
    for name, world in WORLDS.items():
        signal, noise = shares(world, world.gap, count), shares(world, 0, count)
        rows[name] = np.append((signal[:3] + noise[:3]) / 2, noise[3:])
    for name, row in (rows | {"All": np.mean(list(rows.values()), axis=0)}).items():
        print(f"| {name} |", *(f"{share:.1%} |" for share in row))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else STUDIES)
