"""What the machine has, and a process's share of it."""

import ctypes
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
    """Returns this process's bytes. Files mapped into memory do not count, since the system can drop them at will."""
    if psutil.MACOS:  # psutil lacks the footprint, which is what Activity Monitor shows
        usage = (ctypes.c_uint64 * 12)()  # struct rusage_info_v0
        ctypes.CDLL(None).proc_pid_rusage(os.getpid(), 0, usage)
        return usage[9]  # ri_phys_footprint
    memory = psutil.Process().memory_info()
    return memory.vms if psutil.WINDOWS else memory.rss - memory.shared  # on Windows, vms is the commit charge


def give_way() -> None:
    """Lets this process have only the time that others leave."""
    process = psutil.Process()
    # On Linux each thread has a priority of its own.
    for number in [thread.id for thread in process.threads()] if psutil.LINUX else [process.pid]:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(number).nice(psutil.IDLE_PRIORITY_CLASS if psutil.WINDOWS else 19)


def exit_now() -> NoReturn:
    """Ends this process and its children, whatever its threads are doing."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(0)


def in_bytes(size: float) -> str:
    unit, name = next((pair for pair in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB")) if size >= pair[0]), (1e3, "kB"))
    return f"{float(f'{size / unit:.3g}'):g} {name}"
