"""The classes that the folders of pictures give."""

from collections.abc import Sequence

import pyarrow as pa

from somviz.readers import limits
from somviz.readers.columns.heuristics import NEUTRAL, UNLIKELY
from somviz.readers.columns.labels import Labels
from somviz.readers.pictures.names import Path
from somviz.readers.vocabulary import sounds_like, split_of
from somviz.text import made_unique


def folder_labels(paths: Sequence[Path]) -> list[Labels]:
    """Returns a labelling for each level of folders. One that only splits the set, as `train` does, comes last.

    Each has one more row, with no class, for the objects that have no picture.
    """
    levels = {}
    for level in range(max(map(len, paths)) - 1):
        encoded = pa.array([path[level] if level < len(path) - 1 else "" for path in (*paths, ())]).dictionary_encode()
        codes, names = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
        if 1 < len(names) - 1 <= min(limits.CLASSES, len(paths) - 1):
            levels[codes.tobytes()] = codes, names  # of levels that divide the pictures alike, the innermost is kept
    ranked = sorted(levels.values(), key=lambda level: -_rank(level[1]))
    return [
        Labels(title, codes, [(name,) if name else () for name in names], rank=_rank(names))
        for title, (codes, names) in zip(made_unique(["folder"] * len(ranked)), ranked, strict=True)
    ]


def _rank(names: list[str]) -> int:
    return UNLIKELY if all(split_of(name) or sounds_like(name, "portion") for name in names if name) else NEUTRAL
