"""Search by example on a study's maps."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.relevance import rank, relevance_field
from somviz.compute.som.lattice import Lattice
from somviz.model import InputError
from somviz.study.query.place import Units
from somviz.study.results import Results
from somviz.text import quoted

PER_ROUND = 20


class Found(NamedTuple):
    objects: NDArray[np.int64]
    """Best first, and none that was marked."""
    scores: NDArray[np.float64]
    fields: dict[tuple[str, Lattice], NDArray[np.float64]]
    """The relevance field of each descriptor and map."""


def search(
    results: Results, relevant: Sequence[int], rejected: Sequence[int], new: Units, count: int = PER_ROUND
) -> Found:
    """`new` holds the units of examples from outside the study, on the maps that they could be placed on."""
    if not (len(relevant) or new):
        raise InputError("Give at least one example to search for.")
    if count < 1:
        raise InputError(f"Ask for at least 1 object, not {count}.")
    liked, unliked = (np.unique(np.asarray(marked, np.int64)) for marked in (relevant, rejected))
    if len(both := np.intersect1d(liked, unliked)):
        raise InputError(f"{quoted(results.ids[both[0]])} is marked both relevant and not relevant. Keep one mark.")
    maps, fields = [], {}
    for descriptor in results.mapped:
        for lattice in results.lattices:
            units = results.units_on(descriptor, lattice)
            wanted = np.append(units[liked], new.get((descriptor, lattice), liked[:0]))
            maps.append((lattice, units))
            fields[descriptor, lattice] = relevance_field(wanted, units[unliked], lattice)
    if not maps:
        raise InputError("The study has no maps yet. Run it first.")
    return Found(*rank(maps, list(fields.values()), np.append(liked, unliked), count), fields)


def objects_called(results: Results, ids: Iterable[object]) -> list[int]:
    wanted = [str(one).strip() for one in ids]
    places = pd.Index(results.ids).get_indexer(wanted)
    if (places < 0).any():
        absent, example = quoted(wanted[places.argmin()]), quoted(results.ids[0])
        raise InputError(f"No object has the id {absent}. The study’s ids look like {example}.")
    return places.tolist()
