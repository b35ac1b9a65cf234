"""gunicorn behind a real nginx on loopback, with the configuration that docs/hosting.md gives."""

import http.client
import os
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import closing

import pytest
from playwright.sync_api import expect

from somviz.web.auth.users import UserStore
from tests.browser.conftest import User
from tests.hosting.manual import example
from tests.hosting.servers import GUNICORN, KEY, Server, free_port, until
from tests.hosting.studies import POINTS

pytestmark = pytest.mark.usefixtures("kernels")

SELF_SIGNED = (
    "req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out certificate.pem "
    "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
)


class Site:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.root = f"https://127.0.0.1:{self.port}/somviz/"
        self.certificate = str(folder / "certificate.pem")
        self.server = Server(folder, f"{GUNICORN} --access-logfile -", {"SOMVIZ_URL": self.root})

    def configuration(self):
        site = example("# The default format")
        for documented, here in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "127.0.0.1:8050": f"127.0.0.1:{self.server.port}",
            "/etc/ssl/somviz": str(self.folder),
            "/var/log/nginx": str(self.folder),
        }.items():
            assert documented in site
            site = site.replace(documented, here)
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        return f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch}\n{site} }}"

    def logs(self):
        return "".join((self.folder / name).read_text() for name in ("somviz.log", "error.log", "log"))

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture(scope="module")
def site(tmp_path_factory, need):
    reason = "Hosting behind nginx is not tested: install nginx and openssl (on Debian, apt-get install nginx openssl)."
    path = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"
    nginx, openssl = (need(shutil.which(name, path=path), reason) for name in ("nginx", "openssl"))
    site = Site(folder := tmp_path_factory.mktemp("nginx"))
    subprocess.run([openssl, *SELF_SIGNED.split()], cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(site.configuration())
    with site.server, subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as proxy:
        try:
            until(lambda: proxy.poll() is not None or site.listens())
            assert proxy.poll() is None, (folder / "error.log").read_text()
            yield site
        finally:
            proxy.terminate()
    assert "Traceback" not in site.logs()


@pytest.fixture
def context(browser):
    with browser.new_context(viewport={"width": 1280, "height": 900}, ignore_https_errors=True) as context:
        yield context


def test_a_member_works_under_the_prefix_in_a_browser(site, files, context):
    link = site.server.somviz("members", "add", "Remote")
    assert link.startswith(f"{site.root}open#")

    user = User(context, site, link)
    user.choose_files(files["sharp"], files["labels"])
    user.run(**{"Dimensions d": "2"})
    expect(user.page.locator("#status-text")).to_have_text("Finished", timeout=30_000)
    for title in ("Maps", "Dimensions", "Entropy"):
        user.go(title)
    user.page.reload()
    with user.page.expect_download() as download:
        user.page.get_by_role("link", name="csv", exact=True).first.click()
    assert "sharp" in download.value.path().read_text()
    (cookie,) = user.context.cookies()
    assert [cookie[name] for name in ("secure", "httpOnly", "sameSite", "path")] == [True, True, "Lax", "/somviz/"]

    user.go("Studies")
    assert user.faults == []  # which counts any request outside the prefix
    user.page.get_by_role("button", name="Sign out").click()
    expect(user.page.get_by_label("Key")).to_be_visible()
    assert (user.page.url, user.context.cookies()) == (site.root, [])


@pytest.mark.parametrize("form", ["open#{key}", "?key={key}"])
@pytest.mark.parametrize("kind", ["member", "viewer", "revoked"])
def test_a_key_leaves_the_address_and_reaches_no_log_or_referer(site, visit, context, kind, form):
    study = visit(site).upload("points.csv", POINTS)
    with UserStore(site.server.data).editing() as users:
        key = users.add_member(study) if kind == "member" else users.add_link(study, "")
        if kind == "revoked":
            users.forget_study(study)

    page, sent = context.new_page(), []
    page.on("request", lambda request: sent.append(request))
    page.goto(site.root + form.format(key=key))
    expect(
        page.get_by_text("does not open" if kind == "revoked" else "Studies", exact=kind != "revoked").first
    ).to_be_visible()
    page.evaluate("study => fetch(`last-${study}`)", study)
    address, later = page.url, [request.url for request in sent[1:]]
    referers = {request.header_value("referer") for request in list(sent)}
    assert address.startswith(site.root)
    assert [url for url in (address, *later) if key in url] == []
    assert referers - {None} == {site.root.removesuffix("somviz/")}
    until(lambda: site.logs().count(f"last-{study}") == 2)  # by nginx and by gunicorn
    assert key not in site.logs()


def test_links_made_on_the_page_and_redirects_keep_the_public_address(site, visit):
    owner = visit(site).visit()
    owner.set("member-name", "value", "Invited")
    owner.click("add-member")
    link = re.search(r"http\S+#[\w-]+", owner.text("member-link"))[0]
    assert link.startswith(f"{site.root}open#")
    assert "Signed in as Invited" in visit(site, link).visit().text()
    assert owner.session.get(site.root.rstrip("/")).url == site.root
    assert owner.session.get(f"{site.root}?key={KEY}&page=maps").url == f"{site.root}?page=maps"


def test_only_the_public_origin_may_write(site, visit):
    session, own = visit(site).session, site.root.removesuffix("/somviz/")
    origins = (own, "https://127.0.0.1:1")
    answers = [session.post(f"{site.root}upload", data=POINTS, headers={"Origin": origin}) for origin in origins]
    assert [answer.status_code for answer in answers] == [200, 403]


def test_a_large_upload_passes_and_a_strangers_is_refused_before_it_is_sent(site, visit):
    owner, content = visit(site), POINTS * 20_000
    study = owner.upload("points.csv", content)
    assert [path.read_bytes() == content for path in (site.server.data / study).glob("study.files/*")] == [True]

    trust = ssl.create_default_context(cafile=site.certificate)
    with closing(http.client.HTTPSConnection("127.0.0.1", site.port, timeout=10, context=trust)) as stranger:
        stranger.request("POST", "/somviz/upload", POINTS, {"Content-Length": str(4 * 10**9)})
        assert stranger.getresponse().status == 401
