"""A folder, read as a zip of it in which each picture is only a name. The pictures stay where they are."""

import os
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from somviz.readers import limits
from somviz.readers.members import is_hidden, is_picture, table_names

_STUDY = "study.json"


def pack(folder: Path, target: Path) -> None:
    """The same folder gives the same bytes."""
    names = list(_names_in(folder))
    tables = set(table_names(names))
    limits.check_file_size(folder.name, sum((folder / name).stat().st_size for name in tables))
    with zipfile.ZipFile(target, "w") as archive:
        for name in names:
            member = zipfile.ZipInfo(name)
            if is_picture(name):
                member.comment = _stamp(folder / name)
            with archive.open(member, "w", force_zip64=name in tables) as packed:
                if name in tables:
                    with (folder / name).open("rb") as table:
                        shutil.copyfileobj(table, packed)


def _names_in(folder: Path) -> Iterator[str]:
    seen, count = {folder.resolve()}, 0
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        inner = {Path(parent, name).resolve(): name for name in sorted(folders) if not is_hidden(name)}
        folders[:] = [name for path, name in inner.items() if path not in seen and not (path / _STUDY).exists()]
        seen.update(inner)
        limits.check_pictures(count := count + len(files))
        yield from (Path(parent, name).relative_to(folder).as_posix() for name in sorted(files) if not is_hidden(name))


def _stamp(path: Path) -> bytes:
    try:
        status = path.stat()
    except OSError:  # a broken link is listed, and later left out as unreadable
        return b"0 0"
    return f"{status.st_size} {status.st_mtime_ns}".encode()


def _raise(error: OSError) -> NoReturn:
    raise error
