import numpy as np


def labels_and_groups(rng, count, group_count, overlapping, density):
    """Three classes, any of which may be empty. Overlapping ones each hold about `density` of the objects."""
    labels = rng.random((count, 3)) < density if overlapping else np.append(2, rng.integers(-1, 3, count - 1))
    return labels, rng.integers(group_count, size=count) if group_count else None
