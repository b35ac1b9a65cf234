"""Finds objects that are copies of each other, exactly or nearly."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from somviz.compute.knn.search import neighbour_search
from somviz.compute.knn.target import Target
from somviz.compute.matrices import equal_rows
from somviz.compute.parallel import Progress, all_cores, chunks, quiet
from somviz.compute.sampling import seeded_rows

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]

NEIGHBOURS = 30
JUMP = 3.0
"""How many times farther than its copies an object's other neighbours are, at least."""
ACCIDENT = 1e-4
"""How often an object with no copy may be given one."""
FEW_COLUMNS = 8
"""Below this, some rows are alike by chance or by rounding, so copies must be a tenth of the objects to be believed."""
SKETCH_COLUMNS = 64
_SCREENED = 1_000
_SHUFFLED_CELLS = 2**24


def copies_in(values: Any, features: Any, asked: Ints, progress: Progress = quiet) -> Ints:
    """Returns a code per row that copies share: equal `values`, or `features` very near those of an `asked` row."""
    codes = equal_rows(values)
    # A few repeats are harmless either way. Many that are no copies mean few values, whose distances jump anyway.
    if np.mean(codes != np.arange(len(codes))) > 0.02 and not repeats_are_copies(values, codes):
        return np.arange(len(codes))
    codes = near_copies(sketch_of(features), codes, asked, progress)
    if values.shape[1] < FEW_COLUMNS and len(np.unique(codes)) > 0.9 * len(codes):
        return np.arange(len(codes))
    return codes


def repeats_are_copies(values: Any, codes: Ints) -> bool:
    """Tells whether equal rows are copies, and not equal answers to a few questions.

    They must far outnumber those of a table with each column shuffled. Related columns pass that test by
    themselves, so a repeated row must also differ from the others in more than one answer.
    """
    repeated = np.unique(codes[codes != np.arange(len(codes))])
    most = max(100, min(2_000, _SHUFFLED_CELLS // values.shape[1]))
    distinct = np.unique(codes)
    others, asked = (rows[seeded_rows(len(rows), count, 0)] for rows, count in ((distinct, most), (repeated, 32)))
    table = np.asarray(values[np.union1d(others, asked)])
    # Another category changes two columns of a one-hot code, so each column with two values counts half.
    weights = np.where(((table == table.min(axis=0)) | (table == table.max(axis=0))).all(axis=0), 0.5, 1)
    places = np.searchsorted(np.union1d(others, asked), asked)
    has_near_miss = [np.count_nonzero((table != table[place]) @ weights <= 1) > 1 for place in places]
    if np.mean(has_near_miss) > 0.75:
        return False
    sample = np.asarray(values[seeded_rows(len(codes), most, 0)])
    shuffled = np.random.default_rng(0).permuted(sample, axis=0)
    by_chance = len(sample) - len(np.unique(equal_rows(shuffled)))
    return by_chance / len(sample) * 5 < 1 - len(distinct) / len(codes)


def sketch_of(features: Any) -> Floats:
    """Returns the rows in few columns, by a random projection that keeps their distances to about a tenth."""
    if features.shape[1] <= SKETCH_COLUMNS:
        return np.asarray(features)
    return features @ np.random.default_rng(0).standard_normal((features.shape[1], SKETCH_COLUMNS), features.dtype)


def near_copies(sketch: Floats, codes: Ints, asked: Ints, progress: Progress = quiet) -> Ints:
    """Returns `codes`, joined wherever one of the `asked` rows lies in a small clump far from all else.

    A long list is searched only if one in a hundred of a sample of it is in a clump.
    """
    distinct, point_of = np.unique(codes, return_inverse=True)
    if len(distinct) <= NEIGHBOURS or not len(asked):
        return codes
    sketch = sketch / (np.abs(sketch).max() or 1)  # so that no square overflows
    search = neighbour_search(np.ascontiguousarray(sketch[distinct]), np.arange(len(distinct)))
    place_of, points = np.argsort(search.order), np.unique(point_of[asked])
    # A column with a few values splits the data, and hardly adds a dimension to it.
    values = np.count_nonzero(np.diff(np.sort(sketch[distinct[:200]], axis=0), axis=0), axis=0) + 1
    most_dimensions = max(1, np.minimum(np.log2(values) / 4, 1).sum())

    def links(queries: Ints) -> tuple[Ints, Ints]:
        places = np.sort(place_of[queries])
        with all_cores() as cores:
            found = cores.map(
                lambda some: search.nearest(places[some], search.order[places[some]], NEIGHBOURS),
                chunks(len(places), search.batch),
                progress,
            )
        distances, neighbours = (np.concatenate(each) for each in zip(*found, strict=True))
        rows, ranks = np.nonzero(np.arange(NEIGHBOURS) < _clump_sizes(distances, most_dimensions)[:, None])
        return search.order[places[rows]], search.order[neighbours[rows, ranks]]

    found = links(points[seeded_rows(len(points), _SCREENED, 0)])
    if len(points) > _SCREENED:
        if len(np.unique(found[0])) < _SCREENED / 100:
            return codes
        found = links(points)
    return _components(len(distinct), *found)[point_of]


def _clump_sizes(distances: Floats, most_dimensions: float) -> Ints:
    """Counts the neighbours before the last jump in each row of rising distances, or 0 if it has none.

    Among points scattered in d dimensions, a jump of r times after the j-th neighbour has the chance r^(−dj). So
    in few dimensions a jump must be far larger than `JUMP` to mean anything.
    """
    logs = np.log(np.maximum(distances, 1e-30))
    half = NEIGHBOURS // 2
    spread = np.median((logs[:, -1:] - logs[:, half:-1]).mean(axis=1))
    dimension = np.log(NEIGHBOURS / np.arange(half + 1, NEIGHBOURS)).mean() / max(spread, 1e-9)
    dimension = min(dimension, most_dimensions)
    ranks = np.arange(1, NEIGHBOURS)
    jumps = np.diff(logs) >= np.maximum(np.log(JUMP), -np.log(ACCIDENT) / (dimension * ranks))
    # Dense and thin regions differ widely, so a clump must be small beside the usual gap as well.
    jumps &= logs[:, :-1] + np.log(JUMP) <= np.median(logs[:, -1])
    return (jumps * ranks).max(axis=1)


def within_classes(codes: Ints, target: Target) -> Ints:
    """Splits clumps by class, and gives −1 to objects with no class or in a clump that is half their class or more.

    A descriptor that puts two classes on each other has a fault, which its score should show. And so large a clump is
    the class itself, lying apart. Overlapping classes and a quantity's bands split nothing, and an object in several
    classes goes by half of them.
    """
    owners, classes = target.owners, target.classes
    _, cells, sizes = np.unique(codes[owners] * target.class_count + classes, return_inverse=True, return_counts=True)
    is_class = np.where(2 * sizes[cells] >= target.sizes[classes], 1, -1)
    clumps = codes.copy()
    if target.measure == "accuracy":
        clumps[owners] = cells
    return np.where(np.bincount(owners, is_class, len(codes)) >= 0, -1, clumps)


def joined(groupings: Sequence[Ints]) -> Ints:
    """Returns the finest groups that keep together whatever one of the groupings does. A negative code is no group."""
    objects, firsts = np.arange(len(groupings[0])), []
    for codes in groupings:
        _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
        firsts.append(np.where(codes < 0, objects, first[inverse]))
    return _components(len(objects), np.tile(objects, len(firsts)), np.concatenate(firsts))


def _components(count: int, a: Ints, b: Ints) -> Ints:
    graph = coo_array((np.ones(len(a), bool), (a, b)), (count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)
