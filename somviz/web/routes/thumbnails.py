"""An object's picture."""

from flask import Blueprint, Response, abort, request

from somviz.study.pictures.thumbnails import Thumbnails
from somviz.web.auth.permissions import view_study

thumbnails = Blueprint("thumbnails", __name__)


@thumbnails.get("/thumbnail")
def thumbnail() -> Response:
    study, index = view_study(request.args.get("study", "")), request.args.get("object", -1, int)
    pictures = Thumbnails.of(study, study.manifest().as_run)
    if not (pictures and (jpeg := pictures.jpeg(index))):
        abort(404)
    return Response(jpeg, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=600"})
