"""The parts as one collection."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from somviz.model import Collection, InputError
from somviz.readers.agreement import check_witnesses, merge_labels
from somviz.readers.alignment import Part, align
from somviz.readers.groups import as_groups, merge_groups
from somviz.readers.texts import from_texts
from somviz.readers.wording import counted, listed, made_unique, quoted


def join(parts: list[Part], *, labels_first: list[Part]) -> tuple[Collection, list[str]]:
    """The collection, and the ids left out of it. The labellings of `labels_first` lead."""
    described = [(part, descriptor) for part in parts for descriptor in part.descriptors]
    if not any(part.describes for part in parts):
        titles = ", ".join(part.title for part in parts[:5]) or "the input"
        raise InputError(f"There are no features in {titles}. Add a file with a row of numbers per object.")
    alignment = align(parts)
    claims = [(part, labels) for part in dict.fromkeys([*labels_first, *parts]) for labels in part.labels]
    merged, grouped = merge_labels(claims, alignment), merge_groups(parts, alignment)
    check_witnesses(parts, alignment)
    ids = alignment.ids.to_numpy(zero_copy_only=False)
    notes = list(alignment.notes)
    names = made_unique(descriptor.name for _, descriptor in described)
    gaps = [_gaps(descriptor.values)[alignment.rows[part]] for part, descriptor in described]
    kept = np.ones(len(ids), dtype=bool)
    for name, (part, descriptor), counts in zip(names, described, gaps, strict=True):
        empty = counts == len(descriptor.columns)
        kept &= ~empty
        if empty.any():
            objects = f"{counted(int(empty.sum()), 'object')} with no value in {quoted(name)}"
            notes.append(f"{part.title}: Left out {objects}: {listed(ids[empty].tolist())}.")
    if not kept.any():
        raise InputError("No object has values in every descriptor. Leave out the tables that are mostly empty.")
    descriptors = []
    for name, (part, descriptor), counts in zip(names, described, gaps, strict=True):
        rows = alignment.rows[part][kept]
        in_order = np.array_equal(rows, np.arange(len(descriptor.values)))
        descriptors.append(replace(descriptor, name=name, values=descriptor.values[... if in_order else rows]))
        if missing := int(counts[kept].sum()):
            values = f"{counted(missing, 'missing value')} in {quoted(name)}"
            notes.append(f"{part.title}: Found {values}. A missing value takes the mean of its column.")
    merged = [labels for labels in (labels.at(np.flatnonzero(kept)) for labels in merged) if labels.sizes()]
    labellings = (one.labelling(name) for one, name in zip(merged, made_unique(m.name for m in merged), strict=True))
    groups = as_groups(grouped.at(np.flatnonzero(kept))) if grouped else None
    for part in parts:
        for column in part.texts:
            name = made_unique([column.name], reserved=[descriptor.name for descriptor in descriptors])[0]
            texts = column.cells.take(alignment.rows[part][kept]).to_numpy(zero_copy_only=False)
            descriptors.append(from_texts(name, texts))
    collection = Collection(ids[kept], tuple(descriptors), tuple(labellings), tuple(notes), groups)
    return collection, alignment.left_out + ids[~kept].tolist()


def _gaps(values: NDArray[np.floating]) -> NDArray[np.int64]:
    """The number of missing values in each row."""
    if not np.isnan(values.min()):
        return np.zeros(len(values), dtype=np.int64)
    return np.count_nonzero(np.isnan(values), axis=1)
