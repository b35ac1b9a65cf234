"""Work on a stream of pictures, on all cores, with only a few of the files in memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from somviz.compute.parallel import Progress, all_cores, stage, thread_count

R = TypeVar("R")

PICTURES_PER_THREAD = 64
BYTES_PER_THREAD = 32 * 10**6


def map_pictures(work: Callable[[bytes], R], pictures: Iterable[bytes], count: int, progress: Progress) -> Iterator[R]:
    """The result for each picture, in order. `count` only scales the progress."""
    remaining, done = iter(pictures), 0
    while batch := _take_batch(remaining):
        start, stop = (min(place / max(count, 1), 1) for place in (done, done + len(batch)))
        with all_cores() as cores:  # left before yielding, since it limits BLAS for the whole process
            results = cores.map(work, batch, stage(progress, start, stop))
        done += len(batch)
        batch.clear()
        yield from results
    progress(1)


def _take_batch(pictures: Iterator[bytes]) -> list[bytes]:
    batch, size, threads = [], 0, thread_count()
    for data in pictures:
        batch.append(data)
        size += len(data)
        if len(batch) >= threads * PICTURES_PER_THREAD or (
            size >= threads * BYTES_PER_THREAD and len(batch) >= threads
        ):
            break
    return batch
