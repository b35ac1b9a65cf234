"""Keeps out every request that lacks the key, and every write from another origin."""

import hmac
import os
import secrets
import sys
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from filelock import FileLock
from flask import Flask, make_response, redirect, render_template, request
from werkzeug import Response

from somviz.study.atomic import replacing

_COOKIE_SECONDS = 30 * 24 * 3600
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    def __init__(self, private: Path) -> None:
        self.key = os.environ.get("SOMVIZ_KEY") or _stored_key(private / "key")
        self._single_use_keys: set[str] = set()
        # Browsers share cookies between ports, so each data folder has a cookie name of its own.
        self._cookie_name = f"somviz-{self._derived(str(private))[:8]}"
        self._cookie = self._derived("cookie")

    def single_use_key(self) -> str:
        """For a browser's command line, which the machine's other users can read."""
        key = secrets.token_urlsafe(24)
        self._single_use_keys.add(key)
        return key

    def guard(self, server: Flask) -> None:
        server.before_request(self._check)
        server.after_request(_add_headers)

    def _check(self) -> Response | None:
        if request.path == "/healthz":
            return Response("ok", mimetype="text/plain")
        if request.method not in ("GET", "HEAD") and _is_cross_origin():
            return Response("Requests from other sites are refused.", 403, mimetype="text/plain")
        offered = _offered_key()
        admitted = _same(request.cookies.get(self._cookie_name, ""), self._cookie)
        if offered is not None and (self._opens(offered) or admitted):
            return self._sign_in()
        if admitted:
            return None
        if request.path == "/":
            return make_response(render_template("key.html", wrong=offered is not None), 401)
        return Response("This browser has no key. Reload the page.", 401, mimetype="text/plain")

    def _opens(self, offered: str) -> bool:
        if offered in self._single_use_keys:
            self._single_use_keys.discard(offered)
            return True
        return _same(offered, self.key)

    def _sign_in(self) -> Response:
        view = urlencode([(name, value) for name, value in request.args.items() if name != "key"])
        response = redirect(f"./?{view}" if view else "./", 303)
        response.set_cookie(
            self._cookie_name, self._cookie, _COOKIE_SECONDS, secure=request.is_secure, httponly=True, samesite="Lax"
        )
        return response

    def _derived(self, purpose: str) -> str:
        return hmac.new(self.key.encode(), purpose.encode(), "sha256").hexdigest()


def _stored_key(path: Path) -> str:
    with FileLock(path.with_suffix(".lock")):  # several server workers may start at once
        if not path.exists():
            with replacing(path) as file:
                file.write(secrets.token_urlsafe(24).encode())
            path.chmod(0o600)
            print(f"somviz keeps its key in {path}", file=sys.stderr)
    return path.read_text().strip()


def _offered_key() -> str | None:
    if request.path != "/":
        return None
    request.max_content_length = 4096  # a stranger's body is read here
    key = request.values.get("key") if request.method == "GET" else request.form.get("key")
    return key if key is None else key.strip()


def _same(a: str, b: str) -> bool:
    return hmac.compare_digest(a.encode(), b.encode())


def _is_cross_origin() -> bool:
    # Browsers send Sec-Fetch-Site only to HTTPS and loopback, and Origin on every write. Programs send neither.
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    return request.origin is not None and urlsplit(request.origin).netloc != request.host


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
