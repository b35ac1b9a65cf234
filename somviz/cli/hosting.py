"""`somviz serve`."""

import argparse
from pathlib import Path
from typing import Any


def register(commands: Any) -> None:
    serve = commands.add_parser("serve", help="open the dashboard")
    serve.set_defaults(command=_serve)
    serve.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
    serve.add_argument("--port", type=int, help="0 takes any free port (default: 8050, if it is free)")
    serve.add_argument("--data", type=Path, metavar="DIR", help="folder of studies (default: SOMVIZ_DATA, or your own)")
    serve.add_argument("--no-browser", action="store_true", help="only print the link")


def _serve(args: argparse.Namespace) -> None:
    from somviz.web.serve import serve

    serve(args.host, args.port, args.data, open_browser=not args.no_browser)
