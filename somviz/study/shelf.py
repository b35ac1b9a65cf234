"""The studies in a data folder."""

import secrets
from pathlib import Path

from somviz.model import InputError
from somviz.study.folder import Study
from somviz.study.manifest import MANIFEST

_ITSELF = "."


class Shelf:
    """A study's id is its folder's name. The data folder may itself be a study, as `analyze --out` makes it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder.resolve()

    def ids(self) -> list[str]:
        inside = [path.parent.name for path in self.folder.glob(f"*/{MANIFEST}")]
        return [_ITSELF, *inside] if (self.folder / MANIFEST).exists() else inside

    def open(self, study_id: str) -> Study:
        # Looked up, never just joined, so that an id cannot lead out of the data folder.
        if study_id not in self.ids():
            raise InputError("There is no such study here. It may have been deleted.")
        return Study(self.folder / study_id)

    def create(self, name: str) -> str:
        study_id = secrets.token_hex(6)
        (self.folder / study_id).mkdir(mode=0o700)
        Study.create(self.folder / study_id, name)
        return study_id
