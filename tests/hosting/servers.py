"""Real servers on loopback, for the tests and the load benchmark."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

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


def until(happened: Callable[[], T | None], seconds: float = 240) -> T:
    """The default leaves time to compile the kernels."""
    deadline = time.monotonic() + seconds
    while not (result := happened()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result


def new_session() -> requests.Session:
    session = requests.Session()
    session.trust_env = False
    session.headers["Connection"] = "close"
    return session


class Server:
    def __init__(
        self, folder: Path, command: str = SERVE, settings: Mapping[str, str] = {}, wrapper: Sequence[str] = ()
    ) -> None:
        self.port = free_port()
        self.root = f"http://127.0.0.1:{self.port}/"
        self.data, self.log = folder / "data", folder / "log"
        self.command = [*wrapper, sys.executable, *(word.format(port=self.port) for word in command.split())]
        self.environment = {**os.environ, "SOMVIZ_KEY": KEY, "SOMVIZ_DATA": str(self.data), **settings}

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=CHECKOUT, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        until(self._answers)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(60)
        until(lambda: not self.processes(), 30)

    def processes(self) -> list[psutil.Process]:
        """The server and all that it started, orphans included."""
        found = []
        for process in psutil.process_iter():
            with suppress(ProcessLookupError, psutil.NoSuchProcess):
                if os.getsid(process.pid) == self.process.pid and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def somviz(self, *arguments: str) -> str:
        """What the command prints, given this server's settings."""
        command = [sys.executable, "-c", "from somviz.cli import main; raise SystemExit(main())", *arguments]
        return subprocess.run(command, env=self.environment, check=True, capture_output=True, text=True).stdout.strip()

    def _answers(self) -> bool:
        assert self.process.poll() is None, self.log.read_text()
        with suppress(requests.ConnectionError), new_session() as session:
            return session.get(f"{self.root}healthz").ok
        return False
