"""Says in words how a study's data and settings differ from those of its results."""

from collections.abc import Iterator

from somviz.settings import OPTIONS, write_setting
from somviz.study.edits import file_key
from somviz.study.storage.manifest import Manifest

_MOST_NAMED = 4


def describe_changes(draft: Manifest) -> str:
    """Returns a list such as “removed a.csv; Seed 0 → 3”."""
    before = draft.run.inputs if draft.run else draft
    changes = [*_of_files(before, draft), *_of_descriptors(before, draft), *_of_settings(before, draft)]
    more = [f"and {len(changes) - _MOST_NAMED} more"] if len(changes) > _MOST_NAMED else []
    return "; ".join(changes[:_MOST_NAMED] + more) or "how the data is read"


def _of_files(before: Manifest, after: Manifest) -> Iterator[str]:
    old, new = ({file_key(file): file for file in manifest.files} for manifest in (before, after))
    yield from (f"removed {file.name}" for key, file in old.items() if key not in new)
    for key, file in new.items():
        if key not in old:
            yield f"added {file.name}"
        elif file.corrections != old[key].corrections:
            yield f"corrected {file.name}"


def _of_descriptors(before: Manifest, after: Manifest) -> Iterator[str]:
    old = {descriptor.name: descriptor for descriptor in before.descriptors}
    for descriptor in after.descriptors:
        name, title = descriptor.name, after.title(descriptor)
        if name not in old:
            yield from [f"added {title}"] if descriptor.twin_of else []
            continue
        if (name in before.removed) != (name in after.removed):
            yield f"{'removed' if name in after.removed else 'restored'} {title}"
        if before.title(old[name]) != title:
            yield f"renamed {before.title(old[name])} to {title}"
        if before.settings.scales.get(name) != after.settings.scales.get(name):
            yield f"rescaled {title}"


def _of_settings(before: Manifest, after: Manifest) -> Iterator[str]:
    for name, option in OPTIONS.items():
        old, new = (getattr(manifest.settings, name) for manifest in (before, after))
        if old != new:
            yield f"{option.label} {in_words(old)} → {in_words(new)}"


def in_words(value: object) -> str:
    """Returns a setting's value as a page shows it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return write_setting(value, ", ") or "automatic"
