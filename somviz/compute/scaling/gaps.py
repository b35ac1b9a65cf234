"""Scaled values with their gaps left open, which is how the maps take them."""

import numpy as np
from numpy.typing import NDArray

from somviz.compute.matrices import Matrix
from somviz.compute.scaling.scaler import Scaler


def gaps_in(scaler: Scaler, values: Matrix) -> NDArray[np.bool_] | None:
    """Marks the cells that the scaler fills, or returns None if there are none or the values are sparse."""
    if not isinstance(values, np.ndarray) or not np.isnan(values.max(initial=0)):
        return None
    return np.isnan(values)[:, scaler.kept]


def with_gaps(features: NDArray[np.floating], gaps: NDArray[np.bool_] | None) -> NDArray[np.floating]:
    """Returns scaled values with NaN in the cells that were filled."""
    return features if gaps is None else np.where(gaps, np.nan, features)


def scale_keeping_gaps(scaler: Scaler, values: NDArray[np.floating]) -> NDArray[np.floating]:
    """Scales rows, and leaves each missing value as NaN."""
    return with_gaps(scaler.apply(values), gaps_in(scaler, values))
