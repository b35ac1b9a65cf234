import numpy as np

from somviz.compute.knn import prepare_target


def target_of(labels, **options):
    """From a code per object (−1 for none), a 0/1 column per class, or a float per object for a quantity."""
    if labels.dtype.kind == "f":
        options, labels = options | {"quantity": labels}, np.argsort(np.argsort(labels)) * 5 // len(labels)
    membership = labels if labels.ndim == 2 else labels[:, None] == np.arange(labels.max() + 1)
    classes, members = np.nonzero(membership.T)
    starts = np.searchsorted(classes, np.arange(membership.shape[1] + 1))
    return prepare_target(len(labels), starts, members, **{"overlapping": labels.ndim == 2} | options)


def labels_and_groups(rng, count, group_count, overlapping, density):
    """Three classes, any of which may be empty. Overlapping ones each hold about `density` of the objects."""
    labels = rng.random((count, 3)) < density if overlapping else np.append(2, rng.integers(-1, 3, count - 1))
    return labels, rng.integers(group_count, size=count) if group_count else None
