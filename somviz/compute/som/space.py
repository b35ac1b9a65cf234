"""The space that maps are trained in: the scaled columns or, if those are sparse or very many, leading components.

If all units lie in the span of the components, a row's nearest unit is the same there as in the columns. So a dense
table's codebook is kept in components, and shown in columns.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somviz.compute.matrices import FEWEST_CELLS, Matrix, SparseMatrix, squared_lengths
from somviz.compute.parallel import all_cores
from somviz.compute.pca import PrincipalAxes, principal_axes
from somviz.compute.sampling import seeded_rows
from somviz.compute.scaling.profile import map_chunks

Floats = NDArray[np.floating]
Space = Mapping[str, Any]
"""The `centre` and the `axes` of the components, and whether codebooks are shown in `own_columns`. Or nothing."""

WIDEST = 4_096  # dense columns that are mapped as they are, if the table is short or has gaps
DENSE_COMPONENTS, DENSE_ROWS = 256, 8_192
SPARSE_COMPONENTS, SPARSE_ROWS = 128, 20_000


def fit_space(features: Matrix, gaps: NDArray[np.bool_] | None) -> Space:
    """Returns the space for the maps of a table, with axes fitted to a sample."""
    rows, columns = features.shape
    if isinstance(features, SparseMatrix):
        found = principal_axes(features[seeded_rows(rows, SPARSE_ROWS, 0)], SPARSE_COMPONENTS)
        return {"centre": found.mean, "axes": found.axes}
    if columns <= (DENSE_COMPONENTS if gaps is None and rows * columns >= FEWEST_CELLS else WIDEST):
        return {}
    sample = features[seeded_rows(rows, DENSE_ROWS, 0)]
    centre = np.quantile(sample[:: len(sample) // 100 + 1], 0.5, axis=0, method="lower")
    sample /= 2  # so that no difference overflows
    sample -= centre / 2
    # A wild row is drawn in, or its square would leave no digits for the others.
    sizes = np.maximum(sample.max(axis=1), -sample.min(axis=1))
    size = np.quantile(sizes, 0.99, method="lower") or sizes.max() or 1
    sample /= np.maximum(sizes, size)[:, None]
    found = principal_axes(sample, min(DENSE_COMPONENTS, len(sample)))
    with all_cores():  # holds BLAS to one thread
        axes = np.linalg.qr(found.axes.T.astype(np.float64))[0].T  # iteration leaves them only nearly orthogonal
    return {"centre": centre + 2 * found.mean * size, "axes": np.ascontiguousarray(axes), "own_columns": True}


def in_space(space: Space, features: Matrix, gaps: NDArray[np.bool_] | None) -> Floats:
    """Returns scaled rows as the maps take them. Without components, the cells that were filled are NaN again."""
    if "axes" in space:
        return PrincipalAxes(space["centre"], space["axes"], np.empty(0), np.nan).project(features)
    return np.asarray(features) if gaps is None else np.where(gaps, np.nan, features)


def as_shown(space: Space, codebook: Floats) -> Floats:
    """Returns units of a codebook in the table's own columns, unless the table is sparse."""
    with all_cores():
        return space["centre"] + codebook @ space["axes"] if space.get("own_columns") else codebook


def can_pass_over_gaps(space: Space) -> bool:
    """Tells whether rows with gaps are compared with the codebook as shown, and not filled to get components."""
    return bool(space.get("own_columns")) and len(space["centre"]) <= WIDEST


def codebook_dtype(space: Space, features: Matrix, points: Floats) -> np.dtype:
    """Returns float64 or, for components, the values' own type if it holds them: being centred, they need no more."""
    return features.dtype if space and np.abs(points).max() < np.finfo(features.dtype).max / 2 else np.dtype(np.float64)


def left_out(space: Space, features: Matrix, points: Floats) -> Floats:
    """Returns how far each row lies from its point, as shown."""
    if not space.get("own_columns"):
        return np.zeros(len(points))
    dense, size = np.asarray(features), np.abs(points).max() or 1.0  # so that no square overflows

    def squares(rows: slice) -> Floats:
        return squared_lengths((dense[rows] - space["centre"]) / size) - squared_lengths(points[rows] / size)

    return size * np.sqrt(np.concatenate(map_chunks(squares, dense)).clip(min=0))
