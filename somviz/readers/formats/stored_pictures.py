"""Pictures that a Parquet or Arrow file holds as bytes, in its first column that has some."""

import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import accumulate
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO

import pyarrow as pa

from somviz.model import InputError, PictureFile
from somviz.readers import limits
from somviz.readers.formats.arrow import holds_bytes
from somviz.readers.formats.batches import batches
from somviz.readers.formats.file import File
from somviz.readers.formats.members import is_picture, last_part

_BATCH_ROWS = 64
_STARTS = {
    "jpg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG",
    "webp": rb"(?s)RIFF....WEBP",
    "tif": rb"II\*\0|MM\0\*",
    "gif": rb"GIF8",
}
_ROW = "row "


def list_pictures(file: File) -> dict[str, list[str]]:
    """Records the file's pictures. Returns their column's name, with each row's picture by its name."""
    if file.member is None:
        return {}
    with pa.OSFile(str(file.path)) as stream:
        if (column := _picture_column(stream)) is None:
            return {}
        found: dict[int, tuple[PictureFile, str, str | None]] = {}
        rows = 0
        for rows, (data, path) in enumerate(_cells(stream, column), 1):
            if data:
                stamp = f"{_ROW}{rows - 1} {zlib.crc32(data)}"
                found[rows - 1] = (
                    PictureFile(file.upload.index, file.member, len(data), stamp),
                    last_part(path),
                    _ending(data),
                )
                limits.check_pictures(len(found))
    are_named = len({name for _, name, _ in found.values() if is_picture(name)}) == len(found)
    folder, names = str(PurePosixPath(file.member).with_suffix("")) if file.member else file.stem, [""] * rows
    for row, (picture, name, ending) in found.items():
        names[row] = f"{folder}/{name if are_named else f'{row + 1}.{ending}'}"
        file.upload.pictures[picture] = names[row]
    return {column: names}


def has_pictures(path: Path) -> bool:
    with suppress(InputError), pa.OSFile(str(path)) as stream:  # reading it will say what is wrong
        return _picture_column(stream) is not None
    return False


def row_of(picture: PictureFile) -> int | None:
    """Returns the row of a table that holds the picture, or None if it is a file of its own."""
    return int(picture.stamp.split()[1]) if picture.stamp.startswith(_ROW) else None


class StoredPictures(ExitStack):
    """A table's pictures in any order, from a scratch copy: Parquet is read only a group of rows at a time."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__()
        self._copy = self.enter_context(TemporaryFile())  # noqa: SIM115
        cells = _cells(stream, _picture_column(stream) or "")
        self._starts = list(accumulate((self._copy.write(data) for data, _ in cells), initial=0))

    def read(self, row: int) -> bytes:
        self._copy.seek(self._starts[row])
        return self._copy.read(self._starts[row + 1] - self._starts[row])


def _picture_column(stream: IO[bytes]) -> str | None:
    stream.seek(0)
    first = next(batches(stream, lambda field: holds_bytes(field.type), _BATCH_ROWS), None)
    if first is None:
        return None
    for name in first.schema.names:
        if any(_ending(data, None) for data, _ in _unwrapped(first[name][:_BATCH_ROWS])):
            return str(name)
    return None


def _cells(stream: IO[bytes], column: str) -> Iterator[tuple[bytes, str]]:
    stream.seek(0)
    for batch in batches(stream, lambda field: field.name == column, _BATCH_ROWS):
        yield from _unwrapped(batch[column])


def _unwrapped(cells: pa.Array) -> Iterator[tuple[bytes, str]]:
    """Yields each cell's bytes, and the path that they came from."""
    for cell in (scalar.as_py() for scalar in cells):
        yield (cell["bytes"] or b"", str(cell.get("path") or "")) if isinstance(cell, dict) else (cell or b"", "")


def _ending(data: bytes, default: str | None = "png") -> str | None:
    return next((ending for ending, start in _STARTS.items() if re.match(start, data)), default)
