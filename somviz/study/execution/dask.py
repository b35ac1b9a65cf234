"""A run's tasks on the workers of a Dask cluster. Dask is imported only when there is a scheduler."""

import asyncio
import ctypes
import logging
import secrets
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from multiprocessing import resource_tracker
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import numpy as np

from somviz.compute.parallel import sharing_cores, thread_count
from somviz.model import InputError
from somviz.study.execution.local import run_locally
from somviz.study.execution.tasks import Need, Run, Runner, Task, key_for
from somviz.study.storage.arrays import Arrays, as_loaded

LOCAL = "local"
CONNECT_SECONDS = 5
MOST_LOSSES = 5
"""How often one task may lose its inputs with a worker."""
_TASKS_PER_THREAD = 3
_BEAT_SECONDS = 0.25
_TOPIC = "somviz"


@contextmanager
def runner_at(scheduler: str | None) -> Iterator[Runner]:
    """Yields a runner for tasks: Dask's if an address is given, otherwise the local one."""
    if not scheduler:
        yield run_locally
        return
    require_dask()
    from distributed import Client, Security

    if scheduler.startswith("tls://") and not Security().get_tls_config_for_role("client")["ca_file"]:
        raise InputError(
            f"{scheduler} needs certificates. Name them under distributed.comm.tls in Dask’s configuration."
        )
    for name in ("distributed.client", "distributed.batched"):
        logging.getLogger(name).addFilter(_is_news)
    with ExitStack() as stack:
        place = scheduler
        if scheduler == LOCAL:
            with ThreadPoolExecutor(1) as starter:  # so that Ctrl-C cannot leave it half started
                place = starter.submit(_start_local_cluster, stack).result()
        try:
            client = stack.enter_context(Client(place, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler} ({error}). Check the address, and that it is running."
            ) from None
        _check_versions(client)
        yield lambda run: DaskRunner(client, run).work()


def require_dask() -> None:
    if not all(map(find_spec, ("distributed", "cryptography"))):
        raise InputError('A scheduler needs Dask. Run pip install ".[cluster]" in a clone of somviz.')


def _is_news(record: logging.LogRecord) -> bool:
    """A client that loses its scheduler logs tracebacks, even after it is closed. The run gives its own message."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError | OSError))


def _start_local_cluster(stack: ExitStack) -> Any:
    """Starts a cluster that lasts as long as the stack. Call it in a thread of its own."""
    import dask
    from distributed import LocalCluster

    scratch = stack.enter_context(TemporaryDirectory(prefix="somviz-", ignore_cleanup_errors=True))
    with dask.config.set({"temporary-directory": scratch}), _children_ignore_ctrl_c():
        cluster = LocalCluster(
            n_workers=thread_count(),
            threads_per_worker=1,
            memory_limit=None,
            security=True,  # throwaway TLS keys: a scheduler runs any code that any user of the machine sends to it
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        )
    return stack.enter_context(cluster)


@contextmanager
def _children_ignore_ctrl_c() -> Iterator[None]:
    """Keeps Ctrl-C from the processes that this thread starts, each of which would die with a traceback."""
    with ExitStack() as undo:
        if sys.platform == "win32":
            ignore = partial(ctypes.windll.kernel32.SetConsoleCtrlHandler, None)
            ignore(True)
            undo.callback(ignore, False)
        else:
            resource_tracker.ensure_running()  # now, since its start lifts the mask
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        yield


def _check_versions(client: Any) -> None:
    for worker, theirs in client.run(version, "somviz", on_error="return").items():
        if isinstance(theirs, str | PackageNotFoundError):  # any other error is that of a worker that has just died
            _check_version(worker, theirs, version("somviz"))


def _check_version(worker: str, theirs: object, wanted: str) -> None:
    if theirs != wanted:
        has = f"somviz {theirs}" if isinstance(theirs, str) else "no somviz"
        raise InputError(f"The Dask worker {worker} has {has}. Install somviz {wanted} on every worker.")


def _kept_dying(task: Task) -> InputError:
    return InputError(f"{task.label}: its workers kept dying. Give them more memory, or lower --sample.")


class DaskRunner:
    """Keeps a few tasks per thread under way, in the run's order, so that memory stays bounded and maps come first.

    Results stay on the workers while a pending task needs them, and a copy comes back to be saved. What a worker
    takes with it when it dies is computed again by Dask, or else sent again from the study.
    """

    def __init__(self, client: Any, run: Run) -> None:
        self._client, self._run, self._name = client, run, secrets.token_hex(4)
        self._futures: dict[str, Any] = {}
        self._started: dict[str, Any] = {}
        self._shares: dict[str, float] = {}
        self._losses: Counter[str] = Counter()
        self._woken, self._version = Event(), version("somviz")

    def work(self) -> None:
        run = self._run
        self._client.subscribe_topic(_TOPIC, self._hear)
        try:
            while run.pending:
                self._woken.clear()
                self._collect()
                threads = self._threads()
                self._start(threads * _TASKS_PER_THREAD)
                for key, share in list(self._shares.items()):
                    if key in run.pending:
                        run.advance(run.pending[key], share)
                if first := next(iter(run.pending.values()), None):
                    run.advance(first, 0, "" if threads else "Waiting for a worker to join the cluster")
                    self._woken.wait(_BEAT_SECONDS)
        finally:
            if self._client.status == "running":
                with suppress(OSError):  # the scheduler has only just gone
                    self._client.cancel(list(self._futures.values()))

    def _threads(self) -> int:
        try:
            if self._client.status == "running":
                return sum(self._client.nthreads().values())
        except OSError:
            pass
        raise InputError("The Dask scheduler has gone. Start it again, and the study resumes from its finished parts.")

    def _start(self, most: int) -> None:
        for task in self._run.ready():
            key = task.key
            if len(self._started) >= most:
                return
            if key not in self._started:
                try:
                    self._started[key] = self._future(task)
                except (OSError, TimeoutError) as error:  # the worker that was to get an input has just died
                    self._lose(task, error)
                    return
                self._started[key].add_done_callback(lambda _: self._woken.set())

    def _future(self, need: Need) -> Any:
        key = key_for(need)
        if key not in self._futures or self._futures[key].status in ("cancelled", "lost", "error"):
            given = self._run.given(need)
            if given is None:
                assert isinstance(need, Task)
                sender = (self._name, key) if key in self._run.pending else None
                call = partial(_compute, self._version, need.step.compute, need.options, sender)
                name = f"{key}-{secrets.token_hex(8)}"
                self._futures[key] = self._client.submit(call, *map(self._future, need.needs), key=name)
            else:
                (self._futures[key],) = self._client.scatter([given], hash=False, timeout=CONNECT_SECONDS)
        return self._futures[key]

    def _collect(self) -> None:
        from distributed import KilledWorker

        for key, future in list(self._started.items()):
            if future.status in ("pending", "lost"):
                continue
            task = self._run.pending[key]
            del self._started[key]
            try:
                result = future.result()
            except (CancelledError, OSError) as error:
                if isinstance(error, OSError) and future.status == "error":  # the task's own, not the connection's
                    raise
                self._lose(task, error)
                continue
            except KilledWorker:
                raise _kept_dying(task) from None
            for unwanted in self._run.finish(task, result):
                self._futures.pop(unwanted, None)

    def _lose(self, task: Task, error: BaseException) -> None:
        self._losses[task.key] += 1
        if self._losses[task.key] > MOST_LOSSES:
            raise _kept_dying(task) from error
        for key in (task.key, *self._run.needs[task.key]):
            self._futures.pop(key, None)

    def _hear(self, event: tuple[float, tuple[str, str, float]]) -> None:
        name, key, share = event[1]
        if name == self._name:
            self._shares[key] = share


def _compute(
    wanted: str, step: Callable[..., Arrays], options: Arrays, sender: tuple[str, str] | None, *parts: Arrays
) -> Arrays:
    """On a worker. A task that gets saved has a `sender`, under which it tells its progress.

    `wanted` is the caller's version, for a worker that joined after the start.
    """
    from distributed import get_worker

    worker, last = get_worker(), time.monotonic()
    _check_version(worker.address, version("somviz"), wanted)
    state = worker.state.tasks[worker.get_current_task()]

    def progress(share: float) -> None:
        nonlocal last
        if state.state == "cancelled":  # Dask cannot stop a thread
            raise CancelledError
        if sender and time.monotonic() > last + _BEAT_SECONDS:
            last = time.monotonic()
            worker.log_event(_TOPIC, (*sender, float(share)))

    # An array that came over the network may start at any byte.
    given = [
        {n: np.require(v, None, "A") if isinstance(v, np.ndarray) else v for n, v in part.items()} for part in parts
    ]
    with sharing_cores(lambda: worker.state.nthreads // max(1, worker.state.executing_count)):
        result = step(*given, progress=progress, **options)
    return as_loaded(result) if sender else result
