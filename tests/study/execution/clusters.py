"""A real Dask scheduler and worker processes on loopback, for the tests and the benchmark."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from distributed import Client

from tests.hosting.servers import free_port


class Cluster(NamedTuple):
    address: str
    client: Client
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]
    add_worker: Callable[[], subprocess.Popen]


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
        add_worker = partial(start, "worker", address, *options)
        started = [add_worker() for _ in range(workers)]
        client = stack.enter_context(Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(workers, 60)
        yield Cluster(address, client, scheduler, started, add_worker)
