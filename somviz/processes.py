"""Child processes that end with their parent and that Ctrl-C at its terminal does not reach, and a quick start."""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO


def start_child(
    module: str, *arguments: str, environment: Mapping[str, str] = os.environ, **options: Any
) -> subprocess.Popen[bytes]:
    """Runs a module in a new interpreter. The module must call `parent_pipe`, and exit when that closes."""
    path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        bufsize=0,
        env={**environment, "PYTHONPATH": path},
        # Not a session of its own: Linux shares the cores equally between sessions, whatever their priority.
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **options,
    )


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keeps the garbage collector away from what the block loads, now and until the process has ended.

    Going through those objects again and again would take a quarter of the time to start and exit.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def parent_pipe() -> BinaryIO:
    """Returns the pipe from the parent, and makes standard input empty. Call it before starting any thread.

    On Windows a library that is being loaded inspects standard input, and hangs while a thread waits to read that.
    """
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    # Unbuffered: a thread blocked inside a buffered reader aborts the interpreter as it exits.
    return os.fdopen(pipe, "rb", buffering=0)
