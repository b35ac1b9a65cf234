"""Holds a reading or a run to a disk quota. Whatever writes in bulk asks for the room first."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from somviz.fileutils import folder_size

_MEASURING_SHARE = 0.05
"""Of the time, for noticing what others write meanwhile."""


class _NoRoom(BaseException):
    """No `Exception`, which a reader would report as a fault of the file at hand."""


class _Quota:
    def __init__(self, limit: float, folders: Iterable[Path]) -> None:
        self._limit, self._folders = limit, set(folders)
        self._left = self._next_measuring = 0.0

    def reserve(self, size: int, scratch: Path | None) -> None:
        self._folders |= {scratch} if scratch else set()
        if size > self._left or time.monotonic() > self._next_measuring:
            began = time.monotonic()
            self._left = self._limit - sum(map(folder_size, self._folders))
            self._next_measuring = began + (time.monotonic() - began) / _MEASURING_SHARE
        if size > self._left:
            raise _NoRoom
        self._left -= size


_current: ContextVar[_Quota | None] = ContextVar("quota", default=None)


@contextmanager
def disk_quota(limit: float, folders: Iterable[Path], refusal: Callable[[], Exception]) -> Iterator[None]:
    """Ends the block with the `refusal` before these folders would together pass `limit` bytes. Zero is no limit."""
    token = _current.set(_Quota(limit, folders) if limit else None)
    try:
        yield
    except _NoRoom:
        raise refusal() from None
    finally:
        _current.reset(token)


def reserve(size: int, scratch: Path | None = None) -> None:
    """Counts bytes that are about to be written against the quota in force, if any.

    A `scratch` folder that they go to counts from now on, for as long as it exists.
    """
    if quota := _current.get():
        quota.reserve(size, scratch)
