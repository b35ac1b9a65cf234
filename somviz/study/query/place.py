"""New objects on a study's trained maps."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somviz.compute.matrices import Matrix
from somviz.compute.som.lattice import Lattice
from somviz.model import InputError
from somviz.readers.sources import Source
from somviz.study.analyses.scaling import scaler_of
from somviz.study.analyses.sharding import assign_units
from somviz.study.query.predict import predictions
from somviz.study.query.read_new import from_arrays, from_files
from somviz.study.results import MAPS, Results
from somviz.text import listed

Units = dict[tuple[str, Lattice], NDArray[np.int64]]
"""By descriptor and map."""


class Placed(NamedTuple):
    ids: NDArray[np.object_]
    values: dict[str, Matrix]
    """By mapped descriptor, with the study's columns."""
    units: Units
    notes: list[str]


def place(results: Results, data: Sequence[Source] | Mapping[str, Any], *, most_pictures: int | None = None) -> Placed:
    """Reads new objects as the study's were read, and finds their units on its maps."""
    mapped = results.mapped
    if not mapped:
        raise InputError("The study has no maps yet. Run it first.")
    new = from_arrays(results, data) if isinstance(data, Mapping) else from_files(results, data, most_pictures)
    read_as = {title: stored.read_as for title, stored in results.manifest.studied.items()}
    values = {title: new.values[read_as[title]] for title in mapped if read_as[title] in new.values}
    if not values:
        raise InputError(f"There are no maps of {listed(list(new.values))}. The study has maps of {listed(mapped)}.")
    units: Units = {}
    for title, rows in values.items():
        form, trained = results.values(title)["values"], results.part(MAPS, title, "mapped descriptor")
        found = assign_units(rows, form, scaler_of(results, title), trained, results.lattices, f"{title}: Object")
        units |= {(title, lattice): own for lattice, own in found.items()}
    absent = [title for title in mapped if title not in values]
    return Placed(
        new.ids, values, units, [*new.notes, f"Nothing was given for {listed(absent)}."] if absent else new.notes
    )


def placed_table(results: Results, placed: Placed) -> pd.DataFrame:
    """Returns the columns of units.csv for the descriptors given, then the predictions. `attrs` has the `notes`."""
    units = pd.DataFrame({"id": placed.ids, **{f"{name}@{on}": at for (name, on), at in placed.units.items()}})
    predicted, notes = predictions(results, placed.values)
    table = units.join(predicted)
    table.attrs["notes"] = [*placed.notes, *notes]
    return table
