"""A folder, read as a zip of it in which each picture is only a name. The pictures stay where they are."""

import os
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.formats.members import START_BYTES, is_hidden, is_picture, table_names
from somviz.text import quoted

_STUDY = "study.json"


def pack(folder: Path, target: Path) -> None:
    """Writes the folder's zip. The same folder gives the same bytes."""
    try:
        _pack(folder, target)
    except OSError as error:
        raise InputError(f"{error.filename or folder.name}: It cannot be read: {error.strerror}.") from None
    except UnicodeEncodeError as error:
        raise InputError(f"{folder.name}: The name {quoted(error.object)} is not valid UTF-8. Rename it.") from None


def _pack(folder: Path, target: Path) -> None:
    names = list(_names_in(folder))
    tables = set(table_names(names, lambda name: _start_of(folder / name)))
    limits.check_file_size(folder.name, sum((folder / name).stat().st_size for name in tables))
    with zipfile.ZipFile(target, "w") as archive:
        for name in names:
            name.encode()  # zipfile would fail halfway through its own records
            member = zipfile.ZipInfo(name)
            if is_picture(name):
                member.comment = _stamp(folder / name)
            with archive.open(member, "w", force_zip64=name in tables) as packed:
                if name in tables:
                    with (folder / name).open("rb") as table:
                        shutil.copyfileobj(table, packed)


def _names_in(folder: Path) -> Iterator[str]:
    root, count = folder.resolve(), 0
    seen = {root, *root.parents}

    def is_new(path: Path) -> bool:
        """Says whether to enter a folder: not if it is a study, or a link back into this one or above it."""
        real = path.resolve()
        if real in seen or (path.is_symlink() and real.is_relative_to(root)) or (real / _STUDY).exists():
            return False
        seen.add(real)
        return True

    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        folders[:] = [name for name in sorted(folders) if not is_hidden(name) and is_new(Path(parent, name))]
        limits.check_pictures(count := count + len(files))
        for path in (Path(parent, name) for name in sorted(files) if not is_hidden(name)):
            if is_picture(path.name) or path.is_file() or not path.exists():  # no pipes or sockets
                yield path.relative_to(folder).as_posix()


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(START_BYTES)


def _stamp(path: Path) -> bytes:
    try:
        status = path.stat()
    except OSError:  # a broken link is listed, and later left out as unreadable
        return b"0 0"
    # Unpacked pictures often agree in name, size and time, and one that was barred may since have been opened up.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ino} {status.st_mode}".encode()


def _raise(error: OSError) -> NoReturn:
    raise error
