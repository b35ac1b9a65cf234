"""Finds the tables and pictures in a file: tells its format, and unpacks it if need be."""

import gzip
import hashlib
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from somviz.model import InputError, PictureFile
from somviz.readers import limits
from somviz.readers.columns.interpret import explain
from somviz.readers.formats.members import is_hidden, is_picture, last_part, table_names
from somviz.readers.read_log import ReadLog
from somviz.readers.sources import Source
from somviz.readers.table import Entry, Table
from somviz.text import counted

_SIGNATURES = {
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\x1f\x8b": "gz",
    b"\x93NUMPY": "npy",
    b"PAR1": "parquet",
    b"MATLAB 5.0": "mat",
    b"MATLAB 7.3": "mat",
    b"\x89HDF": "h5",
    b"\xd0\xcf\x11\xe0": "xls",
}
_TABLE_READERS = {"npy": "numpy.read_npy", "parquet": "arrow.read_parquet", "arff": "arff.read_arff"}
_BUNDLE_READERS = {"xlsx": "excel.sheets", "xlsm": "excel.sheets", "mat": "matlab.variables"}
_NOT_READ = re.compile(r"xls|xlsb|ods|h5|hdf5|h5ad|pkl|pickle|pt|pth|rds|rdata|jsonl?|tar|tgz|7z|rar|bz2|xz|feather")
_NOTHING = "It holds no tables and no pictures. Check that the right files are in it."
_PACKED_TWICE = "Pictures are not read from an archive inside another. Give the inner one."
_LABEL_LIST = "It names the label columns of an ARFF file, and is no table itself."


class _File(NamedTuple):
    path: Path
    name: str
    key: str
    title: str
    depth: int = 0

    @property
    def stem(self) -> str:
        return re.sub(r"(?<=.)\.[A-Za-z]\w{0,7}$", "", self.name)

    def entry(self, load: Callable[[ReadLog], Table], unused: str = "") -> Entry:
        return Entry(self.key, self.title, self.stem, load, unused=unused)

    def inner(self, name: str) -> tuple[str, str]:
        return f"{self.key}/{name}".lstrip("/"), f"{self.title} › {name}"


@dataclass
class Finder:
    source: Source
    index: int
    cleanup: ExitStack
    pictures: dict[PictureFile, str] = field(default_factory=dict)
    """Each with its path, under the name of this file."""
    class_lists: dict[str, list[str]] = field(default_factory=dict)
    unpacked: int = 0
    members: int = 0
    folder: Path | None = None

    def entries(self) -> list[Entry]:
        name = PurePosixPath(self.source.name.replace("\\", "/")).name or "table"
        if is_picture(name) and self.source.path.is_file() and not self.source.folder:
            with self.source.path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            self.pictures[PictureFile(self.index, "", self.source.path.stat().st_size, digest)] = name
            return []
        return self._find(_File(self.source.path, name, "", self.source.name))

    def _find(self, file: _File) -> list[Entry]:
        """A file that cannot be opened gives one entry, which fails with the cause when it is loaded."""
        try:
            return list(self._open(file))
        except Exception as error:  # noqa: BLE001  (each format's library fails in its own way)
            return [file.entry(partial(_refuse, explain(error)))]

    def _open(self, file: _File) -> Iterator[Entry]:
        kind = "zip" if self.source.folder and not file.depth else _format_of(file)
        if kind in ("gz", "zip", "npz"):
            limits.check_count(file.depth + 1, limits.NESTING, "archives inside each other", "Unpack it first.")
        if kind == "gz":
            path = file.path
            if _signed_format(path) == "gz":  # a browser may have unpacked it and kept the name
                with gzip.open(path) as packed:
                    path = self._unpack(packed)
            name = re.sub(r"(?i)\.gz$", "", file.name)
            yield from self._find(file._replace(path=path, name=name, depth=file.depth + 1))
        elif kind in ("zip", "npz"):
            yield from self._open_zip(file, bundled=kind == "npz")
        elif kind == "xml":
            self.class_lists[file.title] = names = _reader("arff.read_label_list")(file.path)
            yield file.entry(
                partial(_refuse, _LABEL_LIST), f"it only names {len(names):,} label columns of another file"
            )
        elif kind in _BUNDLE_READERS:
            if kind != "mat":
                self._check_size(file)
            yield from _bundled(file, _reader(_BUNDLE_READERS[kind])(file.path, self.cleanup))
        elif _NOT_READ.fullmatch(kind):
            raise InputError(
                f"The {kind} format is not read. Save it as CSV, xlsx, .npy, Parquet or .mat, or zip those."
            )
        else:
            yield file.entry(partial(_reader(_TABLE_READERS.get(kind, "delimited.read_delimited")), file.path))

    def _open_zip(self, file: _File, *, bundled: bool) -> Iterator[Entry]:
        self._check_size(file)
        with zipfile.ZipFile(file.path) as archive:
            latest = {m.filename: m for m in archive.infolist()}  # of a name added twice, zipfile reads the last
            members = [m for m in latest.values() if not m.is_dir() and not is_hidden(m.filename)]
            if bundled and {"format.npy", "shape.npy", "data.npy"} <= {member.filename for member in members}:
                yield file.entry(partial(_reader("numpy.read_sparse_npz"), file.path))
                return
            if any(member.flag_bits & 1 for member in members):
                raise InputError("The archive has a password. Pack it again without one.")
            tables = set(table_names([member.filename for member in members]))
            wanted = [member for member in members if bundled or member.filename in tables]
            pictures = [] if bundled or file.depth else [m for m in members if is_picture(m.filename)]
            if not (wanted or pictures):
                packed_twice = file.depth and any(is_picture(member.filename) for member in members)
                raise InputError(_PACKED_TWICE if packed_twice else _NOTHING)
            self.pictures |= {self._picture(member): f"{file.stem}/{_spelled(member)}" for member in pictures}
            limits.check_tables(self.members + len(wanted))
            for member in wanted:
                with archive.open(member) as packed:
                    path = self._unpack(packed)
                name = member.filename.removesuffix(".npy") if bundled else member.filename
                inner = _File(path, last_part(member.filename), *file.inner(name), file.depth + 1)
                for entry in self._find(inner):
                    yield replace(entry, bundle=f"{file.key}/{file.stem}") if bundled else entry
            if others := len(members) - len(wanted) - len(pictures):
                rest = _File(file.path, "other files", *file.inner(counted(others, "other file")))
                yield rest.entry(partial(_refuse, "These are not tables."), "documents and code are not data")

    def _picture(self, member: zipfile.ZipInfo) -> PictureFile:
        if self.source.folder:
            stamp = member.comment.decode()
            return PictureFile(self.index, member.filename, int(stamp.split()[0]), stamp)
        return PictureFile(self.index, member.filename, member.file_size, f"{member.file_size} {member.CRC}")

    def _check_size(self, file: _File) -> None:
        """Refuses by the sizes that a zip declares, before anything is unpacked. zipfile holds it to them."""
        with zipfile.ZipFile(file.path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked_size(self.unpacked + size, self.source.path.stat().st_size)

    def _unpack(self, packed: IO[bytes] | gzip.GzipFile) -> Path:
        """Into a numbered file: a name in an archive never chooses a path."""
        self.folder = self.folder or Path(self.cleanup.enter_context(TemporaryDirectory(prefix="somviz-")))
        self.members += 1
        path, size = self.folder / str(self.members), self.source.path.stat().st_size
        with path.open("wb") as unpacked:
            while chunk := packed.read(2**20):
                self.unpacked += len(chunk)
                limits.check_unpacked_size(self.unpacked, size)
                unpacked.write(chunk)
        return path


def _format_of(file: _File) -> str:
    if file.path.is_dir():
        raise InputError("It is a folder. Give a file here.")
    size = file.path.stat().st_size
    if not file.depth:
        limits.check_file_size("It", size)
    if not size:
        raise InputError("It is empty. Check that it was saved in full.")
    extension = PurePosixPath(file.name).suffix.lower().lstrip(".")
    signed = _signed_format(file.path) or extension
    return extension if signed == "zip" and extension in ("xlsx", "xlsm", "npz", "ods", "xlsb", "pt") else signed


def _signed_format(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(16)
    return next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None)


def _reader(name: str) -> Any:
    """A format's module is imported only when that format is met."""
    module, function = name.split(".")
    return getattr(import_module(f"somviz.readers.formats.{module}"), function)


def _bundled(file: _File, entries: list[Entry]) -> Iterator[Entry]:
    limits.check_tables(len(entries))
    if all(entry.unused for entry in entries):
        raise InputError("It holds no table of values. Check that it was saved in full.")
    for entry in entries:
        key, title = file.inner(entry.key)
        name = file.stem if sum(not other.unused for other in entries) == 1 else entry.name
        yield replace(entry, key=key, title=title, name=name, bundle=f"{file.key}/{file.stem}")


def _spelled(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and zipfile then takes them for code page 437."""
    with suppress(UnicodeError):
        return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode()
    return member.filename


def _refuse(cause: str, _: ReadLog) -> Table:
    raise InputError(cause)
