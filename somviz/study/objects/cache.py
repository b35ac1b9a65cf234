"""Keeps what pages derive from a study's parts. A part's key names its contents, so nothing goes stale."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")


def cached(build: Callable[[], T], *key: Hashable) -> T:
    """Returns what `build` gave for this key before, or else builds it. It must hold no file of the study open."""
    slot = _slot(*key)
    if not slot:
        slot.append(build())
    return slot[0]


@lru_cache(maxsize=96)
def _slot(*key: Hashable) -> list[Any]:
    return []
