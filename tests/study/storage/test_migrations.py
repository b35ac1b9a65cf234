"""`format1.zip` holds studies that release 0.1.0 stored, each with the tables that it wrote. It is never made again."""

import io
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import somviz
from somviz.export.tables import csv_blocks
from somviz.study.edits import change_settings
from somviz.study.pictures.thumbnails import Thumbnails
from somviz.study.plan import TABLES
from somviz.study.query.selections import members_of


@pytest.fixture
def stored(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1].joinpath("format1.zip")) as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["tables", "pictures", "sampled"])
def test_a_study_opens_finished_with_every_table_as_it_was(stored, name):
    study = somviz.open_study(stored / name)
    assert study.share_finished == 1
    written = sorted((stored / name).glob("*.csv"))
    assert len(written) == 12
    for file in written:
        then = pd.read_csv(file)
        now = pd.read_csv(io.BytesIO(b"".join(csv_blocks(TABLES[file.name].read(study)))))
        pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-4)


def test_edits_and_selections_are_kept_and_it_can_run_on(stored):
    study = somviz.open_study(stored / "tables")
    assert study.descriptors == ["Size", "Size twin", "shape"]
    assert study.ids[members_of(study, "★ first")].tolist() == ["o0", "o1", "o2"]
    study.study.edit(lambda manifest: change_settings(manifest, k=3))
    study.study.run(lambda share, step: None)
    assert somviz.open_study(stored / "tables").units().equals(study.units())


def test_thumbnails_and_the_list_of_unreadable_pictures_are_kept(stored):
    study = somviz.open_study(stored / "pictures")
    assert Image.open(io.BytesIO(Thumbnails.of(study.study, study.manifest).jpeg(0))).size == (16, 16)
    assert "torn.png" in " ".join(study.notes)
