import numpy as np
import pytest


@pytest.fixture(scope="session")
def labelled():
    """The arguments that name the classes, from a code per object (−1 for none) or a 0/1 column per class."""

    def arguments(labels):
        overlapping = labels.ndim == 2
        membership = labels if overlapping else labels[:, None] == np.arange(labels.max() + 1)
        classes, members = np.nonzero(membership.T)
        starts = np.searchsorted(classes, np.arange(membership.shape[1] + 1))
        return {"starts": starts, "members": members, "overlapping": overlapping, "seed": 0}

    return arguments
