"""Keeps what pages derive from a study's parts. A part's key names its contents, so nothing goes stale."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from threading import Lock
from typing import Any, TypeVar

T = TypeVar("T")


def cached(build: Callable[[], T], *key: Hashable) -> T:
    """Returns what `build` gave for this key before, or else builds it. It must hold no file of the study open."""
    lock, slot = _slot(*key)
    with lock:  # so that a second thread waits for the first one's answer
        if not slot:
            slot.append(build())
    return slot[0]


@lru_cache(maxsize=96)
def _slot(*key: Hashable) -> tuple[Lock, list[Any]]:
    return Lock(), []
