"""Reading for callers who name files by their paths, and have no page to correct a guess on."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from somviz.model import InputError
from somviz.readers.files import read_files
from somviz.readers.sources import ColumnNames, Reading, Source

File = str | PathLike[str]


def sources_of(files: Sequence[File], labels: File | None) -> list[Source]:
    if not isinstance(labels, str | PathLike | None):
        raise InputError("With files as data, the labels must be a file too.")
    sources = [Source(Path(file), Path(file).name) for file in files]
    return [*sources, Source(Path(labels), Path(labels).name, labels_only=True)] if labels else sources


def read_whole(sources: Sequence[Source], names: ColumnNames) -> Reading:
    reading = read_files(sources, names)
    if reading.problem:
        raise InputError(reading.problem)
    return reading
