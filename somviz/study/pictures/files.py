"""Fetches the bytes of listed pictures from their zips, folders and files."""

import zipfile
import zlib
from collections.abc import Sequence
from contextlib import ExitStack

from somviz.model import PictureFile
from somviz.readers.limits import PICTURE_BYTES
from somviz.readers.sources import Source


class PictureFiles(ExitStack):
    """Keeps each zip open, since opening one reads its whole list."""

    def __init__(self, sources: Sequence[Source]) -> None:
        super().__init__()
        self._sources = sources
        self._zips: dict[int, zipfile.ZipFile] = {}

    def read(self, file: PictureFile) -> bytes | str:
        """The bytes, or why there are none."""
        source = self._sources[file.source]
        if file.size > PICTURE_BYTES:
            return f"The file is larger than the limit of {PICTURE_BYTES / 1e9:g} GB a picture. Save a smaller copy."
        if source.folder:
            try:
                return (source.folder / file.member).read_bytes() if file.size else b""
            except OSError as error:
                return f"It cannot be opened: {error.strerror}."
        if not file.member:
            return source.path.read_bytes()
        if file.source not in self._zips:
            self._zips[file.source] = self.enter_context(zipfile.ZipFile(source.path))
        try:
            return self._zips[file.source].read(file.member)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            return f"It cannot be unpacked ({error}). Pack it again."
