"""Puts the dashboard together."""

import errno
import mimetypes
import sys
from pathlib import Path

from dash import Dash
from flask import Flask
from werkzeug import Response

from somviz.fileutils import keep_temporary_files_in, sweep
from somviz.jobs.manager import JobManager
from somviz.model import InputError
from somviz.web import jobs
from somviz.web.auth import permissions
from somviz.web.auth.middleware import AuthMiddleware, refusal
from somviz.web.auth.users import OWNER
from somviz.web.components import sharing  # noqa: F401  for its callbacks
from somviz.web.config import fixed_key, path_prefix
from somviz.web.layout import layout
from somviz.web.navigation import explain, show_error
from somviz.web.routes import BLUEPRINTS
from somviz.web.routes.upload import uploads
from somviz.web.workspace import Workspace

_HERE = Path(__file__).parent
# A wheel carries the assets beside this file; a checkout has them at its top.
_ASSETS = _HERE / "assets" if (_HERE / "assets").is_dir() else _HERE.parents[1] / "assets"
_CALLBACK_BYTES = 64 * 10**6
# Python takes these from Windows' registry, where they are often wrong, and browsers then refuse the files.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_server(data: Path | None = None, *, embedded: bool = False) -> Flask:
    """Returns the WSGI application. Dash hands its callbacks to one app, so make one per process.

    An embedded one takes every request for the owner's, so it must be mounted at a secret path.
    """
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    workspace = Workspace(data)
    workspace.directory.sweep()
    sweep(workspace.private)
    keep_temporary_files_in(workspace.private)

    auth = AuthMiddleware(workspace, embedded=embedded)
    server = Flask(__name__, static_folder=None)
    server.config["MAX_CONTENT_LENGTH"] = _CALLBACK_BYTES  # `admit_body` lifts it for files
    auth.init_app(server)
    for blueprint in (uploads, *BLUEPRINTS):
        server.register_blueprint(blueprint)
    server.register_error_handler(InputError, _refuse)
    server.register_error_handler(OSError, _refuse)

    manager = JobManager(workspace.jobs, jobs.authorise)
    app = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        title="somviz",
        update_title=None,
        assets_folder=str(_ASSETS),
        requests_pathname_prefix=path_prefix(),
        background_callback_manager=manager,
        suppress_callback_exceptions=True,
        on_error=lambda error: show_error(_in_plain_words(error)),
        shared_storage=None,
        enable_mcp=False,
        add_log_handler=False,
    )
    server.extensions |= {"somviz": workspace, "somviz.auth": auth, "somviz.dash": app, "somviz.jobs": manager}

    def serve_layout() -> object:
        if permissions.caller().member and not embedded:
            manager.keep_spare()
        return layout()

    app.layout = serve_layout
    app.index_string = app.index_string.replace("<html>", '<html lang="en">')
    app.renderer = "var renderer = new DashRenderer({request_post: dash_clientside.somviz.keepInput});"
    return server


def create_hosted_server() -> Flask:
    """Returns the application for gunicorn, whose output is a log: it says how to get a key, and prints none."""
    server = create_server()
    workspace = server.extensions["somviz"]
    if not fixed_key() and not any(key.member == OWNER for key in workspace.users.read().keys.values()):
        print(
            f"somviz has no owner yet. For the owner’s link, run: somviz key --data {workspace.directory.folder}",
            file=sys.stderr,
        )
    return server


def _refuse(error: Exception) -> Response:
    error = _in_plain_words(error)
    return refusal(explain(error), getattr(error, "status", 400 if isinstance(error, InputError) else 500))


class _DiskFull(InputError):
    status = 507


def _in_plain_words(error: Exception) -> Exception:
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return _DiskFull("The server’s disk is full, so this was not saved. Delete a study to make room.")
    return error
