"""Lists of nearest neighbours, for analyses that need more than a vote."""

import numpy as np

from somviz.compute.knn.points import Floats, Ints, merge_duplicates
from somviz.compute.knn.search import neighbour_search
from somviz.compute.matrices import Matrix
from somviz.compute.parallel import Progress, all_cores, chunks, quiet


def nearest_neighbours(
    X: Matrix,
    count: int,
    *,
    queries: Ints | None = None,
    groups: Ints | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> tuple[Floats, Ints]:
    """Returns the distances and the rows of the `count` nearest rows to each of `queries`, or to every row.

    A row passes over itself and the rows with its code in `groups`. Where rows run out, the rest are ∞ and −1.
    Ties fall by a seeded shuffle, since in a file sorted by class the order of the rows would give the class away.
    """
    shuffled = np.random.default_rng(seed).permutation(len(X))
    codes = np.arange(len(X)) if groups is None else np.asarray(groups, np.int64)
    points = merge_duplicates(X)
    places = points.places[points.of_row[shuffled]]
    search = neighbour_search(places, codes[shuffled])
    rows = shuffled[search.order]
    asked = np.argsort(rows)[slice(None) if queries is None else queries]
    distances, neighbours = np.empty((len(asked), count)), np.empty((len(asked), count), np.int64)
    order = np.argsort(asked)

    def settle(batch: slice) -> None:
        own = asked[order[batch]]
        distances[order[batch]], found = search.nearest(own, codes[rows[own]], count)
        neighbours[order[batch]] = np.where(found < 0, -1, rows[found])

    with all_cores() as cores:
        cores.map(settle, chunks(len(asked), search.batch), progress)
    return distances, neighbours
