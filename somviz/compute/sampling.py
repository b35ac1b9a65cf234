"""The seeded samples that keep work on a long table within bounds."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


def seeded_rows(count: int, most: int, seed: int) -> Ints:
    """Returns all of `count` rows, or a seeded `most` of them, in rising order."""
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False)) if count > most else np.arange(count)


def stratified_rows(shuffled: Ints, owners: Ints, classes: Ints, most: int, *, least: int, run: int = 1) -> Ints:
    """Returns `most` of the `shuffled` rows, in rising order, among them `least` of each class if there is room.

    Row `owners[i]` is in `classes[i]`, and the rows with no class count as one more. The classes take turns to
    give `run` rows each, until each has given `least` or all it has. The rest are the first of `shuffled`.
    """
    if len(shuffled) <= most:
        return np.sort(shuffled)
    place = np.empty(shuffled.max() + 1, np.int64)
    place[shuffled] = np.arange(len(shuffled))
    unclassed = np.flatnonzero(np.bincount(place[owners], minlength=len(shuffled)) == 0)
    places, classes = np.append(place[owners], unclassed), np.append(classes + 1, np.zeros_like(unclassed))
    order = np.lexsort((places, classes))
    places, classes = places[order], classes[order]
    firsts = np.searchsorted(classes, classes)
    ranks = np.arange(len(places)) - firsts
    turns = np.full(len(shuffled), np.iinfo(np.int64).max)
    early = ranks < least
    np.minimum.at(turns, places[early], (ranks // run * len(shuffled) + places[firsts])[early])
    return np.sort(shuffled[np.argsort(turns, kind="stable")[:most]])
