"""Chromium against the real server. Any console error, outside request or traceback fails the test."""

import base64
from contextlib import ExitStack, closing
from functools import cache, cached_property

import pytest
from playwright.sync_api import expect

from somviz.fileutils import discard
from somviz.jobs.records import Records
from somviz.study.directory import StudyDirectory
from somviz.web.auth.users import PRIVATE, UserStore
from tests.hosting.servers import KEY, SERVE, Server

expect.set_options(timeout=40_000)


class User:
    """One browser, and the things that people do in it."""

    def __init__(self, context, server, link=None):
        self.context, self.server, self.faults = context, server, []
        self.agrees, self.questions = True, []
        self.listeners = {
            "console": lambda message: message.type == "error" and self.faults.append(message.text),
            "weberror": lambda error: self.faults.append(str(error.error)),
            "request": self._check_request,
        }
        for event, listener in self.listeners.items():
            context.on(event, listener)
        if link:
            self.page = self.open(link)

    @cached_property
    def page(self):
        """The owner's tab. It opens on Studies, unless the test begins with a `visit`."""
        return self.open(f"{self.server.root}?key={KEY}")

    def visit(self, query):
        if "page" in vars(self):
            self.page.goto(f"{self.server.root}?study={query}")
        else:
            self.page = self.open(f"{self.server.root}?key={KEY}&study={query}")
        self.settle()
        return self.page

    def _check_request(self, request):
        if not request.url.startswith((self.server.root, "data:", "blob:")):
            self.faults.append(request.url)

    def _answer(self, dialog):
        self.questions.append(dialog.message)
        (dialog.accept if self.agrees else dialog.dismiss)()

    def open(self, url):
        page = self.context.new_page()
        page.on("dialog", self._answer)
        page.goto(url)
        return page

    def drop(self, *paths):
        files = [[path.name, base64.b64encode(path.read_bytes()).decode()] for path in paths]
        transfer = self.page.evaluate_handle(
            """files => files.reduce((transfer, [name, text]) => {
                transfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
                return transfer;
            }, new DataTransfer())""",
            files,
        )
        self.settle()
        self.page.locator("main").dispatch_event("drop", {"dataTransfer": transfer})

    def choose_files(self, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.page.locator("[data-drop]").click()
        chooser.value.set_files(paths)

    def go(self, title):
        self.page.locator("nav").get_by_role("link", name=title, exact=True).click()
        expect(self.page.locator("nav [aria-current=page]")).to_have_text(title)
        self.settle()

    def settle(self):
        expect(self.page.locator("#body:not([data-dash-is-loading=true]) > *").first).to_be_visible()

    def pick(self, label, option):
        self.page.get_by_role("textbox", name=label).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def run(self, **settings):
        if settings:
            self.page.locator(".form > details > summary").click()
        for name, value in settings.items():
            self.page.get_by_role("textbox", name=name).fill(value)
        self.page.locator("#run").click()
        expect(self.page.locator("h1")).to_have_text("Summary")

    def wait_until_finished(self):
        # A first run compiles the kernels.
        expect(self.page.locator("#status-text")).to_have_text("Finished", timeout=120_000)


@pytest.fixture(scope="session")
def server_by(tmp_path_factory):
    """The server that a command starts. It is started once, since that takes longer than most tests."""
    with ExitStack() as stack:
        yield cache(lambda command: stack.enter_context(Server(tmp_path_factory.mktemp("server"), command)))


@pytest.fixture(scope="module")
def server(request, server_by):
    """With no study and no member."""
    server = server_by(getattr(request, "param", SERVE))
    yield server
    directory = StudyDirectory(server.data)
    with closing(Records(server.data / PRIVATE / "jobs")) as jobs:
        for folder in (directory.folder / study for study in directory.ids()):
            jobs.stop(folder)
            jobs.forget(folder)
            discard(folder)
    discard(UserStore(server.data).path)


@pytest.fixture
def user(profile, server):
    """With nothing left from earlier tests but cached scripts."""
    server.log.write_text("")
    user = User(profile, server)
    yield user
    blank, *tabs = profile.pages
    for tab in tabs:
        tab.close()
    for event, listener in user.listeners.items():
        profile.remove_listener(event, listener)
    profile.set_offline(False)
    profile.clear_cookies()
    devtools = profile.new_cdp_session(blank)
    devtools.send("Storage.clearDataForOrigin", {"origin": server.root.rstrip("/"), "storageTypes": "local_storage"})
    devtools.detach()
    assert user.faults == []
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def open_browser(profile):
    """Another person's, at a link of theirs."""
    users = []

    def open_at(server, link, **options):
        context = profile.browser.new_context(**{"viewport": profile.pages[0].viewport_size} | options)
        users.append(User(context, server, link))
        return users[-1]

    yield open_at
    for user in users:
        user.context.close()
