"""Puts the dashboard together."""

from pathlib import Path

from dash import Dash
from flask import Flask

from somviz.jobs.manager import JobManager
from somviz.web import running, shell
from somviz.web.gate import Gate
from somviz.web.signals import show_error
from somviz.web.upload import uploads
from somviz.web.workspace import Workspace

_HERE = Path(__file__).parent
# A wheel carries the assets beside this file; a checkout has them at its top.
_ASSETS = _HERE / "assets" if (_HERE / "assets").is_dir() else _HERE.parents[1] / "assets"


def create_server(data: Path | None = None) -> Flask:
    """The WSGI application. Dash hands its callbacks to one app, so make one per process."""
    workspace = Workspace(data)
    gate = Gate(workspace.private)
    server = Flask(__name__, static_folder=None)
    server.extensions |= {"somviz": workspace, "somviz.gate": gate}
    gate.guard(server)
    server.register_blueprint(uploads)

    manager = JobManager(workspace.jobs, running.authorise)
    app = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        title="somviz",
        update_title=None,
        assets_folder=str(_ASSETS),
        background_callback_manager=manager,
        suppress_callback_exceptions=True,
        on_error=show_error,
        shared_storage=None,
        enable_mcp=False,
        add_log_handler=False,
    )

    def layout() -> object:
        manager.keep_spare()
        return shell.layout()

    app.layout = layout
    return server
