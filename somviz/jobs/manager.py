"""Dash's background-callback manager, made safe for long numerical work.

As it comes, `DiskcacheManager` forks the server, which hangs the child if any thread was inside numba or
BLAS, and kills a job whenever its callback fires again. This one starts a fresh interpreter, and leaves
the job's fate to its record.
"""

import json
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dash import DiskcacheManager
from diskcache import Cache

from somviz.fileutils import sweep
from somviz.jobs.records import Record, Records
from somviz.model import InputError
from somviz.processes import start_child

_WORKER = "somviz.jobs.worker"


class JobManager(DiskcacheManager):
    """Runs a callback as `callback(study_folder, report)`.

    `authorise` is given the callback's Dash inputs while the request is still at hand, and returns the
    record of the job that they may start.
    """

    def __init__(self, records: Records, authorise: Callable[..., Record]) -> None:
        self._records = records
        self._authorise = authorise
        self._lock = threading.Lock()
        self._spare: subprocess.Popen[bytes] | None = None
        super().__init__(Cache(records.folder / "dash", eviction_policy="none"))
        sweep(records.folder)

    def keep_spare(self) -> None:
        """Has a worker load its kernels while the user is still choosing files."""
        with self._lock:
            if not self._spare or self._spare.poll() is not None:
                self._spare = start_child(_WORKER, "--spare")

    def make_job_fn(self, fn: Callable[..., None], progress: bool, key: str | None = None) -> str:
        return f"{fn.__module__}:{fn.__qualname__}"

    def call_job_fn(self, key: str, job_fn: str, args: list[Any], context: Any) -> str:
        try:
            record = self._authorise(*args)
        except InputError:
            return ""  # no job, which the page takes for one that has ended
        self.start(record, job_fn)
        return record.job

    def start(self, record: Record, job_fn: str) -> None:
        """Hands a job that has been admitted to the spare worker, or to a new one."""
        with self._lock:
            spare, self._spare = self._spare, None
        worker = spare if spare and spare.poll() is None else start_child(_WORKER)
        assert worker.stdin
        order = {"records": str(self._records.folder), "job": record.job, "callback": job_fn}
        worker.stdin.write(json.dumps(order).encode() + b"\n")
        threading.Thread(target=self._replace, args=(worker, record), daemon=True).start()

    def job_running(self, job: str) -> bool:
        record = self._records.of_job(job)
        return bool(record and record.active)

    def get_result(self, key: str, job: str) -> Any:
        return self.UNDEFINED if self.job_running(job) else job

    def terminate_job(self, job: str) -> None:
        """Does nothing, since only Cancel stops a job: not a second click, a reload or a closed tab."""

    def _replace(self, worker: subprocess.Popen[bytes], record: Record) -> None:
        """Waits for a worker to end, clears up after it, and starts a spare."""
        with worker:
            worker.wait()
        sweep(Path(record.study))
        sweep(self._records.folder)
        self.keep_spare()
