"""Stores, beside a descriptor with columns that give a labelling away, the same descriptor without them."""

from dataclasses import replace

import numpy as np

from somviz.compute.leakage.columns import Leak, leaked_columns, leaked_memberships
from somviz.compute.matrices import Matrix, SparseMatrix, with_values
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
    for labelling in () if "texts" in arrays else labellings:
        if labelling.name in stored.saw_labels or not (found := _leaked(values, labelling, objects, sample)):
            continue
        if isinstance(values, SparseMatrix):
            cells = np.where(np.isin(values.stored.indices, list(found)), 0, values.stored.data)
            blanked: Matrix = SparseMatrix.of(with_values(values.stored, cells))
        else:
            blanked = np.where(np.isin(np.arange(len(names)), list(found)), 0, values)
        rest, annotations = survey(Descriptor(stored.name, blanked, tuple(names))), []
        for column in found:
            whole = np.full(objects, np.nan)
            whole[rows] = values[:, column]
            name = f"{stored.name}: {names[column]}"
            annotations.append(StoredAnnotation(name, parts.add("annotation", {"values": whole}), "number"))
        part = parts.add("descriptor", {**arrays, "values": blanked, "profile": rest.profile.packed()})
        kinds: dict[str, str] = {names[column]: kind for column, kind in found.items()}
        leaks[labelling.name] = StoredLeak(kinds, tuple(annotations), part, rest.varying_columns, rest.default_scaling)
    return replace(stored, leaks=leaks)


def _leaked(values: Matrix, labelling: Labelling, objects: int, sample: np.ndarray | None) -> dict[int, Leak]:
    rows = np.arange(objects) if sample is None else sample
    if labelling.overlapping:
        classes = np.split(labelling.members, np.cumsum(labelling.sizes)[:-1])
        row_of = np.full(objects, -1)
        row_of[rows] = np.arange(len(rows))
        return leaked_memberships(values, [row_of[members][row_of[members] >= 0] for members in classes])
    codes = np.full(objects, -1)
    codes[labelling.members] = np.repeat(np.arange(len(labelling.classes)), labelling.sizes)
    return leaked_columns(values, codes[rows], None if labelling.quantity is None else labelling.quantity[rows])
