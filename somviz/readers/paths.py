"""Reading for callers who name files by their paths, and have no page to correct a guess on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from somviz.model import InputError
from somviz.readers.files import read_files
from somviz.readers.formats.folders import pack
from somviz.readers.out_of_core.sampling import listing_of, stays_in_place
from somviz.readers.sources import PICTURES, ColumnNames, Reading, Source

File = str | PathLike[str]


@contextmanager
def sources_of(
    files: File | Sequence[File], labels: File | None = None, *, describe: bool = False, sample: int | None = None
) -> Iterator[list[Source]]:
    """Yields a source per path. With `describe`, pictures give descriptors even beside the user's own."""
    if not isinstance(labels, str | PathLike | None):
        raise InputError("With files as data, the labels must be a file too.")
    paths = [files] if isinstance(files, str | PathLike) else files
    if hasattr(files, "shape") or not all(isinstance(path, str | PathLike) for path in paths):
        raise InputError('Give files, or arrays by the name of their descriptor, as in {"colour": values}.')
    corrections = {PICTURES: {"use": "descriptor"}} if describe else {}
    with TemporaryDirectory(prefix="somviz-") as scratch:
        sources = []
        for index, path in enumerate(map(Path, paths)):
            if stays_in_place(path, sample):
                (listing := Path(scratch, str(index))).write_text(listing_of(path), "utf-8")
                sources.append(Source(listing, path.resolve().name, shared=path.resolve()))
            elif path.is_dir():
                folder, packed = path.resolve(), Path(scratch, str(index))
                pack(folder, packed)
                sources.append(Source(packed, folder.name, corrections=corrections, folder=folder))
            else:
                sources.append(Source(path, path.name, corrections=corrections))
        yield [*sources, Source(Path(labels), Path(labels).name, labels_only=True)] if labels else sources


def read_whole(sources: Sequence[Source], names: ColumnNames, sample: int | None = None, seed: int = 0) -> Reading:
    reading = read_files(sources, names, sample, seed)
    if reading.problem:
        raise InputError(reading.problem)
    return reading
