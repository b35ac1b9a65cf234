"""A collection, to and from a study's parts."""

import numpy as np

from somviz.model import Collection, Descriptor, Groups, Labelling
from somviz.study.manifest import StoredCollection, StoredDescriptor, StoredGroups, StoredLabelling
from somviz.study.parts import Parts
from somviz.study.survey import survey

INPUT_KINDS = ("ids-", "descriptor-", "labelling-", "groups-", "selection-", "reading-")


def store_collection(parts: Parts, collection: Collection) -> StoredCollection:
    return StoredCollection(
        objects=len(collection.ids),
        ids_part=parts.add("ids", {"ids": collection.ids}),
        descriptors=tuple(_store_descriptor(parts, descriptor) for descriptor in collection.descriptors),
        labellings=tuple(_store_labelling(parts, labelling) for labelling in collection.labellings),
        notes=collection.notes,
        groups=_store_groups(parts, collection.groups) if collection.groups else None,
    )


def load_labelling(parts: Parts, stored: StoredLabelling) -> Labelling:
    part = parts.load(stored.part)
    return Labelling(stored.name, tuple(part["classes"]), part["starts"], part["members"], stored.overlapping)


def _store_descriptor(parts: Parts, descriptor: Descriptor) -> StoredDescriptor:
    found = survey(descriptor)
    part = parts.add("descriptor", {"values": descriptor.values, "columns": np.array(descriptor.columns, object)})
    return StoredDescriptor(
        descriptor.name,
        part,
        len(descriptor.columns),
        found.varying_columns,
        found.default_scaling,
        found.warnings,
        found.unscaled_warning,
    )


def _store_groups(parts: Parts, groups: Groups) -> StoredGroups:
    return StoredGroups(groups.name, parts.add("groups", {"codes": groups.codes}), len(np.unique(groups.codes)))


def _store_labelling(parts: Parts, labelling: Labelling) -> StoredLabelling:
    arrays = {"classes": np.array(labelling.classes, object), "starts": labelling.starts, "members": labelling.members}
    return StoredLabelling(
        labelling.name, parts.add("labelling", arrays), len(labelling.classes), labelling.overlapping
    )
