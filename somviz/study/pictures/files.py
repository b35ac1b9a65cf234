"""Fetches the bytes of listed pictures from their zips, folders, tables and files."""

import zipfile
import zlib
from collections.abc import Sequence
from contextlib import ExitStack

from somviz.model import PictureFile
from somviz.readers.formats.stored_pictures import StoredPictures, row_of
from somviz.readers.limits import PICTURE_BYTES
from somviz.readers.sources import Source


class PictureFiles(ExitStack):
    """Keeps each zip open, since opening one reads its whole list."""

    def __init__(self, sources: Sequence[Source]) -> None:
        super().__init__()
        self._sources = sources
        self._zips: dict[int, zipfile.ZipFile] = {}
        self._tables: dict[tuple[int, str], StoredPictures] = {}

    def read(self, file: PictureFile) -> bytes | str:
        """The bytes, or why there are none."""
        source = self._sources[file.source]
        if file.size > PICTURE_BYTES:
            return f"The file is larger than the limit of {PICTURE_BYTES / 1e9:g} GB a picture. Save a smaller copy."
        if (row := row_of(file)) is not None:
            return self._table(file).read(row)
        if source.folder:
            try:
                return (source.folder / file.member).read_bytes() if file.size else b""
            except OSError as error:
                return f"It cannot be opened: {error.strerror}."
        if not file.member:
            return source.path.read_bytes()
        try:
            return self._zip(file.source).read(file.member)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            return f"It cannot be unpacked ({error}). Pack it again."

    def _zip(self, source: int) -> zipfile.ZipFile:
        if source not in self._zips:
            self._zips[source] = self.enter_context(zipfile.ZipFile(self._sources[source].path))
        return self._zips[source]

    def _table(self, file: PictureFile) -> StoredPictures:
        if (key := (file.source, file.member)) not in self._tables:
            path = self._sources[file.source].path
            with self._zip(file.source).open(file.member) if file.member else path.open("rb") as stream:
                self._tables[key] = self.enter_context(StoredPictures(stream))
        return self._tables[key]
