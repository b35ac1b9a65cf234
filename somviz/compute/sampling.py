"""The seeded sample that keeps work on a long table within bounds."""

import numpy as np
from numpy.typing import NDArray


def seeded_rows(count: int, most: int, seed: int) -> NDArray[np.int64]:
    """All of `count` rows, or a seeded `most` of them, in rising order."""
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False)) if count > most else np.arange(count)
