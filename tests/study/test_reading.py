"""The choices that change how a study's data is read."""

import shlex

import numpy as np
import pandas as pd
import pytest

import somviz
from somviz.cli import main
from somviz.export.command import command_line
from somviz.model import InputError
from somviz.study import edits
from somviz.study.results import Results
from somviz.study.study import Study

RNG = np.random.default_rng(0)
IDS = pd.Index([f"o{n}" for n in range(60)], name="id")
KINDS = np.array(["ash", "elm", "oak"] * 20)
WHOLE = pd.DataFrame(RNG.normal(size=(60, 3)), IDS).add_prefix("a")
SHORT = pd.DataFrame(RNG.normal(size=(40, 3)), IDS[:40]).add_prefix("b")
ABOUT = pd.DataFrame({"depth": RNG.random(60), "mass": RNG.random(60)}, IDS)
QUICK = {"dims": (), "sides": (2,)}


@pytest.fixture
def study(tmp_path):
    return Study.create(tmp_path / "study", "study")


def upload(study, name, table):
    study.upload(name, [table.to_csv().encode()])
    return study.read()


def test_a_removed_descriptor_keeps_out_no_object(study):
    upload(study, "short.csv", SHORT)
    assert upload(study, "whole.csv", WHOLE.assign(label=KINDS)).collection.objects == 40
    assert not study.edit(lambda manifest: edits.use_descriptor(manifest, "whole", False)).unread
    study.edit(lambda manifest: edits.use_descriptor(manifest, "whole", True))
    for used, objects in ((False, 60), (True, 40)):
        study.edit(lambda manifest, used=used: edits.use_descriptor(manifest, "short", used))
        manifest = study.read()
        assert (manifest.collection.objects, len(manifest.descriptors), len(manifest.studied)) == (objects, 2, 1 + used)
        assert Results(study).ids.tolist() == list(IDS[:objects])


def test_nor_does_one_that_is_removed_from_arrays():
    found = somviz.analyze({"whole": WHOLE, "short": SHORT}, edits='{"removed": ["short"]}', **QUICK)
    np.testing.assert_array_equal(found.values("whole")["values"], WHOLE)


def test_a_new_version_takes_the_place_and_the_corrections_of_the_old(study):
    (old,) = upload(study, "a.csv", WHOLE).files
    study.edit(lambda manifest: edits.correct(manifest, edits.file_key(old), "", "ignored", ["a0"]))
    upload(study, "b.csv", ABOUT)
    new = upload(study, "a.csv", -WHOLE).files[-1]
    study.edit(lambda manifest: edits.replace_namesakes(manifest, edits.file_key(new)))
    assert [one.name for one in study.read().descriptors] == ["a", "b"]
    np.testing.assert_array_equal(Results(study).values("a")["values"], -WHOLE[["a1", "a2"]])


def test_guessed_groups_hold_only_for_the_labellings_that_they_suit(study):
    manifest = upload(study, "t.csv", WHOLE.assign(label=KINDS, donor=np.arange(60) // 6 + 1))
    assert (manifest.groups.name, manifest.groups.count) == ("donor", 10)
    assert edits.change_settings(manifest, labelling="donor").groups is None


@pytest.mark.parametrize("as_files", [False, True])
@pytest.mark.parametrize("as_frame", [False, True])
def test_annotations_are_named_outright(tmp_path, as_files, as_frame):
    WHOLE.to_csv(tmp_path / "whole.csv")
    ABOUT[::-1].to_csv(tmp_path / "extra.csv")
    data = tmp_path / "whole.csv" if as_files else {"whole": WHOLE}
    found = somviz.analyze(data, annotations=ABOUT[::-1] if as_frame else tmp_path / "extra.csv", **QUICK)
    assert list(found.manifest.studied) == ["whole"]
    np.testing.assert_allclose(found.object_table()[["depth", "mass"]], ABOUT)


def test_the_repeat_command_keeps_the_annotations_and_the_kind_of_target(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WHOLE.assign(target=np.arange(60) % 4).to_csv("whole.csv")
    ABOUT.to_csv("extra.csv")
    first = somviz.analyze("whole.csv", annotations="extra.csv", target="quantity", out="first", **QUICK)
    main(shlex.split(command_line(first, powershell=False).replace("\\\n", ""))[1:])
    again = somviz.open_study("first-again")
    assert (set(again.ranking().measure), list(again.manifest.studied)) == ({"r2"}, ["whole"])
    assert "depth" in again.object_table()


@pytest.mark.parametrize(("labels", "cause"), [(KINDS, "not a column of numbers"), (None, "no labels")])
def test_only_numbers_can_be_a_quantity(labels, cause):
    with pytest.raises(InputError, match=cause):
        somviz.analyze({"a": WHOLE.to_numpy()}, labels, target="quantity")


def test_new_rows_get_the_categories_that_are_features(tmp_path):
    table = WHOLE.assign(soil=["clay", "sand", "peat", "sand"] * 15, label=KINDS)
    table.to_csv(tmp_path / "t.csv", index=False)
    table[:2].to_csv(tmp_path / "new.csv", index=False)
    changes = '{"corrections": {"t.csv": {"": {"categories": ["soil"]}}}}'
    found = somviz.analyze(tmp_path / "t.csv", edits=changes, dims=(), sides=(6,))
    assert found.place(tmp_path / "new.csv")["t@6"].tolist() == found.units()["t@6"][:2].tolist()
