"""Objects and descriptors stay themselves while a study's files change."""

import io

import numpy as np
import pandas as pd
import pytest

from somviz.api import Analysis
from somviz.study import edits
from somviz.study.identity import numbers_of, rows_of
from somviz.study.query.selections import gone_from, members_of, save_selection
from somviz.study.study import Study
from tests.study.pictures.painted import PICTURES, pictures_shown, zipped

VALUES = np.random.default_rng(0).normal(size=(40, 3)).round(3)
TABLE = pd.DataFrame(VALUES, columns=list("xyz")).assign(id=[f"o{n}" for n in range(40)])


@pytest.fixture
def study(tmp_path):
    study = Study.create(tmp_path, "Changing")
    study.edit(lambda manifest: edits.change_settings(manifest, sides=(2,), dims=()))
    return study


def add(study, name, table):
    study.upload(name, [table.to_csv(index=False).encode()])
    return study.read()


def remove(study, index):
    study.edit(lambda manifest: edits.remove_file(manifest, edits.file_key(manifest.files[index])))
    return study.read()


def run(study):
    study.run(lambda share, step: None)
    return Analysis(study)


def test_a_selection_follows_its_pictures_when_a_table_renames_them(study):
    study.upload("scenes.zip", [zipped()])
    before = run(study)
    save_selection(before, "some", np.array([0, 7, 17]))
    chosen = {pictures_shown(before)[row] for row in (0, 7, 17)}
    names = [name.partition("/")[2] for name in reversed(PICTURES)]
    add(study, "labels.csv", pd.DataFrame({"file": names, "label": ["a", "b"] * 9}))
    after = run(study)
    assert sorted(after.ids) == sorted(names)
    assert {pictures_shown(after)[row] for row in members_of(after, "★ some")} == chosen


def test_objects_that_leave_are_named_and_get_their_numbers_back(study):
    add(study, "a.csv", TABLE)
    save_selection(first := run(study), "some", np.array([1, 2, 30]))
    numbers = numbers_of(first)
    add(study, "b.csv", TABLE.iloc[:1:-1].rename(columns={"x": "u", "y": "v", "z": "w"}))
    fewer = run(study)
    assert (fewer.ids[members_of(fewer, "★ some")].tolist(), gone_from(fewer, "★ some")) == (["o2", "o30"], ["o1"])
    remove(study, 1)
    assert numbers_of(run(study)).tolist() == numbers.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_rows_with_no_ids_are_known_by_their_values_and_new_ones_take_no_old_number(study, seed):
    def upload(values):
        np.save(file := io.BytesIO(), values)
        study.upload("a.npy", [file.getvalue()])

    upload(VALUES)
    numbers, kept = numbers_of(run(study)), np.random.default_rng(seed).permutation(40)[:30]
    remove(study, 0)
    upload(np.vstack([VALUES[:10] + 100, VALUES[kept]]))
    after = run(study)
    assert rows_of(after, numbers[kept])[0].tolist() == list(range(10, 40))
    assert not set(numbers_of(after)[:10]) & set(numbers)


def test_a_new_namesake_inherits_no_removal(study):
    add(study, "alpha.csv", TABLE)
    add(study, "alpha.csv", TABLE.assign(x=-TABLE["x"]))
    study.edit(lambda manifest: edits.use_descriptor(manifest, "alpha", used=False))
    assert list(remove(study, 0).studied) == ["alpha"]


def test_a_file_that_is_left_out_and_brought_back_keeps_its_edits(study):
    add(study, "a.csv", TABLE)
    add(study, "b.csv", TABLE.rename(columns={"x": "u", "y": "v", "z": "w"}))
    study.edit(lambda manifest: edits.add_twin(edits.rename_descriptor(manifest, "b", "Better"), "b", "unit"))
    before = study.edit(lambda manifest: edits.change_settings(manifest, scales={"b": "none"}))
    key = edits.file_key(before.files[1])
    study.edit(lambda manifest: edits.correct(manifest, key, "", "use", "none"))
    assert list(study.read().studied) == ["a"]
    study.edit(lambda manifest: edits.forget_corrections(manifest, key))
    assert study.read() == before


def test_a_clash_undoes_only_the_renaming_that_clashes(study):
    for name in "ab":
        add(study, f"{name}.csv", TABLE.rename(columns={"x": name}))
    for name, title in (("a", "First"), ("b", "c")):
        study.edit(lambda manifest, name=name, title=title: edits.rename_descriptor(manifest, name, title))
    assert list(add(study, "c.csv", TABLE.rename(columns={"x": "c"})).studied) == ["First", "b", "c"]


def test_ids_that_count_the_rows_are_followed_into_a_shuffled_file_of_new_values(study):
    numbered = TABLE.assign(id=np.arange(1, 41))
    add(study, "a.csv", numbered)
    save_selection(run(study), "some", np.array([1, 2, 30]))
    remove(study, 0)
    add(study, "a.csv", numbered.assign(x=-TABLE["x"]).sample(frac=1, random_state=0))
    after = run(study)
    assert set(after.ids[members_of(after, "★ some")]) == {"2", "3", "31"}
