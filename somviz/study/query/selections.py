"""Sets of objects that the user picks: listing them, and keeping them as classes that are never ranked."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.som.lattice import Lattice, Side
from somviz.model import EVERYTHING, InputError
from somviz.study.edits import checked_name
from somviz.study.identity import numbers_of, rows_of
from somviz.study.results import Results, require
from somviz.study.storage.manifest import Manifest

SAVED = "★ "
"""Marks a saved selection where it stands among the classes."""


def class_names(results: Results) -> list[str]:
    return list(dict.fromkeys([*results.class_sizes, *(SAVED + name for name in results.manifest.selections)]))


def members_of(results: Results, name: str) -> NDArray[np.int64]:
    require(name, class_names(results), "class")
    if name == EVERYTHING:
        return np.arange(results.objects)
    if results.labelling and name in results.class_sizes:
        return results.labelling.members_of(results.labelling.classes.index(name))
    return _saved(results, name)[0]


def gone_from(results: Results, name: str) -> list[str]:
    """Lists the ids of a saved selection's objects that the study no longer has. A class has none."""
    return _saved(results, name)[1] if name in class_names(results) and name not in results.class_sizes else []


def _saved(results: Results, name: str) -> tuple[NDArray[np.int64], list[str]]:
    part = results.study.parts.load(results.manifest.selections[name.removeprefix(SAVED)])
    if "numbers" not in part:  # format 1 kept ids, until its first edit
        return np.flatnonzero(pd.Index(results.ids).isin(part["ids"])), []
    rows, gone = rows_of(results, part["numbers"])
    return np.sort(rows), gone


def in_region(results: Results, descriptor: str, side: Side, outline: NDArray[np.floating]) -> NDArray[np.int64]:
    """Returns the objects on the units inside an outline."""
    return np.flatnonzero(units_inside(outline, results.lattice(side))[results.units_on(descriptor, side)])


def units_inside(outline: NDArray[np.floating], lattice: Lattice) -> NDArray[np.bool_]:
    """Marks the units whose centres an outline encloses, or else the one nearest to its middle.

    The outline's x and y run from 0 to 1 over the map as it is drawn.
    """
    corner, size = lattice.bounds
    points, (y, x) = corner + outline[:, ::-1] * size, lattice.positions().T
    inside = np.zeros(lattice.size, bool)
    for (y0, x0), (y1, x1) in zip(points, np.roll(points, 1, axis=0), strict=True):
        crossed = np.flatnonzero((y0 > y) != (y1 > y))
        inside[crossed] ^= x[crossed] < x0 + (y[crossed] - y0) * (x1 - x0) / (y1 - y0)
    if not inside.any():
        inside[np.hypot(y - points[:, 0].mean(), x - points[:, 1].mean()).argmin()] = True
    return inside


def listing(results: Results, objects: NDArray[np.integer]) -> pd.DataFrame:
    """The id and the classes of each."""
    table = pd.DataFrame({"id": results.ids[objects]}, index=objects, dtype="str")
    if labelling := results.labelling:
        places = np.flatnonzero(np.isin(labelling.members, objects))
        names = np.array(labelling.classes, object)[np.searchsorted(labelling.starts, places, "right") - 1]
        classes = pd.Series(names, labelling.members[places], "str")
        classes = classes.groupby(level=0).agg("; ".join) if labelling.overlapping else classes
        table["classes"] = classes.reindex(objects, fill_value="")
    return table


def class_counts(results: Results, objects: NDArray[np.integer]) -> pd.Series:
    """How many of the objects each class has, most first."""
    if not (labelling := results.labelling):
        return pd.Series([], dtype=int)
    so_far = np.append(0, np.cumsum(np.isin(labelling.members, objects)))
    counts = pd.Series(np.diff(so_far[labelling.starts]), labelling.classes)
    return counts[counts > 0].sort_values(ascending=False, kind="stable")


def save_selection(results: Results, name: str, objects: NDArray[np.integer]) -> str:
    """Gives the name under which it stands among the classes."""
    name = checked_name(name)
    if not len(objects):
        raise InputError("There are no objects to save.")

    def add(manifest: Manifest) -> Manifest:
        if name in manifest.selections or SAVED + name in results.class_sizes:
            raise InputError(f"There is a class “{name}” already. Choose another name.")
        part = results.study.parts.add("picked", {"numbers": np.unique(numbers_of(results)[objects])})
        return replace(manifest, selections=manifest.selections | {name: part})

    results.study.edit(add)
    return SAVED + name


def forget_selection(manifest: Manifest, name: str) -> Manifest:
    return replace(manifest, selections={n: part for n, part in manifest.selections.items() if SAVED + n != name})
