"""The cells that a scaling fills, and that the maps pass over."""

import numpy as np
from numpy.typing import NDArray

from somviz.compute.matrices import Matrix
from somviz.compute.scaling.scaler import Scaler


def gaps_in(scaler: Scaler, values: Matrix) -> NDArray[np.bool_] | None:
    """Marks the cells that the scaler fills, or returns None if there are none or the values are sparse."""
    if not isinstance(values, np.ndarray) or not np.isnan(values.max(initial=0)):
        return None
    return np.isnan(values)[:, scaler.kept]
