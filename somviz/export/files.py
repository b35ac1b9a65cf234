"""Exports are made a block at a time, so that neither a file nor a download is ever whole in memory."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from somviz.fileutils import file_blocks, replacing

_NAME_BYTES = 200
_HUGE_BYTES = 10**9


def write_blocks(path: Path, blocks: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.writelines(blocks)


def zip_blocks(members: Iterable[tuple[str, Path | bytes]]) -> Iterator[bytes]:
    outbox = _Outbox()
    with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members:
            if isinstance(content, bytes):
                archive.writestr(name, content)
                continue
            with archive.open(name, "w", force_zip64=content.stat().st_size > _HUGE_BYTES) as member:
                for block in file_blocks(content):
                    member.write(block)
                    yield from outbox.emptied()
    yield from outbox.emptied()


def file_name(text: str) -> str:
    """Users' text as the name of one file, on any system."""
    name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", text).strip(". ")
    return name.encode()[-_NAME_BYTES:].decode(errors="ignore") or "study"


class _Outbox(io.RawIOBase):
    """Cannot seek, so zipfile only ever appends to it."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []

    def write(self, block: bytes) -> int:  # type: ignore[override]
        self._blocks.append(bytes(block))
        return len(block)

    def emptied(self) -> list[bytes]:
        joined, self._blocks = b"".join(self._blocks), []
        return [joined] if joined else []
