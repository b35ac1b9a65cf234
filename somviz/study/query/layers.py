"""Fields on a study's maps, computed when they are looked at."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array, issparse

from somviz.compute.fields import class_entropies, convolve, default_radius, hit_field
from somviz.compute.knn.target import take_rows
from somviz.compute.matrices import SparseMatrix
from somviz.compute.parallel import chunks
from somviz.compute.sampling import seeded_rows
from somviz.compute.som.lattice import Lattice, Side
from somviz.compute.som.layers import u_matrix
from somviz.model import EVERYTHING, Annotation, InputError, Labelling
from somviz.study.analyses.entropy import MEASURES, entropy
from somviz.study.objects.cache import cached
from somviz.study.query.selections import members_of
from somviz.study.results import MAPS, Results, on_map
from somviz.study.storage.collection import load_annotation, load_labelling
from somviz.text import natural_order

_RANKING_ROWS, _RANKING_CELLS = 10_000, 1 << 20  # of a descriptor, that rank its columns, and are read at a time


@dataclass(frozen=True)
class ClassMap:
    """One class on one map, before and after convolution."""

    descriptor: str
    lattice: Lattice
    count: int
    radius: int
    hits: NDArray[np.float64]
    smoothed: NDArray[np.float64]
    entropy: float
    entropy_chance: float
    convolved: float
    convolved_chance: float
    compactness: float


def class_map(
    results: Results, descriptor: str, side: Side | Lattice, name: str = EVERYTHING, radius: int | None = None
) -> ClassMap:
    """Returns a class's hits on one map, before and after convolution, with their entropies.

    Parameters
    ----------
    descriptor : str
    side : int or str
        The map, such as 16 or "10x14".
    name : str, default all objects
        The class.
    radius : int, optional
        Of the mask. By default log₂ of the side.

    Returns
    -------
    ClassMap
        `hits` and `smoothed` give each unit's share of the class, by row and column.
    """
    lattice = results.lattice(side)
    units, members = results.units_on(descriptor, lattice), members_of(results, name)
    radius = default_radius(lattice) if radius is None else radius
    known = on_map(entropy(results), lattice)
    wanted = {"descriptor": descriptor, "class": name, "radius": radius}
    rows = np.flatnonzero(np.all([known[column].to_numpy() == value for column, value in wanted.items()], axis=0))
    if len(rows):
        values = [known[column].iloc[rows[0]] for column in MEASURES]
    else:
        starts, seed = np.array([0, len(members)]), results.manifest.settings.seed
        found = class_entropies(units, lattice, starts, members, radius=radius, seed=seed)
        values = [getattr(found, column)[0] for column in MEASURES]
    hits = hit_field(units[members], lattice)
    smoothed = convolve(hits, radius, lattice.grid)
    return ClassMap(descriptor, lattice, len(members), radius, hits, smoothed, *map(float, values))


def dominant_classes(
    labelling: Labelling, units: NDArray[np.integer], lattice: Lattice
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Returns for each unit the class with the most hits or −1, and its share of the hits of all classes there.

    Of classes with as many hits, the smallest wins, since the hits are a larger part of it.
    """
    classes, places = np.repeat(np.arange(len(labelling.classes)), labelling.sizes), units[labelling.members]
    hits = coo_array((np.ones(len(classes)), (places, classes)), (lattice.size, len(labelling.classes)))
    hits.sum_duplicates()
    order = np.lexsort((labelling.sizes[hits.col], -hits.data))
    occupied, first = np.unique(hits.row[order], return_index=True)
    winner, share = np.full(lattice.size, -1), np.ones(lattice.size)
    winner[occupied] = hits.col[order[first]]
    share[occupied] = hits.data[order[first]] / np.bincount(places)[occupied]
    return winner, share


def unit_distances(results: Results, descriptor: str, lattice: Lattice) -> NDArray[np.float64]:
    """Returns a map's U-matrix."""
    field = partial(u_matrix, results.unit_points(descriptor, lattice), lattice)
    return cached(field, "u-matrix", results.keys(MAPS)[descriptor], str(lattice))


def column_values(results: Results, descriptor: str, columns: ArrayLike) -> NDArray[np.floating]:
    """Returns these columns as they were read, with a row for each object of `results.sample`."""
    return np.asarray(results.values(descriptor)["values"][:, columns])


def main_columns(results: Results, descriptor: str) -> NDArray[np.int64]:
    """Orders the columns by how much of their variance lies between the units of the smallest map."""
    lattice = results.lattices[0]

    def order() -> NDArray[np.int64]:
        rows = seeded_rows(len(results.sample), _RANKING_ROWS, 0)
        units = results.units_on(descriptor, lattice)[results.sample[rows]]
        return _by_variance_between(take_rows(results.values(descriptor)["values"], rows), units, lattice)

    return cached(order, "main columns", results.keys(MAPS)[descriptor])


def _by_variance_between(values: Any, units: NDArray[np.integer], lattice: Lattice) -> NDArray[np.int64]:
    if isinstance(values, SparseMatrix):
        values = values.stored.astype(np.float64)
    # An offset would cost digits.
    origin = 0 if issparse(values) else np.nan_to_num(np.fmin.reduce(values[:256])).astype(np.float64)
    sums, squares = np.zeros((lattice.size, values.shape[1])), np.zeros(values.shape[1])
    counts = np.bincount(units, minlength=lattice.size)[:, None] + sums
    for rows in chunks(len(units), max(1, _RANKING_CELLS * len(units) // max(values.size, 1))):
        block, size = values[rows] - origin, rows.stop - rows.start
        on_units = coo_array((np.ones(size), (units[rows], np.arange(size))), (lattice.size, size)).tocsr()
        counts -= _dense(on_units @ (block != block))
        np.nan_to_num(block.data if issparse(block) else block, copy=False)
        sums += _dense(on_units @ block)
        squares += (block * block).sum(axis=0)
    of_the_mean = sums.sum(axis=0) ** 2 / counts.sum(axis=0).clip(min=1)
    between, total = (sums**2 / counts.clip(min=1)).sum(axis=0) - of_the_mean, squares - of_the_mean
    return np.argsort(-between / np.where(total > 1e-12 * squares, total, np.nan), kind="stable")


@dataclass(frozen=True)
class Numbers:
    """A number for each of some `objects`, or NaN."""

    name: str
    values: NDArray[np.floating]
    objects: NDArray[np.int64] | slice
    is_column: bool = False


def colourings(results: Results) -> dict[str, tuple[str, int] | None]:
    """Names all that can colour a map. A column comes with its descriptor and place, as NAME@DESCRIPTOR if need be."""
    about = [one.name for one in results.manifest.labellings]
    about += [one.name for one in results.manifest.annotations if one.kind != "text"]
    columns = {descriptor: results.column_names(descriptor) for descriptor in results.descriptors}
    uses = Counter([*about, *(name for names in columns.values() for name in names)])
    return dict.fromkeys(about) | {
        name if uses[name] == 1 else f"{name}@{descriptor}": (descriptor, place)
        for descriptor, names in columns.items()
        for place, name in enumerate(names)
    }


def colouring(results: Results, name: str, descriptor: str) -> Labelling | Numbers:
    """Returns the classes or numbers of this name. Of columns that share it, the `descriptor`'s is meant."""
    known, manifest, parts = colourings(results), results.manifest, results.study.parts
    if name not in known and f"{name}@{descriptor}" not in known:
        raise InputError(f"There is no layer, labelling, annotation or column {name!r} to colour a map by.")
    if column := known[name if name in known else f"{name}@{descriptor}"]:
        owner, place = column
        title = results.column_names(owner)[place] + f" in {owner}" * (len(results.descriptors) > 1)
        return Numbers(title, column_values(results, owner, [place])[:, 0], results.sample, is_column=True)
    if labellings := [load_labelling(parts, one) for one in manifest.labellings if one.name == name]:
        return labellings[0] if labellings[0].quantity is None else Numbers(name, labellings[0].quantity, slice(None))
    return _from_annotation(next(load_annotation(parts, one) for one in manifest.annotations if one.name == name))


def _from_annotation(annotation: Annotation) -> Labelling | Numbers:
    name, values = annotation.name, annotation.values
    if annotation.kind == "number":
        return Numbers(name, values, slice(None))
    if annotation.kind == "date":
        dates = pd.to_datetime(values, format="ISO8601", utc=True, errors="coerce")
        years = (dates.year + (dates.dayofyear - 1 + dates.hour / 24) / (365 + dates.is_leap_year)).to_numpy(float)
        return Numbers(f"{name}, as a year", years, slice(None))
    classes = sorted(pd.Series(values).dropna().unique(), key=natural_order)
    codes = pd.Index(classes).get_indexer(pd.Index(values))
    return Labelling.from_pairs(name, classes, np.flatnonzero(codes >= 0), codes[codes >= 0])


def _dense(values: Any) -> NDArray:
    return values.toarray() if issparse(values) else np.asarray(values)
