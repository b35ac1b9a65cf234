"""A job's life inside its process: wait for a slot, run, and record how it ended."""

import logging
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from filelock import FileLock, Timeout

from somviz.fileutils import DRAFT
from somviz.jobs.machine import exit_now, give_way, in_bytes, memory_in_use
from somviz.jobs.records import Record, Records, State
from somviz.model import InputError
from somviz.processes import lasting_imports
from somviz.quota import disk_quota, reserve

SLOTS = 2
GRACE_SECONDS = 3
_TICK_SECONDS = 0.1


class Cancelled(Exception):
    pass


class Job:
    _record: Record

    def __init__(self, records: Records, job: str, callback: str) -> None:
        self._records = records
        self._job = job
        self._callback = callback
        self._cancelled = threading.Event()
        self._reported = 0.0
        self._began: float | None = None
        self._saving = threading.Lock()
        self._life = records.life(job)
        self.scratch = records.folder

    def claim(self) -> bool:
        """Shows that the job lives, and starts listening for Cancel."""
        self._life.acquire(timeout=1)
        if record := self._records.claim(self._job):
            self._record = record
            if record.allowance.gives_way:
                give_way()
            threading.Thread(target=self._watch, daemon=True).start()
        return bool(record)

    def run(self) -> None:
        try:
            with lasting_imports():  # they take seconds, and need no slot
                callback = resolve_name(self._callback)
            allowed = self._record.allowance
            with self._slot(), disk_quota(allowed.disk, map(Path, allowed.folders), self._no_room):
                callback(Path(self._record.study), self._report)
        except Cancelled:
            self._save("cancelled")
        except InputError as error:
            self._save("failed", str(error))
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed")
            cause = error.strerror if isinstance(error, OSError) else f"{type(error).__name__}: {error}"
            self._save("failed", f"{self._record.detail}: {cause or error}")
        else:
            self._save("done")
        finally:
            self._life.release()

    def clear_scratch(self) -> None:
        for draft in self.scratch.glob(f"{DRAFT}{os.getpid()}-*"):
            shutil.rmtree(draft, ignore_errors=True)

    def _report(self, share: float, step: str) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        reserve(0)  # an upload may have taken the room
        if step != self._record.detail or time.monotonic() > self._reported + _TICK_SECONDS:
            self._reported = time.monotonic()
            self._save("running", step, share)

    def _no_room(self) -> InputError:
        return InputError(
            f"Its results would pass the {in_bytes(self._record.allowance.disk)} of disk that a member may use. "
            "Delete another study, or choose smaller map sides or fewer dimensions"
        )

    @contextmanager
    def _slot(self) -> Iterator[None]:
        slots = [FileLock(self._records.folder / f"slot-{index}.lock") for index in range(SLOTS)]
        self._save("queued")
        while not (free := self._records.next_in_line() == self._job and next(filter(_take, slots), None)):
            if self._cancelled.wait(3 * _TICK_SECONDS):
                raise Cancelled
        try:
            self._began = time.monotonic()
            self._save("running", "Starting")
            yield
        finally:
            free.release()

    def _watch(self) -> None:
        """Ends the process if it passes a limit or ignores Cancel, which loses only the step at hand."""
        while self._life.is_locked and not self._records.is_cancelled(self._job):
            if excess := self._excess():
                self._save("failed", f"{self._record.detail}: {excess}")
                exit_now()
            time.sleep(_TICK_SECONDS)
        self._cancelled.set()
        time.sleep(GRACE_SECONDS)
        if self._record.active:  # deep in one long call
            self._save("cancelled")
            exit_now()

    def _excess(self) -> str | None:
        allowed = self._record.allowance
        if self._began is None or not self._record.active:
            return None
        if allowed.memory and memory_in_use() > allowed.memory:
            return f"it needs more than the {in_bytes(allowed.memory)} of memory that a job may use"
        if allowed.seconds and time.monotonic() > self._began + allowed.seconds:
            return f"it reached the limit of {allowed.seconds / 3600:.3g} hours a job. Run it again to go on"
        return None

    def _save(self, state: State, detail: str = "", share: float | None = None) -> None:
        # On a full disk the record goes stale, and reads as interrupted once this process has ended.
        with self._saving, suppress(sqlite3.OperationalError):
            if self._record.active:
                self._record = replace(self._record, state=state, detail=detail, share=share or self._record.share)
                self._records.save(self._record)


def _take(lock: FileLock) -> bool:
    with suppress(Timeout):
        lock.acquire(blocking=False)
    return lock.is_locked
