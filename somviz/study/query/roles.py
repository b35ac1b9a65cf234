"""Gives the columns of new objects the roles that they have in the study. A few rows would be guessed otherwise."""

from dataclasses import replace

import numpy as np
import pandas as pd

from somviz.model import Collection, Descriptor
from somviz.study.query.matching import Known, is_name
from somviz.study.results import Results


def described_by(results: Results) -> set[str]:
    """Returns the names of the study's columns that are about its objects: annotations and labellings."""
    return {one.name for one in results.manifest.annotations} | {one.name for one in results.manifest.labellings}


def with_study_roles(collection: Collection, known: list[Known], about: set[str]) -> Collection:
    """Takes the study's features and texts from wherever the readers put them, and sets its other columns aside."""
    cells = _side_columns(collection)
    aside = about - {column for one in known for column in one.columns}
    descriptors = []
    for new in collection.descriptors:
        kept = [place for place, column in enumerate(new.columns) if column not in aside or not is_name(column)]
        if len(kept) == len(new.columns):
            descriptors.append(_completed(new, known, cells))
        elif kept:
            fewer = replace(new, values=new.values[:, kept], columns=tuple(new.columns[place] for place in kept))
            descriptors.append(_completed(fewer, known, cells))
    worded = {one.name for one in known if one.texts is not None} - {new.name for new in descriptors}
    for name in sorted(worded & cells.keys()):
        descriptors.append(Descriptor(name, np.empty((len(collection.ids), 0)), (), texts=cells[name].to_numpy(object)))
    return replace(collection, descriptors=tuple(descriptors or collection.descriptors))


def _side_columns(collection: Collection) -> dict[str, pd.Series]:
    cells = {one.name: pd.Series(one.values) for one in collection.annotations}
    for labelling in (one for one in collection.labellings if not one.overlapping):
        names = pd.Series(np.repeat(labelling.classes, labelling.sizes), labelling.members, object)
        found = names.reindex(range(len(collection.ids))) if labelling.quantity is None else labelling.quantity
        cells[labelling.name] = pd.Series(found)
    return cells


def _completed(new: Descriptor, known: list[Known], cells: dict[str, pd.Series]) -> Descriptor:
    """Adds the columns that a descriptor lacks and that can be had: numbers, a category's 0/1 columns, and leaks."""
    present, added = set(new.columns), {}
    for one in (one for one in known if any(map(is_name, present & set(one.columns)))):
        for column in (column for column in one.columns if column not in present):
            name, _, value = column.partition("=")
            if column in one.leaked:
                added[column] = np.zeros(len(new.values))
            elif column in cells and pd.to_numeric(cells[column], errors="coerce").count() == cells[column].count():
                added[column] = pd.to_numeric(cells[column]).to_numpy(float)
            elif value and name in cells:
                added[column] = np.where(cells[name].isna(), np.nan, cells[name] == value)
            elif value and any(other.startswith(f"{name}=") for other in present):
                added[column] = np.zeros(len(new.values))
    if not added:
        return new
    return replace(
        new, values=np.column_stack([np.asarray(new.values), *added.values()]), columns=(*new.columns, *added)
    )
