"""`somviz serve`. Cheroot runs on every platform and, unlike Waitress, streams a request's body."""

import signal
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from cheroot.wsgi import Server

from somviz.model import InputError
from somviz.web.app import create_server

DEFAULT_PORT = 8050
_PORTS = range(65536)


def serve(host: str, port: int | None, data: Path | None, *, open_browser: bool) -> None:
    if port is None:
        port = DEFAULT_PORT if _is_free(host, DEFAULT_PORT) else 0
    if port not in _PORTS or not _is_free(host, port):
        raise InputError(f"Cannot listen on {host}, port {port}. Choose another with --host or --port.")
    application = create_server(data)
    server = Server((host, port), application, numthreads=16, request_queue_size=128, timeout=60, shutdown_timeout=1)
    server.prepare()

    gate = application.extensions["somviz.gate"]
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    root = f"http://{shown}:{server.bind_addr[1]}/?"
    print(f"somviz is at {root}{urlencode({'key': gate.key})}", flush=True)
    print(f"Studies are kept in {application.extensions['somviz'].shelf.folder}. Ctrl-C stops the server.", flush=True)
    if open_browser:
        link = root + urlencode({"key": gate.single_use_key()})
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            server.serve()
    finally:
        server.stop()


def _is_free(host: str, port: int) -> bool:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError:
        return False
    return True
