"""Gives each object a number that lasts while files, ids and the order of the rows change.

A run's register holds the `numbers` of its objects, and the `former` numbers and `former_ids` of those that have
left. With no register, the numbers are the rows.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from somviz.compute.matrices import row_hashes
from somviz.study.results import Results
from somviz.study.storage.arrays import Arrays
from somviz.study.storage.collection import load_pictures

Ints = NDArray[np.int64]


def numbers_of(results: Results) -> Ints:
    """Returns each object's lasting number."""
    return _register(results)["numbers"]


def rows_of(results: Results, numbers: ArrayLike) -> tuple[Ints, list[str]]:
    """Returns the rows of the objects with these numbers, in that order, and the last ids of those that have left."""
    register, wanted = _register(results), np.asarray(numbers, np.int64)
    rows = pd.Index(register["numbers"]).get_indexer(wanted)
    return rows[rows >= 0], register["former_ids"][np.isin(register["former"], wanted)].tolist()


def next_register(old: Results, new: Results) -> str | None:
    """Saves the register for a run on the data of `new`, in which the objects of `old` keep their numbers."""
    if not old.run or old.manifest.collection == new.manifest.collection:
        return old.run.register if old.run else None
    register, rows = _register(old), _same_objects(old, new)
    left = np.setdiff1d(np.arange(old.objects), rows)
    former = np.append(register["former"], register["numbers"][left])
    former_ids = np.append(register["former_ids"], old.ids[left])
    numbers = np.where(rows < 0, -1, register["numbers"][rows])
    if not _are_positions(new.ids):
        returning = _places(former_ids, new.ids)
        numbers = np.where((numbers < 0) & (returning >= 0), np.append(former, -1)[returning], numbers)
    issued = len(register["numbers"]) + len(register["former"])
    numbers[numbers < 0] = issued + np.arange(np.count_nonzero(numbers < 0))
    away = ~np.isin(former, numbers)
    if not away.any() and np.array_equal(numbers, np.arange(new.objects)):
        return None
    return new.study.parts.add("register", {"numbers": numbers, "former": former[away], "former_ids": former_ids[away]})


def _register(results: Results) -> Arrays:
    if results.run and results.run.register:
        return results.study.parts.load(results.run.register)
    return {"numbers": np.arange(results.objects), "former": np.empty(0, np.int64), "former_ids": np.empty(0, object)}


def _same_objects(old: Results, new: Results) -> Ints:
    """Returns the old row of each new object, or −1."""
    rows = np.full(new.objects, -1)
    for found in _evidence(old, new):
        fresh = (rows < 0) & (found >= 0) & ~np.isin(found, rows)
        rows[fresh] = found[fresh]
        if (rows >= 0).sum() == min(old.objects, new.objects):
            return rows
    # Rows with no ids are joined by position, so that is all there is to go by, unless some are seen to have moved.
    in_place = np.arange(new.objects)
    unnamed = _are_positions(old.ids) or _are_positions(new.ids)
    return in_place if unnamed and old.objects == new.objects and ((rows < 0) | (rows == in_place)).all() else rows


def _evidence(old: Results, new: Results) -> Iterator[Ints]:
    """Yields matches by picture, by id and by the values of each descriptor: the surest first."""
    if old.manifest.pictures and new.manifest.pictures:
        yield _places(_picture_names(old), _picture_names(new))
    # Ids that count the rows are real ones if the other side has the same in another order.
    counting = _are_positions(old.ids) + _are_positions(new.ids)
    if not counting or (counting == 1 and set(old.ids) == set(new.ids)):
        yield _places(old.ids, new.ids)
    for before in old.manifest.descriptors:
        for after in new.manifest.descriptors:
            if before.part and after.part and before.columns == after.columns:
                hashes = (row_hashes(new.study.parts.load(one.part, "values")["values"]) for one in (before, after))
                found = np.full(new.objects, -1)
                found[new.sample] = np.append(old.sample, -1)[_places(*hashes)]
                yield found


def _picture_names(results: Results) -> NDArray[np.object_]:
    assert results.manifest.collection
    pictures = load_pictures(results.study.parts, results.manifest.collection)
    return np.array([*(f"{file.member} {file.stamp}" for file in pictures.files), None], object)[pictures.rows]


def _places(known: NDArray, wanted: NDArray) -> Ints:
    """Returns the place of each wanted key among the known ones, or −1 unless it is there once on both sides."""
    keys, asked = pd.Index(known), pd.Index(wanted)
    single = np.flatnonzero(~keys.duplicated(keep=False) & keys.notna())
    return np.where(asked.duplicated(keep=False), -1, np.append(single, -1)[keys[single].get_indexer(asked)])


def _are_positions(ids: NDArray[np.object_]) -> bool:
    """Tells whether the ids merely count the rows, as those of a table with none do."""
    start = str(ids[0])
    return start in ("0", "1") and np.array_equal(ids, np.arange(int(start), int(start) + len(ids)).astype(str))
