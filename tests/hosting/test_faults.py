"""What goes wrong around a real server, and what its users then see."""

import json
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from somviz.fileutils import DRAFT
from somviz.study.storage.manifest import FORMAT
from somviz.study.study import Study
from tests.hosting.servers import GUNICORN, SERVE, Server, until
from tests.hosting.studies import POINTS, run, start_long_job

pytestmark = pytest.mark.usefixtures("kernels")


@pytest.fixture(scope="module", params=[SERVE, GUNICORN], ids=["serve", "gunicorn"])
def server(request, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("faults"), request.param) as server:
        yield server
    assert drafts(server.data) == []
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def owner(server, visit):
    return visit(server)


def drafts(folder):
    return list(folder.rglob(f"{DRAFT}*"))


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def finished_maps(folder):
    return {path: path.stat().st_ino for path in folder.glob("study.parts/maps-*/*")}


def job_of(server):
    (job,) = server.jobs()
    return job


@contextmanager
def half_an_upload(server, visitor, study):
    cookies = "; ".join(f"{name}={value}" for name, value in visitor.session.cookies.items())
    head = f"POST /upload?name=half.csv&study={study} HTTP/1.1\r\nHost: x\r\nCookie: {cookies}\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"{head}Content-Length: {4 << 20}\r\n\r\n".encode() + bytes(2 << 20))
        until(lambda: any(draft.stat().st_size for draft in server.data.glob(f"*/study.files/{DRAFT}*")))
        yield


def resumes(visitor, folder, maps):
    """With fewer curves, to be quick."""
    visitor.visit(study=folder.name, page="data")
    visitor.set({"setting": "dims"}, "value", "1")
    visitor.set({"setting": "hidden"}, "value", "4")
    assert "interrupted" in visitor.status()
    visitor.click("resume")
    until(lambda: visitor.status() == "Finished")
    assert maps
    assert finished_maps(folder) == maps
    assert drafts(folder) == []


def test_a_killed_job_is_reported_swept_up_and_resumed(server, owner):
    folder = server.data / start_long_job(owner)
    job, maps = job_of(server), finished_maps(folder)
    assert job.nice() == server.processes()[0].nice()  # nobody shares this server yet
    (folder / f"study.parts/{DRAFT}{job.pid}-0").mkdir()
    job.kill()
    until(lambda: "The run was interrupted" in owner.status() and not drafts(folder))
    resumes(owner, folder, maps)


def test_a_server_killed_during_a_job_and_a_write_loses_nothing(server, owner):
    other = owner.upload("points.csv", POINTS)
    before = {path: content for path, (_, content) in contents(server.data / other).items()}
    folder = server.data / start_long_job(owner)
    maps = finished_maps(folder)
    with half_an_upload(server, owner, other):
        for process in server.processes():
            if "somviz.jobs.worker" not in process.cmdline():  # those must end by themselves
                process.kill()
        server.process.wait()
    until(lambda: not server.processes())
    left = drafts(server.data)
    assert any(other in draft.parts for draft in left)

    server.start()
    assert not any(draft.exists() for draft in left)
    assert {path: content for path, (_, content) in contents(server.data / other).items()} == before
    assert "Stopped" in owner.visit().text()
    resumes(owner, folder, maps)


def test_a_server_stopped_during_a_job_leaves_nothing_behind(server, owner):
    folder = server.data / start_long_job(owner)
    maps = finished_maps(folder)
    server.stop()
    left = drafts(server.data / ".somviz")
    server.start()
    assert left == []
    resumes(owner, folder, maps)


def in_studies(server):
    """Unlike a glob, os.walk survives a folder that the server deletes meanwhile."""
    walked = (step for study in server.data.glob("[!.]*") for step in os.walk(study))
    return {Path(parent, name) for parent, folders, files in walked for name in (*folders, *files)}


@pytest.mark.parametrize("into_a_new_study", [False, True])
def test_an_upload_that_is_cut_off_leaves_nothing(server, owner, into_a_new_study):
    study = owner.upload("points.csv", POINTS)
    before = in_studies(server)
    with half_an_upload(server, owner, "" if into_a_new_study else study):
        assert in_studies(server) > before
    until(lambda: in_studies(server) == before)
    assert "half.csv" not in owner.visit(study=study, page="data").text()


def test_a_study_is_cancelled_and_then_deleted_while_it_runs(server, visit):
    member = visit(server, server.somviz("members", "add", "Runner"))
    folder = server.data / start_long_job(member)
    job, maps = job_of(server), finished_maps(folder)
    assert job.nice() == 19
    member.click("cancel")
    until(lambda: "The run was cancelled" in member.status() and not job.is_running())
    assert finished_maps(folder) == maps

    member.click("resume")
    until(lambda: "d = " in member.status())
    job = job_of(server)
    member.visit().click({"delete": folder.name})
    until(lambda: not job.is_running())
    assert (member.notices, folder.exists(), list(server.data.glob(f"{DRAFT}*"))) == ([], False, [])
    assert "may have been deleted" in member.visit(study=folder.name, page="maps").text()


DAMAGE = {
    "half a manifest": lambda study: (study.folder / "study.json").write_text('{"format": 1, "na'),
    "a manifest of another shape": lambda study: (study.folder / "study.json").write_text("[1]"),
    "no manifest": lambda study: (study.folder / "study.json").unlink(),
    "a manifest of other bytes": lambda study: (study.folder / "study.json").write_bytes(bytes(range(255, 0, -1))),
    "no parts": lambda study: shutil.rmtree(study.parts.folder),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_study_is_listed_as_such_among_good_ones_and_can_be_deleted(server, owner, damage):
    good, bad = owner.upload("good.csv", POINTS), owner.upload("bad.csv", POINTS)
    damage(Study(server.data / bad))
    listing = owner.visit().text()
    assert listing.count("Cannot be opened") == 1
    assert f"study={good}" in listing
    assert [path.read_bytes() for path in (server.data / bad).glob("study.files/*")] == [POINTS]
    owner.click({"delete": bad})
    assert "Cannot be opened" not in owner.text()
    assert not (server.data / bad).exists()


@pytest.mark.parametrize("kept", [0, 20, -1])
def test_a_result_that_is_cut_short_is_named(server, owner, kept):
    run(owner, study := owner.upload("points.csv", POINTS), dims="none")
    until(lambda: owner.status() == "Finished")
    for path in finished_maps(server.data / study):
        path.write_bytes(path.read_bytes()[:kept])
    assert "is damaged. Restore" in owner.visit(study=study, page="maps").text()
    assert "is damaged. Restore" in owner.session.get(f"{server.root}download/units.csv?study={study}").text


def test_a_study_of_a_newer_format_is_refused_untouched(server, owner):
    folder = server.data / owner.upload("points.csv", POINTS)
    owner.visit(study=folder.name, page="data")
    manifest = folder / "study.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": FORMAT + 1}))
    before = contents(folder)

    owner.click("run")
    assert "Upgrade somviz" in owner.text()
    assert "Upgrade somviz" in owner.session.post(f"{owner.root}upload?study={folder.name}", data=POINTS).text
    assert "Upgrade somviz" in owner.visit(study=folder.name, page="data").text()
    owner.visit().click({"delete": folder.name})
    assert "Upgrade somviz" in owner.notices[-1]
    assert contents(folder) == before
    shutil.rmtree(folder)


def test_two_people_change_one_study_at_once_and_every_change_is_kept(server, owner, visit):
    colleague, study = visit(server), owner.upload("points.csv", POINTS)
    for person in (owner, colleague):
        person.visit(study=study, page="data")

    def add_files(person, prefix):
        for index in range(8):
            person.upload(f"{prefix}{index}.csv", POINTS, study)

    with ThreadPoolExecutor() as pool:
        work = [pool.submit(add_files, owner, "a"), pool.submit(add_files, colleague, "b")]
    assert [done.result() for done in work] == [None, None]
    owner.set({"setting": "seed"}, "value", "7")
    owner.set({"setting": "name"}, "value", "Ours")
    for k in ("3", "5"):  # and back to what the page was drawn with
        colleague.set({"setting": "k"}, "value", k)
        assert Study(server.data / study).manifest().settings.k == int(k)
    colleague.set({"title-of": "points"}, "value", "Corners")  # on a page drawn before any of this

    manifest = Study(server.data / study).manifest()
    assert (len(manifest.files), manifest.settings.seed, manifest.renamed) == (17, 7, {"points": "Corners"})
    assert manifest.name == "Ours"


def test_a_full_disk_refuses_clearly_loses_nothing_and_can_be_cleared(tmp_path, visit, need):
    unshare = ["unshare", "--map-root-user", "--mount"]
    need(
        shutil.which("unshare") and subprocess.run([*unshare, "true"], check=False).returncode == 0,
        "A full disk is not tested: that needs Linux with user namespaces, to mount a small one.",
    )
    (tmp_path / "data").mkdir()
    mount = 'mount -t tmpfs -o size=40m none "$SOMVIZ_DATA" && exec "$@"'
    with Server(tmp_path, wrapper=[*unshare, "sh", "-c", mount, "sh"]) as server:
        data, owner = Path(f"/proc/{server.process.pid}/root{server.data}"), visit(server)
        spare = owner.upload("spare.csv", POINTS * 5000)
        folder = data / start_long_job(owner)
        maps, (job,) = finished_maps(folder), psutil.Process(server.process.pid).children()

        def fill():
            with pytest.raises(OSError, match="No space left"), (data / "filler").open("ab", buffering=0) as file:  # noqa: PT012
                for _ in range(1000):  # more than the small disk holds, and harmless on any other
                    file.write(bytes(1 << 16))

        until(lambda: fill() or not job.is_running())
        fill()
        assert "disk is full" in owner.status()
        manifest = (folder / "study.json").read_bytes()
        owner.set({"setting": "seed"}, "value", "7")
        owner.click("resume")
        refused = owner.session.post(f"{owner.root}upload?name=more.csv", data=POINTS)
        assert ["disk is full" in message for message in (*owner.notices, refused.text)] == [True] * 3
        assert ((folder / "study.json").read_bytes(), finished_maps(folder), drafts(folder)) == (manifest, maps, [])

        owner.visit().click({"delete": spare})
        assert (len(owner.notices), (data / spare).exists()) == (2, False)
        (data / "filler").unlink()
        owner.visit(study=folder.name, page="data").set({"setting": "dims"}, "value", "none")
        owner.click("run")
        until(lambda: owner.status() == "Finished")
