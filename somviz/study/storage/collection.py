"""A collection, to and from a study's parts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from somviz.compute.matrices import Matrix
from somviz.descriptors import embedding
from somviz.descriptors.pictures import COLUMNS, SCALINGS
from somviz.model import Annotation, Collection, Descriptor, Groups, Labelling, PictureFile, Pictures, Sharded
from somviz.study.diagnostics import survey
from somviz.study.storage.arrays import ArrayStore
from somviz.study.storage.leaks import with_leaks
from somviz.study.storage.records import (
    EMBEDDING,
    StoredAnnotation,
    StoredCollection,
    StoredDescriptor,
    StoredGroups,
    StoredLabelling,
    StoredPictures,
    StoredSample,
    StoredWhole,
)
from somviz.text import made_unique

INPUT_KINDS = (
    "ids-",
    "descriptor-",
    "labelling-",
    "annotation-",
    "groups-",
    "picked-",
    "register-",
    "reading-",
    "album-",
    "thumbnails-",
    "sample-",
    "rows-",
)
_OF_PICTURES = {name: (len(columns), SCALINGS[name]) for name, columns in COLUMNS.items()}
_OF_PICTURES[EMBEDDING] = embedding.DIMENSIONS, embedding.SCALING


def store_collection(parts: ArrayStore, collection: Collection, made: Sequence[Descriptor] = ()) -> StoredCollection:
    """`made` are the descriptors that its pictures have given so far."""
    target = collection.labellings, len(collection.ids), collection.sample
    descriptors = [with_leaks(parts, _store_descriptor(parts, one), *target) for one in collection.descriptors]
    if collection.pictures and collection.pictures.described:
        names = made_unique((descriptor.name for descriptor in descriptors), reserved=_OF_PICTURES)
        own = [replace(descriptor, name=name) for descriptor, name in zip(descriptors, names, strict=True)]
        found = {
            name: StoredDescriptor(name, "", n, n, scaling, (), None) for name, (n, scaling) in _OF_PICTURES.items()
        }
        found |= {descriptor.name: _store_descriptor(parts, descriptor) for descriptor in made}
        descriptors = [replace(descriptor, of_pictures=True) for descriptor in found.values()] + own
    sample = collection.sample
    return StoredCollection(
        objects=len(collection.ids),
        ids_part=parts.add("ids", {"ids": collection.ids}),
        descriptors=tuple(descriptors),
        labellings=tuple(store_labelling(parts, labelling) for labelling in collection.labellings),
        notes=collection.notes,
        details=collection.details,
        groups=_store_groups(parts, collection.groups) if collection.groups else None,
        pictures=_store_pictures(parts, collection.pictures) if collection.pictures else None,
        sample=None if sample is None else StoredSample(parts.add("sample", {"objects": sample}), len(sample)),
        annotations=tuple(
            StoredAnnotation(one.name, parts.add("annotation", {"values": one.values}), one.kind)
            for one in collection.annotations
        ),
    )


def surveyed_again(parts: ArrayStore, stored: StoredCollection) -> StoredCollection:
    """Returns the collection with its descriptors' defaults, warnings and leaks found anew from their stored values."""
    labellings = tuple(load_labelling(parts, one) for one in stored.labellings)
    sample = parts.load(stored.sample.part)["objects"] if stored.sample else None

    def again(one: StoredDescriptor) -> StoredDescriptor:
        surveyed = replace(_store_descriptor(parts, _load_descriptor(parts, one)), whole=one.whole)
        return with_leaks(parts, surveyed, labellings, stored.objects, sample)

    return replace(stored, descriptors=tuple(map(again, stored.descriptors)))


def load_collection(parts: ArrayStore, stored: StoredCollection) -> Collection:
    """As it was read: without the descriptors of its pictures."""
    return Collection(
        ids=parts.load(stored.ids_part)["ids"],
        descriptors=tuple(_load_descriptor(parts, one) for one in stored.descriptors if not one.of_pictures),
        labellings=tuple(load_labelling(parts, labelling) for labelling in stored.labellings),
        notes=stored.notes,
        details=stored.details,
        groups=_load_groups(parts, stored.groups) if stored.groups else None,
        pictures=load_pictures(parts, stored) if stored.pictures else None,
        annotations=tuple(load_annotation(parts, one) for one in stored.annotations),
    )


def load_annotation(parts: ArrayStore, stored: StoredAnnotation) -> Annotation:
    return Annotation(stored.name, stored.kind, parts.load(stored.part)["values"])


def load_pictures(parts: ArrayStore, stored: StoredCollection) -> Pictures:
    assert stored.pictures
    part = parts.load(stored.pictures.part)
    files = map(PictureFile, *(part[name].tolist() for name in PictureFile._fields))
    return Pictures(tuple(files), part["rows"], stored.pictures.described)


def load_labelling(parts: ArrayStore, stored: StoredLabelling) -> Labelling:
    part = parts.load(stored.part)
    classes = tuple(part["classes"])
    return Labelling(stored.name, classes, part["starts"], part["members"], stored.overlapping, part.get("quantity"))


def _store_descriptor(parts: ArrayStore, descriptor: Descriptor) -> StoredDescriptor:
    found = survey(descriptor)
    arrays: dict[str, Any] = {"values": descriptor.values, "columns": np.array(descriptor.columns, object)}
    arrays["profile"] = found.profile.packed()
    arrays |= {} if descriptor.weights is None else {"weights": descriptor.weights}
    part = parts.add("descriptor", arrays if descriptor.texts is None else arrays | {"texts": descriptor.texts})
    return StoredDescriptor(
        descriptor.name,
        part,
        len(descriptor.columns),
        found.varying_columns,
        found.default_scaling,
        found.warnings,
        found.unscaled_warning,
        descriptor.saw_labels,
        whole=_store_whole(parts, descriptor.whole),
        incomplete=descriptor.incomplete,
        missing=found.missing,
    )


def _store_whole(parts: ArrayStore, whole: Sharded | Matrix | None) -> StoredWhole | None:
    if isinstance(whole, Sharded):
        return StoredWhole(parts.add("rows", {"rows": whole.rows}), whole.source, whole.shards, whole.fields)
    return None if whole is None else StoredWhole(parts.add("rows", {"values": whole}))


def _load_descriptor(parts: ArrayStore, stored: StoredDescriptor) -> Descriptor:
    part = parts.load(stored.part)
    scaling = stored.default_scaling if "texts" in part else None
    return Descriptor(
        stored.name,
        part["values"],
        tuple(part["columns"]),
        scaling,
        part.get("texts"),
        stored.saw_labels,
        weights=part.get("weights"),
        incomplete=stored.incomplete,
    )


def _store_pictures(parts: ArrayStore, pictures: Pictures) -> StoredPictures:
    columns = zip(PictureFile._fields, zip(*pictures.files, strict=True), strict=True)
    arrays = {name: np.array(values, object if isinstance(values[0], str) else np.int64) for name, values in columns}
    return StoredPictures(parts.add("album", arrays | {"rows": pictures.rows}), pictures.described)


def _store_groups(parts: ArrayStore, groups: Groups) -> StoredGroups:
    return StoredGroups(
        groups.name,
        parts.add("groups", {"codes": groups.codes}),
        len(np.unique(groups.codes)),
        groups.guessed,
        groups.unfit,
    )


def _load_groups(parts: ArrayStore, stored: StoredGroups) -> Groups:
    return Groups(stored.name, parts.load(stored.part)["codes"], stored.guessed, stored.unfit)


def store_labelling(parts: ArrayStore, labelling: Labelling) -> StoredLabelling:
    arrays = {"classes": np.array(labelling.classes, object), "starts": labelling.starts, "members": labelling.members}
    is_quantity = labelling.quantity is not None
    part = parts.add("labelling", arrays | {"quantity": labelling.quantity} if is_quantity else arrays)
    return StoredLabelling(labelling.name, part, len(labelling.classes), labelling.overlapping, is_quantity)
