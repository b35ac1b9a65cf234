"""The parsed tables as one collection."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.model import Annotation, Collection, Descriptor, InputError, Labelling, Origin
from somviz.readers.columns.heuristics import NEUTRAL, UNLIKELY
from somviz.readers.columns.labels import Labels
from somviz.readers.columns.parsed import Alignment, ParsedTable
from somviz.readers.columns.remarks import doubt_classes
from somviz.readers.columns.texts import Texts, with_texts
from somviz.readers.join.align import align
from somviz.readers.join.evidence import unrelated
from somviz.readers.join.groups import guessed_groups, named_groups
from somviz.readers.join.targets import Claim, as_labellings
from somviz.readers.join.validate import check_witnesses, merge_labels
from somviz.readers.pictures.listing import PictureSet
from somviz.readers.pictures.match import attach, pictures_alone
from somviz.readers.sources import ReadOptions
from somviz.readers.table import Column
from somviz.readers.vocabulary import sounds_like
from somviz.text import counted, listed, made_unique, quoted


def join(
    parts: list[ParsedTable], picture_set: PictureSet | None, options: ReadOptions, *, guess_groups: bool
) -> tuple[Collection, list[str]]:
    """Returns the collection, and the ids that are left out of it."""
    if not (any(part.describes for part in parts) or (picture_set and picture_set.use == "descriptor")):
        titles = ", ".join(part.title for part in parts[:5]) or "the input"
        raise InputError(
            f"There are no features in {titles}. Add a file with a row of numbers per object or, to study a column of "
            "words, choose it under Keyword or caption columns on the Data page (--keyword-column)."
        )
    names = iter(made_unique(descriptor.name for part in parts for descriptor in part.descriptors))
    for part in parts:
        part.descriptors = [replace(descriptor, name=next(names)) for descriptor in part.descriptors]
    if picture_set and not parts:
        alignment, attached = pictures_alone(picture_set)
    else:
        alignment, attached = align(parts, _optional(parts, options.removed)), None
    claims = sorted(((part, labels) for part in parts for labels in part.labels), key=lambda claim: -claim[1].rank)
    merged: list[Claim] = [*merge_labels(claims, alignment)]
    origins = [one for _, one in merge_labels([(part, part.stacked) for part in parts if part.stacked], alignment)]
    check_witnesses(parts, alignment)
    ids, left_out = alignment.ids.to_numpy(zero_copy_only=False), list(alignment.left_out)
    notes = [f"Left out {counted(len(left_out), 'object')} that some files lack: {listed(left_out)}."] * bool(left_out)
    objects = np.arange(len(ids))
    if attached := attached or (attach(picture_set, parts, alignment) if picture_set else None):
        merged += [(None, labels) for labels in attached.folders([labels for _, labels in merged], ids)]
        left_out += attached.left_out
        if attached.described:
            objects = attached.places.argsort()[np.count_nonzero(attached.places < 0) :]
    descriptors, kept = _descriptors(parts, alignment, objects, options.removed)
    left_out += ids[objects[~kept]].tolist()
    objects = objects[kept]

    if not any(labels.rank > UNLIKELY for _, labels in merged):
        merged += [(None, origin) for origin in origins if origin.name != "split"]
        origins = [origin for origin in origins if origin.name == "split"]
    labellings = as_labellings([(part, labels.at(objects)) for part, labels in merged], descriptors, options)
    target = next((one for one in labellings if one.name == options.labelling), next(iter(labellings), None))
    groups = named_groups(parts, alignment, objects)
    if target and guess_groups and not groups:
        groups = guessed_groups(parts, alignment, objects, labellings, target.name)
    _offer_categories(parts, target)
    for part in (part for part in parts if not (target or part.table.matrix)):
        doubt_classes(part.features, part.log)
    details = [f"The tables were joined by {'id' if alignment.by_id else 'position'}."] * (len(parts) > 1)
    if not alignment.by_id:
        _doubt_order(parts, descriptors, target)
    collection = Collection(
        ids[objects],
        descriptors,
        labellings,
        (*notes, *details),
        groups,
        attached.pictures(objects) if attached else None,
        annotations=_annotations(parts, alignment, objects, origins, labellings),
        details=tuple(details),
    )
    lacking = _incomplete(parts, alignment)
    texts = [
        Texts(
            column.name, alignment.cells(part, column.cells).take(objects), _text_origin(part, column), part in lacking
        )
        for part in parts
        for column in part.texts
    ]
    return with_texts(collection, texts), left_out


def _text_origin(part: ParsedTable, column: Column) -> Origin:
    return part.origin_of(f"words/{column.name}")


def _optional(parts: list[ParsedTable], removed: Container[str | Origin | None]) -> list[ParsedTable]:
    """Returns the tables that keep no object out: annotations, and those whose descriptors were all removed."""

    def is_used(part: ParsedTable) -> bool:
        given = [(d.name, d.origin) for d in part.descriptors] + [(c.name, _text_origin(part, c)) for c in part.texts]
        return part.in_place or any(name not in removed and origin not in removed for name, origin in given)

    used = list(filter(is_used, parts))
    return [part for part in parts if used and part not in used and (part.describes or part.use == "annotations")]


def _incomplete(parts: list[ParsedTable], alignment: Alignment) -> list[ParsedTable]:
    """Returns the tables that lack some object of another's descriptor."""
    described = [part for part in parts if part.describes]
    if all(part.table.rows == len(alignment.ids) and alignment.rows[part].min() >= 0 for part in described):
        return []
    keys = {part: part.keys for part in described}
    everyone = pc.count_distinct(pa.chunked_array(keys.values(), pa.string())).as_py()
    return [part for part in keys if part.table.rows < everyone]


def _descriptors(
    parts: list[ParsedTable], alignment: Alignment, objects: NDArray[np.intp], removed: Container[str | Origin | None]
) -> tuple[tuple[Descriptor, ...], NDArray[np.bool_]]:
    """Returns the descriptors of those objects that have a value in each that is in use, and which those are."""
    described = [(part, descriptor) for part in parts for descriptor in part.descriptors]
    gaps = [np.append(_gaps(one.values), 0)[alignment.rows[part][objects]] for part, one in described]
    kept = np.ones(len(objects), dtype=bool)
    for (part, descriptor), counts in zip(described, gaps, strict=True):
        used = part.in_place or not (descriptor.name in removed or descriptor.origin in removed)
        if used and (empty := counts == len(descriptor.columns)).any():
            kept &= ~empty
            which = f"{counted(int(empty.sum()), 'object')} with no value in {quoted(descriptor.name)}"
            part.log.highlight(f"Left out {which}: {listed(alignment.ids.take(objects[empty]).to_pylist())}.")
    if not kept.any():
        raise InputError("No object has values in every descriptor. Set Use as to Left out for the emptiest tables.")
    descriptors, lacking = [], _incomplete(parts, alignment)
    for (part, descriptor), counts in zip(described, gaps, strict=True):
        values = _rows_of(descriptor.values, alignment.rows[part][objects[kept]])
        incomplete = part in lacking or bool((counts == len(descriptor.columns)).any())
        descriptors.append(replace(descriptor, values=values, incomplete=incomplete))
        if missing := int(counts[kept].sum()):
            found = f"{counted(missing, 'missing value')} in {quoted(descriptor.name)}"
            part.log.notes.append(f"Found {found}.")
    return tuple(descriptors), kept


def _rows_of(values: Any, rows: NDArray[np.integer]) -> Any:
    """Returns these rows of a dense or CSR matrix. Row -1 has no values."""
    if np.array_equal(rows, np.arange(values.shape[0])):
        return values
    picked = values[rows]
    if isinstance(picked, np.ndarray):
        picked[rows < 0] = np.nan
    else:
        picked.data[np.repeat(rows < 0, np.diff(picked.indptr))] = np.nan
    return picked


def _gaps(values: Any) -> NDArray[np.int64]:
    """Counts the missing values in each row of a dense or CSR matrix."""
    if not isinstance(values, np.ndarray):
        return np.diff(np.searchsorted(np.flatnonzero(np.isnan(values.data)), values.indptr))
    if not np.isnan(values.min()):
        return np.zeros(len(values), dtype=np.int64)
    return np.count_nonzero(np.isnan(values), axis=1)


def _annotations(
    parts: list[ParsedTable],
    alignment: Alignment,
    objects: NDArray[np.intp],
    origins: list[Labels],
    labellings: tuple[Labelling, ...],
) -> tuple[Annotation, ...]:
    """Returns the annotations in the order of the objects. A column that several tables repeat is there once."""
    found: list[Annotation] = []
    for part in parts:
        rows = alignment.rows[part][objects]
        for one in part.annotations:
            values = np.append(one.values, np.array([None], one.values.dtype))[rows]
            if not any(known.name == one.name and _series(known.values).equals(_series(values)) for known in found):
                found.append(replace(one, values=values))
    for origin in origins:
        names = np.array([classes[0] if classes else None for classes in origin.sets], object)
        found.append(Annotation(origin.name, "category", names[origin.codes[objects]]))
    found = [one for one in found if pd.notna(one.values).any()]
    unique = made_unique((one.name for one in found), reserved=[labelling.name for labelling in labellings])
    return tuple(replace(one, name=name) for one, name in zip(found, unique, strict=True))


def _series(values: NDArray) -> pd.Series:
    return pd.Series(values, dtype=values.dtype)


def _offer_categories(parts: list[ParsedTable], target: Labelling | None) -> None:
    """Offers to make features of the categories that stand among a table's measurements, other than the target."""
    for part in parts:
        if (guess := part.log.guesses.get("categories")) and not guess.answer:
            spared = [one.name for one in part.labels if not 0 <= one.rank <= NEUTRAL + 0.5] + [target and target.name]
            names = [name for name in guess.options if name not in spared and not sounds_like(name, "subject", "id")]
            if names and part.descriptors and not any(column.item_of for column in part.table.columns[-1:]):
                said = f"Categories that are not among the features: {listed(names)}."
                part.log.offer(said, "Use as features", "categories", names, guessed=False)


def _doubt_order(parts: list[ParsedTable], descriptors: tuple[Descriptor, ...], target: Labelling | None) -> None:
    """Warns of files that were joined by position, although their values give no sign that their rows line up."""
    by_name = {descriptor.name: descriptor for descriptor in descriptors}
    files = list({part.source: part for part in parts if part.descriptors and not part.declared}.values())
    if len(files) > 1 and not all(part.ids is not None and not part.numbered for part in files):
        for place in unrelated([by_name[part.descriptors[0].name] for part in files], target)[len(files) == 2 :][:3]:
            files[place].log.warn(
                "It was joined by position, but its neighbours are unrelated to those in the other files, so its "
                "rows may be in another order. If they are, give every file an id column."
            )
