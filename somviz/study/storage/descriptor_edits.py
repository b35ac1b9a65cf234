"""Makes a descriptor's name, scaling, twins and removal follow it when the study's files are read again."""

from collections.abc import Sequence
from dataclasses import replace

from somviz.model import SCALING_WORDS, Origin
from somviz.study.storage.manifest import Manifest
from somviz.study.storage.records import DescriptorEdits, StoredCollection, StoredDescriptor


def with_collection(
    manifest: Manifest, collection: StoredCollection | None, origins: Sequence[str] | None = None
) -> Manifest:
    """Returns the manifest with another collection, whose descriptors get the edits that were made to them.

    `origins` has an entry for each descriptor that is not of pictures. By default they are the present ones'.
    The edits of a descriptor that has gone are kept for its return.
    """
    before = manifest.collection.descriptors if manifest.collection else ()
    given = iter([one.origin for one in before if not one.of_pictures] if origins is None else origins)
    after = [
        replace(one, origin="" if one.of_pictures else next(given))
        for one in (collection.descriptors if collection else ())
    ]
    known = manifest.absent_edits | {_identity(one): _edits_of(manifest, one) for one in before}
    present = set(map(_identity, after))
    replaced = {one.name: one for one in before if _identity(one) not in present}
    edits = {}
    for one in after:
        if _identity(one) in known:
            edits[one.name] = known.pop(_identity(one))
        elif earlier := replaced.get(one.name):  # a new version of its file, which the user has not removed
            inherited = known.pop(_identity(earlier))
            edits[one.name] = replace(inherited, removed=()) if earlier.origin else inherited
    absent = {identity: one for identity, one in known.items() if one != DescriptorEdits()}
    held = collection and replace(collection, descriptors=tuple(after))
    return _edited(replace(manifest, collection=held, absent_edits=absent), edits)


def unused_origins(manifest: Manifest) -> list[str | Origin]:
    """Returns the descriptors that keep no object out, by origin, or by name where a study has recorded none."""
    unused = [_identity(one) for one in manifest.descriptors if one.name in manifest.unused]
    unused += [origin for origin, edits in manifest.absent_edits.items() if "" in edits.removed and not edits.twins]
    files = [manifest.origin_of((index, "")) for index in range(len(manifest.files))]
    return [
        next(((index, one.removeprefix(file)) for index, file in enumerate(files) if one.startswith(file)), one)
        for one in unused
    ]


def _identity(descriptor: StoredDescriptor) -> str:
    return descriptor.origin or descriptor.name


def _edits_of(manifest: Manifest, descriptor: StoredDescriptor) -> DescriptorEdits:
    twins = manifest.settings.twins.get(descriptor.name, ())
    names = {descriptor.name + suffix: suffix for suffix in ("", *(f" ({SCALING_WORDS[twin]})" for twin in twins))}
    return DescriptorEdits(
        {suffix: manifest.renamed[name] for name, suffix in names.items() if name in manifest.renamed},
        tuple(suffix for name, suffix in names.items() if name in manifest.removed),
        {suffix: manifest.settings.scales[name] for name, suffix in names.items() if name in manifest.settings.scales},
        twins,
    )


def _edited(manifest: Manifest, edits: dict[str, DescriptorEdits]) -> Manifest:
    """Applies edits by descriptor. A renaming gives way to another descriptor that has that name."""
    scales = {name + suffix: scale for name, one in edits.items() for suffix, scale in one.scales.items()}
    settings = replace(manifest.settings, scales=scales, twins={n: one.twins for n, one in edits.items() if one.twins})
    removed = tuple(sorted(name + suffix for name, one in edits.items() for suffix in one.removed))
    renamed = {name + suffix: title for name, one in edits.items() for suffix, title in one.titles.items()}
    manifest = replace(manifest, settings=settings, removed=removed, renamed=renamed)
    while clash := _clashing(manifest):
        manifest = replace(manifest, renamed={name: title for name, title in manifest.renamed.items() if name != clash})
    return manifest


def _clashing(manifest: Manifest) -> str | None:
    titles = list(map(manifest.title, manifest.descriptors))
    return next((name for name, title in reversed(manifest.renamed.items()) if titles.count(title) > 1), None)
