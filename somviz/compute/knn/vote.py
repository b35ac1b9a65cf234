"""The leave-one-out vote of the k nearest neighbours.

1. An object is left out by its index, with the rest of its group. Other duplicates still vote.
2. Objects nearer than the k-th distance have a vote each. Those at that distance share the rest.
3. If m classes tie for the most votes, each of them is credited 1/m.

Equal rows are merged into one point first, so that duplicates cost nothing. The objects of one
group on one point form a seat, and have the same voters. Without groups, each point is one seat.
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
    winners: Ints
    """A row of those m classes, padded with −1. It names none if there is no room for all."""


class Seats(NamedTuple):
    """Point p has the seats from `starts[p]` to `starts[p + 1]`, by rising group."""

    starts: Ints
    points: Ints
    groups: Ints
    left_out: Ints
    """How many of a seat's objects may not vote on one of them."""


class Ballots(NamedTuple):
    """Point or seat p has `counts[i]` objects in the class `classes[i]`, for i from `starts[p]` to `starts[p + 1]`."""

    starts: Ints
    classes: Ints
    counts: Ints


class Roll(NamedTuple):
    """Who votes, and for what."""

    of_points: Ballots
    of_seats: Ballots
    places: Ints
    """The place in the outcome of each ballot of a seat, or −1 if nobody asked for it."""
    class_count: int
    grouped: bool


def vote(
    X: NDArray,
    owners: Ints,
    classes: Ints,
    scored: Ints,
    *,
    k: int,
    groups: Ints | None = None,
    named: int = 0,
    progress: Progress = quiet,
) -> Outcome:
    """Row `owners[i]` is a member of `classes[i]`. Gives the outcome for each i in `scored`.

    Every row of `X` votes, for each class that it is in, on the rows outside its group. Groups are
    numbered from 0. There must be two rows at least, and two groups. Up to `named` winners are named.
    """
    if not isinstance(k, int | np.integer) or k < 1:
        raise ValueError(f"k must be a whole number from 1 up, not {k!r}.")
    k = min(int(k), len(X) - 1)
    points = merge_duplicates(X)
    if groups is None:  # each point is a group to itself, of which only one object is left out
        keepers = np.where(points.copies == 1, np.arange(len(points.copies)), -1)
    else:
        keepers = _sole_groups(points, groups)
    search = neighbour_search(points.places, keepers)
    seats, seat_of_row = _take_seats(points, search.order, groups)
    copies = points.copies[search.order]
    roll, place_of = _call_roll(seats, seat_of_row[owners], classes, scored, grouped=groups is not None)
    size = int(place_of.max()) + 1
    outcome = Outcome(np.zeros(size), np.zeros(size), np.full((size, named), -1))

    def settle(asked: Ints, count: int) -> Ints:
        """Vote among the `count` nearest points. Gives back the seats for which a tie runs past the last of them."""
        queries = seats.points[asked]
        distances, neighbours = search.nearest(queries, seats.groups[asked], count)
        blur = points.blur(search.order[queries])
        weights, fellows, cast = _weigh(asked, distances, neighbours, seats, copies, blur, k)
        whole = weights[:, -1] == 0
        _tally(np.flatnonzero(whole), asked, neighbours, fellows, weights, cast, roll, outcome)
        return asked[~whole]

    def settle_all(asked: Ints) -> None:
        count = k + 1  # one more, to show that there is no tie
        while len(asked):
            count = min(count, len(points.places) + 1)
            parts = chunks(len(asked), max(1, MOST_NEIGHBOURS // count))
            asked = np.concatenate([settle(asked[part], count) for part in parts])
            count *= 4

    wanted = np.zeros(len(seats.points), bool)
    wanted[seat_of_row[owners[scored]]] = True
    queue = np.flatnonzero(wanted)
    with all_cores() as cores:
        cores.map(settle_all, [queue[part] for part in chunks(len(queue), search.batch)], progress)
    progress(1)
    return Outcome._make(part[place_of] for part in outcome)


def _sole_groups(points: Points, groups: Ints) -> Ints:
    """For each point, the group of all its objects, or −1 if they differ."""
    sole = np.empty(len(points.places), np.int64)
    sole[points.of_row] = groups
    sole[points.of_row[sole[points.of_row] != groups]] = -1
    return sole


def _take_seats(points: Points, order: Ints, groups: Ints | None) -> tuple[Seats, Ints]:
    """The seats, and the seat of each row. From here on, a point's number is its place in `order`."""
    numbers, renumbered = np.arange(len(order)), np.empty_like(order)
    renumbered[order] = numbers
    if groups is None:
        return Seats(np.arange(len(order) + 1), numbers, order, np.ones_like(order)), renumbered[points.of_row]
    (starts, seat_groups, sizes), seat_of_row = _count_pairs(renumbered[points.of_row], len(order), groups)
    return Seats(starts, np.repeat(numbers, np.diff(starts)), seat_groups, sizes), seat_of_row


def _call_roll(seats: Seats, seated: Ints, classes: Ints, scored: Ints, *, grouped: bool) -> tuple[Roll, Ints]:
    """The roll, and the place in the outcome of each scored membership. `seated` has the seat of each membership."""
    of_seats, ballot_of = _count_pairs(seated, len(seats.points), classes)
    of_points = _count_pairs(seats.points[seated], len(seats.starts) - 1, classes)[0] if grouped else of_seats
    wanted = np.zeros(len(of_seats.counts), bool)
    wanted[ballot_of[scored]] = True
    places = np.where(wanted, np.cumsum(wanted) - 1, -1)
    return Roll(of_points, of_seats, places, int(classes.max()) + 1, grouped), places[ballot_of[scored]]


def _count_pairs(holders: Ints, holder_count: int, kinds: Ints) -> tuple[Ballots, Ints]:
    """The distinct pairs of a holder and a kind, and the place among them of each pair."""
    bits = int(kinds.max()).bit_length()
    keys, place_of, counts = np.unique(holders << bits | kinds, return_inverse=True, return_counts=True)
    starts = np.append(0, np.cumsum(np.bincount(keys >> bits, minlength=holder_count)))
    return Ballots(starts, keys & (1 << bits) - 1, counts), place_of


@kernel
def _weigh(
    asked: Ints, distances: Floats, neighbours: Ints, seats: Seats, copies: Ints, blur: Floats, k: int
) -> tuple[Floats, Ints, Ints]:
    """Rules 1 and 2, given the neighbours of each asked seat, nearest first.

    Gives the vote that each object on a neighbouring point has, the seat of the asker's own group on
    that point or −1, and the votes cast in all, which fall short of k only if the voters do.
    """
    starts, _, groups, left_out = seats
    weights, fellows = np.zeros(distances.shape), np.full(distances.shape, -1)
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
            if voters[j] > 1:  # or else the search would have passed over a fellow
                seat = starts[point] + np.searchsorted(groups[starts[point] : starts[point + 1] - 1], groups[asked[q]])
                if groups[seat] == groups[asked[q]]:
                    fellows[q, j] = seat
                    voters[j] -= left_out[seat]
            seen, reach = seen + voters[j], j + 1

        cast[q] = min(k, seen)
        for j in range(reach):
            nearer += voters[j] * (distances[q, j] < kth - slack)
        tied = seen - nearer
        for j in range(reach):
            weights[q, j] = 1.0 if distances[q, j] < kth - slack else (cast[q] - nearer) / tied
    return weights, fellows, cast


@kernel
def _tally(
    rows: Ints, asked: Ints, neighbours: Ints, fellows: Ints, weights: Floats, cast: Ints, roll: Roll, outcome: Outcome
) -> None:
    """Count the votes around the seats `asked[rows]`, and write the outcome for each of their ballots, by rule 3."""
    (starts, classes, counts), (seat_starts, seat_classes, seat_counts), places, class_count, grouped = roll
    share, credit, winners = outcome
    votes, last_seen = np.zeros(class_count), np.full(class_count, -1)
    running = np.empty(class_count + 1, np.int64)  # the classes that have a vote
    for q in rows:
        runners, own = 0, 0.0
        for j in range(neighbours.shape[1]):
            point, fellow, weight = neighbours[q, j], fellows[q, j], weights[q, j]
            if weight == 0:
                break
            for i in range(starts[point], starts[point + 1]):
                running[runners] = classes[i]
                runners += last_seen[classes[i]] != q
                last_seen[classes[i]] = q
                votes[classes[i]] += weight * counts[i]
            if fellow >= 0 and grouped:
                for i in range(seat_starts[fellow], seat_starts[fellow + 1]):
                    votes[seat_classes[i]] -= weight * seat_counts[i]
            elif fellow >= 0:
                own = weight  # comes off the class of whichever object is left out

        for i in range(seat_starts[asked[q]], seat_starts[asked[q] + 1]):
            place, mine = places[i], seat_classes[i]
            if place >= 0:
                with_own = votes[mine]
                votes[mine] = with_own - own
                share[place] = min(votes[mine] / cast[q], 1.0) if votes[mine] > TIE else 0.0
                credit[place] = _decide(votes, running, runners, mine, winners, place)
                votes[mine] = with_own
        for r in range(runners):
            votes[running[r]] = 0


@kernel
def _decide(votes: Floats, running: Ints, runners: int, mine: int, winners: Ints, place: int) -> float:
    """Name the winners in `winners[place]`, and give the credit of the class `mine`."""
    most, level = 0.0, 0
    for r in range(runners):
        most = max(most, votes[running[r]])
    for r in range(runners):
        level += votes[running[r]] >= most - TIE
    if level <= winners.shape[1]:
        named = 0
        for r in range(runners):
            if votes[running[r]] >= most - TIE:
                winners[place, named] = running[r]
                named += 1
    return 1 / level if votes[mine] >= max(most - TIE, TIE) else 0.0
