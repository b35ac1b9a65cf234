"""The route that streams one file to disk. `dcc.Upload` would hold it in the tab's memory."""

from collections.abc import Iterator

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import ClientDisconnected

from somviz.model import InputError
from somviz.readers.limits import check_file_size
from somviz.study.edits import NAME_LENGTH
from somviz.web.access import create_study, delete_study, open_study

uploads = Blueprint("uploads", __name__)


@uploads.get("/upload")
def check() -> ResponseReturnValue:
    """Lets the page ask before it sends: a browser hides the answer to an upload that is refused midway."""
    check_file_size(request.args.get("name", ""), request.args.get("size", 0, int))
    return {}


@uploads.post("/upload")
def receive() -> ResponseReturnValue:
    """Adds the body to the study named in the address, or to a new one."""
    name, study_id = request.args.get("name", "")[-NAME_LENGTH:] or "data", request.args.get("study")
    size = request.content_length
    if size is None:
        raise InputError(f"{name}: the upload does not state its size.")
    try:
        check_file_size(name, size)
    except InputError as error:
        return {"error": str(error)}, 413
    if study_id:
        open_study(study_id).upload(name, _body(name, size))
        return {"study": study_id}
    study_id = create_study(request.args.get("title", name)[:NAME_LENGTH])
    try:
        open_study(study_id).upload(name, _body(name, size))
    except BaseException:
        delete_study(study_id)
        raise
    return {"study": study_id}


@uploads.errorhandler(InputError)
def refuse(error: InputError) -> ResponseReturnValue:
    return {"error": str(error)}, 400


@uploads.errorhandler(OSError)
def fail(error: OSError) -> ResponseReturnValue:
    return {"error": f"The file could not be saved: {error.strerror or error}."}, 507


def _body(name: str, size: int) -> Iterator[bytes]:
    while size:
        try:
            block = request.stream.read(min(size, 1 << 20))
        except ClientDisconnected:
            block = b""
        if not block:
            raise InputError(f"{name}: the upload was cut off. Send it again.")
        size -= len(block)
        yield block
