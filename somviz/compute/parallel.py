"""All cores, with the same result on any number of them.

Work is cut into chunks that do not depend on the number of threads, and runs in `nogil` kernels or
BLAS calls held to one thread. numba's own `prange` fights BLAS for the cores, and its default layer
aborts the process when two threads enter it.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numba
import scipy.linalg  # noqa: F401  numba calls this copy of BLAS, which must be loaded before it can be limited
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[float], None]
"""Told the share of the work that is done. It stops the work by raising."""

_share: ContextVar[Callable[[], int] | None] = ContextVar("share", default=None)


def kernel_with(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Returns a decorator that compiles a function with these options of `numba.njit`, and caches it on disk."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(function, nogil=True, cache=True, **options)
        except RuntimeError:  # a read-only install with no writable home, where each process compiles for itself
            return numba.njit(function, nogil=True, **options)

    return compiled


kernel = kernel_with()


def quiet(share: float) -> None:
    """The progress callback of a caller who is not watching."""


def stage(progress: Progress, start: float, stop: float) -> Progress:
    """The callback for a part of the work that runs from one share of the whole to another."""
    return quiet if progress is quiet else lambda share: progress(start + share * (stop - start))


def thread_count() -> int:
    """The caller's share of the cores if it has one, or `SOMVIZ_THREADS`, or every core that this process may use."""
    if share := _share.get():
        return max(1, share())
    return max(1, int(os.environ.get("SOMVIZ_THREADS") or vars(numba.config)["NUMBA_DEFAULT_NUM_THREADS"]))


@contextmanager
def sharing_cores(share: Callable[[], int]) -> Iterator[None]:
    """For a thread that works beside others. `share` is asked anew at each stage of the work."""
    token = _share.set(share)
    try:
        yield
    finally:
        _share.reset(token)


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


class Cores:
    """Maps a function over pieces of work and gives the results in order."""

    def __init__(self, pool: ThreadPoolExecutor, threads: int) -> None:
        self._pool = pool
        self._threads = threads

    def map(self, work: Callable[[T], R], pieces: Iterable[T], progress: Progress = quiet) -> list[R]:
        """The calling thread takes pieces too, so short work waits for no other, and reports before each."""
        waiting = deque(enumerate(pieces))
        count = len(waiting)
        if count == 1:
            progress(0.0)
            return [work(waiting[0][1])]
        results: dict[int, R] = {}

        def take_pieces(report: Progress) -> None:
            try:
                while taken := _pop(waiting):
                    place, piece = taken
                    report(place / count)
                    results[place] = work(piece)
            finally:
                waiting.clear()  # a failure in one thread stops the others

        helpers = [self._pool.submit(take_pieces, quiet) for _ in range(min(self._threads, count) - 1)]
        try:
            take_pieces(progress)
        finally:
            failures = [helper.exception() for helper in helpers if not helper.cancel()]
        for failure in filter(None, failures):
            raise failure
        return [results[place] for place in range(count)]


def _pop(waiting: deque[T]) -> T | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@contextmanager
def all_cores() -> Iterator[Cores]:
    threads = thread_count()
    with _one_blas_thread():
        yield Cores(_pool(os.getpid(), max(threads - 1, 1)), threads)


@cache
def _pool(process: int, helpers: int) -> ThreadPoolExecutor:
    """Kept, since starting threads takes as long as a small map's epoch. A fork inherits none, and gets its own."""
    return ThreadPoolExecutor(max(helpers, os.cpu_count() or 1))  # several callers may share it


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
