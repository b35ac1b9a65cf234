"""Reading for callers who name files by their paths, and have no page to correct a guess on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from somviz.model import InputError
from somviz.readers.files import read_files
from somviz.readers.formats.folders import pack
from somviz.readers.out_of_core.sampling import listing_of, stays_in_place
from somviz.readers.sources import NO_OPTIONS, PICTURES, ColumnNames, Reading, ReadOptions, Source

File = str | PathLike[str]


@contextmanager
def sources_of(
    files: File | Sequence[File],
    labels: File | None = None,
    *,
    annotations: File | pd.DataFrame | None = None,
    describe: bool = False,
    sample: int | None = None,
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
        sources += [Source(Path(labels), Path(labels).name, labels_only=True)] if labels else []
        yield sources if annotations is None else [*sources, _annotations_source(annotations, Path(scratch))]


def _annotations_source(annotations: File | pd.DataFrame, scratch: Path) -> Source:
    """Returns the file, or a data frame saved as one, so that the study can keep it and read it again."""
    if isinstance(annotations, pd.DataFrame):
        mixed = (isinstance(kind, np.dtype) and kind.hasobject for kind in annotations.dtypes)
        frame = annotations.astype(dict.fromkeys(annotations.columns[list(mixed)], "string")).rename(columns=str)
        frame.to_parquet(annotations := scratch / "annotations.parquet")
    if not isinstance(annotations, str | PathLike):
        raise InputError("Give the annotations as a file or as a pandas data frame.")
    return Source(Path(annotations), Path(annotations).name, annotations_only=True)


def read_whole(sources: Sequence[Source], names: ColumnNames, options: ReadOptions = NO_OPTIONS) -> Reading:
    """Reads the files as one collection, and raises InputError if there is a problem."""
    reading = read_files(sources, names, options)
    if reading.problem:
        raise InputError(reading.problem)
    return reading
