"""A real Dask scheduler and worker processes on loopback, for the tests and the benchmark."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from distributed import Client

from tests.hosting.servers import free_port


class Cluster(NamedTuple):
    address: str
    client: Client
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]
    add_worker: Callable[[], None]

    def address_of(self, worker: subprocess.Popen) -> str:
        names = self.client.run(lambda dask_worker: dask_worker.name)
        return next(address for address, name in names.items() if name == f"worker-{self.workers.index(worker)}")

    def kill(self, process: subprocess.Popen) -> None:
        """Ends the scheduler or a worker at once, with no word to the others."""
        if psutil.WINDOWS:  # from within: Wine never closes a socket whose process was killed during a call on it
            with suppress(OSError):
                if process is self.scheduler:
                    self.client.run_on_scheduler(os._exit, 1)
                else:
                    self.client.run(os._exit, 1, workers=[self.address_of(process)])
        else:
            process.kill()
        process.wait()


@contextmanager
def real_cluster(folder: Path, *worker_options: str, workers: int = 2) -> Iterator[Cluster]:
    port, quiet = free_port(), ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        log = stack.enter_context((folder / "dask.log").open("w"))

        def start(*arguments: str) -> subprocess.Popen:
            command = [sys.executable, "-m", "dask", *arguments, *quiet]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))
            stack.callback(process.terminate)
            return process

        scheduler = start("scheduler", "--port", str(port))
        options = "--nthreads", "1", "--local-directory", str(folder), *worker_options
        started: list[subprocess.Popen] = []

        def add_worker() -> None:
            started.append(start("worker", address, "--name", f"worker-{len(started)}", *options))

        for _ in range(workers):
            add_worker()
        client = stack.enter_context(Client(address, timeout=180, set_as_default=False))
        client.wait_for_workers(workers, 180)
        yield Cluster(address, client, scheduler, started, add_worker)
        if psutil.WINDOWS:  # where `terminate` kills
            if scheduler.poll() is None:
                client.shutdown()
            for process in (scheduler, *started):
                process.wait(120)
