"""The space that maps are trained in: the scaled columns or, if those are sparse or very many, leading components.

If all units lie in the span of the components, a row's nearest unit is the same there as in the columns. So a dense
table's codebook is kept in components, and shown in columns.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somviz.compute.matrices import FEWEST_CELLS, Matrix, SparseMatrix, squared_lengths
from somviz.compute.pca import PrincipalAxes, principal_axes
from somviz.compute.sampling import seeded_rows
from somviz.compute.scaling.profile import map_chunks

Floats = NDArray[np.floating]
Space = Mapping[str, Any]
"""The `centre` and the `axes` of the components, and whether codebooks are shown in `own_columns`. Or nothing."""

WIDEST = 4_096  # dense columns that are mapped as they are, even in a short table
DENSE_COMPONENTS, DENSE_ROWS = 256, 8_192
SPARSE_COMPONENTS, SPARSE_ROWS = 128, 20_000


def fit_space(features: Matrix, gaps: NDArray[np.bool_] | None) -> Space:
    """Returns the space for the maps of a table, with axes fitted to a sample. One with gaps keeps its columns."""
    rows, columns = features.shape
    if isinstance(features, SparseMatrix):
        found = principal_axes(features[seeded_rows(rows, SPARSE_ROWS, 0)], SPARSE_COMPONENTS)
        return {"centre": found.mean, "axes": found.axes}
    if gaps is not None or columns <= (DENSE_COMPONENTS if rows * columns >= FEWEST_CELLS else WIDEST):
        return {}
    sample = features[seeded_rows(rows, DENSE_ROWS, 0)]
    centre = np.median(sample[:: len(sample) // 100 + 1], axis=0)
    sample -= centre
    # A wild row is drawn in, or its square would leave no digits for the others.
    sizes = np.maximum(sample.max(axis=1), -sample.min(axis=1))
    size = np.quantile(sizes, 0.99, method="lower") or sizes.max() or 1
    sample /= np.maximum(sizes, size)[:, None]
    found = principal_axes(sample, min(DENSE_COMPONENTS, len(sample)))
    axes = np.linalg.qr(found.axes.T.astype(np.float64))[0].T  # those found by iteration are only nearly orthogonal
    return {"centre": centre + found.mean * size, "axes": np.ascontiguousarray(axes), "own_columns": True}


def in_space(space: Space, features: Matrix, gaps: NDArray[np.bool_] | None) -> Floats:
    """Returns scaled rows as the maps take them. Without components, the cells that were filled are NaN again."""
    if "axes" in space:
        return PrincipalAxes(space["centre"], space["axes"], np.empty(0), np.nan).project(features)
    return np.asarray(features) if gaps is None else np.where(gaps, np.nan, features)


def as_shown(space: Space, codebook: Floats) -> Floats:
    """Returns units of a codebook in the table's own columns, unless the table is sparse."""
    return space["centre"] + codebook @ space["axes"] if space.get("own_columns") else codebook


def left_out(space: Space, features: Matrix, points: Floats) -> Floats:
    """Returns how far each row lies from its point, as shown."""
    if not space.get("own_columns"):
        return np.zeros(len(points))
    dense, size = np.asarray(features), np.abs(points).max() or 1.0  # so that no square overflows

    def squares(rows: slice) -> Floats:
        return squared_lengths((dense[rows] - space["centre"]) / size) - squared_lengths(points[rows] / size)

    return size * np.sqrt(np.concatenate(map_chunks(squares, dense)).clip(min=0))
