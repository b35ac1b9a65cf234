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
from typing import Self

import msgspec
from filelock import FileLock, Timeout

from somviz.model import InputError
from somviz.readers.files import read_files
from somviz.readers.limits import check_file_size
from somviz.readers.sources import Reading, Source
from somviz.study.atomic import DRAFT, draft_in, durable
from somviz.study.collection import INPUT_KINDS, store_collection
from somviz.study.manifest import FORMAT, MANIFEST, Manifest, StoredFile, read_manifest, write_manifest
from somviz.study.parts import Parts
from somviz.study.plan import Plan, run_plan
from somviz.study.tasks import Report

_EDIT_LOCK, _RUN_LOCK = "study.editing", "study.running"


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = folder / "study.files"
        self.parts = Parts(folder / "study.parts")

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
        return read_manifest(self.folder)

    def edit(self, change: Callable[[Manifest], Manifest]) -> Manifest:
        """Applies a change to the latest manifest. If it raises, the study stays as it was."""
        self.manifest()  # or the lock would bring back the folder of a deleted study
        with FileLock(self.folder / _EDIT_LOCK):
            before = self.manifest()
            after = change(before)
            if after != before:
                write_manifest(self.folder, after)
                self._discard_inputs(before, after)
            return after

    @contextmanager
    def receiving(self, name: str, blocks: Iterable[bytes]) -> Iterator[tuple[StoredFile, Callable[[], object]]]:
        """Streams a file to disk. It is gone afterwards, unless the function given with it is called in an edit."""
        draft, digest, size = draft_in(self.files), hashlib.sha256(), 0
        try:
            with durable(draft) as file:
                for block in blocks:
                    size += len(block)
                    check_file_size(name, size)
                    digest.update(block)
                    file.write(block)
            stored = StoredFile(name, digest.hexdigest(), size)
            yield stored, lambda: draft.replace(self.files / stored.digest)
        finally:
            draft.unlink(missing_ok=True)

    def upload(self, name: str, blocks: Iterable[bytes]) -> None:
        """Adds a file to be read with the others. The same file twice is there once."""
        with self.receiving(name, blocks) as (stored, keep):

            def add(manifest: Manifest) -> Manifest:
                if any((file.name, file.digest) == (name, stored.digest) for file in manifest.files):
                    return manifest
                keep()
                return replace(manifest, files=(*manifest.files, replace(stored, uploaded=True)), unread=True)

            self.edit(add)

    def read(self) -> Manifest:
        """Brings the collection up to date with the files and the corrections."""

        def reread(manifest: Manifest) -> Manifest:
            if not manifest.unread:
                return manifest
            if not manifest.files:
                return replace(manifest.holding(None), unread=False, reading_part=None, problem=None)
            sources = [Source(self.files / f.digest, f.name, f.labels_only, f.corrections) for f in manifest.files]
            return self.with_reading(manifest, read_files(sources, manifest.column_names))

        manifest = self.manifest()
        return self.edit(reread) if manifest.unread else manifest

    def with_reading(self, manifest: Manifest, reading: Reading) -> Manifest:
        """For use in an edit: saves what was read, and gives the manifest that refers to it."""
        if reading.collection:
            manifest = manifest.holding(store_collection(self.parts, reading.collection))
        report = msgspec.json.encode({"tables": reading.tables, "left_out": reading.left_out})
        part = self.parts.add("reading", {"report": report})
        return replace(manifest, unread=False, reading_part=part, problem=reading.problem)

    def run(self, report: Report) -> None:
        """Computes what is missing, then drops the results that the study no longer calls for."""
        manifest = self.read()
        if manifest.obstacle:
            raise InputError(manifest.obstacle)
        with self._not_running():
            run_plan(self.manifest(), self.parts, report)
            self.edit(self._discard_results)

    def delete(self) -> None:
        with self._not_running(), FileLock(self.folder / _EDIT_LOCK):
            (self.folder / MANIFEST).unlink()
            shutil.rmtree(self.files, ignore_errors=True)
            shutil.rmtree(self.parts.folder, ignore_errors=True)
        for path in (self.folder / _EDIT_LOCK, self.folder / _RUN_LOCK, *self.folder.glob(f"{DRAFT}*")):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()

    @contextmanager
    def _not_running(self) -> Iterator[None]:
        try:
            held = FileLock(self.folder / _RUN_LOCK).acquire(timeout=0.2)
        except Timeout:
            raise InputError("This study is being run. Wait for that to end, or cancel it.") from None
        with held:
            yield

    def _discard_inputs(self, before: Manifest, after: Manifest) -> None:
        for digest in {file.digest for file in before.files} - {file.digest for file in after.files}:
            (self.files / digest).unlink(missing_ok=True)
        if before.input_parts != after.input_parts:
            # A run in progress may still need the old inputs, and clears up when it ends.
            with suppress(InputError), self._not_running():
                self.parts.discard({k for k in self.parts.saved() if k.startswith(INPUT_KINDS)} - after.input_parts)

    def _discard_results(self, manifest: Manifest) -> Manifest:
        called_for = {task.key for task in Plan(manifest, self.parts).tasks}
        self.parts.discard(self.parts.saved() - manifest.input_parts - called_for)
        return manifest
