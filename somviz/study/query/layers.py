"""Fields on a study's maps, computed when they are looked at."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from somviz.compute.fields import class_entropies, convolve, default_radius, hit_field
from somviz.model import EVERYTHING
from somviz.study.analyses.entropy import ENTROPIES, MEASURES
from somviz.study.query.selections import members_of
from somviz.study.results import Results


@dataclass(frozen=True)
class ClassMap:
    """One class on one map, before and after convolution."""

    descriptor: str
    count: int
    radius: int
    hits: NDArray[np.float64]
    smoothed: NDArray[np.float64]
    entropy: float
    entropy_chance: float
    convolved: float
    convolved_chance: float

    @property
    def compactness(self) -> float:
        return self.convolved_chance - self.convolved


def class_map(
    results: Results, descriptor: str, side: int, name: str = EVERYTHING, radius: int | None = None
) -> ClassMap:
    units, members = results.units_on(descriptor, side), members_of(results, name)
    radius = default_radius(side) if radius is None else radius
    if radius == default_radius(side) and name in results.class_sizes and descriptor in results.finished(ENTROPIES):
        part = results.part(ENTROPIES, descriptor, "descriptor")
        place = results.sides.index(side), list(results.class_sizes).index(name)
        values = [part[column][place] for column in MEASURES]
    else:
        starts, seed = np.array([0, len(members)]), results.manifest.settings.seed
        found = class_entropies(units, side, starts, members, radius=radius, seed=seed)
        values = [getattr(found, column)[0] for column in MEASURES]
    hits = hit_field(units[members], side)
    return ClassMap(descriptor, len(members), radius, hits, convolve(hits, radius), *map(float, values))


def dominant_classes(results: Results, descriptor: str, side: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """For each unit, the class with the most hits or −1, and that class's share of the unit's objects.

    Of classes with as many hits, the smallest wins, since the hits are a larger part of it.
    """
    labelling, units = results.labelling, results.units_on(descriptor, side)
    assert labelling
    classes = np.repeat(np.arange(len(labelling.classes)), labelling.sizes)
    hits = coo_array((np.ones(len(classes)), (units[labelling.members], classes)))
    hits.sum_duplicates()
    order = np.lexsort((labelling.sizes[hits.col], -hits.data))
    occupied, first = np.unique(hits.row[order], return_index=True)
    winner, share = np.full(side**2, -1), np.zeros(side**2)
    winner[occupied] = hits.col[order[first]]
    share[occupied] = hits.data[order[first]] / np.bincount(units)[occupied]
    return winner.reshape(side, side), share.reshape(side, side)
