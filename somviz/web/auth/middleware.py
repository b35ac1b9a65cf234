"""Finds who sent each request. Keeps out those with no key, and every write from another origin."""

import hashlib
from urllib.parse import urlencode, urlsplit

from flask import Flask, g, make_response, redirect, render_template, request
from werkzeug import Response

from somviz.web.auth import permissions
from somviz.web.auth.keys import digest_of, new_key, token_of
from somviz.web.auth.users import OWNER, Users
from somviz.web.config import fixed_key, path_prefix, public_url
from somviz.web.workspace import Workspace

CALLBACKS = "/_dash-update-component"
_KEY_ROUTES = ("/", "/open")
_COOKIE_SECONDS = 365 * 24 * 3600
_LINKS_KEPT = 60
"""By one browser. Proxies refuse a request whose cookies pass 8 kB."""
_ACCESS_ENDED = "Your access has ended: the link was revoked or replaced, or its study was deleted. Ask for a new link."
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline'",
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
}


class AuthMiddleware:
    """A browser has two cookies: a member's token, and the tokens of the view-only links that it has opened."""

    def __init__(self, workspace: Workspace, *, embedded: bool = False) -> None:
        self._embedded = embedded
        self._user_store = workspace.users
        self._fixed = digest_of(token_of(key)) if (key := fixed_key()) else None
        self._temporary_keys: dict[str, tuple[str, bool]] = {}
        # Browsers share cookies between ports, so each data folder has names of its own.
        self._member_cookie = f"somviz-{hashlib.sha256(bytes(workspace.private)).hexdigest()[:8]}"
        self._links_cookie = f"{self._member_cookie}-links"

    def temporary_key(self, key: str, *, single_use: bool = False) -> str:
        """Returns a key that works as `key` does, until this process ends, so it is worthless in an old log."""
        temporary = new_key()
        self._temporary_keys[temporary] = key, single_use
        return temporary

    def init_app(self, server: Flask) -> None:
        server.before_request(self._check)
        server.after_request(self._add_headers)

    def _check(self) -> Response | None:
        if request.path == "/healthz":
            return plain("ok")
        writes = request.method not in ("GET", "HEAD")
        if writes and _is_cross_origin():
            return plain("Requests from other sites are refused.", 403)
        users = self._user_store.read()
        member = OWNER if self._embedded else self._member_with(request.cookies.get(self._member_cookie, ""), users)
        links = self._links(users)
        g.caller = permissions.Caller(users, member, frozenset(links), embedded=self._embedded)
        if (offered := _offered_key()) is not None:
            return self._open(offered, links)
        if request.path == "/leave" and writes:
            return self._with_cookies(redirect("./", 303), {self._member_cookie: "", self._links_cookie: ""})
        if request.path == "/open":
            return _key_page(200)
        if not (member or links):
            ended = bool(request.cookies.get(self._member_cookie) or request.cookies.get(self._links_cookie))
            if request.path == "/":
                return _key_page(401, ended=_ACCESS_ENDED if ended else "")
            return refusal(
                _ACCESS_ENDED if ended else "This browser has no key. Open the link that you were given.", 401
            )
        if request.path not in ("/", CALLBACKS):
            _check_route(writes)
        return None

    def _open(self, offered: str, links: dict[str, str]) -> Response:
        caller = permissions.caller()
        key, single_use = self._temporary_keys.get(offered, (offered, False))
        token = token_of(key)
        view = {name: value for name, value in request.args.items() if name != "key"}
        if member := self._member_with(token, caller.users):
            # Or one member could send another a link that puts their next upload in the sender's hands.
            if caller.member not in (None, member) and "switch" not in request.form:
                names = {"present": caller.users.name_of(caller.member or ""), "next": caller.users.name_of(member)}
                return _key_page(200, key=offered, **names)
            if single_use:
                self._temporary_keys.pop(offered, None)
            return self._with_cookies(_to(view), {self._member_cookie: token})
        if study := _study_with(token, caller.users):
            kept = [other for linked, other in links.items() if linked != study][1 - _LINKS_KEPT :]
            landing = view if view.get("study") == study else {"study": study, "page": "summary"}
            return self._with_cookies(_to(landing), {self._links_cookie: ".".join([*kept, token])})
        if caller.member and request.method == "GET":  # an old link from `somviz serve`
            return _to(view)
        return _key_page(401, wrong=True, admitted=bool(caller.member or links))

    def _member_with(self, token: str, users: Users) -> str | None:
        digest = digest_of(token)
        if digest == self._fixed:
            return OWNER
        return users.keys[digest].member if digest in users.keys else None

    def _links(self, users: Users) -> dict[str, str]:
        """Returns the browser's tokens that still work, by study."""
        tokens = request.cookies.get(self._links_cookie, "").split(".")[:_LINKS_KEPT]
        return {study: token for token in tokens if (study := _study_with(token, users))}

    def _add_headers(self, response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        if not self._embedded:
            response.headers["Content-Security-Policy"] += "; frame-ancestors 'none'"
        # Dash gives its late scripts, such as plotly.js, an ETag and no lifetime. They are 6 MB.
        if "ETag" in response.headers or response.status_code == 304:
            response.headers.setdefault("Cache-Control", "no-cache")
        if "Cache-Control" in response.headers:  # no cache on the way may hand one person's answer to another
            response.cache_control.public, response.cache_control.private = False, True
        else:
            response.cache_control.no_store = True
        return response

    def _with_cookies(self, response: Response, cookies: dict[str, str]) -> Response:
        secure = root().startswith("https:") or request.headers.get("X-Forwarded-Proto") == "https"
        for name, value in cookies.items():
            seconds = _COOKIE_SECONDS if value else 0
            response.set_cookie(name, value, seconds, path=path_prefix(), secure=secure, httponly=True, samesite="Lax")
        return response


def root() -> str:
    """Returns the address of the Studies page, as the caller's browser knows it."""
    return public_url() or (f"{request.origin}/" if request.origin else request.url_root)


def plain(text: str, status: int = 200) -> Response:
    return Response(text, status, mimetype="text/plain")


def refusal(text: str, status: int) -> Response:
    """Returns the reason as a page where a browser would show it, as for a download, and as plain text otherwise."""
    if "text/html" in request.headers.get("Accept", ""):
        return _key_page(status, refusal=text, home=path_prefix())
    return plain(text, status)


def _check_route(writes: bool) -> None:
    """Checks access to the study in the address, even for a route that forgets to."""
    if study_id := request.args.get("study"):
        (permissions.open_study if writes else permissions.view_study)(study_id)
    if writes:
        permissions.member()


def _study_with(token: str, users: Users) -> str | None:
    key = users.keys.get(digest_of(token))
    return key.study if key else None


def _offered_key() -> str | None:
    if request.path not in _KEY_ROUTES:
        return None
    request.max_content_length = 4096  # a stranger's body is read here
    key = (request.args if request.method == "GET" else request.form).get("key")
    return key if key is None else key.strip().rpartition("open#")[2]  # the key, or the whole link


def _to(view: dict[str, str]) -> Response:
    return redirect(f"./?{urlencode(view)}" if view else "./", 303)


def _key_page(status: int, **facts: object) -> Response:
    return make_response(render_template("key.html", **facts), status)


def _is_cross_origin() -> bool:
    # Browsers send Sec-Fetch-Site only to HTTPS and loopback, and Origin on every write. Programs send neither.
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    ours = (request.host, urlsplit(public_url() or request.url_root).netloc)
    return request.origin is not None and urlsplit(request.origin).netloc not in ours
