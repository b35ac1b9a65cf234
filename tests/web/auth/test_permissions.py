"""Tries every route and callback that the app has, as people who must not get through.

The requests are found by reading a study's pages as its creator, so new pages, controls and routes are covered
without a word here. What counts is the outcome: which files were opened, what was answered and what changed.
"""

import json
import logging
import re
import sys
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import combinations
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from dash import Input, Output, State

from somviz.study.edits import change_settings
from somviz.web.auth import permissions
from somviz.web.auth.middleware import CALLBACKS
from somviz.web.url_state.selection import selection_in, without_selection
from somviz.web.workspace import workspace
from tests.hosting.visitor import Visitor, components_in, fits, id_of, request_for, text_of

# Words that only the study's files know. Its descriptors' and classes' names travel in requests, and so cannot serve.
SECRET = "Zanzibar"
STUDY_STORES = {"study", "view", "drawn", "launch"}
# What any member may do, since it makes a study of their own.
EVERY_MEMBERS = {'{"example":["MATCH"]}.title'}
_watchers = []
sys.addaudithook(lambda event, details: [watch(event, details) for watch in _watchers])


@dataclass(frozen=True)
class Attempt:
    target: str
    """The route's rule, or the callback's output."""
    method: str
    url: str
    body: str = ""
    concerns_a_study: bool = False


@dataclass
class Outcome:
    status: int = 0
    answer: bytes = b""
    opened: list = field(default_factory=list)
    asked: bool = False


def read_pages(creator, study):
    """The components of views that have every pair of a page's parameters between them, and the addresses in those."""
    waiting, seen, pages, urls = [{}, {"study": study, "page": "data"}], set(), [], set()
    while waiting:
        view = waiting.pop(0)
        # The filters count as one parameter, since downloads carry them all. Each holds one value or several.
        filters = frozenset((name, "," in value) for name, value in selection_in(view).items())
        pairs = {(view.get("page"), *pair) for pair in combinations([filters, "", *sorted(without_selection(view))], 2)}
        if pairs <= seen or view.get("study", study) != study:
            continue
        seen |= pairs
        creator.visit(**view)
        pages.append(json.loads(json.dumps(creator.shown)))
        for props in components_in(creator.layout):
            for url in (props.get(name) for name in ("href", "src", "action")):
                if isinstance(url, str) and url.startswith("?"):
                    waiting.append(dict(parse_qsl(url[1:])))
                elif isinstance(url, str) and not url.startswith(("data:", "http")):
                    urls.add(f"/{url}")
            if len(view) == 2 and isinstance(props.get("id"), dict) and (name := props["id"].get("view")):
                for index, value in enumerate(options_of(props)[:8]):  # a choice may bring other controls
                    chosen = json.dumps([value]) if isinstance(props.get("value"), list) else value
                    waiting.append(view | {name: chosen, f"option {index}": ""})
    return pages, urls


def options_of(props):
    options = props.get("data") if isinstance(props.get("data"), list) else []
    return [option.get("value") if isinstance(option, dict) else option for option in options]


def another_value(props, name):
    value = props.get(name)
    if name.startswith("n_"):
        return 1
    if isinstance(value, bool):
        return not value
    if name != "value":
        return value
    other = next((option for option in options_of(props) if option != value), "7")
    return [other] if isinstance(value, list) else other


def callback_attempts(callback, pages, study):
    dependencies = [id_of(one["id"]) for one in callback["inputs"] + callback["state"]]
    concerns_a_study = any(isinstance(one, str) and one in STUDY_STORES for one in dependencies)
    for listened in callback["inputs"]:
        pattern, name = id_of(listened["id"]), listened["property"]
        found = [(page, props["id"]) for page in pages for props in page.values() if fits(props["id"], pattern, {})]
        if not found:  # a control that none of these pages shows
            made_up = pattern if isinstance(pattern, str) else dict.fromkeys(pattern, study)
            found = [(pages[1] | {text_of(made_up): {"id": made_up}}, made_up)]
        seen = set()
        for page, trigger in found:
            view = page["view"]["data"]
            names_another_study = isinstance(trigger, dict) and trigger.get("delete", study) != study
            if (about := (text_of(trigger), view.get("page"))) not in seen and not names_another_study:
                seen.add(about)
                page = json.loads(json.dumps(page))
                page[text_of(trigger)][name] = another_value(page[text_of(trigger)], name)
                for props in page.values():
                    if props.get("placeholder") and not props.get("value") and "setting" not in props["id"]:
                        props["value"] = "7"
                page["launch"]["data"] = {"study": study, "job": "0"}
                body = json.dumps(request_for(callback, page, trigger, name))
                yield Attempt(callback["output"], "POST", CALLBACKS, body, concerns_a_study)


def route_attempts(server, urls, study):
    for rule in server.url_map.iter_rules():
        if rule.rule != CALLBACKS:
            paths = {re.sub(r"<[^>]+>", filler, rule.rule) for filler in (study, "0")}
            bare = {f"{path}?{urlencode({'study': study, 'name': 'a.csv'})}" for path in paths}
            adapter = server.url_map.bind("")
            linked = {url for url in urls if adapter.test(urlsplit(url).path) and _rule_of(adapter, url) is rule}
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                for url in sorted(bare | linked):
                    yield Attempt(rule.rule, method, url, "" if method == "GET" else "1,2\n3,4\n")


def _rule_of(adapter, url):
    return adapter.match(urlsplit(url).path, return_rule=True)[0]


class Walk:
    def __init__(self, server, creator, owner, study):
        self.server, self.creator, self.study = server, creator, study
        self.workspace = server.extensions["somviz"]
        self.folder = self.workspace.directory.folder / study
        self.pages, urls = read_pages(creator, study)
        self.pages.append(json.loads(json.dumps(owner.visit().shown)))  # for the controls that only the owner has
        self.attempts = [*route_attempts(server, urls, study), *self.on_callbacks(creator.callbacks)]

    def on_callbacks(self, callbacks):
        return [attempt for one in callbacks for attempt in callback_attempts(one, self.pages, self.study)]

    def send(self, client, attempt):
        outcome, right_to = Outcome(), permissions.Caller.right_to

        def watch(event, details):
            if event in ("open", "os.listdir", "os.scandir") and str(self.folder) in str(details[0]):
                outcome.opened.append(details[0])

        def asking(caller, study):
            outcome.asked |= study == self.study
            return right_to(caller, study)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(permissions.Caller, "right_to", asking)
            patch.setattr(sys.modules[__name__], "_watchers", [watch])
            sent = {"method": attempt.method, "data": attempt.body, "content_type": "application/json"}
            with client.open(attempt.url, **sent) as response:
                outcome.status, outcome.answer = response.status_code, response.data
        return outcome

    def state(self):
        files = {path: path.stat().st_mtime_ns for path in self.folder.rglob("*") if path.is_file()}
        jobs = self.workspace.jobs
        record = jobs.of_study(self.folder)
        return files, set(self.workspace.directory.ids()), self.workspace.users.read(), record and record.state

    def breaches(self, client, attempts, *, may_look):
        found, asked, before = set(), set(), self.state()
        for attempt in attempts:
            outcome = self.send(client, attempt)
            asked |= {attempt.target} if outcome.asked else set()
            if (after := self.state()) != before:
                found.add((attempt.target, "changed something"))
                before = after
            if not may_look and (outcome.opened or SECRET.encode() in outcome.answer):
                found.add((attempt.target, "read the study"))
        # Or it might have passed only because the made-up arguments stopped it early.
        return found | {(a.target, "never asked") for a in attempts if a.concerns_a_study and a.target not in asked}


@pytest.fixture(scope="module")
def people(server, key, files):
    workspace = server.extensions["somviz"]

    def signed_in(issue):
        with workspace.users.editing() as users:
            key = issue(users)
        return Visitor(server.test_client(), key)

    creator, other, guest = (
        signed_in(lambda users, name=name: users.add_member(name)) for name in ("Hal", "Oz", "Gus")
    )
    study, elsewhere = "", other.upload("mine.csv", files["sharp"].read_bytes())
    for name in ("sharp", "noise", "labels"):
        study = creator.upload(f"{files[name].name}&title={SECRET}", files[name].read_bytes(), study)
    workspace.directory.open(study).edit(lambda manifest: change_settings(manifest, sides=(4,), dims=(2,), hidden=4))
    workspace.directory.open(study).run(lambda share, step: None)
    with workspace.users.editing() as users:
        users.share(study, users.member_called("Gus"), "view")
    visitors = {
        "another member": other,
        "a viewer of another study": signed_in(lambda users: users.add_link(elsewhere, "")),
        "a viewer": signed_in(lambda users: users.add_link(study, "")),
        "a member who may view": guest,
    }
    walk = Walk(server, creator, Visitor(server.test_client(), key), study)
    yield walk, {name: visitor.session for name, visitor in visitors.items()}
    with workspace.users.editing() as users:
        for name in ("Hal", "Oz", "Gus"):
            users.remove_member(users.member_called(name))


@pytest.fixture(autouse=True)
def quiet(caplog):
    caplog.set_level(logging.CRITICAL)  # made-up arguments cause errors


def test_the_walk_reaches_every_route_and_callback_and_sees_what_the_creator_reads(server, people):
    walk, _ = people
    callbacks = {
        output for output, entry in server.extensions["somviz.dash"].callback_map.items() if "callback" in entry
    }
    rules = {rule.rule for rule in server.url_map.iter_rules()} - {CALLBACKS}
    tried = {attempt.target for attempt in walk.attempts}
    assert tried == callbacks | rules
    reads = [a for a in walk.attempts if a.target.startswith("..body.children") or "entropy.csv" in a.url]
    assert {target for target, _ in walk.breaches(walk.creator.session, reads[:4], may_look=False)} == {
        attempt.target for attempt in reads[:4]
    }


def test_a_stranger_is_refused_everywhere(people, stranger):
    walk, _ = people
    outcomes = [walk.send(stranger, attempt) for attempt in walk.attempts]
    assert {(outcome.status, len(outcome.opened)) for outcome in outcomes} == {(401, 0)}


@pytest.mark.parametrize("who", ["another member", "a viewer of another study"])
def test_an_outsider_reads_nothing_and_changes_nothing(people, who):
    walk, clients = people
    attempts = [a for a in walk.attempts if "viewer" in who or a.target not in EVERY_MEMBERS]
    assert walk.breaches(clients[who], attempts, may_look=False) == set()


def test_a_viewer_sees_every_page_and_download_and_changes_nothing(people):
    walk, clients = people
    assert walk.breaches(clients["a viewer"], walk.attempts, may_look=True) == set()
    viewer = Visitor(clients["a viewer"], "")
    for view in {page["view"]["data"].get("page"): page["view"]["data"] for page in walk.pages}.values():
        assert "cannot be shown" not in viewer.visit(**view).text(), view
    downloads = [a for a in walk.attempts if a.method == "GET" and ".csv?" in a.url]
    assert downloads
    assert {walk.send(clients["a viewer"], attempt).status for attempt in downloads} == {200}


def test_a_member_who_may_view_changes_nothing_not_even_a_running_job(people):
    walk, clients = people
    job = walk.workspace.jobs.admit(walk.folder)
    with walk.workspace.jobs.life(job.job):
        walk.workspace.jobs.claim(job.job)
        acts = [a for a in walk.attempts if a.method != "GET" and a.target not in EVERY_MEMBERS]
        assert walk.breaches(clients["a member who may view"], acts, may_look=True) == set()
        assert not walk.workspace.jobs.is_cancelled(job.job)
    walk.workspace.jobs.forget(walk.folder)


@contextmanager
def added(server, function):
    """The callback's entry, as the page would be told of it."""
    app = server.extensions["somviz.dash"]
    app.callback(Output("careless", "title"), Input("careless", "n_clicks"), State("study", "data"))(function)
    try:
        yield app._callback_list[-1]
    finally:
        app._callback_list.pop()
        del app.callback_map["careless.title"]


def counts_without_asking(_, study):
    return str(len(workspace().directory.open(study).manifest().files))


def asks_to_look_and_then_writes(_, study):
    (permissions.view_study(study).parts.folder / ".scribble").touch()


def fails_before_it_would_have_leaked(clicks, study):
    return clicks["points"] and counts_without_asking(clicks, study)


@pytest.mark.parametrize(
    ("careless", "who", "breach"),
    [
        (counts_without_asking, "another member", "read the study"),
        (asks_to_look_and_then_writes, "a viewer", "changed something"),
        (fails_before_it_would_have_leaked, "another member", "never asked"),
    ],
)
def test_the_walk_catches_a_careless_callback(server, people, careless, who, breach):
    walk, clients = people
    with added(server, careless) as entry:
        found = walk.breaches(clients[who], walk.on_callbacks([entry]), may_look=who == "a viewer")
    assert ("careless.title", breach) in found
