import os
import re

import pytest


def test_a_stranger_reaches_only_the_health_check_and_the_key_page(server, stranger):
    paths = {re.sub(r"<[^>]+>", "x", rule.rule) for rule in server.url_map.iter_rules()}
    assert {"/_dash-update-component", "/_dash-layout", "/upload"} <= paths
    for path in paths | {"/assets/somviz.css"}:
        assert {stranger.open(path, method=method).status_code for method in ("GET", "POST")} == {401}, path
    assert stranger.get("/healthz").text == "ok"
    assert 'name="key"' in stranger.get("/").text


def test_the_link_sets_a_cookie_keeps_the_view_and_drops_the_key(stranger, key):
    response = stranger.get("/", query_string={"study": "abc", "key": key, "page": "maps"})
    cookie = response.headers["Set-Cookie"]
    assert response.location == "./?study=abc&page=maps"
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert key not in cookie
    assert stranger.get("/_dash-layout").is_json


def test_the_key_can_be_pasted_and_a_wrong_one_is_told_so(stranger, key):
    assert "does not open" in stranger.post("/", data={"key": "clé"}).text
    assert stranger.get("/_dash-layout").status_code == 401
    stranger.post("/", data={"key": f" {key}\n"})
    assert stranger.get("/_dash-layout").status_code == 200


def test_the_key_given_to_the_browser_works_once(server, key):
    once = {"key": server.extensions["somviz.auth"].temporary_key(key, single_use=True)}
    assert [server.test_client().get("/", query_string=once).status_code for _ in range(2)] == [303, 401]


@pytest.mark.parametrize("path", ["/upload", "/_dash-update-component"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_writes_from_another_origin_are_refused_even_with_the_cookie(owner, path, headers):
    assert owner.post(path, data=b"1,2\n", headers=headers).status_code == 403


def test_a_browser_may_keep_plotly_but_no_page_and_a_proxy_neither(owner):
    address = "/_dash-component-suites/plotly/package_data/plotly.min.js"
    assert owner.get("/").headers["Cache-Control"] == "no-store"
    first = owner.get(address)
    again = owner.get(address, headers={"If-None-Match": first.headers["ETag"]})
    assert (again.status_code, again.data) == (304, b"")
    assert {answer.headers["Cache-Control"] for answer in (first, again)} == {"no-cache, private"}


def test_the_key_is_stored_nowhere_and_the_folder_is_private(server, key):
    workspace = server.extensions["somviz"]
    assert key not in workspace.users.path.read_text()
    if os.name == "posix":  # Windows keeps a user's data folder private itself
        assert {path.stat().st_mode & 0o077 for path in (workspace.directory.folder, workspace.private)} == {0}
