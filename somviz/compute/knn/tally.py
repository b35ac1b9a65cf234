"""Counts the votes of neighbours, however they were found.

If m classes tie for the most votes, each of them is credited 1/m.
"""

from typing import NamedTuple, Self

import numpy as np

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.parallel import kernel

TIE = 1e-9  # distances, and votes, that differ by less than this share are equal


class Outcome(NamedTuple):
    """The result of the vote, for each membership of an object in a class."""

    share: Floats
    """The share of the object's votes that went to the class. For a quantity, the neighbours' mean."""
    credit: Floats
    """1/m if the class is one of m with the most weighted votes, else 0."""
    plain_credit: Floats
    """The same, if every vote weighs the same."""
    winners: Ints
    """A row of the m classes with the most weighted votes, padded with −1. It names none if there is no room."""

    @classmethod
    def empty(cls, size: int, named: int) -> Self:
        return cls(np.zeros(size), np.zeros(size), np.zeros(size), np.full((size, named), -1))


class Rule(NamedTuple):
    """How votes become a prediction."""

    weights: Floats
    """What a vote for each class weighs."""
    values: Floats
    """For a quantity, each distinct value is a class, and these are the values. Otherwise empty."""


class Counts(NamedTuple):
    """Row p has `counts[i]` objects in the class `classes[i]`, for i from `starts[p]` to `starts[p + 1]`."""

    starts: Ints
    classes: Ints
    counts: Ints


class Labels(NamedTuple):
    """The classes of the objects at each point, and of those in each query."""

    of_points: Counts
    of_queries: Counts
    places: Ints
    """The place in the outcome of each entry of `of_queries`, or −1 if nobody asked for it."""
    grouped: bool


class Neighbours(NamedTuple):
    """The points that vote on query `queries[q]` are those from `starts[q]` to `starts[q + 1]`."""

    queries: Ints
    starts: Ints
    points: Ints
    weights: Floats
    """The vote that each object at the point has."""
    own: Ints
    """The query that holds the asker's own group at the point, or −1."""
    cast: Ints
    """For each query, its votes in all, which fall short of k only if the voters do."""


@kernel
def tally(neighbours: Neighbours, labels: Labels, rule: Rule, outcome: Outcome) -> None:
    """Counts the votes around each query, and writes the outcome for each of its classes."""
    queries, spans, points, weights, own, cast = neighbours
    (starts, classes, counts), (query_starts, query_classes, query_counts), places, grouped = labels
    share, credit, plain_credit, winners = outcome
    votes, last_seen = np.zeros(len(rule.weights)), np.full(len(rule.weights), -1)
    running = np.empty(len(votes) + 1, np.int64)  # the classes that have a vote
    equal, unnamed = np.ones(len(votes)), np.empty(0, np.int64)
    for q in range(len(queries)):
        runners, own_vote = 0, 0.0
        for j in range(spans[q], spans[q + 1]):
            for i in range(starts[points[j]], starts[points[j] + 1]):
                running[runners] = classes[i]
                runners += last_seen[classes[i]] != q
                last_seen[classes[i]] = q
                votes[classes[i]] += weights[j] * counts[i]
            if own[j] >= 0 and grouped:
                for i in range(query_starts[own[j]], query_starts[own[j] + 1]):
                    votes[query_classes[i]] -= weights[j] * query_counts[i]
            elif own[j] >= 0:
                own_vote = weights[j]  # comes off the class of whichever object is left out

        voted, total = running[:runners], _sum_values(votes, running[:runners], rule.values)
        for i in range(query_starts[queries[q]], query_starts[queries[q] + 1]):
            place, mine = places[i], query_classes[i]
            if place >= 0 and len(rule.values):
                share[place] = (total - own_vote * rule.values[mine]) / cast[q]
            elif place >= 0:
                with_own = votes[mine]
                votes[mine] = with_own - own_vote
                share[place] = min(votes[mine] / cast[q], 1.0) if votes[mine] > TIE else 0.0
                credit[place] = _decide(votes, rule.weights, voted, mine, winners[place])
                plain_credit[place] = _decide(votes, equal, voted, mine, unnamed)
                votes[mine] = with_own
        for one in voted:
            votes[one] = 0


@kernel
def _sum_values(votes: Floats, voted: Ints, values: Floats) -> float:
    total = 0.0
    if len(values):
        for one in voted:
            total += votes[one] * values[one]
    return total


@kernel
def _decide(votes: Floats, weights: Floats, voted: Ints, mine: int, winners: Ints) -> float:
    """Returns the credit of the class `mine`, and writes the winners if there is room for them all."""
    most, level, won = 0.0, 0, False
    for one in voted:
        if votes[one] > TIE:
            most = max(most, votes[one] * weights[one])
    for one in voted:
        if votes[one] > TIE and votes[one] * weights[one] >= most * (1 - TIE):
            if level < len(winners):
                winners[level] = one
            level, won = level + 1, won or one == mine
    if level > len(winners):
        winners[:] = -1
    return 1 / level if won else 0.0
