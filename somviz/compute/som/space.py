"""The space that maps are trained in: the scaled columns or, if those are sparse or very many, leading components."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somviz.compute.matrices import Matrix, SparseMatrix
from somviz.compute.pca import PrincipalAxes, principal_axes
from somviz.compute.sampling import seeded_rows

WIDEST = 4_096  # dense columns that are mapped as they are
COMPONENTS = 128
FITTING_ROWS = 20_000


def fit_space(features: Matrix) -> dict[str, NDArray[np.floating]]:
    """Returns the `centre` and the `axes` of the components, or nothing if the columns serve."""
    if not isinstance(features, SparseMatrix) and features.shape[1] <= WIDEST:
        return {}
    sample = features if len(features) <= FITTING_ROWS else features[seeded_rows(len(features), FITTING_ROWS, 0)]
    found = principal_axes(sample, min(COMPONENTS, len(sample)))
    return {"centre": found.mean, "axes": found.axes.astype(np.float32, copy=False)}


def in_space(space: Mapping[str, Any], features: Matrix, gaps: NDArray[np.bool_] | None) -> NDArray[np.floating]:
    """Returns scaled rows as the maps take them. Without components, the cells that were filled are NaN again."""
    if "axes" in space:
        return PrincipalAxes(space["centre"], space["axes"], np.empty(0), np.nan).project(features)
    return np.asarray(features) if gaps is None else np.where(gaps, np.nan, features)
