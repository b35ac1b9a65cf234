"""Writes that a crash cannot leave half done, and the clearing of the drafts that it does leave."""

import atexit
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

DRAFT = ".draft-"
BLOCK_BYTES = 1 << 20
_CLOCK_SLACK_SECONDS = 5


def draft_in(folder: Path) -> Path:
    """Named after its process, so that one left by a crash can be told from one being written."""
    return folder / f"{DRAFT}{os.getpid()}-{secrets.token_hex(8)}"


@contextmanager
def durable(path: Path) -> Iterator[BinaryIO]:
    """A new file whose bytes have reached the disk when the block ends, or which is gone if it fails."""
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
    """A file that takes the place of `path` only once it is whole."""
    draft = draft_in(path.parent)
    with durable(draft) as file:
        yield file
    draft.replace(path)


def file_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            yield block


def sweep(folder: Path) -> None:
    """In a folder and, if it is a study, in the study's own subfolders. Drafts still being written are left."""
    for draft in [*folder.glob(f"{DRAFT}*"), *folder.glob(f"study.*/{DRAFT}*")]:
        with suppress(OSError):  # another server worker got there first
            if _is_abandoned(draft):
                discard(draft)


def discard(path: Path) -> None:
    if path.is_dir():  # renamed first, so that half a folder never keeps its name
        shutil.rmtree(path.rename(draft_in(path.parent)), ignore_errors=True)
    else:
        path.unlink()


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
