"""The studies in a data folder."""

import os
import re
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from somviz.fileutils import discard, draft_in, folder_size, read_latest, rename, sweep
from somviz.model import InputError
from somviz.study.storage.manifest import FORMAT, MANIFEST, format_of
from somviz.study.study import Study

_ITSELF = "."
_MADE_HERE = re.compile("[0-9a-f]{12}")


class StudyDirectory:
    """A study's id is its folder's name. The data folder may itself be a study, as `analyze --out` makes it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder.resolve()

    def ids(self) -> list[str]:
        return list(filter(self._is_study, self._names()))

    def __contains__(self, study_id: object) -> bool:
        # Looked up, never just joined, so that an id cannot lead out of the data folder.
        return isinstance(study_id, str) and study_id in self._names() and self._is_study(study_id)

    def open(self, study_id: str) -> Study:
        if study_id not in self:
            raise InputError("There is no such study here. It may have been deleted.")
        return Study(self.folder / study_id)

    def create(self, name: str) -> str:
        study_id, draft = secrets.token_hex(6), draft_in(self.folder)
        draft.mkdir(mode=0o700)
        try:
            Study.create(draft, name)
            rename(draft, self.folder / study_id)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return study_id

    def delete(self, study_id: str) -> None:
        study = self.open(study_id)
        if self._is_newer(study_id):
            study.manifest()  # raises, in its own words
        if _MADE_HERE.fullmatch(study_id):
            discard(study.folder)  # in one step, whatever state it is in
        else:  # the folder may hold other things of the user's
            (study.folder / MANIFEST).touch()
            study.delete()

    def size(self, study_id: str) -> int:
        """Returns a study's bytes, uploads in progress included."""
        return folder_size(self.folder / study_id)

    def sweep(self) -> None:
        for study_id in {_ITSELF, *self.ids()}:
            if not self._is_newer(study_id):
                sweep(self.folder / study_id)

    def _names(self) -> list[str]:
        return [_ITSELF, *(name for name in os.listdir(self.folder) if not name.startswith("."))]  # noqa: PTH208

    def _is_study(self, name: str) -> bool:
        """One that has lost its manifest still counts, so that it is listed as damaged and not just gone."""
        study = Study(self.folder / name)
        return os.path.exists(study.folder / MANIFEST) or os.path.exists(study.files)  # noqa: PTH110  never raises

    def _is_newer(self, study_id: str) -> bool:
        with suppress(OSError, msgspec.DecodeError):
            return format_of(read_latest(self.folder / study_id / MANIFEST)) > FORMAT
        return False
