"""The leave-one-out vote of the exact k nearest neighbours.

1. An object is left out by its index, with the rest of its group. Other duplicates still vote.
2. Objects nearer than the k-th distance have a vote each. Those at that distance share the rest.

Equal rows are merged into one point first, so that duplicates cost nothing. The objects of one group at one
point have the same voters, and make one query. Without groups, each point is one query.
"""

from typing import NamedTuple

import numpy as np

from somviz.compute.knn.points import Floats, Ints, Points, merge_duplicates
from somviz.compute.knn.search import neighbour_search
from somviz.compute.knn.tally import TIE, Counts, Labels, Neighbours, Outcome, Rule, tally
from somviz.compute.matrices import Matrix
from somviz.compute.parallel import Progress, all_cores, chunks, kernel, quiet

MOST_NEIGHBOURS = 2**20  # held at a time by one thread


class Queries(NamedTuple):
    """Point p has the queries from `starts[p]` to `starts[p + 1]`, by rising group."""

    starts: Ints
    points: Ints
    groups: Ints
    left_out: Ints
    """How many of a query's objects may not vote on one of them."""


def vote(
    X: Matrix,
    owners: Ints,
    classes: Ints,
    scored: Ints,
    rule: Rule,
    *,
    k: int,
    groups: Ints | None = None,
    named: int = 0,
    progress: Progress = quiet,
) -> Outcome:
    """Returns the outcome for each i in `scored`, where row `owners[i]` is a member of `classes[i]`.

    Every row of `X` votes, for each class that it is in, on the rows outside its group. Groups are
    numbered from 0. There must be two rows at least, and two groups. Up to `named` winners are named.
    """
    k = min(k, len(X) - 1)
    points = merge_duplicates(X)
    if groups is None:  # each point is a group to itself, of which only one object is left out
        sole_groups = np.where(points.copies == 1, np.arange(len(points.copies)), -1)
    else:
        sole_groups = _sole_groups(points, groups)
    search = neighbour_search(points.places, sole_groups)
    queries, query_of_row = _form_queries(points, search.order, groups)
    copies = points.copies[search.order]
    labels, place_of = _count_labels(queries, query_of_row[owners], classes, scored, grouped=groups is not None)
    outcome = Outcome.empty(int(place_of.max()) + 1, named)

    def settle(asked: Ints, count: int) -> Ints:
        """Votes among the `count` nearest points. Returns the queries for which a tie runs past the last of them."""
        at = queries.points[asked]
        distances, nearest = search.nearest(at, queries.groups[asked], count)
        weights, own, cast = _weigh(asked, distances, nearest, queries, copies, points.blur(search.order[at]), k)
        whole = weights[:, -1] == 0
        voting = (weights > 0) & whole[:, None]
        starts = np.append(0, np.cumsum(voting.sum(axis=1)[whole]))
        found = Neighbours(asked[whole], starts, nearest[voting], weights[voting], own[voting], cast[whole])
        tally(found, labels, rule, outcome)
        return asked[~whole]

    def settle_all(asked: Ints) -> None:
        count = k + 1  # one more, to show that there is no tie
        while len(asked):
            count = min(count, len(points.places) + 1)
            parts = chunks(len(asked), max(1, MOST_NEIGHBOURS // count))
            asked = np.concatenate([settle(asked[part], count) for part in parts])
            count *= 4

    wanted = np.zeros(len(queries.points), bool)
    wanted[query_of_row[owners[scored]]] = True
    queue = np.flatnonzero(wanted)
    with all_cores() as cores:
        cores.map(settle_all, [queue[part] for part in chunks(len(queue), search.batch)], progress)
    progress(1)
    return Outcome._make(part[place_of] for part in outcome)


def _sole_groups(points: Points, groups: Ints) -> Ints:
    """Returns, for each point, the group of all its objects, or −1 if they differ."""
    sole = np.empty(len(points.places), np.int64)
    sole[points.of_row] = groups
    sole[points.of_row[sole[points.of_row] != groups]] = -1
    return sole


def _form_queries(points: Points, order: Ints, groups: Ints | None) -> tuple[Queries, Ints]:
    """Returns the queries, and the query of each row. From here on, a point's number is its place in `order`."""
    numbers, renumbered = np.arange(len(order)), np.empty_like(order)
    renumbered[order] = numbers
    if groups is None:
        return Queries(np.arange(len(order) + 1), numbers, order, np.ones_like(order)), renumbered[points.of_row]
    (starts, query_groups, sizes), query_of_row = _count_pairs(renumbered[points.of_row], len(order), groups)
    return Queries(starts, np.repeat(numbers, np.diff(starts)), query_groups, sizes), query_of_row


def _count_labels(queries: Queries, asker: Ints, classes: Ints, scored: Ints, *, grouped: bool) -> tuple[Labels, Ints]:
    """Returns the labels, and each scored membership's place in the outcome. `asker` has each membership's query."""
    of_queries, entry_of = _count_pairs(asker, len(queries.points), classes)
    of_points = _count_pairs(queries.points[asker], len(queries.starts) - 1, classes)[0] if grouped else of_queries
    wanted = np.zeros(len(of_queries.counts), bool)
    wanted[entry_of[scored]] = True
    places = np.where(wanted, np.cumsum(wanted) - 1, -1)
    return Labels(of_points, of_queries, places, grouped), places[entry_of[scored]]


def _count_pairs(holders: Ints, holder_count: int, kinds: Ints) -> tuple[Counts, Ints]:
    """Counts the distinct pairs of a holder and a kind, and gives the place among them of each pair."""
    bits = int(kinds.max()).bit_length()
    keys, place_of, counts = np.unique(holders << bits | kinds, return_inverse=True, return_counts=True)
    starts = np.append(0, np.cumsum(np.bincount(keys >> bits, minlength=holder_count)))
    return Counts(starts, keys & (1 << bits) - 1, counts), place_of


@kernel
def _weigh(
    asked: Ints, distances: Floats, neighbours: Ints, queries: Queries, copies: Ints, blur: Floats, k: int
) -> tuple[Floats, Ints, Ints]:
    """Applies rules 1 and 2 to the neighbours of each asked query, nearest first.

    Returns the `weights`, `own` and `cast` of `Neighbours`, with a row per query.
    """
    starts, _, groups, left_out = queries
    weights, own = np.zeros(distances.shape), np.full(distances.shape, -1)
    cast, voters = np.empty(len(asked), np.int64), np.empty(neighbours.shape[1], np.int64)
    for q in range(len(asked)):
        seen, reach, nearer, tied, kth, slack = 0, 0, 0, 0, 0.0, 0.0
        for j in range(neighbours.shape[1]):
            point = neighbours[q, j]
            if point < 0 or (seen >= k and distances[q, j] > kth + slack):
                break
            if seen < k:
                kth, slack = distances[q, j], TIE * distances[q, j] + blur[q]
            voters[j] = copies[point]
            if voters[j] > 1:  # or else the search would have passed over a member of the query's own group
                at = starts[point] + np.searchsorted(groups[starts[point] : starts[point + 1] - 1], groups[asked[q]])
                if groups[at] == groups[asked[q]]:
                    own[q, j] = at
                    voters[j] -= left_out[at]
            seen, reach = seen + voters[j], j + 1

        cast[q] = min(k, seen)
        for j in range(reach):
            nearer += voters[j] * (distances[q, j] < kth - slack)
        tied = seen - nearer
        for j in range(reach):
            weights[q, j] = 1.0 if distances[q, j] < kth - slack else (cast[q] - nearer) / tied
    return weights, own, cast
