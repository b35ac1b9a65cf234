"""The vote on squared distances that are worked out once, for many weighted sums of them.

A set of descriptors has the weighted sum of its members' squared distances, so one matrix product per member
serves every pair and every set. The products are float32, and distances that rounding cannot tell apart tie.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.knn.sketch import Singles
from somviz.compute.knn.tally import Counts, Labels, Neighbours, Outcome, tally
from somviz.compute.knn.target import Target
from somviz.compute.matrices import Matrix, SparseMatrix, column_means, products, squared_lengths
from somviz.compute.parallel import Progress, all_cores, chunks, kernel, quiet
from somviz.compute.scaling.scaler import fitting_rows

Codes = NDArray[np.int32]

BLOCK_CELLS = 3 * 2**23  # distances held at a time by one thread
ROUNDING = 2.0**-19  # of a squared distance, as a share of the query's squared length
STRIDE = 64  # voters this far apart form a lane, which is passed over whole if none of them is near


def total_spread(X: Matrix) -> float:
    """Returns the root of the total variance of the columns, estimated on a sample, or 1 if there is none."""
    if isinstance(X, SparseMatrix):
        rows = X.scaled(1 / X.largest, np.float64)
        return X.largest * float(np.sqrt(max(squared_lengths(rows).mean() - np.sum(column_means(rows) ** 2), 0))) or 1.0
    moved = fitting_rows(X) - X[0].astype(np.float64)
    size = max(moved.max(initial=0), -moved.min(initial=0)) or 1.0  # in these units, no square overflows
    moved /= size
    moved -= moved.mean(axis=0)
    return float(size * np.sqrt(squared_lengths(moved).mean())) or 1.0


class Space(NamedTuple):
    """A descriptor's rows, ready for products. `factor` times their squared distances gives a total variance of 1."""

    rows: Matrix
    squares: Singles
    factor: float


def space_of(X: Matrix, spread: float | None = None) -> Space:
    """Prepares the rows of X. They are copied only if they are not float32, or lie far from the origin."""
    spread = spread or total_spread(X)
    if isinstance(X, SparseMatrix):
        scaled = X.scaled(1 / spread, np.float32)
        return Space(scaled, squared_lengths(scaled), 1.0)
    centre = np.median(X[:: max(1, len(X) // 101)].astype(np.float64), axis=0)
    if X.dtype == np.float32 and 1e-9 < spread < 1e9 and np.linalg.norm(centre) < 2 * spread:
        return Space(X, squared_lengths(X), spread**-2)
    rows = np.empty(X.shape, np.float32)
    for block in chunks(len(X), 1_024):
        rows[block] = np.clip((X[block] - centre) / spread, -1e12, 1e12)
    return Space(rows, squared_lengths(rows), 1.0)


class Distances(NamedTuple):
    """`squares[m, q, v]` is the squared distance in the m-th space from the q-th query to the v-th voter."""

    squares: Singles
    slack: Floats
    """How far rounding may have moved those of each space and query."""


def measure(
    queries: Sequence[Space], voters: Sequence[Space], rows: Ints | slice = slice(None), into: Singles | None = None
) -> Distances:
    """Returns the distances from these rows of `queries` to all of `voters`, in each space. `into` may take them."""
    lengths = np.array([space.squares[rows] for space in queries])
    squares = np.empty((*lengths.shape, len(voters[0].rows)), np.float32) if into is None else into
    for asking, voting, own, out in zip(queries, voters, lengths, squares, strict=True):
        products(asking.rows[rows], voting.rows, out)
        _complete_squares(out, own, voting.squares, np.float32(voting.factor))
    return Distances(squares, ROUNDING * lengths * np.array([[space.factor] for space in voters]))


def nearest(distances: Distances, rows: Ints, weights: Floats, own: Ints, groups: Ints, k: int) -> Neighbours:
    """Returns the voters on each of these rows, by the sum of the spaces with that row's `weights`.

    A row of the group `own[q]` passes over the voters with the same code in `groups`, and over those with −1.
    """
    weights = np.array(weights, np.float32, order="C")
    starts, points, votes, cast = _nearest(*distances, rows, weights, own.astype(np.int32), groups.astype(np.int32), k)
    return Neighbours(rows, starts, points, votes, np.full(len(points), -1), cast)


class MatrixVote:
    """Votes on a target whose objects are numbered as the columns of its distances are."""

    def __init__(self, target: Target) -> None:
        self.target = target
        codes, self._rule = target.choices
        counts = Counts(np.searchsorted(target.owners, np.arange(len(target.groups) + 1)), codes, np.ones_like(codes))
        places = np.full(len(codes), -1)
        places[target.scored] = np.arange(len(target.scored))
        self._labels = Labels(counts, counts, places, True)
        self._groups = np.where(target.marks(target.voters), target.groups, -1)

    def outcome(self, distances: Distances, weights: Floats) -> Outcome:
        """Returns the outcome under one weight per space, given the distances between all objects."""
        objects, outcome = self.target.objects, Outcome.empty(len(self.target.scored), 0)
        self.write(outcome, distances, objects, objects, np.tile(weights, (len(objects), 1)))
        return outcome

    def write(self, outcome: Outcome, distances: Distances, rows: Ints, objects: Ints, weights: Floats) -> None:
        """Writes the outcome for these objects, which have these rows of the distances and a row of weights each."""
        found = nearest(distances, rows, weights, self._groups[objects], self._groups, self.target.k)
        tally(found._replace(queries=objects), self._labels, self._rule, outcome)


def vote_on_sums(
    spaces: Sequence[Space], target: Target, weightings: Sequence[Floats], progress: Progress = quiet
) -> list[Outcome]:
    """Returns the outcome for each weighting, which has a weight per space, or a row of them per scored object.

    The spaces hold the rows of the voters alone, and the target is numbered likewise.
    """
    vote, objects = MatrixVote(target), target.objects
    weightings = [np.broadcast_to(weights, (len(objects), len(spaces))) for weights in weightings]
    outcomes = [Outcome.empty(len(target.scored), target.most_winners) for _ in weightings]

    def settle(block: slice) -> None:
        distances = measure(spaces, spaces, objects[block])
        for outcome, weights in zip(outcomes, weightings, strict=True):
            vote.write(outcome, distances, np.arange(block.stop - block.start), objects[block], weights[block])

    with all_cores() as cores:
        cores.map(settle, query_blocks(len(objects), spaces), progress)
    return outcomes


def query_blocks(count: int, spaces: Sequence[Space]) -> list[slice]:
    return chunks(count, int(np.clip(BLOCK_CELLS // (len(spaces) * len(spaces[0].rows)), 16, 256)))


@kernel
def _complete_squares(products: Singles, of_queries: Singles, of_voters: Singles, factor: float) -> None:
    for q in range(len(products)):
        row, own = products[q], of_queries[q]
        for v in range(len(row)):
            row[v] = factor * abs(own + of_voters[v] - row[v] - row[v])


@kernel
def _nearest(
    squares: Singles, slack: Floats, rows: Ints, weights: Singles, own: Codes, groups: Codes, k: int
) -> tuple[Ints, Ints, Floats, Ints]:
    """Returns the `starts`, `points`, `weights` and `cast` of `Neighbours`. Voters at the k-th distance share."""
    starts, cast = np.zeros(len(rows) + 1, np.int64), np.empty(len(rows), np.int64)
    points, votes = np.empty(len(rows) * k + len(groups), np.int64), np.empty(len(rows) * k + len(groups))
    lows, smallest = np.empty(STRIDE * (1 + k // 16), np.float32), np.empty(k, np.float32)
    summed = np.full((len(groups) // len(lows) + 1) * len(lows), np.inf, np.float32)
    near = np.empty(len(groups) + 1, np.int64)
    for q in range(len(rows)):
        blur = _add_up(squares, slack, rows[q], weights[q], own[q], groups, summed)
        count = _gather(summed, blur, lows, smallest, near)
        cast[q] = min(k, count)
        kth, nearer, tied, end = smallest[max(cast[q], 1) - 1], 0, 0, starts[q]
        for v in near[:count]:
            nearer += summed[v] < kth - blur
            tied += kth - blur <= summed[v] <= kth + blur
        if end + count > len(points):
            points, votes = np.concatenate((points, points)), np.concatenate((votes, votes))
        for v in near[:count]:
            if summed[v] <= kth + blur:
                points[end], votes[end] = v, 1.0 if summed[v] < kth - blur else (cast[q] - nearer) / tied
                end += 1
        starts[q + 1] = end
    return starts, points[: starts[-1]], votes[: starts[-1]], cast


@kernel
def _add_up(
    squares: Singles, slack: Floats, row: int, weights: Singles, own: int, groups: Codes, out: Singles
) -> float:
    """Writes the weighted sum of a row's squared distances, or ∞ if barred. Returns how far rounding may move it."""
    blur = 1e-30
    for v in range(len(groups)):
        out[v] = np.float32(np.inf) if (groups[v] == own) | (groups[v] < 0) else np.float32(0)
    for space in range(len(weights)):
        weight, line = weights[space], squares[space, row]
        if weight > 0:
            blur += weight * slack[space, row]
            for v in range(len(line)):
                out[v] += weight * line[v]
    return blur


@kernel
def _gather(summed: Singles, blur: float, lows: Singles, smallest: Singles, near: Ints) -> int:
    """Writes the smallest distances in rising order, and lists the voters that may be among them or tie with them.

    The k-th smallest of the lanes' lowest distances is no less than the k-th smallest of all.
    """
    width, turns = np.uint64(len(lows)), np.uint64(len(summed) // len(lows))  # unsigned, or indexing is not vectorised
    lows.fill(np.inf)
    bits, low_bits = summed.view(np.int32), lows.view(np.int32)  # in the same order, and six times as quick
    for turn in range(turns):
        for lane in range(width):
            low_bits[lane] = min(low_bits[lane], bits[turn * width + lane])
    _keep_smallest(lows, smallest)
    count, limit = 0, np.float32(min(smallest[-1] + 2 * blur, 3e38))
    for lane in range(width):
        if lows[lane] <= limit:
            for turn in range(turns):
                near[np.uint64(count)] = turn * width + lane
                count += summed[turn * width + lane] <= limit
    _keep_smallest(summed[near[:count]], smallest)
    return count


@kernel
def _keep_smallest(values: Singles, rising: Singles) -> None:
    rising.fill(np.inf)
    limit = rising[-1]
    for value in values:
        if value < limit:
            for place in range(np.uint64(len(rising))):  # with no branch to mispredict
                kept = rising[place]
                rising[place], value = (value if value < kept else kept), (kept if value < kept else value)
            limit = rising[-1]
