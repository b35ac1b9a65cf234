"""The data folder that a server works in."""

from pathlib import Path

from flask import current_app

from somviz.jobs.records import Records
from somviz.study.shelf import Shelf
from somviz.web.environment import Limits, data_folder
from somviz.web.members import PRIVATE, RollFile


class Workspace:
    def __init__(self, folder: Path | None = None) -> None:
        self.limits = Limits.of_members()
        self.shelf = Shelf(data_folder(folder))
        self.roll = RollFile(self.shelf.folder)
        self.private = self.shelf.folder / PRIVATE
        self.jobs = Records(self.private / "jobs")


def workspace() -> Workspace:
    """That of the server which is handling this request."""
    return current_app.extensions["somviz"]
