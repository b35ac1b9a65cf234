"""Small copies of a study's pictures."""

from typing import Self

from somviz.study.folder import Study
from somviz.study.manifest import Manifest


class Thumbnails:
    def __init__(self, study: Study, part: str) -> None:
        self._parts = study.parts
        found = study.parts.load(part)
        self._index, self._batches = found["index"], found["batches"]
        self.has = self._index[:, 2] > self._index[:, 1]

    @classmethod
    def of(cls, study: Study, manifest: Manifest) -> Self | None:
        part = manifest.pictures and manifest.pictures.thumbnails
        return cls(study, part) if part else None

    def jpeg(self, index: int) -> bytes:
        """Empty if the object has no picture."""
        batch, start, stop = self._index[index]
        return self._parts.load(self._batches[batch], "jpegs")["jpegs"][start:stop].tobytes()
