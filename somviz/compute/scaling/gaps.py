"""Scaled values with their gaps left open, which is how the maps take them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somviz.compute.matrices import Matrix
from somviz.compute.scaling.scaler import Scaler
from somviz.compute.som.space import in_space


def gaps_in(scaler: Scaler, values: Matrix) -> NDArray[np.bool_] | None:
    """Marks the cells that the scaler fills, or returns None if there are none or the values are sparse."""
    if not isinstance(values, np.ndarray) or not np.isnan(values.max(initial=0)):
        return None
    return np.isnan(values)[:, scaler.kept]


def scale_for_maps(scaler: Scaler, space: Mapping[str, Any], values: Matrix) -> NDArray[np.floating]:
    """Takes rows as they were read to the `space` of trained maps."""
    return in_space(space, scaler.apply(values), gaps_in(scaler, values))
