"""`somviz serve`. Cheroot runs on every platform and, unlike Waitress, streams a request's body."""

import signal
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from cheroot.wsgi import Gateway_10, Server

from somviz.model import InputError
from somviz.web.app import create_server
from somviz.web.config import fixed_key, public_url

DEFAULT_PORT = 8050
_PORTS = range(65536)
_MOST_UNREAD_BYTES = 10**7


def serve(host: str, port: int | None, data: Path | None, *, open_browser: bool) -> None:
    if port is None:
        port = DEFAULT_PORT if _is_free(host, DEFAULT_PORT) else 0
    if port not in _PORTS or not _is_free(host, port):
        raise InputError(f"Cannot listen on {host}, port {port}. Choose another with --host or --port.")
    application = create_server(data)
    server = Server((host, port), application, numthreads=16, request_queue_size=128, timeout=60, shutdown_timeout=1)
    server.gateway = _Gateway
    server.prepare()

    gate, workspace = application.extensions["somviz.gate"], application.extensions["somviz"]
    if not (key := fixed_key()):
        with workspace.users.editing() as users:
            key = users.add_starting_key()
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    root = public_url() or f"http://{shown}:{server.bind_addr[1]}/"
    print(f"somviz is at {root}?{urlencode({'key': fixed_key() or gate.stand_in(key)})}", flush=True)
    print(f"Studies are kept in {workspace.directory.folder}. Ctrl-C stops the server.", flush=True)
    if open_browser:
        # The machine's other users can read a browser's command line.
        link = f"{root}?key={gate.stand_in(key, single_use=True)}"
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            server.serve()
    finally:
        server.stop()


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
