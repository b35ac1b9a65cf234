"""What the machine has, and a process's share of it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import psutil

_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


def total_memory() -> int:
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # not in a container, or in one with no limit
        return min(total, int(_CONTAINER_MEMORY.read_text()))
    return total


def memory_in_use() -> int:
    """By this process. Files mapped into memory do not count, since the system can drop them at will."""
    memory = psutil.Process().memory_info()
    return memory.rss - getattr(memory, "shared", 0)


def give_way(pid: int) -> None:
    """Lets the process have only the time that others leave. On Linux this reaches the threads it has yet to start."""
    psutil.Process(pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))


def exit_now() -> NoReturn:
    """Ends this process and its children, whatever its threads are doing."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(0)


def in_bytes(size: float) -> str:
    unit, name = next((pair for pair in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB")) if size >= pair[0]), (1e3, "kB"))
    return f"{float(f'{size / unit:.3g}'):g} {name}"
