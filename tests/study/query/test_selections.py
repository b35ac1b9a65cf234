import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.measure import points_in_poly

import somviz
from somviz.api import Analysis
from somviz.compute.som.lattice import Lattice
from somviz.study.edits import add_twin
from somviz.study.plan import STEPS
from somviz.study.query.layers import dominant_classes
from somviz.study.query.selections import class_counts, in_region, listing, members_of, save_selection, units_inside
from somviz.study.storage.collection import INPUT_KINDS


@pytest.fixture(scope="module")
def analysis(views):
    return somviz.analyze(*views, dims=(), seeds=3)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6), corners=st.integers(3, 12), side=st.integers(8, 40))
def test_an_outline_holds_the_units_that_scikit_image_finds_in_it(seed, corners, side):
    outline = np.random.default_rng(seed).random((corners, 2))
    rows, columns = np.indices((side, side)).reshape(2, -1)
    expected = points_in_poly((np.column_stack([columns, rows]) + 0.5) / side, outline)
    found = units_inside(outline, Lattice((side, side)))
    assert found.tolist() == expected.tolist() if expected.any() else found.sum() == 1


def test_a_click_selects_the_objects_of_one_unit(analysis, views):
    objects = in_region(analysis, "sharp", 4, np.array([[0.9, 0.1]]))
    assert objects.tolist() == np.flatnonzero(analysis.units()["sharp@4"] == 3).tolist() != []
    assert listing(analysis, objects)["classes"].tolist() == views[1][objects].tolist()


def test_overlapping_classes_are_all_listed_and_counted(views):
    found = somviz.analyze({"noise": views[0]["noise"][:4]}, ["sky;sea", "", "sea", "sky"], dims=())
    table = listing(found, np.array([2, 1, 0]))
    assert [sorted(classes.split("; ")) for classes in table["classes"]] == [["sea"], [""], ["sea", "sky"]]
    assert class_counts(found, np.array([0, 1, 2])).to_dict() == {"sea": 2, "sky": 1}


def test_the_dominant_class_is_the_commonest_on_its_unit(analysis, views):
    counts = pd.crosstab(analysis.units()["noise@16"], views[1])
    winners, shares = dominant_classes(analysis.labelling, analysis.units_on("noise", 16), analysis.lattice(16))
    assert np.flatnonzero(winners >= 0).tolist() == counts.index.tolist()
    assert counts.to_numpy()[np.arange(len(counts)), winners[counts.index]].tolist() == counts.max(axis=1).tolist()
    assert shares[counts.index] == pytest.approx(counts.max(axis=1) / counts.sum(axis=1))


def test_a_saved_selection_follows_its_ids_and_is_never_ranked(views, tmp_path):
    table = pd.DataFrame(views[0]["sharp"], [f"tree {index}" for index in range(240)])
    first = somviz.analyze({"sharp": table}, views[1], out=tmp_path, dims=())
    name = save_selection(first, "mine", np.array([0, 5, 200]))
    with pytest.raises(somviz.InputError, match="already"):
        save_selection(first, "mine", np.array([1]))
    later = somviz.analyze({"sharp": table[3:]}, views[1][3:], out=tmp_path, dims=())
    assert later.ids[members_of(later, name)].tolist() == ["tree 5", "tree 200"]
    assert later.class_map("sharp", 4, name).count == 2
    assert set(later.class_scores()["class"]) == {"ash", "elm", "oak"}


def test_the_spread_is_that_of_studies_with_the_next_seeds(analysis, views):
    studies = [somviz.analyze(*views, dims=(), seed=seed).entropy()["convolved"] for seed in range(3)]
    assert analysis.entropy()["convolved_spread"].to_numpy() == pytest.approx(np.std(studies, axis=0, ddof=1))
    assert analysis.entropy()["convolved_spread"].max() > 0


def test_a_twin_is_the_descriptor_under_its_own_scaling(study_of, views):
    study = study_of("sharp", "labels")
    study.edit(lambda manifest: add_twin(manifest, "sharp", "unit"))
    study.run(lambda share, step: None)
    alone = somviz.analyze({"sharp": views[0]["sharp"]}, scale="unit", dims=()).units()
    assert Analysis(study).units()["sharp (unit rows)@16"].tolist() == alone["sharp@16"].tolist()


def test_saving_a_selection_loses_no_result(views):
    study = somviz.analyze({"sharp": views[0]["sharp"]}, views[1], sides=(4,), dims=(1,), select=True)
    save_selection(study, "some", np.arange(3))
    assert somviz.open_study(study.study.folder).share_finished == 1


def test_no_step_is_named_like_an_input_which_would_be_cleared_away_with_old_inputs():
    assert [step.id for step in STEPS if f"{step.id}-" in INPUT_KINDS] == []
