"""Writes that a crash cannot leave half done, and the clearing of the drafts that it does leave."""

import atexit
import errno
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import psutil

T = TypeVar("T")

DRAFT = ".draft-"
BLOCK_BYTES = 1 << 20
_CLOCK_SLACK_SECONDS = 5
_RETRY_SECONDS = 3


def draft_in(folder: Path) -> Path:
    """Returns a new path, named after this process so that a crash's draft can be told from one being written."""
    return folder / f"{DRAFT}{os.getpid()}-{secrets.token_hex(8)}"


@contextmanager
def durable(path: Path) -> Iterator[BinaryIO]:
    """Yields a new file, whose bytes have reached the disk when the block ends. It is gone if the block fails."""
    try:
        with path.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        path.unlink(missing_ok=True)
        raise


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` only once it is whole."""
    draft = draft_in(path.parent)
    with durable(draft) as file:
        yield file
    try:
        rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def retrying(action: Callable[[], T], path: Path) -> T:
    """Does something to a path, waiting a little if it is in use.

    Windows refuses to move or delete what any program has open, a virus scanner included, and to open what is being
    replaced.
    """
    deadline = time.monotonic() + _RETRY_SECONDS
    while True:
        try:
            return action()
        except PermissionError:
            if not psutil.WINDOWS:
                raise
            if time.monotonic() > deadline:
                cause = "It is open in a program, or is read-only. Close it, and try again."
                raise PermissionError(errno.EACCES, cause, str(path)) from None
            time.sleep(0.01)


def rename(source: Path, target: Path) -> Path:
    """Moves a file or folder in one step, replacing any file at `target`."""
    return retrying(lambda: source.replace(target), source if target.name.startswith(DRAFT) else target)


def read_latest(path: Path) -> bytes:
    """Reads a file that another process may be replacing."""
    return retrying(path.read_bytes, path)


def file_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            yield block


def folder_size(folder: Path) -> int:
    """Returns the bytes of all files in a folder, which others may be changing."""
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                size += Path(parent, name).lstat().st_size
    return size


def sweep(folder: Path) -> None:
    """Deletes the drafts that ended processes left in a folder and, if it is a study, in its own subfolders."""
    for draft in [*folder.glob(f"{DRAFT}*"), *folder.glob(f"study.*/{DRAFT}*")]:
        with suppress(OSError):  # another server worker got there first
            if _is_abandoned(draft):
                discard(draft)


def discard(path: Path) -> None:
    """Deletes a file or folder, if it is there."""
    if path.is_dir():  # renamed first, so that half a folder never keeps its name
        shutil.rmtree(rename(path, draft_in(path.parent)), ignore_errors=True)
    else:
        retrying(lambda: path.unlink(missing_ok=True), path)


def keep_temporary_files_in(folder: Path) -> None:
    """Makes this process's temporary files a draft, which `sweep` finds after a crash."""
    scratch, pid = draft_in(folder), os.getpid()
    scratch.mkdir()
    tempfile.tempdir = str(scratch)

    @atexit.register
    def remove() -> None:
        if os.getpid() == pid:  # not in a fork, which shares the folder
            shutil.rmtree(scratch, ignore_errors=True)


def _is_abandoned(draft: Path) -> bool:
    writer = draft.name.removeprefix(DRAFT).partition("-")[0]
    if not writer.isdecimal():
        return False
    try:
        process = psutil.Process(int(writer))
        is_namesake = process.create_time() > draft.lstat().st_ctime + _CLOCK_SLACK_SECONDS
        return is_namesake or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False
