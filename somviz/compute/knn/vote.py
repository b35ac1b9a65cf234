"""The leave-one-out vote of the k nearest neighbours.

1. An object is left out by its index, so its duplicates still vote.
2. Objects nearer than the k-th distance have a vote each. Those at that distance share the rest.
3. If m classes tie for the most votes, each of them is credited 1/m.

Equal rows are merged into one point first, so that duplicates cost nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from somviz.compute.knn.points import Floats, Ints, Points, merge_duplicates
from somviz.compute.knn.search import neighbour_search
from somviz.compute.parallel import Progress, all_cores, chunks, kernel, quiet

TIE = 1e-9  # distances that differ by less than this share, and votes that differ by less than this, are equal
MOST_NEIGHBOURS = 2**20  # held at a time by one thread


class Outcome(NamedTuple):
    """For each membership of an object in a class."""

    share: Floats
    """The share of the object's votes that went to the class."""
    credit: Floats
    """1/m if the class is one of m with the most votes, else 0."""


class Ballots(NamedTuple):
    """Point p has `counts[i]` objects in the class `classes[i]`, for i from `starts[p]` to `starts[p + 1]`."""

    starts: Ints
    classes: Ints
    counts: Ints


def vote(X: NDArray, owners: Ints, classes: Ints, scored: Ints, *, k: int, progress: Progress = quiet) -> Outcome:
    """Row `owners[i]` is a member of `classes[i]`. Gives the outcome for each i in `scored`.

    Every row of `X` votes, for each class that it is in. There must be two rows at least.
    """
    if not isinstance(k, int | np.integer) or k < 1:
        raise ValueError(f"k must be a whole number from 1 up, not {k!r}.")
    k = min(int(k), len(X) - 1)
    points = merge_duplicates(X)
    search = neighbour_search(points.places)
    class_count = int(classes.max()) + 1
    ballots, ballot_of = _collect_ballots(points, owners, classes, class_count)
    outcome = Outcome(*np.zeros((2, len(ballots.counts))))

    def settle(queries: Ints, count: int) -> Ints:
        """Vote among the `count` nearest points. Gives back the queries for which a tie runs past the last of them."""
        distances, neighbours = search.nearest(queries, count)
        weights = _weigh(queries, distances, neighbours, points.copies, points.blur(queries), k)
        whole = (weights[:, -1] == 0) | (count == len(points.places))
        _tally(queries[whole], neighbours[whole], weights[whole], ballots, class_count, k, outcome)
        return queries[~whole]

    def settle_all(queries: Ints) -> None:
        count = k + 2  # the point itself, k others, and one more to show that there is no tie
        while len(queries):
            count = min(count, len(points.places))
            parts = chunks(len(queries), max(1, MOST_NEIGHBOURS // count))
            queries = np.concatenate([settle(queries[part], count) for part in parts])
            count *= 8

    wanted = np.zeros(len(points.places), bool)
    wanted[points.of_row[owners[scored]]] = True
    asked = search.order[wanted[search.order]]
    with all_cores() as cores:
        cores.map(settle_all, [asked[part] for part in chunks(len(asked), search.batch)], progress)
    progress(1)
    return Outcome(outcome.share[ballot_of[scored]], outcome.credit[ballot_of[scored]])


def _collect_ballots(points: Points, owners: Ints, classes: Ints, class_count: int) -> tuple[Ballots, Ints]:
    """The ballots, and the place among them of each membership."""
    keys = points.of_row[owners] * class_count + classes
    keys, ballot_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
    starts = np.append(0, np.cumsum(np.bincount(keys // class_count, minlength=len(points.places))))
    return Ballots(starts, keys % class_count, counts), ballot_of


@kernel
def _weigh(queries: Ints, distances: Floats, neighbours: Ints, copies: Ints, blur: Floats, k: int) -> Floats:
    """The vote that each object on a neighbouring point has, by rules 1 and 2. Neighbours come nearest first."""
    weights = np.zeros(distances.shape)
    for q in range(len(queries)):
        seen, kth = 0, 0.0
        for j in range(neighbours.shape[1]):
            if seen < k:
                seen += copies[neighbours[q, j]] - (neighbours[q, j] == queries[q])
                kth = distances[q, j]
        slack = TIE * kth + blur[q]

        nearer = tied = 0
        for j in range(neighbours.shape[1]):
            voters = copies[neighbours[q, j]] - (neighbours[q, j] == queries[q])
            if distances[q, j] < kth - slack:
                nearer += voters
            elif distances[q, j] <= kth + slack:
                tied += voters
        for j in range(neighbours.shape[1]):
            if distances[q, j] <= kth + slack:
                weights[q, j] = 1.0 if distances[q, j] < kth - slack else (k - nearer) / tied
    return weights


@kernel
def _tally(
    queries: Ints, neighbours: Ints, weights: Floats, ballots: Ballots, class_count: int, k: int, outcome: Outcome
) -> None:
    """Count the votes around each query point, and write the outcome for each of its ballots, by rule 3."""
    starts, classes, counts = ballots
    share, credit = outcome
    votes = np.zeros(class_count)
    running = np.empty(class_count + 1, np.int64)  # the classes that have a vote
    for q, point in enumerate(queries):
        runners, most, own = 0, 0.0, 0.0
        for j in range(neighbours.shape[1]):
            neighbour, weight = neighbours[q, j], weights[q, j]
            if weight == 0:
                break
            own = weight if neighbour == point else own
            for i in range(starts[neighbour], starts[neighbour + 1]):
                running[runners] = classes[i]
                runners += votes[classes[i]] == 0
                votes[classes[i]] += weight * counts[i]
                most = max(most, votes[classes[i]])

        for i in range(starts[point], starts[point + 1]):
            others = votes[classes[i]] - own  # an object does not vote for itself
            share[i] = others / k
            if votes[classes[i]] == most:  # a class that is behind even with that vote cannot win
                ahead = level = 0
                for r in range(runners):
                    if running[r] != classes[i]:
                        ahead += votes[running[r]] > others + TIE
                        level += votes[running[r]] >= others - TIE
                credit[i] = 0.0 if ahead else 1 / (1 + level)
        for r in range(runners):
            votes[running[r]] = 0
