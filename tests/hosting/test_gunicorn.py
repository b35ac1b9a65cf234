"""Several workers act as one server. Each step is put to a chosen worker, by pausing the others."""

import re
from contextlib import contextmanager

import psutil
import pytest

from somviz.fileutils import DRAFT
from somviz.web.auth.users import UserStore
from tests.hosting.servers import GUNICORN, SERVE, Server, new_session, until
from tests.hosting.studies import POINTS, queue_long_job, run, start_long_job, waves

pytestmark = pytest.mark.usefixtures("kernels")

WORKERS = 3
COMMAND = f"{GUNICORN} --workers {WORKERS} --access-logfile -"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("gunicorn"), COMMAND, {"SOMVIZ_JOBS": "2"}) as server:
        until(lambda: len(workers_of(server)) == WORKERS)
        until(lambda: len(list(server.data.glob(f".somviz/{DRAFT}*"))) == WORKERS)  # each makes one as it starts
        yield server
    assert "Traceback" not in server.log.read_text()
    assert list(server.data.rglob(f"{DRAFT}*")) == []


def workers_of(server):
    return sorted(psutil.Process(server.process.pid).children(), key=lambda worker: worker.pid)


@contextmanager
def only(server, index):
    others = workers_of(server)
    worker = others.pop(index)
    try:
        for other in others:
            other.suspend()
        until(lambda: all(other.status() == psutil.STATUS_STOPPED for other in others))
        yield worker
    finally:
        for other in others:
            other.resume()


def from_each(server, ask):
    answers = []
    for index in range(WORKERS):
        with only(server, index):
            answers.append(ask())
    return answers


def answer_to(visitor, path="_dash-layout"):
    return visitor.session.get(visitor.root + path)


def test_a_job_started_on_one_worker_is_watched_cancelled_and_resumed_on_others(server, visit):
    owner = visit(server)
    with only(server, 0) as first:
        study = start_long_job(owner)
    (job,) = server.jobs()
    assert job.parent() == first
    assert from_each(server, lambda: "d = " in owner.status()) == [True] * WORKERS

    with only(server, 1):
        owner.click("resume")
        assert (owner.notices, server.jobs()) == (["This study is already running."], [job])
        owner.click("cancel")
        until(lambda: not server.jobs())
    assert from_each(server, lambda: "The run was cancelled" in owner.status()) == [True] * WORKERS

    with only(server, 2):
        run(owner, study, dims="none")
        until(lambda: owner.status() == "Finished")
    assert from_each(server, owner.status) == ["Finished"] * WORKERS


def test_the_slots_and_a_members_limit_count_the_jobs_of_every_worker(server, visit):
    owner, member = visit(server), visit(server, server.somviz("members", "add", "Busy"))
    studies = []
    for index in (0, 1):
        with only(server, index):
            studies.append(start_long_job(member))
    with only(server, 2):
        run(member, member.upload("points.csv", POINTS))
        assert "may have 2 running or waiting" in member.text("settings-error")
        waiting = queue_long_job(owner)
        until(lambda: owner.status() == "Waiting for another study to finish")
        member.visit().click({"delete": studies[0]})
        until(lambda: "d = " in owner.status())
    for study in (studies[1], waiting):
        owner.visit().click({"delete": study})
    until(lambda: not server.jobs())


def test_a_key_revoked_on_one_worker_or_the_command_line_ends_at_once_on_all(server, visit):
    owner = visit(server).visit()
    with only(server, 0):
        owner.set("member-name", "value", "Leaver")
        owner.click("add-member")
    with only(server, 1):
        member = visit(server, link := re.search(r"http\S+/open#[\w-]+", owner.text("member-link"))[0])
    assert from_each(server, lambda: answer_to(member).status_code) == [200] * WORKERS

    renewed = visit(server, server.somviz("key", "Leaver"))
    assert (
        from_each(server, lambda: [answer_to(one).status_code for one in (member, renewed)]) == [[401, 200]] * WORKERS
    )
    with only(server, 2):
        owner.click({"dismiss": UserStore(server.data).read().member_called("Leaver")})
    assert from_each(server, lambda: answer_to(renewed).status_code) == [401] * WORKERS

    key = link.partition("#")[2]
    answer_to(member, f"?key={key}&page=last")
    until(lambda: '"GET /" 401' in server.log.read_text())
    assert key not in server.log.read_text()


def test_gunicorn_gives_the_tables_that_serve_gives(server, visit, tmp_path):
    def tables(visitor):
        study = visitor.upload("waves.npy", waves(200, 6))
        visitor.upload("labels.txt", b"ash\noak\n" * 100, study)
        run(visitor, study, dims="none")
        until(lambda: visitor.status() == "Finished")
        return [answer_to(visitor, f"download/{name}.csv?study={study}").text for name in ("units", "entropy")]

    with Server(tmp_path, SERVE) as local:
        expected = tables(visit(local))
    assert len(expected[0].splitlines()) == 201
    assert tables(visit(server)) == expected


def test_a_killed_worker_takes_only_its_own_job_along(server, visit):
    unlucky, lucky = visit(server), visit(server)
    with only(server, 0) as worker:
        study = start_long_job(unlucky)
    with only(server, 1):
        other = start_long_job(lucky)
    worker.kill()
    until(lambda: not worker.is_running() and len(workers_of(server)) == WORKERS)
    until(lambda: "The run was interrupted" in unlucky.status())
    assert ("d = " in lucky.status(), len(server.jobs())) == (True, 1)
    run(unlucky, study, dims="none")
    until(lambda: unlucky.status() == "Finished")
    lucky.visit().click({"delete": other})
    until(lambda: not server.jobs())


def test_a_first_start_says_how_to_get_in_and_logs_no_key(tmp_path, visit):
    with Server(tmp_path, GUNICORN, {"SOMVIZ_KEY": ""}) as server, new_session() as stranger:
        assert "somviz key" in stranger.get(server.root).text
        assert stranger.post(f"{server.root}open", data={"key": ""}).status_code == 401
        advice = re.search(r"run: somviz (key --data \S+)\n", server.log.read_text())[1]
        link = server.somviz(*advice.split())
        owner = visit(server, link)
        assert "Signed in as the owner" in owner.visit().text()
    assert link.partition("#")[2] not in server.log.read_text()

    server.log.write_text("")
    with server:
        assert "Signed in as the owner" in owner.visit().text()
    assert "somviz key" not in server.log.read_text()
