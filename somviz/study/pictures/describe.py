"""The first stage of a run: pictures are looked at in batches, and the collection gets what they gave.

It comes before all other tasks, since a picture that cannot be read changes which objects there are.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from somviz.descriptors import embedding
from somviz.descriptors.pictures import COLUMNS, SCALINGS
from somviz.model import Collection, Descriptor, InputError, PictureFile, Pictures
from somviz.readers.columns.texts import from_texts
from somviz.readers.sources import Source
from somviz.study.execution.local import run_locally
from somviz.study.execution.tasks import LazyInput, Task, run_tasks
from somviz.study.pictures.files import PictureFiles
from somviz.study.pictures.steps import DESCRIBE, EMBED
from somviz.study.storage.arrays import Arrays, ArrayStore, key_of
from somviz.study.storage.collection import load_collection, load_pictures, store_collection
from somviz.study.storage.manifest import Manifest
from somviz.study.storage.records import EMBEDDING, StoredCollection
from somviz.text import counted, listed

BATCH_PICTURES = 500
BATCH_BYTES = 64 * 10**6
_EMBEDDING_COLUMNS = tuple(f"dimension {n + 1}" for n in range(embedding.DIMENSIONS))
_EMBEDDING_COST = 30

Fetch = Callable[[PictureFile], bytes | str]


@dataclass(frozen=True)
class Batch:
    places: range
    """Among the picture files."""
    seen: Task
    embedded: Task


def batches_of(pictures: Pictures, fetch: Fetch) -> list[Batch]:
    """Keyed by the pictures alone, so that other labels or another order of objects cost no second look."""

    def load(files: Sequence[PictureFile]) -> Arrays:
        return {"files": list(map(fetch, files))}

    batches, total = [], len(pictures.files)
    used = np.isin(np.arange(total), pictures.rows)
    for places in _runs(pictures.files):
        if used[places].any():
            files = pictures.files[places.start : places.stop]
            batch = LazyInput(key_of("files", [(file.member, file.stamp) for file in files]), partial(load, files))
            label, options = (
                f"Pictures {places.start + 1:,} to {places.stop:,} of {total:,}",
                {"described": pictures.described},
            )
            seen = Task(DESCRIBE, (batch,), options, label, len(files))
            cost = _EMBEDDING_COST * len(files)
            embedded = Task(EMBED, (batch, seen), {}, f"{label}: embedding", cost)
            batches.append(Batch(places, seen, embedded))
    return batches


def picture_tasks(manifest: Manifest, parts: ArrayStore, fetch: Fetch) -> list[Task]:
    assert manifest.collection
    return _tasks(batches_of(load_pictures(parts, manifest.collection), fetch), manifest.wants_embedding)


def with_pictures_seen(parts: ArrayStore, stored: StoredCollection) -> StoredCollection:
    """Returns the collection with the picture descriptors added, or unchanged while a batch is missing."""
    if not stored.pictures:
        return stored
    pictures, saved = load_pictures(parts, stored), parts.saved()
    batches = batches_of(pictures, lambda file: b"")
    if not saved >= {batch.seen.key for batch in batches}:
        return stored
    embedded = saved >= {batch.embedded.key for batch in batches}
    faults = _gathered(parts, batches, "seen", "faults", pictures.rows, "")
    notes = stored.pictures.faults or tuple(_fault_notes(parts.load(stored.ids_part)["ids"], faults))
    if pictures.described:
        collection, made = _described(parts, batches, load_collection(parts, stored), faults, embedded)
        stored, pictures = store_collection(parts, collection, made), collection.pictures or pictures
    assert stored.pictures
    keys = [task.key for task in _tasks(batches, embedded)]
    thumbnails = parts.add("thumbnails", _thumbnail_index(parts, batches, pictures.rows))
    return replace(stored, pictures=replace(stored.pictures, batches=tuple(keys), thumbnails=thumbnails, faults=notes))


def described_at_once(collection: Collection, sources: Sequence[Source], *, embedded: bool) -> Collection:
    """With the descriptors of its pictures, for objects that join no study."""
    assert collection.pictures
    with TemporaryDirectory(prefix="somviz-") as folder, PictureFiles(sources) as files:
        parts, batches = ArrayStore(Path(folder)), batches_of(collection.pictures, files.read)
        run_tasks(_tasks(batches, embedded), parts, lambda share, step: None, run_locally)
        faults = _gathered(parts, batches, "seen", "faults", collection.pictures.rows, "")
        notes = (*collection.notes, *_fault_notes(collection.ids, faults))
        collection, made = _described(parts, batches, collection, faults, embedded)
        return replace(collection, descriptors=(*made, *collection.descriptors), notes=notes)


def _tasks(batches: list[Batch], embedded: bool) -> list[Task]:
    return [batch.seen for batch in batches] + [batch.embedded for batch in batches if embedded]


def _described(
    parts: ArrayStore, batches: list[Batch], collection: Collection, faults: NDArray[np.object_], embedded: bool
) -> tuple[Collection, list[Descriptor]]:
    """Without the objects whose pictures cannot be read; and the descriptors of the others."""
    if (faults != "").all():
        raise InputError(f"No picture can be read. {collection.ids[0]}: {faults[0]}")
    if (faults != "").any():
        collection = _keeping(collection, faults == "")
    assert collection.pictures
    return collection, list(_descriptors(parts, batches, collection.pictures.rows, embedded))


def _descriptors(
    parts: ArrayStore, batches: list[Batch], rows: NDArray[np.int64], embedded: bool
) -> Iterator[Descriptor]:
    start = 0
    for name, columns in COLUMNS.items():
        own = slice(start, start := start + len(columns))
        yield Descriptor(name, _gathered(parts, batches, "seen", "vectors", rows, np.nan, own), columns, SCALINGS[name])
    if embedded:
        values = _gathered(parts, batches, "embedded", "vectors", rows, np.nan)
        yield Descriptor(EMBEDDING, values, _EMBEDDING_COLUMNS, embedding.SCALING)


def _runs(files: Sequence[PictureFile]) -> Iterator[range]:
    start = size = 0
    for place, file in enumerate(files):
        if place > start and (place - start == BATCH_PICTURES or size + file.size > BATCH_BYTES):
            yield range(start, place)
            start, size = place, 0
        size += file.size
    yield range(start, len(files))


def _by_batch(batches: list[Batch], rows: NDArray[np.int64]) -> Iterator[tuple[Batch, NDArray, NDArray]]:
    """The objects whose pictures each batch holds, and their places in it."""
    order = np.argsort(rows)
    edges = np.searchsorted(rows[order], [(batch.places.start, batch.places.stop) for batch in batches])
    for batch, (start, stop) in zip(batches, edges, strict=True):
        yield batch, order[start:stop], rows[order[start:stop]] - batch.places.start


def _gathered(
    parts: ArrayStore,
    batches: list[Batch],
    task: str,
    name: str,
    rows: NDArray[np.int64],
    blank: object,
    columns: slice | None = None,
) -> NDArray:
    """One array of each batch's results, put together in the order of the objects."""
    whole = None
    for batch, objects, places in _by_batch(batches, rows):
        values = parts.load(getattr(batch, task).key, name)[name]
        values = values[:, columns] if columns else values
        whole = np.full((len(rows), *values.shape[1:]), blank, values.dtype) if whole is None else whole
        whole[objects] = values[places]
    assert whole is not None
    return whole


def _thumbnail_index(parts: ArrayStore, batches: list[Batch], rows: NDArray[np.int64]) -> Arrays:
    """For each object, the number of its batch and where its JPEG starts and stops there."""
    index = np.zeros((len(rows), 3), np.int64)
    for number, (batch, objects, places) in enumerate(_by_batch(batches, rows)):
        ends = parts.load(batch.seen.key, "ends")["ends"]
        index[objects] = np.column_stack([np.full(len(places), number), ends[places], ends[places + 1]])
    return {"index": index, "batches": np.array([batch.seen.key for batch in batches], object)}


def _fault_notes(ids: NDArray[np.object_], faults: NDArray[np.object_]) -> Iterator[str]:
    for fault in dict.fromkeys(faults[faults != ""]):
        names = ids[faults == fault].tolist()
        yield f"Left out {counted(len(names), 'picture')}: {listed(names, 200)}. {fault}"


def _keeping(collection: Collection, kept: NDArray[np.bool_]) -> Collection:
    assert collection.pictures
    descriptors = [
        replace(one, values=one.values[kept])
        if one.texts is None
        else replace(from_texts(one.name, one.texts[kept]), saw_labels=one.saw_labels)
        for one in collection.descriptors
    ]
    return replace(
        collection,
        ids=collection.ids[kept],
        descriptors=tuple(descriptors),
        labellings=tuple(left for one in collection.labellings if (left := one.among(kept)).classes),
        annotations=tuple(replace(one, values=one.values[kept]) for one in collection.annotations),
        groups=collection.groups and replace(collection.groups, codes=collection.groups.codes[kept]),
        pictures=replace(collection.pictures, rows=collection.pictures.rows[kept]),
    )
