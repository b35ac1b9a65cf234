import numpy as np
import pandas as pd
import pytest

import somviz
from somviz import InputError


@pytest.fixture(scope="module")
def study(views):
    ids = [f"tree{n}" for n in range(240)]
    tables = {name: pd.DataFrame(views[0][name], ids) for name in ("sharp", "noise")}
    return somviz.analyze(tables, views[1], sides=(4, 8), dims=())


def test_scores_are_the_sums_of_the_convolved_marks(study):
    like, unlike, expected = ["tree3", "tree40"], ["tree100", "tree200", "tree201"], 0
    for name, units in study.units().set_index("id").items():
        side = int(name.split("@")[1])
        marks = sum(
            sign * np.bincount(units[ids], minlength=side**2) / len(ids) for sign, ids in ((1, like), (-1, unlike))
        )
        field = somviz.convolve(marks.reshape(side, side), study.class_map("sharp", side).radius)
        expected += units.map(pd.Series(field.ravel()))
    expected = expected.drop(like + unlike)
    found = study.search(like, unlike, count=30)
    np.testing.assert_allclose(found["score"], expected.nlargest(30))
    np.testing.assert_allclose(found["score"], expected[found["id"]])
    assert found["classes"].tolist() == [["ash", "elm", "oak"][int(name[4:]) // 80] for name in found["id"]]


def test_an_example_given_twice_counts_once(study):
    pd.testing.assert_frame_equal(study.search(["tree3", "tree90", "tree3"]), study.search(["tree3", "tree90"]))


def test_a_new_object_needs_only_some_of_the_descriptors(study, views):
    assert set(study.search(new={"sharp": views[0]["sharp"][100]})["classes"]) == {"elm"}


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({}, "at least one example"),
        ({"like": "bush"}, 'No object has the id "bush".*"tree0"'),
        ({"like": "tree1", "unlike": ["tree2", "tree1"]}, '"tree1" is marked both'),
        ({"like": "tree1", "count": -1}, "at least 1"),
    ],
)
def test_a_search_that_makes_no_sense_is_refused(study, asked, cause):
    with pytest.raises(InputError, match=cause):
        study.search(**asked)
