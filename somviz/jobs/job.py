"""A job's life inside its process: wait for a slot, run, and record how it ended."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from filelock import FileLock, Timeout

from somviz.jobs.records import Record, Records, State
from somviz.model import InputError

SLOTS = 2
GRACE_SECONDS = 3
_TICK_SECONDS = 0.1


class Cancelled(Exception):
    pass


class Job:
    def __init__(self, records: Records, record: Record, callback: str) -> None:
        self._records = records
        self._record = record
        self._callback = callback
        self._cancelled = threading.Event()
        self._reported = 0.0
        self._life = records.life(record.job)

    def claim(self) -> None:
        """Shows that the job lives, and starts listening for Cancel."""
        self._life.acquire(timeout=1)
        self._save("running", "Loading the numerical kernels")
        threading.Thread(target=self._watch, daemon=True).start()

    def run(self) -> None:
        try:
            with self._slot():
                resolve_name(self._callback)(Path(self._record.study), self._report)
        except Cancelled:
            self._save("cancelled")
        except InputError as error:
            self._save("failed", str(error))
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed")
            cause = error.strerror if isinstance(error, OSError) else f"{type(error).__name__}: {error}"
            self._save("failed", f"{self._record.detail}: {cause}")
        else:
            self._save("done")
        finally:
            self._life.release()

    def _report(self, share: float, step: str) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        if step != self._record.detail or time.monotonic() > self._reported + _TICK_SECONDS:
            self._reported = time.monotonic()
            self._record = replace(self._record, share=share)
            self._save("running", step)

    @contextmanager
    def _slot(self) -> Iterator[None]:
        slots = [FileLock(self._records.folder / f"slot-{index}.lock") for index in range(SLOTS)]
        while not (free := next(filter(_take, slots), None)):
            self._save("queued")
            if self._cancelled.wait(3 * _TICK_SECONDS):
                raise Cancelled
        try:
            self._save("running", "Starting")
            yield
        finally:
            free.release()

    def _watch(self) -> None:
        while self._life.is_locked and not self._records.is_cancelled(self._record.job):
            time.sleep(_TICK_SECONDS)
        self._cancelled.set()
        time.sleep(GRACE_SECONDS)
        if self._record.active:  # deep in one long call; parts are saved atomically, so nothing is lost
            self._save("cancelled")
            os._exit(0)

    def _save(self, state: State, detail: str = "") -> None:
        self._record = replace(self._record, state=state, detail=detail)
        self._records.save(self._record)


def _take(lock: FileLock) -> bool:
    with suppress(Timeout):
        lock.acquire(blocking=False)
    return lock.is_locked
