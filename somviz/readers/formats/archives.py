"""Zips, NumPy's .npz and compressed files: each gives the files inside it."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from somviz.model import InputError, PictureFile
from somviz.readers import limits
from somviz.readers.errors import parsing
from somviz.readers.formats.file import File
from somviz.readers.formats.members import START_BYTES, is_hidden, is_picture, last_part, table_names
from somviz.readers.formats.numpy import are_keyed_vectors, keyed_vectors, npy_header, read_sparse_npz
from somviz.readers.table import Entry
from somviz.text import counted

_NOTHING = "It holds no tables and no pictures. Check that the right files are in it."
_PACKED_TWICE = "Pictures are not read from an archive inside another. Give the inner one."
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_DEFLATE64 = 9


def decompress(opener: Callable[[Path], BufferedIOBase], magic: bytes, file: File) -> Iterator[File]:
    """Yields the file inside a gzip, bzip2 or xz file."""
    _check_nesting(file)
    path = file.path
    if file.start.startswith(magic):  # a browser may have unpacked it and kept the name
        with opener(path) as packed:
            path = file.upload.unpack(packed)
    yield replace(file, path=path, name=re.sub(r"(?i)\.(gz|bz2|xz)$", "", file.name), depth=file.depth + 1, member=None)


def read_zip(file: File) -> Iterator[Entry | File]:
    """Yields the tables of a zip, and records its pictures."""
    _check_nesting(file)
    archive, members = open_zip(file)
    tables = set(table_names([member.filename for member in members], partial(_start_of, archive)))
    wanted = [member for member in members if member.filename in tables]
    pictures = [member for member in members if is_picture(member.filename)]
    if not wanted and (file.depth or not pictures):
        raise InputError(_PACKED_TWICE if pictures else _NOTHING)
    pictures = [] if file.depth else pictures
    file.upload.pictures |= {_picture(file, member): f"{file.stem}/{_spelled(member)}" for member in pictures}
    limits.check_tables(file.upload.members + len(wanted))
    for member in wanted:
        yield _unpacked(file, archive, member, member.filename)
    if others := len(members) - len(wanted) - len(pictures):
        rest = file.inner(counted(others, "other file"), name="other files")
        yield rest.refusal("These are not tables.", "documents and code are not data")


def read_npz(file: File) -> Iterator[Entry | File]:
    """Yields each array of an .npz file, or the one sparse matrix that SciPy saved in it."""
    _check_nesting(file)
    archive, members = open_zip(file)
    if {"format.npy", "shape.npy", "data.npy"} <= {member.filename for member in members}:
        yield file.entry(partial(read_sparse_npz, file.path))
        return
    if not members:
        raise InputError(_NOTHING)
    names = [member.filename.removesuffix(".npy") for member in members]
    if len({member.file_size for member in members}) == 1 and are_keyed_vectors(
        [_kind_of(archive, m) for m in members]
    ):
        yield file.entry(partial(keyed_vectors, names, partial(_array, archive)))
        return
    limits.check_tables(file.upload.members + len(members))
    for member, name in zip(members, names, strict=True):
        yield replace(_unpacked(file, archive, member, name), bundle=f"{file.key}/{file.stem}")


def open_zip(file: File) -> tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]:
    """Returns the open zip and its visible files. Its declared sizes are checked, and zipfile holds it to them."""
    with parsing():
        archive = file.upload.cleanup.enter_context(zipfile.ZipFile(file.path))
    file.upload.check_room(sum(member.file_size for member in archive.infolist()))
    latest = {member.filename: member for member in archive.infolist()}  # of a name added twice, the last is read
    members = [member for member in latest.values() if not member.is_dir() and not is_hidden(member.filename)]
    if any(member.flag_bits & 1 for member in members):
        raise InputError("The archive has a password. Pack it again without one.")
    if method := next((member.compress_type for member in members if member.compress_type not in _METHODS), None):
        named = "Deflate64, as Windows packs large files" if method == _DEFLATE64 else f"zip's method {method}"
        raise InputError(f"It is packed with {named}, which is not read. Unpack it, and give the folder.")
    return archive, members


def _check_nesting(file: File) -> None:
    limits.check_count(file.depth + 1, limits.NESTING, "archives inside each other", "Unpack it first.")


def _kind_of(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[tuple[int, ...], str]:
    with parsing(), archive.open(member) as stream:
        shape, kind = npy_header(stream)
    return shape, kind.kind


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with parsing(), archive.open(f"{name}.npy") as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)


def _start_of(archive: zipfile.ZipFile, name: str) -> bytes:
    with parsing(), archive.open(name) as member:
        return member.read(START_BYTES)


def _unpacked(file: File, archive: zipfile.ZipFile, member: zipfile.ZipInfo, key: str) -> File:
    with parsing():
        packed = archive.open(member)
    with packed:
        inner = file.inner(key, path=file.upload.unpack(packed), name=last_part(member.filename))
    return replace(inner, depth=file.depth + 1, member=None if file.depth else member.filename)


def _picture(file: File, member: zipfile.ZipInfo) -> PictureFile:
    if file.upload.source.folder:
        stamp = member.comment.decode()
        return PictureFile(file.upload.index, member.filename, int(stamp.split()[0]), stamp)
    return PictureFile(file.upload.index, member.filename, member.file_size, f"{member.file_size} {member.CRC}")


def _spelled(member: zipfile.ZipInfo) -> str:
    """Returns a member's name. macOS writes UTF-8 without saying so, which zipfile takes for code page 437."""
    with suppress(UnicodeError):
        return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode()
    return member.filename
