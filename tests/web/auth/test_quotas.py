import gzip
import io
import shutil
from dataclasses import replace

import numpy as np
import pytest

from somviz.fileutils import folder_size
from somviz.jobs.machine import in_bytes
from somviz.jobs.manager import JobManager
from somviz.model import InputError
from somviz.study.edits import change_settings
from somviz.study.footprint import least_needed
from somviz.web.config import Limits, public_url
from tests.hosting.visitor import text_of


@pytest.fixture
def limit(server, monkeypatch):
    """Jobs are admitted here, but given no process."""
    workspace = server.extensions["somviz"]
    monkeypatch.setattr(JobManager, "call_job_fn", lambda *_: "")
    yield lambda **limits: monkeypatch.setattr(workspace, "limits", replace(workspace.limits, **limits))
    for study in workspace.directory.ids():
        workspace.jobs.forget(workspace.directory.folder / study)


def run(visitor, study, **settings):
    visitor.visit(study=study, page="data")
    for name, value in settings.items():
        visitor.set({"setting": name}, "value", value)
    visitor.click("run")
    return visitor.text("settings-error")


def test_uploads_count_against_the_studys_creator_and_deleting_makes_room(users, join, owner, limit):
    limit(disk=100_000)
    ada, bo, block = join("Ada"), join("Bo"), bytes(60_000)
    study = ada.upload("a.csv", block)
    with users.editing() as editing:
        editing.share(study, editing.member_called("Bo"), "change")
    for response in (ada.session.post("/upload?name=b.csv", data=block), ada.session.get("/upload?size=60000")):
        assert (response.status_code, "of the 100 kB that a member may use" in response.text) == (413, True)
    assert "Delete some to free 20." in response.text
    assert "The largest: “a.csv” (60." in response.text
    assert "more than all of the 100 kB" in bo.session.post(f"/upload?name=b.csv&study={study}", data=block).text
    assert "No file was added" in bo.session.get("/upload?size=60000&total=120000").text
    assert bo.upload("b.csv", block)
    assert owner.post("/upload?name=b.csv", data=block * 3).status_code == 200
    ada.visit().click({"delete": study})
    assert ada.upload("b.csv", block)


def test_an_upload_stops_when_another_takes_its_room(server, join, limit):
    limit(disk=80e6)
    ada = join("Ada")
    other = server.extensions["somviz"].directory.open(ada.upload("a.csv", b"1,2\n"))

    class Overtaken(io.BytesIO):
        def readinto(self, buffer):
            with (other.files / "other").open("wb") as file:
                file.truncate(50 * 10**6)
            return super().readinto(buffer)

    response = ada.session.post("/upload?name=b.csv", input_stream=Overtaken(bytes(70 * 10**6)))
    assert response.status_code == 413
    assert ada.visit().text().count("?study=") == 1


def test_a_run_that_cannot_fit_is_refused_before_it_starts(server, join, files, limit):
    ada, workspace = join("Ada"), server.extensions["somviz"]
    study = ada.upload("sharp.csv", files["sharp"].read_bytes())
    limit(memory=4e6)
    assert "“sharp” needs at least 5.25 MB of memory, and a job may use 4 MB" in run(ada, study, sides="512")
    limit(memory=1e9, disk=4e6)
    assert "of the 4 MB that a member may use" in run(ada, study)
    assert workspace.jobs.of_study(workspace.directory.folder / study) is None

    limit(jobs=1, seconds=60)
    assert run(ada, study, sides="4") == ""
    allowed = workspace.jobs.of_study(workspace.directory.folder / study).allowance
    assert (allowed.memory, allowed.seconds, allowed.gives_way) == (1e9, 60, True)
    assert "may have 1 running or waiting" in run(ada, ada.upload("sharp.csv", files["sharp"].read_bytes()))


@pytest.fixture
def most_used(server, monkeypatch):
    """The most that the data folder has grown, scratch files included, measured before anything is deleted."""
    folder, remove = server.extensions["somviz"].directory.folder, shutil.rmtree
    before, sizes = folder_size(folder), []

    def measure_and_remove(*arguments, **options):
        sizes.append(folder_size(folder))
        remove(*arguments, **options)

    monkeypatch.setattr(shutil, "rmtree", measure_and_remove)
    return lambda: max(sizes) - before


@pytest.mark.parametrize("quota", [100_000, 500_000], ids=["unpacked", "stored"])
def test_a_reading_stops_short_of_the_quota_and_goes_on_once_there_is_room(server, join, limit, most_used, quota):
    limit(disk=quota)
    ada, rows = join("Ada"), "".join(f"{n % 7},{n % 5},{n % 3}.5,{n % 11}.5,{n % 13}.5\n" for n in range(15_000))
    study = ada.upload("rows.csv.gz", gzip.compress(rows.encode()))
    size = server.extensions["somviz"].directory.size(study)
    assert "no room for what the files hold: it passes the" in ada.visit(study=study, page="data").text()
    assert "Remove this file" in ada.text()
    assert most_used() < quota
    assert server.extensions["somviz"].directory.size(study) == size
    limit(disk=1e7)
    assert "15,000 objects" in ada.visit(study=study, page="data").text()


def test_a_refused_one_click_run_leaves_no_draft(server, join, files, limit):
    ada = join("Ada")
    study = server.extensions["somviz"].directory.open(study_id := ada.upload("a.csv", files["sharp"].read_bytes()))
    study.run(lambda share, step: None)
    before, button = study.manifest(), {"extra": "seeds", "of": ""}
    limit(disk=1000)
    ada.visit(study=study_id, page="summary").shown[text_of(button)] = {"id": button}
    ada.click(button)
    assert "that a member may use" in ada.notices[0]
    assert study.manifest() == before


def test_the_disk_that_a_run_is_said_to_need_is_a_close_lower_bound(study_of):
    study = study_of("sharp", "noise")
    study.edit(lambda manifest: change_settings(manifest, sides=(4, 64), dims=()))
    needed = least_needed(study).disk
    study.run(lambda share, step: None)
    used = sum(path.stat().st_size for path in study.parts.folder.glob("maps-*/*"))
    assert used / 3 < needed <= used
    assert least_needed(study).disk == 0


@pytest.mark.parametrize("text", ["20 GB", "0", "-1", "nan", "inf"])
def test_a_limit_that_is_no_number_is_named(monkeypatch, text):
    monkeypatch.setenv("SOMVIZ_DISK_GB", text)
    with pytest.raises(InputError, match="SOMVIZ_DISK_GB"):
        Limits.of_members()


def test_the_public_address_is_tidied_or_refused(monkeypatch):
    monkeypatch.setenv("SOMVIZ_URL", "https://Lab.example.org/somviz")
    assert public_url() == "https://lab.example.org/somviz/"
    monkeypatch.setenv("SOMVIZ_URL", "lab.example.org/somviz")
    with pytest.raises(InputError, match="SOMVIZ_URL"):
        public_url()


def test_sizes_are_worded():
    sizes = np.array([0, 1500, 999_900, 2e10, 3.456e12])
    assert list(map(in_bytes, sizes)) == ["0 kB", "1.5 kB", "1000 kB", "20 GB", "3.46 TB"]
