"""The data folder that a server works in."""

from pathlib import Path

from flask import current_app

from somviz.jobs.records import Records
from somviz.study.directory import StudyDirectory
from somviz.web.auth.users import PRIVATE, UserStore
from somviz.web.config import Limits, data_folder


class Workspace:
    def __init__(self, folder: Path | None = None) -> None:
        self.limits = Limits.of_members()
        self.directory = StudyDirectory(data_folder(folder))
        self.users = UserStore(self.directory.folder)
        self.private = self.directory.folder / PRIVATE
        self.jobs = Records(self.private / "jobs")


def workspace() -> Workspace:
    """That of the server which is handling this request."""
    return current_app.extensions["somviz"]
