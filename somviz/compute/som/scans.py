"""The kernels of the search. They call one another, so they share a file: numba's cache watches only one.

`tiles[tile, coordinate, lane]` holds the points of each tile's units. A row's home is the tile where
its search begins, and rows arrive grouped by home.

`gaps` is True if rows may hold NaN, which then adds nothing to a distance. Otherwise it is None, for which numba
compiles kernels that never look.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
from numba.extending import register_jitable

from somviz.compute.parallel import kernel
from somviz.compute.som.lanes import (
    add_squared_gap,
    at_most,
    first_lane,
    keep_order,
    load,
    lowest,
    spread,
    store,
    where_present,
)
from somviz.compute.som.lattice import LANES

RUN = 64  # rows that meet a tile in one go
HASH_SLOTS = 4_093  # a prime, about twice the rows of a batch

Gaps = Literal[True] | None


class Index(NamedTuple):
    """A codebook laid out for the exact search."""

    codebook: np.ndarray
    scale: float
    members: np.ndarray  # (tiles, LANES) units
    tiles: np.ndarray
    centres: np.ndarray  # of the tiles, packed in groups of LANES just as the units are
    radii: np.ndarray  # of spheres about the centres that hold the tiles, slack included
    # Rounding never puts a row's point farther from a unit's than their true distance × stretch + slack[tile].
    stretch: float
    slack: np.ndarray


class Batch(NamedTuple):
    """Some rows of X in search of their units. The arrays after X have an entry for each."""

    X: np.ndarray
    rows: np.ndarray
    points: np.ndarray
    barred: np.ndarray  # a unit to pass over, or -1
    units: np.ndarray  # the nearest so far
    squares: np.ndarray  # the squared distance to it, in the frame's scale
    reach: np.ndarray  # that distance, stretched


@kernel
def group_by_home(homes: np.ndarray, ends: np.ndarray, order: np.ndarray) -> None:
    """A stable counting sort. `ends` holds the running total of rows by home, and is used up."""
    for row in range(len(homes) - 1, -1, -1):
        ends[homes[row]] -= 1
        order[ends[homes[row]]] = row


@register_jitable
def _measure(
    points: np.ndarray,
    rows: np.ndarray,
    start: int,
    stop: int,
    tiles: np.ndarray,
    tile: int,
    out: np.ndarray,
    gaps: Gaps,
) -> None:
    """Squared distances from the points of `rows[start:stop]` to a tile's units, a line of `out` for each.

    Four rows share each load of the tile, so `out` needs three lines to spare.
    """
    width, last = tiles.shape[1], stop - 1
    for at in range(start, stop, 4):
        a, b = np.uint64(rows[at]), np.uint64(rows[min(at + 1, last)])
        c, d = np.uint64(rows[min(at + 2, last)]), np.uint64(rows[min(at + 3, last)])
        to_a = to_b = to_c = to_d = spread(0)
        for k in range(width):
            units = load(tiles, tile * width + k)
            to_a = add_squared_gap(to_a, units, where_present(spread(points[a, k]), units, gaps))
            to_b = add_squared_gap(to_b, units, where_present(spread(points[b, k]), units, gaps))
            to_c = add_squared_gap(to_c, units, where_present(spread(points[c, k]), units, gaps))
            to_d = add_squared_gap(to_d, units, where_present(spread(points[d, k]), units, gaps))
            keep_order()
        store(out, at - start, to_a)
        store(out, at - start + 1, to_b)
        store(out, at - start + 2, to_c)
        store(out, at - start + 3, to_d)


@register_jitable
def _end_of_run(homes: np.ndarray, start: int) -> int:
    stop = start + 1
    while stop < min(start + RUN, len(homes)) and homes[stop] == homes[start]:
        stop += 1
    return stop


@kernel
def scan_windows(
    points: np.ndarray,
    rows: np.ndarray,
    homes: np.ndarray,
    windows: np.ndarray,
    tiles: np.ndarray,
    slots: np.ndarray,
    gaps: Gaps,
) -> None:
    """For each row, `tile * LANES + lane` of the nearest point among the tiles `windows[home]`."""
    squares, least = np.empty((RUN + 3, LANES), np.float32), np.empty(RUN, np.float32)
    start: Any = np.int64(0)  # a bare 0 would compile each callee once more, for that constant
    while start < len(rows):
        stop = _end_of_run(homes, start)
        for at in range(stop - start):
            least[at] = np.inf
        for place in range(windows.shape[1]):
            tile = windows[homes[start], place]
            if tile < 0:
                continue
            _measure(points, rows, start, stop, tiles, tile, squares, gaps)
            for at in range(stop - start):
                found = load(squares, at)
                low, before = lowest(found), least[at]
                slot, kept = tile * LANES + first_lane(at_most(found, spread(low))), slots[start + at]
                slots[start + at] = slot if low < before else kept
                least[at] = min(low, before)
        start = stop


@register_jitable(fastmath={"reassoc", "contract"})
def _squared_distance(A: np.ndarray, a: int, B: np.ndarray, b: int, scale: float, gaps: Gaps) -> float:
    total = 0.0
    for column in range(A.shape[1]):
        gap = (A[a, column] - B[b, column]) * scale
        total += 0.0 if gaps is not None and np.isnan(gap) else gap * gap
    return total


@register_jitable
def _settle(
    batch: Batch, index: Index, queue: np.ndarray, start: int, stop: int, tile: int, bounds: np.ndarray, gaps: Gaps
) -> None:
    """Lets a tile's units compete for the rows `queue[start:stop]`: points rule out, direct differences decide."""
    X, rows, points, barred, units, squares, reach = batch
    codebook, members, slack = index.codebook, index.members, index.slack[tile]
    _measure(points, queue, start, stop, index.tiles, tile, bounds, gaps)
    for line in range(stop - start):
        at, found = queue[start + line], load(bounds, line)
        rivals = at_most(found, spread((reach[at] + slack) ** 2))
        if not rivals:
            continue
        lane = first_lane(at_most(found, spread(lowest(found))))  # the likeliest first, to rule out the rest
        while rivals:
            unit = members[tile, lane]
            if unit != barred[at]:
                square = _squared_distance(X, rows[at], codebook, unit, index.scale, gaps)
                if square < squares[at] or (square == squares[at] and unit < units[at]):
                    units[at], squares[at], reach[at] = unit, square, np.sqrt(square) * index.stretch
            rivals &= ~(1 << lane) & at_most(found, spread((reach[at] + slack) ** 2))
            lane = first_lane(rivals)


@register_jitable
def _find_twins(batch: Batch, twins: np.ndarray, distinct: np.ndarray) -> int:
    """Points each row at an earlier copy of it, if one is met, and lists and counts the rest.

    Around heavy duplicates, thousands of units are all but tied, and each would be settled for each copy.
    """
    X, rows, squares = batch.X, batch.rows, batch.squares
    latest = np.empty(HASH_SLOTS, np.int64)
    for slot in range(HASH_SLOTS):
        latest[slot] = -1
    count = 0
    for at in range(len(rows)):
        slot = int(np.float64(squares[at]).view(np.int64) % HASH_SLOTS)
        other = latest[slot]
        same = other >= 0 and squares[other] == squares[at]
        column = 0
        while same and column < X.shape[1]:
            own, theirs = X[rows[at], column], X[rows[other], column]
            same = own == theirs or (np.isnan(own) and np.isnan(theirs))
            column += 1
        twins[at] = other if same else at
        if not same:
            latest[slot] = distinct[count] = at
            count += 1
    return count


@kernel
def scan_all(batch: Batch, homes: np.ndarray, index: Index, gaps: Gaps) -> None:
    """Finds the exact nearest units: first at home, then in every tile whose sphere a row's reach touches."""
    size, reach = len(homes), batch.reach
    bounds = np.empty((size + 3, LANES), np.float32)
    live, twins = np.empty(size, np.int64), np.empty(size, np.int64)
    queues, ends = np.empty(LANES * size, np.int64), np.empty(LANES, np.int64)
    for at in range(size):
        live[at], batch.units[at], batch.squares[at], reach[at] = at, len(index.codebook), np.inf, np.inf
    first: Any = np.int64(0)
    start = first
    while start < size:
        stop = _end_of_run(homes, start)
        _settle(batch, index, live, start, stop, homes[start], bounds, gaps)
        start = stop
    if len(index.tiles) == 1:
        return

    count = _find_twins(batch, twins, live)
    for group in range(len(index.centres)):
        # Queue the rows by tile first, so that each tile is read once for all of them.
        lanes = min(LANES, len(index.tiles) - group * LANES)
        for lane in range(lanes):
            ends[lane] = lane * size
        _measure(batch.points, live, first, count, index.centres, group, bounds, gaps)
        radii = load(index.radii, group)
        for line in range(count):
            at = live[line]
            touched = at_most(load(bounds, line), add_squared_gap(spread(0), radii, spread(-reach[at])))
            touched &= (1 << lanes) - 1
            while touched:
                lane = first_lane(touched)
                touched &= touched - 1
                queues[ends[lane]] = at
                ends[lane] += group * LANES + lane != homes[at]  # its home is settled already
        for lane in range(lanes):
            if ends[lane] > lane * size:
                _settle(batch, index, queues, lane * size, ends[lane], group * LANES + lane, bounds, gaps)
    for at in range(size):
        batch.units[at], batch.squares[at] = batch.units[twins[at]], batch.squares[twins[at]]
