"""The parts as one collection."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somviz.model import Collection, Descriptor, InputError
from somviz.readers.columns.groups import as_groups, merge_groups
from somviz.readers.columns.texts import with_texts
from somviz.readers.join.align import Alignment, ParsedTable, align
from somviz.readers.join.validate import check_witnesses, merge_labels
from somviz.readers.pictures.listing import PictureSet
from somviz.readers.pictures.match import attach, pictures_alone
from somviz.text import counted, listed, made_unique, quoted


def join(
    parts: list[ParsedTable], picture_set: PictureSet | None, *, labels_first: list[ParsedTable]
) -> tuple[Collection, list[str]]:
    """The collection, and the ids left out of it. The labellings of `labels_first` lead."""
    if not (any(part.describes for part in parts) or (picture_set and picture_set.use == "descriptor")):
        titles = ", ".join(part.title for part in parts[:5]) or "the input"
        raise InputError(f"There are no features in {titles}. Add a file with a row of numbers per object.")
    alignment, attached = pictures_alone(picture_set) if picture_set and not parts else (align(parts), None)
    claims = [(part, labels) for part in dict.fromkeys([*labels_first, *parts]) for labels in part.labels]
    merged, grouped = merge_labels(claims, alignment), merge_groups(parts, alignment)
    check_witnesses(parts, alignment)
    ids, left_out = alignment.ids.to_numpy(zero_copy_only=False), list(alignment.left_out)
    objects = np.arange(len(ids))
    if attached := attached or (attach(picture_set, parts, alignment) if picture_set else None):
        merged += attached.folders(merged, ids)
        left_out += attached.left_out
        if attached.described:
            objects = attached.places.argsort()[np.count_nonzero(attached.places < 0) :]
    descriptors, kept, notes = _descriptors(parts, alignment, objects)
    left_out += ids[objects[~kept]].tolist()
    objects = objects[kept]
    merged = [labels for labels in (labels.at(objects) for labels in merged) if labels.sizes()]
    labellings = (one.labelling(name) for one, name in zip(merged, made_unique(m.name for m in merged), strict=True))
    groups = as_groups(grouped.at(objects)) if grouped else None
    pictures = attached.pictures(objects) if attached else None
    collection = Collection(ids[objects], descriptors, tuple(labellings), (*alignment.notes, *notes), groups, pictures)
    texts = [(c.name, c.cells.take(alignment.rows[part][objects])) for part in parts for c in part.texts]
    return with_texts(collection, texts), left_out


def _descriptors(
    parts: list[ParsedTable], alignment: Alignment, objects: NDArray[np.intp]
) -> tuple[tuple[Descriptor, ...], NDArray[np.bool_], list[str]]:
    """Of those of the objects that have a value in each; which those are; and the notes on missing values."""
    described = [(part, descriptor) for part in parts for descriptor in part.descriptors]
    names = made_unique(descriptor.name for _, descriptor in described)
    gaps = [_gaps(descriptor.values)[alignment.rows[part][objects]] for part, descriptor in described]
    kept, notes = np.ones(len(objects), dtype=bool), []
    for name, (part, descriptor), counts in zip(names, described, gaps, strict=True):
        empty = counts == len(descriptor.columns)
        kept &= ~empty
        if empty.any():
            which = f"{counted(int(empty.sum()), 'object')} with no value in {quoted(name)}"
            notes.append(f"{part.title}: Left out {which}: {listed(alignment.ids.take(objects[empty]).to_pylist())}.")
    if not kept.any():
        raise InputError("No object has values in every descriptor. Leave out the tables that are mostly empty.")
    descriptors = []
    for name, (part, descriptor), counts in zip(names, described, gaps, strict=True):
        rows = alignment.rows[part][objects[kept]]
        in_order = np.array_equal(rows, np.arange(descriptor.values.shape[0]))
        descriptors.append(
            replace(descriptor, name=name, values=descriptor.values if in_order else descriptor.values[rows])
        )
        if missing := int(counts[kept].sum()):
            values = f"{counted(missing, 'missing value')} in {quoted(name)}"
            notes.append(f"{part.title}: Found {values}. A missing value takes the mean of its column.")
    return tuple(descriptors), kept, notes


def _gaps(values: Any) -> NDArray[np.int64]:
    """Counts the missing values in each row of a dense or CSR matrix."""
    if not isinstance(values, np.ndarray):
        return np.diff(np.searchsorted(np.flatnonzero(np.isnan(values.data)), values.indptr))
    if not np.isnan(values.min()):
        return np.zeros(len(values), dtype=np.int64)
    return np.count_nonzero(np.isnan(values), axis=1)
