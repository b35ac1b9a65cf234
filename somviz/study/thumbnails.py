"""Small copies of a study's pictures."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from somviz.study.folder import Study
from somviz.study.manifest import Manifest


class Thumbnails:
    has: NDArray[np.bool_]

    @classmethod
    def of(cls, study: Study, manifest: Manifest) -> Self | None:
        return None

    def jpeg(self, index: int) -> bytes:
        raise IndexError(index)
