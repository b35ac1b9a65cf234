"""The route that streams one file to disk. `dcc.Upload` would hold it in the tab's memory."""

import zipfile
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import ClientDisconnected

from somviz.export.archive import holds_study, import_study, unpacked_size
from somviz.model import InputError
from somviz.readers.limits import check_file_size
from somviz.study.edits import NAME_LENGTH
from somviz.study.results import Results
from somviz.web.auth.permissions import new_study, open_study
from somviz.web.auth.quotas import NoRoom, check_room

uploads = Blueprint("uploads", __name__)

_BLOCK_BYTES = 1 << 20
_BLOCKS_BETWEEN_CHECKS = 32


@uploads.get("/upload")
def check() -> ResponseReturnValue:
    """Says whether a file would be taken, in a drop of `total` bytes. A browser hides a refusal that comes midway."""
    _check_size(request.args.get("name", ""), request.args.get("size", 0, int), request.args.get("total", 0, int))
    return {}


@uploads.post("/upload")
def receive() -> ResponseReturnValue:
    """Adds the body to the study named in the address, or to a new one. Returns the study, and the page to show."""
    name, study_id = request.args.get("name", "")[-NAME_LENGTH:] or "data", request.args.get("study")
    blocks = _blocks(name, admit_body(name))
    with nullcontext(study_id) if study_id else new_study(request.args.get("title", name)[:NAME_LENGTH]) as target:
        study = open_study(target)
        study.manifest()  # nothing is written into a study that cannot be opened
        with study.receiving(name, blocks) as received:
            if not _is_study_zip(name, received.path):
                study.add(received)
                return {"study": target, "page": "data"}
            # In a drop on the Studies page, the study in the address was made for the other files.
            with new_study(name) if study_id and "title" in request.args else nullcontext(target) as imported:
                check_room(unpacked_size(received.path), imported)
                import_study(received.path, study := open_study(imported))
                return {
                    "study": imported,
                    "page": "summary" if Results(study).share_finished else "data",
                    "whole": True,
                }


def _is_study_zip(name: str, path: Path) -> bool:
    """Whether a file is an exported study. Raises InputError for a zip whose end is missing."""
    if not name.lower().endswith(".zip"):
        return False
    with path.open("rb") as file:
        if file.read(2) == b"PK" and not zipfile.is_zipfile(file):
            raise InputError(f"{name} is cut off or damaged. Download or make it again.")
    return holds_study(path)


def admit_body(name: str) -> int:
    """Returns the body's size. A viewer, a file past the size limit and one past the disk quota are refused at once."""
    size = request.content_length
    if size is None:
        raise InputError(f"{name}: the upload does not state its size.")
    _check_size(name, size)
    request.max_content_length = size + 1  # a form is read until it ends
    return size


def _check_size(name: str, size: int, total: int = 0) -> None:
    try:
        check_file_size(name, size)
    except InputError as error:
        raise NoRoom(str(error)) from None
    try:
        check_room(max(size, total))
    except NoRoom as error:
        raise NoRoom(f"{'No file was added.' if total > size else f'{name}:'} {error}") from None


def _blocks(name: str, left: int) -> Iterator[bytes]:
    unchecked = 0
    while left:
        try:
            block = request.stream.read(min(left, _BLOCK_BYTES))
        except (ClientDisconnected, OSError):
            block = b""
        if not block:
            raise InputError(f"{name}: the upload was cut off. Send it again.")
        left, unchecked = left - len(block), unchecked + len(block)
        yield block
        if unchecked >= _BLOCKS_BETWEEN_CHECKS * _BLOCK_BYTES:  # other uploads may be taking the same room
            _check_size(name, left)
            unchecked = 0
