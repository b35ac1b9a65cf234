"""What a format's reader is given: a file, perhaps unpacked from an upload, and the record of that upload."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Self

from somviz.model import InputError, PictureFile
from somviz.quota import reserve
from somviz.readers import limits
from somviz.readers.errors import parsing
from somviz.readers.formats.members import START_BYTES
from somviz.readers.read_log import ReadLog
from somviz.readers.sources import Source
from somviz.readers.table import Entry, Table


@dataclass
class Upload:
    """One of the user's files, with what was found in it besides tables."""

    source: Source
    index: int
    cleanup: ExitStack
    pictures: dict[PictureFile, str] = field(default_factory=dict)
    """Each with its path, under the name of this file."""
    class_lists: dict[str, list[str]] = field(default_factory=dict)
    unpacked: int = 0
    members: int = 0

    def check_room(self, size: int) -> None:
        """Refuses the upload if `size` more bytes are too many to unpack from it."""
        limits.check_unpacked_size(self.unpacked + size, self.source.path.stat().st_size)

    def unpack(self, packed: IO[bytes] | BufferedIOBase) -> Path:
        """Copies a stream into a numbered file: a name in an archive never chooses a path."""
        self.members += 1
        path = self._scratch / str(self.members)
        with path.open("wb") as unpacked:
            while True:
                with parsing():
                    chunk = packed.read(2**20)
                if not chunk:
                    return path
                self.check_room(len(chunk))
                reserve(len(chunk), self._scratch)
                self.unpacked += unpacked.write(chunk)

    @cached_property
    def _scratch(self) -> Path:
        return Path(self.cleanup.enter_context(TemporaryDirectory(prefix="somviz-")))


@dataclass(frozen=True)
class File:
    upload: Upload
    path: Path
    name: str
    key: str
    """Names it within the upload, the same on every reading."""
    title: str
    depth: int = 0
    """The number of archives around it."""
    bundle: str = ""
    member: str | None = ""
    """Its name in the uploaded zip. Empty for the upload itself, and None if it lies deeper."""

    @property
    def stem(self) -> str:
        return re.sub(r"(?<=.)\.[A-Za-z]\w{0,10}$", "", self.name)

    @cached_property
    def start(self) -> bytes:
        """The first bytes, by which a format is recognised."""
        with self.path.open("rb") as file:
            return file.read(START_BYTES)

    @cached_property
    def start_text(self) -> str:
        """The same as text, in which only ASCII can be relied on."""
        encoding = "utf-16" if self.start.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        return self.start.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")

    def inner(self, key: str, **changes: object) -> Self:
        """Returns a member, sheet or variable of this file."""
        return replace(self, key=f"{self.key}/{key}".lstrip("/"), title=f"{self.title} › {key}", **changes)  # type: ignore[arg-type]

    def entry(self, load: Callable[[ReadLog], Table], unused: str = "") -> Entry:
        """Returns the entry for a table that is the whole file."""
        return Entry(self.key, self.title, self.stem, load, self.bundle, unused=unused)

    def refusal(self, cause: str, unused: str = "") -> Entry:
        """Returns an entry that fails with this cause when it is loaded."""
        return self.entry(partial(_refuse, cause), unused)

    def bundled(self, entries: list[Entry]) -> Iterator[Entry]:
        """Yields its sheets or variables under its name. A lone one is called as the file is."""
        limits.check_tables(len(entries))
        if not (used := sum(not entry.unused for entry in entries)):
            raise InputError("It holds no table of values. Check that it was saved in full.")
        for entry in entries:
            inner, name = self.inner(entry.key), self.stem if used == 1 else entry.name
            yield replace(entry, key=inner.key, title=inner.title, name=name, bundle=f"{self.key}/{self.stem}")


def _refuse(cause: str, _: ReadLog) -> Table:
    raise InputError(cause)
