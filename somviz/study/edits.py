"""The changes that a user can make to a study, each a function for `Study.edit`."""

from dataclasses import replace
from typing import Any

from somviz.model import SCALING_WORDS, InputError, Scaling
from somviz.readers.sources import Override
from somviz.study.storage.manifest import Manifest
from somviz.study.storage.records import StoredFile

NAME_LENGTH = 200


def file_key(file: StoredFile) -> str:
    """Names a file in a way that survives the removal of others."""
    return f"{file.digest[:16]}/{file.name}"


def rename_study(manifest: Manifest, name: str) -> Manifest:
    return replace(manifest, name=checked_name(name))


def rename_descriptor(manifest: Manifest, descriptor: str, title: str) -> Manifest:
    title = checked_name(title)
    if any(manifest.title(other) == title for other in manifest.descriptors if other.name != descriptor):
        raise InputError(f"Another descriptor is called “{title}”. Choose a different name.")
    renamed = manifest.renamed | {descriptor: title}
    return replace(manifest, renamed={old: new for old, new in renamed.items() if old != new})


def use_descriptor(manifest: Manifest, descriptor: str, used: bool) -> Manifest:
    """Restores or removes a descriptor. If it lacks some objects, the files must be joined again."""
    removed = set(manifest.removed) - {descriptor} if used else {*manifest.removed, descriptor}
    changed = replace(manifest, removed=tuple(sorted(removed)))
    toggled = set(manifest.unused) ^ set(changed.unused)
    moves_objects = any(one.incomplete and one.name in toggled for one in manifest.descriptors)
    return replace(changed, unread=manifest.unread or (moves_objects and bool(manifest.files)))


def change_settings(manifest: Manifest, **changes: Any) -> Manifest:
    """Changes some settings. Another seed draws another sample, so the files are then read again."""
    if manifest.labelling and changes.get("labelling", manifest.labelling.name) != manifest.labelling.name:
        changes = {"target": None} | changes  # it was said of the other labelling
    settings = replace(manifest.settings, **changes)
    resampled = bool(manifest.sample and manifest.files) and settings.seed != manifest.settings.seed
    return replace(manifest, settings=settings, unread=manifest.unread or resampled)


def add_twin(manifest: Manifest, descriptor: str, scaling: Scaling) -> Manifest:
    twins = manifest.settings.twins
    scalings = tuple(dict.fromkeys([*twins.get(descriptor, ()), scaling]))
    manifest = change_settings(manifest, twins={**twins, descriptor: scalings})
    return use_descriptor(manifest, f"{descriptor} ({SCALING_WORDS[scaling]})", True)


def remove_file(manifest: Manifest, key: str) -> Manifest:
    return replace(manifest, files=tuple(file for file in manifest.files if file_key(file) != key), unread=True)


def replace_namesakes(manifest: Manifest, key: str) -> Manifest:
    """Puts a file in the place of the earlier ones of its name, with their corrections."""
    if not (new := next((file for file in manifest.files if file_key(file) == key), None)):
        return manifest
    old = next(file for file in manifest.files if file.name == new.name)
    new = replace(
        new,
        labels_only=old.labels_only,
        annotations_only=old.annotations_only,
        corrections=old.corrections | new.corrections,
    )
    files = (new if file is old else file for file in manifest.files if file is old or file.name != new.name)
    return replace(manifest, files=tuple(files), unread=True)


def correct(manifest: Manifest, key: str, table: str, guess: str, answer: Override) -> Manifest:
    def corrected(file: StoredFile) -> StoredFile:
        answers = file.corrections.get(table, {}) | {guess: answer}
        return replace(file, corrections=file.corrections | {table: answers})

    files = tuple(corrected(file) if file_key(file) == key else file for file in manifest.files)
    return replace(manifest, files=files, unread=True)


def forget_corrections(manifest: Manifest, key: str) -> Manifest:
    files = tuple(replace(file, corrections={}) if file_key(file) == key else file for file in manifest.files)
    return replace(manifest, files=files, unread=True)


def without_groups(manifest: Manifest) -> Manifest:
    """Takes no column for the group. A study that was made from arrays has no files to read again."""
    if manifest.files or not manifest.collection:
        return replace(manifest, column_names=replace(manifest.column_names, group="(none)"), unread=True)
    return replace(manifest, collection=replace(manifest.collection, groups=None))


def discard_changes(manifest: Manifest) -> Manifest:
    """Returns to the data and settings of the last run."""
    return manifest.with_inputs(manifest.run.inputs) if manifest.run else manifest


def checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= NAME_LENGTH:
        raise InputError(f"A name needs 1 to {NAME_LENGTH} characters.")
    return name
