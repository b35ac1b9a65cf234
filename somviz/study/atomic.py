"""Writes that a crash cannot leave half done."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

DRAFT = ".draft-"


def draft_in(folder: Path) -> Path:
    """Named after its process, so that one left by a crash can be told from one being written."""
    return folder / f"{DRAFT}{os.getpid()}-{secrets.token_hex(8)}"


@contextmanager
def durable(path: Path) -> Iterator[BinaryIO]:
    """A new file whose bytes have reached the disk when the block ends, or which is gone if it fails."""
    try:
        with path.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        path.unlink(missing_ok=True)
        raise


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    draft = draft_in(path.parent)
    with durable(draft) as file:
        yield file
    draft.replace(path)
