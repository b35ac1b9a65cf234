"""Starts a study's dashboard from Python, in a process that ends with the caller's."""

import atexit
import json
import subprocess
import sys
import webbrowser
from contextlib import suppress
from html import escape

from somviz.model import InputError
from somviz.processes import start_child
from somviz.progress import in_notebook
from somviz.study.study import Study

MOST_OPEN = 4
"""Each takes a few hundred MB, and a cell that is run again leaves its last one behind."""
_open: list["Dashboard"] = []


class Dashboard:
    """A study's dashboard, served on loopback until Python exits or `close` is called.

    Attributes
    ----------
    url : str
        Its address. The key is part of it, and works only while this dashboard is open.
    """

    def __init__(self, study: Study, port: int) -> None:
        self._study = study  # one without a folder of its own is deleted with its last reference
        # Dash allows one app per process, and the user may have their own.
        self._server = start_child("somviz.web.embedded", str(study.folder), str(port), stdout=subprocess.PIPE)
        assert self._server.stdout
        _open.append(self)
        atexit.register(self.close)
        started = json.loads(self._server.stdout.readline() or '{"error": "The dashboard could not start."}')
        if "error" in started:
            self.close()
            raise InputError(started["error"])
        self.url: str = started["url"]
        self._single_use_url: str = started["single_use_url"]

    def wait(self) -> None:
        """Keeps a script, and so its dashboard, going until Ctrl-C."""
        if self in _open:
            print(f"The dashboard is at {self.url}\nCtrl-C closes it.", flush=True)
        with suppress(KeyboardInterrupt):
            while self._server.poll() is None:
                with suppress(subprocess.TimeoutExpired):  # on Windows, Ctrl-C does not end a wait
                    self._server.wait(0.5)
        self.close()

    def close(self) -> None:
        """Stops the server, and any run that was started in it."""
        if self in _open:
            _open.remove(self)
            atexit.unregister(self.close)
            self._server.communicate(b"\n")  # closing the pipe is not enough while a fork of this process holds it

    def _ipython_display_(self) -> None:
        """Displays nothing, since `show` already has."""

    def __repr__(self) -> str:
        return f"<Dashboard at {self.url}>"


def show(study: Study, page: str, height: int, port: int) -> Dashboard:
    """Opens a page of the study's dashboard in the notebook's cell, or else in the browser."""
    for dashboard in list(_open):
        if dashboard._server.poll() is not None or (port and f":{port}/" in dashboard.url):
            dashboard.close()
    # A link for the browser works once, so only a notebook can share a server between calls.
    same = [dashboard for dashboard in _open if dashboard._study.folder == study.folder]
    dashboard = same[-1] if same and in_notebook() and not port else Dashboard(study, port)
    for oldest in _open[:-MOST_OPEN]:
        oldest.close()
    view = f"?study=.&page={page}"
    if in_notebook():
        _display(dashboard.url + view, height)
    else:
        webbrowser.open(dashboard._single_use_url + view)  # the machine's other users can read its command line
        if sys.stdin and sys.stdin.isatty() and not (hasattr(sys, "ps1") or sys.flags.interactive):
            atexit.register(dashboard.wait)
    return dashboard


def _display(url: str, height: int) -> None:
    from IPython.display import display

    frame = (
        f'<iframe src="{escape(url)}" title="somviz" allow="clipboard-write; fullscreen" '
        f'style="width:100%;height:{height:d}px;box-sizing:border-box;border:1px solid #8884;border-radius:8px">'
        f'</iframe><small><a href="{escape(url)}" target="_blank" rel="noreferrer">Open in a tab</a>. '
        "This dashboard lasts as long as the kernel. If it is gone, run the cell again.</small>"
    )
    display({"text/html": frame, "text/plain": f"The dashboard is at {url}"}, raw=True)
