"""All cores, with the same result on any number of them.

Work is cut into chunks that do not depend on the number of threads, and runs in `nogil` kernels or
BLAS calls held to one thread. numba's own `prange` fights BLAS for the cores, and its default layer
aborts the process when two threads enter it.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import numba
import scipy.linalg  # noqa: F401  numba calls this copy of BLAS, which must be loaded before it can be limited
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[float], None]
"""Told the share of the work that is done. It stops the work by raising."""

kernel = numba.njit(nogil=True, cache=True)


def quiet(share: float) -> None:
    """The progress callback of a caller who is not watching."""


def thread_count() -> int:
    """`SOMVIZ_THREADS`, or else every core that this process may use."""
    return max(1, int(os.environ.get("SOMVIZ_THREADS") or numba.config.NUMBA_DEFAULT_NUM_THREADS))


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


class Cores:
    """Maps a function over pieces of work and gives the results in order."""

    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool

    def map(self, work: Callable[[T], R], pieces: Iterable[T]) -> list[R]:
        pieces = list(pieces)
        return [work(pieces[0])] if len(pieces) == 1 else list(self._pool.map(work, pieces))


@contextmanager
def all_cores() -> Iterator[Cores]:
    with _one_blas_thread(), ThreadPoolExecutor(thread_count()) as pool:
        yield Cores(pool)


_blas = cache(ThreadpoolController)
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    # The limit is process-wide, so the first caller in sets it and the last one out lifts it.
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_blas().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()
