"""What every job is doing, kept apart from any browser tab or server process."""

import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec
from diskcache import Cache
from filelock import FileLock, Timeout

from somviz.model import InputError

State = Literal["starting", "loading", "queued", "running", "done", "cancelled", "failed", "interrupted"]

MOST_JOBS = 16
START_SECONDS = 20
"""How long a new job may take to show that it lives."""
STOP_SECONDS = 20


@dataclass(frozen=True)
class Allowance:
    """Who starts a job, and within which limits. Zero is no limit."""

    member: str = ""
    jobs: float = 0
    memory: float = 0
    seconds: float = 0
    gives_way: bool = False
    """Others use this server, and their pages come first."""
    disk: float = 0
    folders: tuple[str, ...] = ()
    """The studies that together may take `disk` bytes."""


_UNLIMITED = Allowance()


@dataclass(frozen=True)
class Record:
    job: str
    study: str
    admitted: float
    state: State = "starting"
    share: float = 0
    detail: str = ""
    """The step at hand, or the cause of a failure."""
    allowance: Allowance = _UNLIMITED

    @property
    def active(self) -> bool:
        return self.state in ("starting", "loading", "queued", "running")


class Records:
    """One record per study, that of its latest job."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self._cache = Cache(folder / "records", eviction_policy="none")

    def admit(self, study: Path, allowance: Allowance = _UNLIMITED) -> Record:
        with self._cache.transact():
            if (latest := self.of_study(study)) and latest.active:
                raise InputError("This study is already running.")
            active = self._active()
            own = sum(record.allowance.member == allowance.member for record in active)
            if allowance.jobs and own >= allowance.jobs:
                raise InputError(
                    f"A member may have {allowance.jobs:g} running or waiting at once, and you have {own}. "
                    "Run this study when one of your others has finished."
                )
            if len(active) >= MOST_JOBS:
                raise InputError(f"{MOST_JOBS} studies are running or waiting. Try again when one has finished.")
            self.forget(study)
            now = max([time.time(), *(other.admitted + 1e-6 for other in active)])  # Windows' clock is coarse
            record = Record(secrets.token_hex(8), str(study), now, allowance=allowance)
            self.save(record)
            self._cache.set(f"study/{study}", record.job)
            return record

    def claim(self, job: str) -> Record | None:
        """Takes a job for the process that holds its lock. Returns None if it was cancelled or is taken."""
        with self._cache.transact():
            if (record := self.of_job(job)) and record.state == "starting":
                self.save(record := replace(record, state="loading"))
                return record
        return None

    def next_in_line(self) -> str | None:
        """Returns the earliest waiting job, among the members who have the fewest running."""
        active = self._active()
        running = [record.allowance.member for record in active if record.state == "running"]
        waiting = [(running.count(r.allowance.member), r.admitted, r.job) for r in active if r.state == "queued"]
        return min(waiting)[-1] if waiting else None

    def save(self, record: Record) -> None:
        self._cache.set(f"job/{record.job}", msgspec.json.encode(record))

    def of_study(self, study: Path) -> Record | None:
        return self.of_job(self._cache.get(f"study/{study}", ""))

    def of_job(self, job: str) -> Record | None:
        record = self._load(job)
        if record and record.active and not self._lives(record):
            record = self._load(job)  # it may have ended properly since the first look
            if record and record.active:
                return replace(record, state="interrupted")
        return record

    def cancel(self, study: Path) -> None:
        if (record := self.of_study(study)) and record.active:
            with self._cache.transact():
                self._cache.set(f"cancel/{record.job}", True)
                if self._load(record.job) == replace(record, state="starting"):  # no process is listening yet
                    self.save(replace(record, state="cancelled"))

    def cancel_all_of(self, member: str) -> None:
        for record in self._active():
            if record.allowance.member == member:
                self.cancel(Path(record.study))

    def stop(self, study: Path) -> None:
        """Cancels the study's job, and waits until it has let go of the study."""
        if (record := self.of_study(study)) and record.active:
            self.cancel(study)
            with suppress(Timeout), self.life(record.job).acquire(timeout=STOP_SECONDS):
                return
            raise InputError("This study’s run has not stopped yet. Try again in a moment.")

    def is_cancelled(self, job: str) -> bool:
        return f"cancel/{job}" in self._cache

    def forget(self, study: Path) -> None:
        if job := self._cache.pop(f"study/{study}"):
            self._cache.delete(f"job/{job}")
            self._cache.delete(f"cancel/{job}")
            with suppress(OSError):  # on Windows, while a job that has ended still holds it
                Path(self.life(job).lock_file).unlink()

    def life(self, job: str) -> FileLock:
        """Returns the lock that a job holds while it lives. The system lets go of it however the job ends."""
        return FileLock(self.folder / f"{job}.lock", thread_local=False)

    def close(self) -> None:
        self._cache.close()

    def _load(self, job: str) -> Record | None:
        stored = self._cache.get(f"job/{job}")
        return msgspec.json.decode(stored, type=Record) if stored else None

    def _active(self) -> list[Record]:
        jobs = [key.removeprefix("job/") for key in self._cache if key.startswith("job/")]
        return [record for record in map(self.of_job, jobs) if record and record.active]

    def _lives(self, record: Record) -> bool:
        if record.state == "starting":
            return time.time() < record.admitted + START_SECONDS
        try:
            with self.life(record.job).acquire(blocking=False):
                return False
        except Timeout:
            return True
