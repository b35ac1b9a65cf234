"""The server behind `study.show()`: one study, on loopback, for as long as the parent process lives.

Browsers withhold cookies from a frame of another site, so the key is the first part of every path. It is new at each
start, and is stored nowhere.
"""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from werkzeug import Request, Response
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.utils import redirect

from somviz.model import InputError
from somviz.processes import parent_pipe
from somviz.web.app import create_server
from somviz.web.auth.keys import new_key
from somviz.web.auth.middleware import plain
from somviz.web.server import listening

_HOST = "127.0.0.1"


def serve_embedded(folder: Path, port: int) -> None:
    """Prints the study's addresses as a line of JSON, and serves it until the parent sends a line or ends."""
    parent, key, single_use = parent_pipe(), new_key(), new_key()
    with listening(_HOST, port) as server:
        origin = f"http://{_HOST}:{server.bind_addr[1]}"
        os.environ["SOMVIZ_URL"] = url = f"{origin}/{key}/"

        @Request.application
        def enter_once(request: Request) -> Response:
            del mounts[f"/{single_use}"]
            return redirect(f"{url}?{request.query_string.decode()}", 303)

        mounts: dict[str, Any] = {f"/{key}": create_server(folder, embedded=True), f"/{single_use}": enter_once}
        server.wsgi_app = DispatcherMiddleware(plain("This dashboard has closed. Call show() again.", 404), mounts)
        print(json.dumps({"url": url, "single_use_url": f"{origin}/{single_use}/"}), flush=True)
        threading.Thread(target=server.serve, daemon=True).start()
        parent.readline()


if __name__ == "__main__":
    try:
        serve_embedded(Path(sys.argv[1]), int(sys.argv[2]))
    except (InputError, OSError) as error:
        print(json.dumps({"error": str(error)}))
