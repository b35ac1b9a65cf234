"""Release 0.1.0 stored the studies in `format1.zip` and the server's folder in `format1-data.zip`.

Each comes with the tables that it wrote. Neither is ever made again.
"""

import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import somviz
from somviz.export.archive import archive_blocks, import_study
from somviz.export.report import report_blocks
from somviz.export.tables import csv_blocks
from somviz.settings import Settings
from somviz.study.directory import StudyDirectory
from somviz.study.edits import change_settings, rename_study
from somviz.study.pictures.thumbnails import Thumbnails
from somviz.study.plan import TABLES, outdated_note
from somviz.study.query.selections import members_of
from somviz.study.study import Study
from somviz.web.auth.keys import digest_of, token_of
from somviz.web.auth.users import UserStore

NAMES = ["tables", "pictures", "sampled", "hosted pictures", "hosted defaults", "hosted sampled"]


@pytest.fixture
def stored(tmp_path):
    for name, folder in (("format1.zip", tmp_path), ("format1-data.zip", tmp_path / "hosted")):
        with zipfile.ZipFile(Path(__file__).parents[1] / name) as archive:
            archive.extractall(folder)
    return tmp_path


def about(stored):
    return json.loads((stored / "hosted/about.json").read_bytes())


def folders(stored, name):
    """The study's folder, and that of its tables."""
    if " " not in name:
        return stored / name, stored / name
    name = name.split()[1]
    return stored / "hosted/data" / about(stored)["studies"][name], stored / "hosted/tables" / name


def assert_as_it_was(study, tables):
    assert study.share_finished == 1
    written = sorted(tables.glob("*.csv"))
    assert len(written) == 12
    for file in written:
        then = pd.read_csv(file)
        now = pd.read_csv(io.BytesIO(b"".join(csv_blocks(TABLES[file.name].read(study)))))
        pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_a_study_opens_finished_with_every_table_as_it_was_and_is_left_untouched(stored, name):
    folder, tables = folders(stored, name)
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    study = somviz.open_study(folder)
    assert_as_it_was(study, tables)
    assert all(isinstance(table.read(study), pd.DataFrame) for table in TABLES.values())
    assert study.answers()
    assert not study.draft.has_changes
    assert sum("somviz 0.1.0" in note for note in study.notes) == 1
    assert b"Made with somviz 0.1.0" in b"".join(report_blocks(study))
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


@pytest.mark.parametrize("name", ["tables", "hosted defaults"])
def test_its_tables_outlast_an_edit_and_an_export(stored, name):
    folder, tables = folders(stored, name)
    (zipped := stored / "study.zip").write_bytes(b"".join(archive_blocks(somviz.open_study(folder))))
    import_study(zipped, Study.create(stored / "imported", "Imported"))
    Study(folder).edit(lambda manifest: change_settings(rename_study(manifest, "Renamed"), k=2))
    for changed in (folder, stored / "imported"):
        written = json.loads((changed / "study.json").read_bytes())
        assert (written["format"], written["run"]["tables"][:7]) == (2, "tables-")
        assert_as_it_was(somviz.open_study(changed), tables)


def test_a_run_takes_todays_defaults_and_gives_what_a_new_study_would(stored):
    study = Study(folders(stored, "hosted defaults")[0])
    assert study.manifest().settings == Settings()
    new = Study.create(stored / "new", "New")
    for file in study.manifest().files:
        new.upload(file.name, [(study.files / file.digest).read_bytes()])
    for one in (study, new):
        one.edit(lambda manifest: change_settings(manifest, dims=()))
        one.run(lambda share, step: None)
    updated, fresh = somviz.open_study(study.folder), somviz.open_study(new.folder)
    assert outdated_note(updated.run) is None
    for table in TABLES.values():
        pd.testing.assert_frame_equal(table.read(updated), table.read(fresh))


def test_edits_selections_and_chosen_settings_are_kept_through_a_run(stored):
    study = Study(stored / "tables")
    assert (study.manifest().settings.seeds, study.manifest().settings.lattices) == (2, (20, 4, 3, 2))
    for _ in range(2):
        found = somviz.open_study(study.folder)
        assert found.descriptors == ["Size", "Size twin", "shape"]
        assert found.ids[members_of(found, "★ first")].tolist() == ["o0", "o1", "o2"]
        study.run(lambda share, step: None)


def test_an_unfinished_study_shows_what_it_had(stored):
    study = Study(stored / "tables")
    study.parts.discard({key for key in study.parts.saved() if key.startswith(("point-", "pair_score-"))})
    found = somviz.open_study(study.folder)
    assert 0 < found.share_finished < 1
    assert set(found.ranking()["descriptors"]) == {"Size", "Size twin", "shape"}


def test_thumbnails_and_the_list_of_unreadable_pictures_are_kept(stored):
    study = somviz.open_study(stored / "pictures")
    assert Image.open(io.BytesIO(Thumbnails.of(study.study, study.manifest).jpeg(0))).size == (16, 16)
    assert "torn.png" in " ".join(study.notes)


def test_members_shares_and_links_are_kept(stored):
    users, ids, keys = UserStore(stored / "hosted/data").read(), about(stored)["studies"], about(stored)["keys"]
    opens = {name: users.keys[digest_of(token_of(key))] for name, key in keys.items()}
    assert sorted(StudyDirectory(stored / "hosted/data").ids()) == sorted(ids.values())
    assert users.studies_of(opens["Member A"].member) == [ids["pictures"]]
    assert users.shares[ids["defaults"]] == {opens["Member B"].member: "view"}
    assert (opens["owner"].member, opens["link"].study) == ("owner", ids["pictures"])
