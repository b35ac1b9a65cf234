"""The one writer of studies.

    study.json          the manifest
    study.files/        the user's files, named by digest
    study.parts/        the collection and the results

Nothing else in the folder is touched, since `analyze --out` may be given one that holds other things.
"""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from filelock import FileLock, Timeout

from somviz.descriptors import embedding
from somviz.fileutils import DRAFT, discard, draft_in, durable, rename
from somviz.model import InputError, PictureFile
from somviz.readers.files import read_files
from somviz.readers.limits import check_file_size
from somviz.readers.sources import Reading, ReadOptions, Source
from somviz.study.execution.local import run_locally
from somviz.study.execution.tasks import Report, Runner, run_tasks, within
from somviz.study.pictures.describe import picture_tasks, with_pictures_seen
from somviz.study.pictures.files import PictureFiles
from somviz.study.plan import outdated_note
from somviz.study.run import run_analyses
from somviz.study.storage.arrays import FILES, ArrayStore
from somviz.study.storage.collection import INPUT_KINDS, store_collection, surveyed_again
from somviz.study.storage.descriptor_edits import unused_origins, with_collection
from somviz.study.storage.manifest import FORMAT, MANIFEST, Manifest, write_manifest
from somviz.study.storage.migrations import read_manifest, with_tables_stored
from somviz.study.storage.records import StoredFile

_EDIT_LOCK, _RUN_LOCK = "study.editing", "study.running"


class Received(NamedTuple):
    file: StoredFile
    path: Path

    def keep(self) -> None:
        """Keeps the file in the study, if its like is not there yet. For use in an edit."""
        if not (kept := self.path.with_name(self.file.digest)).exists():
            rename(self.path, kept)


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = folder / FILES
        self.parts = ArrayStore(folder / "study.parts")

    @classmethod
    def create(cls, folder: Path, name: str) -> Self:
        """The study in this folder, which is made if it is not there."""
        study = cls(folder)
        if not (folder / MANIFEST).exists():
            study.files.mkdir(parents=True, exist_ok=True)
            study.parts.folder.mkdir(exist_ok=True)
            write_manifest(folder, Manifest(FORMAT, name, datetime.now(UTC)))
        return study

    def manifest(self) -> Manifest:
        return read_manifest(self.folder, self.parts)

    def edit(self, change: Callable[[Manifest], Manifest]) -> Manifest:
        """Applies a change to the latest manifest. If it raises, the study stays as it was."""
        self.manifest()  # or the lock would bring back the folder of a deleted study
        with FileLock(self.folder / _EDIT_LOCK):
            before = self.manifest()
            after = change(before)
            if after != before:
                write_manifest(self.folder, after := with_tables_stored(after, self.parts))
                if (before.all_files, before.all_parts) != (after.all_files, after.all_parts):
                    self._discard_inputs(after)
            return after

    @contextmanager
    def receiving(self, name: str, blocks: Iterable[bytes]) -> Iterator[Received]:
        """Streams a file to disk. It is gone afterwards, unless it is kept."""
        draft, digest, size = draft_in(self.files), hashlib.sha256(), 0
        try:
            with durable(draft) as file:
                for block in blocks:
                    size += len(block)
                    check_file_size(name, size)
                    digest.update(block)
                    file.write(block)
            yield Received(StoredFile(name, digest.hexdigest(), size), draft)
        finally:
            draft.unlink(missing_ok=True)

    def upload(self, name: str, blocks: Iterable[bytes]) -> None:
        with self.receiving(name, blocks) as received:
            self.add(received)

    def add(self, received: Received) -> None:
        """Adds a file to be read with the others. The same file twice is there once."""
        new = replace(received.file, uploaded=True)

        def change(manifest: Manifest) -> Manifest:
            if any((file.name, file.digest) == (new.name, new.digest) for file in manifest.files):
                return manifest
            received.keep()
            return replace(manifest, files=(*manifest.files, new), unread=True)

        self.edit(change)

    def read(self) -> Manifest:
        """Brings the collection up to date with the files and the corrections."""

        def reread(manifest: Manifest) -> Manifest:
            if not manifest.unread:
                return manifest
            if not manifest.files:
                return replace(with_collection(manifest, None), unread=False, reading_part=None, problem=None)
            if absent := next((f.name for f in manifest.files if f.shared and f.uploaded), None):
                return self.with_reading(manifest, Reading([], None, f"The data of “{absent}” is on another machine."))
            options = ReadOptions.of(manifest.settings, unused_origins(manifest))
            reading = read_files(self._sources(manifest), manifest.column_names, options)
            try:
                return self.with_reading(manifest, reading)
            except BaseException:
                self._discard_inputs(manifest)
                raise

        manifest = self.manifest()
        return self.edit(reread) if manifest.unread else manifest

    def with_reading(self, manifest: Manifest, reading: Reading) -> Manifest:
        """For use in an edit: saves what was read, and gives the manifest that refers to it."""
        if reading.collection:
            collection = store_collection(self.parts, reading.collection)
            with suppress(InputError):  # no picture can be read, which the run will say
                collection = with_pictures_seen(self.parts, collection)
            origins = [one.origin for one in reading.collection.descriptors]
            manifest = with_collection(manifest, collection, [manifest.origin_of(one) for one in origins])
        report = msgspec.json.encode({"tables": reading.tables, "left_out": reading.left_out})
        part = self.parts.add("reading", {"report": report})
        return replace(manifest, unread=False, reading_part=part, problem=reading.problem)

    def run(self, report: Report, runner: Runner = run_locally) -> None:
        """Computes what the draft calls for and is missing, and makes that the study's results."""
        with self.locked():
            self.run_locked(report, runner)

    def run_locked(self, report: Report, runner: Runner) -> None:
        """Does what `run` does, for a caller who holds the lock."""
        if outdated_note(self.manifest().run):
            self.edit(self._for_todays_readers)
        if obstacle := self.read().obstacle:
            raise InputError(obstacle)
        start = self._see_pictures(report, runner) if self.manifest().awaits_pictures else 0
        run_analyses(self, within(report, start, 1 - start), runner)
        with FileLock(self.folder / _EDIT_LOCK):
            self._discard(self.manifest())

    def delete(self) -> None:
        with self.locked(), FileLock(self.folder / _EDIT_LOCK):
            discard(self.folder / MANIFEST)
            shutil.rmtree(self.files, ignore_errors=True)
            shutil.rmtree(self.parts.folder, ignore_errors=True)
        for path in (self.folder / _EDIT_LOCK, self.folder / _RUN_LOCK, *self.folder.glob(f"{DRAFT}*")):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()

    def _for_todays_readers(self, manifest: Manifest) -> Manifest:
        """Has the files of an earlier release's study read again or, if it was made from arrays, those surveyed."""
        if manifest.files or not manifest.collection:
            return replace(manifest, unread=True)
        return replace(manifest, collection=surveyed_again(self.parts, manifest.collection))

    def _sources(self, manifest: Manifest) -> list[Source]:
        def source(file: StoredFile) -> Source:
            folder, shared = (Path(path) if path else None for path in (file.folder, file.shared))
            return Source(
                self.files / file.digest,
                file.name,
                file.labels_only,
                file.corrections,
                folder,
                shared,
                file.annotations_only,
            )

        return list(map(source, manifest.files))

    def _see_pictures(self, report: Report, runner: Runner) -> float:
        """Gives the share of the progress bar that it took."""
        manifest = self.manifest()
        share = 0.8 if manifest.wants_embedding else 0.25
        if manifest.wants_embedding and not embedding.available():
            raise InputError(embedding.HOW_TO_INSTALL)

        def fetch(picture: PictureFile) -> bytes | str:
            file = manifest.files[picture.source]
            if file.folder and (file.uploaded or not Path(file.folder).is_dir()):
                raise InputError(f"The pictures were in the folder “{file.name}”, which is not here. Give it again.")
            return files.read(picture)

        def complete(latest: Manifest) -> Manifest:
            return (
                with_collection(latest, with_pictures_seen(self.parts, latest.collection))
                if latest.collection
                else latest
            )

        with PictureFiles(self._sources(manifest)) as files:
            tasks = picture_tasks(manifest, self.parts, fetch)
            run_tasks(tasks, self.parts, within(report, 0, share), runner)
        manifest = self.edit(complete)
        if manifest.obstacle or manifest.awaits_pictures:
            raise InputError(manifest.obstacle or "The pictures were changed during the run. Run the study again.")
        return share

    @contextmanager
    def locked(self, wait: float = 0.2) -> Iterator[None]:
        """Keeps any other run or deletion out, or raises InputError if one is under way."""
        try:
            held = FileLock(self.folder / _RUN_LOCK).acquire(timeout=wait)
        except Timeout:
            raise InputError("This study is being run. Wait for that to end, or cancel it.") from None
        with held:
            yield

    def _discard_inputs(self, manifest: Manifest) -> None:
        """Deletes the inputs that nothing refers to. A run in progress may need them, and clears up when it ends."""
        with suppress(InputError), self.locked(wait=0):
            self._discard(manifest, INPUT_KINDS)

    def _discard(self, manifest: Manifest, kinds: tuple[str, ...] = ("",)) -> None:
        """Deletes the files, and the parts of these kinds, that neither the draft nor the run refers to."""
        self.parts.discard({key for key in self.parts.saved() if key.startswith(kinds)} - manifest.all_parts)
        needed = manifest.all_files | self.parts.linked_files(self.parts.saved())
        for path in self.files.glob("[!.]*"):
            if path.name not in needed:
                with suppress(PermissionError):  # on Windows, while it is being read
                    path.unlink()
