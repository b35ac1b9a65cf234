"""Short stand-ins for long rows, whose distances are never greater than those of the rows."""

import numpy as np
from numpy.typing import NDArray

from somviz.compute.knn.points import Floats, Ints
from somviz.compute.parallel import all_cores, chunks
from somviz.compute.pca import principal_axes

Singles = NDArray[np.float32]

FEWEST_TURNED = 8_192  # points; below this, finding the principal axes takes longer than it saves
WIDTHS = (6, 14, 22, 30, 46, 62, 94, 126, 190, 254)
BLOCK_CELLS = 2**17
MOST_CELLS = 128
# What it costs to measure a pair in full, per column and per pair, in units of one column of a sketch.
MEASURING, FETCHING = 10, 4_000


def sketch(places: NDArray[np.floating]) -> tuple[Singles, float]:
    """A row for each point, and the factor by which it is scaled so that its squares fit float32.

    The row holds the point's leading principal coordinates, the length of the rest, and half its squared
    length. Where too little can be left out, or the points are few, it holds all coordinates.
    """
    points, columns = places.shape
    shuffled = np.random.default_rng(0).choice(points, min(points, FEWEST_TURNED), replace=False)
    centre = np.median(places[shuffled[:101]].astype(np.float64), axis=0)
    scale = 1 / max((places.max(axis=0) - centre).max(), (centre - places.min(axis=0)).max())
    axes = None
    if points >= FEWEST_TURNED:
        size = 4_096 if columns <= 1_024 else 1_024
        axes = _choose_axes(*((places[rows] - centre) * scale for rows in (shuffled[:size], shuffled[-size:])))
    rows = np.empty((points, (columns if axes is None else len(axes)) + 2), np.float32)

    def draw(block: slice) -> None:
        moved = places[block] - centre
        moved *= scale
        leading = moved if axes is None else moved @ axes.T
        squares = squared_lengths(moved)
        rows[block, :-2], rows[block, -1] = leading, squares / 2
        rows[block, -2] = 0 if leading.shape[1] == columns else _rest(squares, leading)

    with all_cores() as cores:
        cores.map(draw, chunks(points, max(256, BLOCK_CELLS // columns)))
    return rows, scale


def _choose_axes(sample: Floats, trial: Floats) -> Floats | None:
    """As many principal axes as make a search of the `trial` rows cheapest, or None for the columns as they are."""
    columns = sample.shape[1]
    axes = principal_axes(sample, WIDTHS[-1]).axes
    with all_cores():  # holds BLAS to one thread, so that the choice is the same on any number
        turned, squares, asked = trial @ axes.T, squared_lengths(trial), np.arange(64)
        reach = np.partition(squared_distances(trial[asked], trial), 1, axis=1)[:, [1]]
        costs = {columns: float(columns)}
        for width in (width for width in WIDTHS if width < columns):
            short = np.column_stack([turned[:, :width], _rest(squares, turned[:, :width])])
            passing = np.mean(squared_distances(short[asked], short) < reach) - 2 / len(trial)
            costs[width] = width + passing * (MEASURING * columns + FETCHING)
    width = min(costs, key=costs.__getitem__)
    return axes[:width] if width <= len(axes) else None


def gather(coordinates: Singles) -> Ints:
    """A cell for each row, by a rough k-means. Leaves that keep within a cell seldom straddle two clusters."""
    if len(coordinates) < FEWEST_TURNED:
        return np.zeros(len(coordinates), np.int64)
    sample = coordinates[np.random.default_rng(0).choice(len(coordinates), FEWEST_TURNED, replace=False)]
    centres = sample[: min(MOST_CELLS, len(coordinates) // 1_024)]

    def nearest(rows: Singles) -> Ints:
        closeness = rows @ centres.T
        closeness -= squared_lengths(centres) / 2
        return closeness.argmax(axis=1)

    with all_cores() as cores:
        for _ in range(4):
            cells = nearest(sample)
            centres = np.array([sample[cells == cell].mean(axis=0) for cell in np.unique(cells)])
        return np.concatenate(cores.map(lambda block: nearest(coordinates[block]), chunks(len(coordinates), 1_024)))


def squared_lengths(rows: NDArray) -> NDArray:
    return np.einsum("ij,ij->i", rows, rows)


def _rest(squares: Floats, leading: Floats) -> Floats:
    return np.sqrt(np.maximum(squares - squared_lengths(leading), 0))


def squared_distances(a: Floats, b: Floats) -> Floats:
    return squared_lengths(a)[:, None] + squared_lengths(b) - 2 * a @ b.T
