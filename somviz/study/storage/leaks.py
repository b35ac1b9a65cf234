"""Stores, beside a descriptor with columns that give a labelling away, the same descriptor without them."""

from dataclasses import replace

import numpy as np

from somviz.compute.leakage.columns import leaked_columns
from somviz.compute.matrices import SparseMatrix, with_values
from somviz.model import Descriptor, Labelling
from somviz.study.diagnostics import survey
from somviz.study.storage.arrays import ArrayStore
from somviz.study.storage.records import StoredAnnotation, StoredDescriptor, StoredLeak


def with_leaks(
    parts: ArrayStore,
    stored: StoredDescriptor,
    labellings: tuple[Labelling, ...],
    objects: int,
    sample: np.ndarray | None,
) -> StoredDescriptor:
    """Returns the descriptor with its `leaks` found. A leaked column is zeroed, so that others keep their places."""
    arrays, leaks = parts.load(stored.part), {}
    values, names = arrays["values"], arrays["columns"]
    rows = slice(None) if sample is None else sample
    for labelling in (one for one in labellings if not one.overlapping and "texts" not in arrays):
        codes = np.full(objects, -1)
        codes[labelling.members] = np.repeat(np.arange(len(labelling.classes)), labelling.sizes)
        quantity = None if labelling.quantity is None else labelling.quantity[rows]
        if not (found := leaked_columns(values, codes[rows], quantity)):
            continue
        if isinstance(values, SparseMatrix):
            cells = np.where(np.isin(values.stored.indices, list(found)), 0, values.stored.data)
            blanked = SparseMatrix.of(with_values(values.stored, cells))
        else:
            blanked = np.where(np.isin(np.arange(len(names)), list(found)), 0, values)
        rest, annotations = survey(Descriptor(stored.name, blanked, tuple(names))), []
        for column in found:
            whole = np.full(objects, np.nan)
            whole[rows] = values[:, column]
            name = f"{stored.name}: {names[column]}"
            annotations.append(StoredAnnotation(name, parts.add("annotation", {"values": whole}), "number"))
        part = parts.add("descriptor", {**arrays, "values": blanked, "profile": rest.profile.packed()})
        kinds = {names[column]: kind for column, kind in found.items()}
        leaks[labelling.name] = StoredLeak(kinds, tuple(annotations), part, rest.varying_columns, rest.default_scaling)
    return replace(stored, leaks=leaks)
