"""`somviz serve`. Cheroot runs on every platform and, unlike Waitress, streams a request's body."""

import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from cheroot.wsgi import Gateway_10, Server
from flask import Flask, g

from somviz.jobs.training import train
from somviz.model import InputError
from somviz.study.results import Results
from somviz.web.app import create_server
from somviz.web.auth.permissions import Caller
from somviz.web.auth.quotas import allowance_for
from somviz.web.auth.users import OWNER
from somviz.web.config import fixed_key, public_url

DEFAULT_PORT = 8050
_PORTS = range(65536)
_MOST_UNREAD_BYTES = 10**7


def serve(host: str, port: int | None, data: Path | None, *, open_browser: bool, study_id: str | None = None) -> None:
    """Serves a data folder until Ctrl-C. Given a study in it, runs that and opens on it."""
    if port is None:
        port = DEFAULT_PORT if _is_free(host, DEFAULT_PORT) else 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listening(host, port) as server, suppress(KeyboardInterrupt):
        server.wsgi_app = application = create_server(data)
        auth, workspace = application.extensions["somviz.auth"], application.extensions["somviz"]
        view = {"study": study_id, "page": _start(application, study_id)} if study_id else {}
        if not (key := fixed_key()):
            with workspace.users.editing() as users:
                key = users.add_starting_key()
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        root = public_url() or f"http://{shown}:{server.bind_addr[1]}/"
        print(f"somviz is at {root}?{urlencode(view | {'key': fixed_key() or auth.temporary_key(key)})}", flush=True)
        print(f"Studies are kept in {workspace.directory.folder}. Ctrl-C stops the server.", flush=True)
        if open_browser:
            # The machine's other users can read a browser's command line.
            link = f"{root}?{urlencode(view | {'key': auth.temporary_key(key, single_use=True)})}"
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        server.serve()


@contextmanager
def listening(host: str, port: int) -> Iterator[Server]:
    """Yields a server that holds its port, and has yet to be given its `wsgi_app`."""
    if port not in _PORTS or not _is_free(host, port):
        raise InputError(f"Cannot listen on {host}, port {port}. Choose another port.")
    server = Server((host, port), None, numthreads=16, request_queue_size=128, timeout=60, shutdown_timeout=1)
    server.gateway = _Gateway
    server.prepare()
    try:
        yield server
    finally:
        server.stop()


def _start(application: Flask, study_id: str) -> str:
    """Starts a study's job as the owner, unless it has finished, and returns the page to open."""
    workspace = application.extensions["somviz"]
    study = workspace.directory.open(study_id)
    try:
        if obstacle := study.read().obstacle:
            raise InputError(obstacle)
        if Results(study).share_finished < 1:
            with application.app_context():
                g.caller = Caller(workspace.users.read(), OWNER)
                record = workspace.jobs.admit(study.folder, allowance_for(study_id))
            manager = application.extensions["somviz.jobs"]
            manager.start(record, manager.make_job_fn(train, progress=False))
    except InputError as error:
        print(f"somviz: {error}", file=sys.stderr)
        return "data"
    return "summary"


class _Gateway(Gateway_10):
    """Cheroot reads what is left of a refused request's body into memory, however large. This hangs up instead."""

    def start_response(self, *arguments: Any, **options: Any) -> Any:
        if getattr(self.req.rfile, "remaining", 0) > _MOST_UNREAD_BYTES:
            self.req.close_connection = True
        return super().start_response(*arguments, **options)


def _is_free(host: str, port: int) -> bool:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError:
        return False
    return True
