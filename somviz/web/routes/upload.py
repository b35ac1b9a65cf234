"""The route that streams one file to disk. `dcc.Upload` would hold it in the tab's memory."""

from collections.abc import Iterator

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import ClientDisconnected

from somviz.export.archive import holds_study, import_study, unpacked_size
from somviz.model import InputError
from somviz.readers.limits import check_file_size
from somviz.study.edits import NAME_LENGTH
from somviz.study.results import Results
from somviz.study.study import Study
from somviz.web.auth.permissions import create_study, delete_study, open_study
from somviz.web.auth.quotas import NoRoom, check_room

uploads = Blueprint("uploads", __name__)

_BLOCK_BYTES = 1 << 20
_BLOCKS_BETWEEN_CHECKS = 32


@uploads.get("/upload")
def check() -> ResponseReturnValue:
    """Lets the page ask before it sends: a browser hides the answer to an upload that is refused midway."""
    _check_size(request.args.get("name", ""), request.args.get("size", 0, int))
    return {}


@uploads.post("/upload")
def receive() -> ResponseReturnValue:
    """Adds the body to the study named in the address, or to a new one."""
    name, study_id = request.args.get("name", "")[-NAME_LENGTH:] or "data", request.args.get("study")
    blocks = _blocks(name, admit_body(name))
    if study_id:
        study = open_study(study_id)
        study.manifest()  # nothing is written into a study that cannot be opened
        return {"study": study_id, "page": _take(study, study_id, name, blocks)}
    study_id = create_study(request.args.get("title", name)[:NAME_LENGTH])
    try:
        return {"study": study_id, "page": _take(open_study(study_id), study_id, name, blocks)}
    except BaseException:
        delete_study(study_id)
        raise


def _take(study: Study, study_id: str, name: str, blocks: Iterator[bytes]) -> str:
    """Adds the file or, if it is a whole study, imports it. Gives the page to show next."""
    with study.receiving(name, blocks) as received:
        if not (name.lower().endswith(".zip") and holds_study(received.path)):
            study.add(received)
            return "data"
        check_room(unpacked_size(received.path), study_id)
        import_study(received.path, study)
        return "summary" if Results(study).share_finished else "data"


def admit_body(name: str) -> int:
    """The size of the body. A viewer, a file past the size limit and one past the disk quota are refused at once."""
    size = request.content_length
    if size is None:
        raise InputError(f"{name}: the upload does not state its size.")
    _check_size(name, size)
    request.max_content_length = size + 1  # a form is read until it ends
    return size


def _check_size(name: str, size: int) -> None:
    try:
        check_file_size(name, size)
    except InputError as error:
        raise NoRoom(str(error)) from None
    try:
        check_room(size)
    except NoRoom as error:
        raise NoRoom(f"{name}: {error}") from None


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
