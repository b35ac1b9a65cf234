import zipfile
from pathlib import Path

import numpy as np
import pytest

from somviz.fileutils import discard
from somviz.study.query.selections import save_selection
from somviz.study.results import Results
from somviz.study.storage.manifest import MANIFEST
from somviz.web.layout import PAGES
from tests.hosting.visitor import Visitor, components_in


@pytest.fixture
def old_study(server, tmp_path):
    """The study `old`, as release 0.1.0 stored it."""
    directory = server.extensions["somviz"].directory
    with zipfile.ZipFile(Path(__file__).parents[1] / "study/format1.zip") as archive:
        archive.extractall(tmp_path)
    (tmp_path / "tables").rename(directory.folder / "old")
    yield directory.open("old")
    discard(directory.folder / "old")


@pytest.fixture
def visitor(server, key):
    return Visitor(server.test_client(), key)


def test_every_page_shows_an_earlier_releases_study_and_one_says_so(visitor, old_study):
    before, said = (old_study.folder / MANIFEST).read_bytes(), []
    for page in PAGES:
        assert "cannot be shown" not in visitor.visit(study="old", page=page).text(), page
        said += [page] * visitor.text("main").count("whose methods have since changed")
    assert (said, visitor.notices, (old_study.folder / MANIFEST).read_bytes()) == (["summary"], [], before)


def test_a_refresh_brings_the_choices_up_to_date(visitor, old_study):
    assert "★ Mine" not in visitor.visit(study="old", page="maps", layer="class").text("heading")
    save_selection(Results(old_study), "Mine", np.arange(3))
    visitor.set("stale", "data", "now")
    assert "★ Mine" in visitor.text("heading")


def test_no_export_that_is_offered_is_empty(visitor, old_study):
    links = [props.get("href", "") for props in components_in(visitor.visit(study="old", page="export").layout)]
    tables = [link for link in links if link and ".csv?" in link]
    assert len(tables) >= 12
    assert [link for link in tables if len(visitor.session.get(link).text.splitlines()) < 2] == []
