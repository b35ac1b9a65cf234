"""The data folder that a server works in."""

import os
from pathlib import Path

from flask import current_app
from platformdirs import user_data_path

from somviz.jobs.records import Records
from somviz.study.shelf import Shelf


class Workspace:
    def __init__(self, folder: Path | None = None) -> None:
        self.shelf = Shelf(folder or Path(os.environ.get("SOMVIZ_DATA") or user_data_path("somviz")))
        self.private = self.shelf.folder / ".somviz"
        self.private.mkdir(mode=0o700, exist_ok=True)
        self.jobs = Records(self.private / "jobs")


def workspace() -> Workspace:
    """That of the server which is handling this request."""
    return current_app.extensions["somviz"]
