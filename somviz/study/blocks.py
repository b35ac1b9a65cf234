"""Reads a file without holding it whole."""

from collections.abc import Iterator
from pathlib import Path

BLOCK_BYTES = 1 << 20


def file_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            yield block
