"""Real servers on loopback, for the tests and the load benchmark."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

import psutil
import requests

T = TypeVar("T")

KEY = "the-key-of-the-tests"
CHECKOUT = Path(__file__).parents[2]
SERVE = "app.py --no-browser --port {port}"
GUNICORN = "-m gunicorn app:server --bind 127.0.0.1:{port}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(happened: Callable[[], T | None], seconds: float = 300) -> T:
    """Returns the first answer that is true. It asks less and less often, since asking takes time from the work."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (result := happened()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(pause := min(1.3 * pause, 0.25))
    return result


def new_session() -> requests.Session:
    session = requests.Session()
    session.request = partial(session.request, timeout=60)  # type: ignore[method-assign]
    session.trust_env = False
    session.headers["Connection"] = "close"
    return session


class Server:
    health = "healthz"

    def __init__(
        self, folder: Path, command: str = SERVE, settings: Mapping[str, str] = {}, wrapper: Sequence[str] = ()
    ) -> None:
        self.port = free_port()
        self.root = f"http://127.0.0.1:{self.port}/"
        self.data, self.log = folder / "data", folder / "log"
        self.command = [*wrapper, sys.executable, *(word.format(port=self.port) for word in command.split())]
        outer = {name: value for name, value in os.environ.items() if not name.startswith("SOMVIZ_")}
        if "PYTEST_XDIST_WORKER" in outer:  # or a job that is only there to be cancelled takes the other tests' cores
            outer["SOMVIZ_THREADS"] = "1"
        self.environment = {**outer, "SOMVIZ_KEY": KEY, "SOMVIZ_DATA": str(self.data), **settings}

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=CHECKOUT, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        try:
            until(self._answers)
        except BaseException:
            self._kill()
            raise

    def stop(self) -> None:
        """Fails if any process outlives the server."""
        self.process.terminate()
        try:
            until(lambda: not self.processes())
        finally:
            self._kill()

    def processes(self) -> list[psutil.Process]:
        """The server and all that it started, orphans included."""
        found = []
        for process in psutil.process_iter():
            with suppress(ProcessLookupError, psutil.Error):
                if self._started(process) and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def jobs(self) -> list[psutil.Process]:
        """The processes that hold a slot, which a spare or a waiting job does not."""
        found = []
        for process in self.processes():
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                if any(Path(file.path).match("slot-*.lock") for file in process.open_files()):
                    found.append(process)
        return found

    def somviz(self, *arguments: str) -> str:
        """What the command prints, given this server's settings."""
        command = [sys.executable, "-c", "from somviz.cli import main; raise SystemExit(main())", *arguments]
        done = subprocess.run(command, cwd=CHECKOUT, env=self.environment, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def _started(self, process: psutil.Process) -> bool:
        if psutil.WINDOWS:  # which has no sessions
            return process.environ().get("SOMVIZ_DATA") == str(self.data)
        return os.getsid(process.pid) == self.process.pid

    def _kill(self) -> None:
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def _answers(self) -> bool:
        assert self.process.poll() is None, self.log.read_text()
        with suppress(requests.ConnectionError), new_session() as session:
            return session.get(f"{self.root}{self.health}").ok
        return False
