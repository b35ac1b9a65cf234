"""Descriptors used together: every pair, and the best weighted set.

Each descriptor is given a total variance of 1, and a set's squared distances are the weighted sum of its members'.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from somviz.compute.knn.distances import Distances, measure, nearest, query_blocks, space_of, total_spread, vote_on_sums
from somviz.compute.knn.points import Floats
from somviz.compute.knn.scores import Score, no_score, summarise
from somviz.compute.knn.target import Target, take_rows
from somviz.compute.matrices import Matrix, SparseMatrix, stacked_rows
from somviz.compute.parallel import Progress, all_cores, chunks, quiet, stage
from somviz.compute.supervised.nested import MOST_CHOOSING, Choosers, Trial, first_as_good, score_choices

Shares = tuple[int, ...]

SHARES = 8
PATIENCE = 3  # steps without a gain, after which the search ends
AS_GOOD = 2  # standard errors, within which a smaller set is worth a score of its own
MOST_PRODUCTS = 3 * 10**11  # multiplications; beyond them fewer objects are scored, though never under 2,000
SPARSE_COST = 256  # columns, whose products take about as long as those of a sparse descriptor
MOST_COMPARED = 100_000  # voters; among more, a search that passes over most of them is quicker, pair by pair


@dataclass(frozen=True, eq=False)
class WeightedSet:
    weights: Floats
    """One for each descriptor. They add up to 1."""
    score: Score
    """Of the search that found it: each object is scored by the set that was found without it."""


@dataclass(frozen=True, eq=False)
class Sets:
    pairs: dict[tuple[int, int], Score]
    best: WeightedSet
    smaller: WeightedSet
    """The fewest of its members that did about as well as the best. It may be the same."""


def score_sets(tables: Sequence[Matrix], target: Target, progress: Progress = quiet) -> Sets:
    """Scores each pair of these scaled descriptors with equal weights, and finds and scores the best set."""
    count, spreads = len(tables), [total_spread(table) for table in tables]
    pairs, choosers = list(combinations(range(count), 2)), Choosers(target, tables[0])
    distances = choosers.distances([partial(take_rows, table, choosers.rows) for table in tables], spreads)
    equal = np.ones((2, count)) / count
    found = np.array(choosers.choose(partial(_search, distances), equal, stage(progress, 0, 0.4)))
    del distances

    columns = sum(SPARSE_COST if isinstance(table, SparseMatrix) else table.shape[1] for table in tables)
    target = target.scoring_at_most(max(MOST_PRODUCTS // max(columns * len(target.voters), 1), MOST_CHOOSING))
    options = [np.eye(count)[list(pair)].sum(axis=0, keepdims=True) for pair in pairs]
    options += [found[:, 0], found[:, 1]]
    *of_pairs, best, smaller = _score(tables, spreads, target, options, choosers.choice_of, stage(progress, 0.4, 1))
    return Sets(
        dict(zip(pairs, of_pairs, strict=True)), WeightedSet(found[-1, 0], best), WeightedSet(found[-1, 1], smaller)
    )


def score_set(tables: Sequence[Matrix], weights: Floats, target: Target, progress: Progress = quiet) -> Score:
    """Scores the set with these weights."""
    members = [table for table, weight in zip(tables, weights, strict=True) if weight]
    spreads, one_choice = [total_spread(table) for table in members], np.zeros(len(target.groups), np.int64)
    return _score(members, spreads, target, [weights[None, weights > 0]], one_choice, progress)[0]


def predict(
    tables: Sequence[Matrix], new: Sequence[Matrix], weights: Sequence[float], target: Target
) -> tuple[NDArray, Floats]:
    """Predicts new objects by the target's vote on a set. `new` has their rows of each table, scaled alike.

    Returns each one's class and that class's share of the weighted votes. For a quantity, returns the neighbours'
    mean and their standard deviation. Where classes overlap, the class is the one with the most weighted votes, or −1.
    """
    own, count = target.renumbered(), len(target.voters)
    voters, queries = [], []
    for table, rows in zip(tables, new, strict=True):
        both = space_of(stacked_rows([take_rows(table, target.voters), rows]), total_spread(table))
        voters.append(both._replace(rows=both.rows[:count], squares=both.squares[:count]))
        queries.append(both._replace(rows=both.rows[count:], squares=both.squares[count:]))
    codes, rule = own.choices
    labels = csr_array((rule.weights[codes], (own.owners, codes)), (count, len(rule.weights)))

    def votes_on(block: slice) -> csr_array:
        rows = np.arange(block.stop - block.start)
        each = np.tile(np.asarray(weights, float), (len(rows), 1))
        found = nearest(measure(queries, voters, block), rows, each, np.full(len(rows), -1), own.groups, own.k)
        return csr_array((found.weights, found.points, found.starts), (len(rows), count)) @ labels

    with all_cores() as cores:
        blocks = cores.map(votes_on, query_blocks(len(new[0]), voters))
    predicted, confidence = zip(*(_decide(votes, rule.values) for votes in blocks), strict=True)
    return np.concatenate(predicted), np.concatenate(confidence)


def join(tables: Sequence[Matrix], weights: Floats) -> NDArray[np.floating]:
    """Returns the dense descriptors with a weight side by side, each with its weight as its total variance."""
    parts = [(table, weight) for table, weight in zip(tables, weights, strict=True) if weight]
    # The vote allows for rounding by dtype, so the coarser one rules.
    kind = np.float32 if any(table.dtype == np.float32 for table, _ in parts) else np.float64
    ends = np.cumsum([table.shape[1] for table, _ in parts])
    joined: NDArray = np.empty((len(tables[0]), ends[-1]), kind)
    for (table, weight), end in zip(parts, ends, strict=True):
        origin = table[0] * np.float64(table.dtype != kind)  # narrowed, an offset would use up the digits
        divisor = total_spread(table) / np.sqrt(weight)
        for rows in chunks(len(table), 1_024):
            joined[rows, end - table.shape[1] : end] = (table[rows] - origin) / divisor
    return joined


def _search(distances: Distances, trial: Trial) -> Floats:
    """Returns the weights of the best set and of the smaller one, by adding one share at a time where it helps most."""
    count = len(distances.squares)
    merit = cache(lambda shares: trial.merit(distances, np.array(shares, float)))
    tried: list[Shares] = []
    path: list[Shares] = []
    shares = np.zeros(count, np.int64)

    def criterion(option: Shares) -> float:
        return merit(option).criterion

    while len(path) < SHARES and (not path or max(path, key=criterion) in path[-PATIENCE:]):
        # More of the only member would change nothing, and hold the search there.
        grown = [row for row in shares + np.eye(count, dtype=np.int64) if not path or np.count_nonzero(row) > 1]
        options = {tuple(row // np.gcd.reduce(row)): row for row in grown}
        path.append(max(options, key=criterion))
        tried, shares = [*tried, *options], options[path[-1]]
    tried.sort(key=lambda option: (np.count_nonzero(option), -criterion(option)))
    best = tried[first_as_good(list(map(merit, tried)), 0)]
    tried = [option for option in tried if np.all(np.greater(best, 0) >= np.greater(option, 0))]
    found = np.array([best, tried[first_as_good(list(map(merit, tried)), AS_GOOD)]])
    return found / found.sum(axis=1, keepdims=True)


def _score(
    tables: Sequence[Matrix],
    spreads: Sequence[float],
    target: Target,
    options: Sequence[Floats],
    choice_of: NDArray[np.int64],
    progress: Progress,
) -> list[Score]:
    """Scores each option, which has one row of weights, or one for each of the choices that objects are scored by."""
    if not target.can_be_scored:
        return [no_score(target)] * len(options)
    chosen = [np.minimum(choice_of, len(rows) - 1) for rows in options]
    if len(target.voters) <= MOST_COMPARED or any(isinstance(table, SparseMatrix) for table in tables):
        spaces = [space_of(take_rows(table, target.voters), s) for table, s in zip(tables, spreads, strict=True)]
        weightings = [rows[own[target.objects]] for rows, own in zip(options, chosen, strict=True)]
        return [summarise(target, found) for found in vote_on_sums(spaces, target.renumbered(), weightings, progress)]

    def by_search(turn: int) -> Score:
        rows, row_of = np.unique(options[turn], axis=0, return_inverse=True)
        report = stage(progress, turn / len(options), (turn + 1) / len(options))
        return score_choices(
            target, row_of[chosen[turn]], lambda row: take_rows(join(tables, rows[row]), target.voters), report
        )

    return list(map(by_search, range(len(options))))


def _decide(votes: csr_array, values: Floats) -> tuple[NDArray, Floats]:
    """Returns the prediction and the confidence for each row of weighted votes."""
    totals = votes.sum(axis=1)
    if len(values):
        moved = values - values.mean()
        means = votes @ moved / totals
        return values.mean() + means, np.sqrt(np.maximum(votes @ moved**2 / totals - means**2, 0))
    winners = np.where(totals > 0, votes.argmax(axis=1), -1)
    return winners, votes.max(axis=1).toarray() / np.where(totals > 0, totals, 1)
