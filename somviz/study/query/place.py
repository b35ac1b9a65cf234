"""New objects on a study's trained maps."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.matrices import Matrix, in_form_of
from somviz.compute.scaling.gaps import scale_for_maps
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.search import nearest_units, out_of_reach
from somviz.model import InputError
from somviz.readers.sources import Source
from somviz.study.analyses.maps import space_of_maps
from somviz.study.analyses.scaling import scaler_of
from somviz.study.query.matching import NewObjects
from somviz.study.query.read_new import from_arrays, from_files
from somviz.study.results import Results
from somviz.text import listed, quoted

Units = dict[tuple[str, Lattice], NDArray[np.int64]]
"""By descriptor and map."""


class Placed(NamedTuple):
    ids: NDArray[np.object_]
    units: Units
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """As units.csv, for the descriptors that were given."""
        return pd.DataFrame({"id": self.ids, **{f"{name}@{on}": at for (name, on), at in self.units.items()}})


def place(results: Results, data: Sequence[Source] | Mapping[str, Any], *, most_pictures: int | None = None) -> Placed:
    mapped = results.mapped
    if not mapped:
        raise InputError("The study has no maps yet. Run it first.")
    new = from_arrays(results, data) if isinstance(data, Mapping) else from_files(results, data, most_pictures)
    return _placed(results, new, mapped)


def units_of(results: Results, values: Mapping[str, Matrix]) -> Units:
    """`values` are by the name that a descriptor was read under, and serve its twins too."""
    units = {}
    for title in results.mapped:
        stored = results.manifest.studied[title]
        if (given := values.get(stored.twin_of or stored.name)) is not None:
            features = _scaled(results, title, given)
            for lattice in results.lattices:
                units[title, lattice] = nearest_units(features, results.codebook(title, lattice), lattice)
    return units


def _placed(results: Results, new: NewObjects, mapped: list[str]) -> Placed:
    units = units_of(results, new.values)
    if not units:
        raise InputError(f"There are no maps of {listed(list(new.values))}. The study has maps of {listed(mapped)}.")
    absent = [title for title in mapped if (title, results.lattices[0]) not in units]
    notes = [*new.notes, f"Nothing was given for {listed(absent)}."] if absent else new.notes
    return Placed(new.ids, units, notes)


def _scaled(results: Results, descriptor: str, values: Matrix) -> NDArray[np.floating]:
    # In the precision of the training rows, or one of them could round to another unit.
    with np.errstate(over="ignore", invalid="ignore"):
        rows = in_form_of(values, results.values(descriptor)["values"])
        features = scale_for_maps(scaler_of(results, descriptor), space_of_maps(results, descriptor), rows)
    if len(far := out_of_reach(features, results.codebook(descriptor, results.sides[-1]))):
        raise InputError(
            f"Object {far[0] + 1:,} has a value too large for the maps of {quoted(descriptor)}. "
            "If it stands for a missing value, leave the cell empty."
        )
    return features
