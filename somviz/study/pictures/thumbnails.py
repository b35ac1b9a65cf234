"""Small copies of a study's pictures."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from somviz.study.storage.manifest import Manifest

if TYPE_CHECKING:
    from somviz.study.study import Study


class Thumbnails:
    def __init__(self, study: "Study", part: str) -> None:
        self._parts = study.parts
        found = study.parts.load(part)
        self._index, self._batches = found["index"], found["batches"]

    @cached_property
    def has(self) -> NDArray[np.bool_]:
        return self._index[:, 2] > self._index[:, 1]

    @classmethod
    def of(cls, study: "Study", manifest: Manifest) -> Self | None:
        part = manifest.pictures and manifest.pictures.thumbnails
        return cls(study, part) if part else None

    def jpeg(self, index: int) -> bytes:
        """Empty if there is no such object, or it has no picture."""
        if not 0 <= index < len(self._index):
            return b""
        batch, start, stop = self._index[index]
        return self._parts.load(self._batches[batch], "jpegs")["jpegs"][start:stop].tobytes()
