"""Clears away the drafts of processes that died while writing."""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from somviz.study.atomic import DRAFT, draft_in

_CLOCK_SLACK_SECONDS = 5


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
