import json

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import somviz
from tests.study.objects.shop import ABOUT, BLURRED, LABELS, SHARP, TRUTH

QUICK = {"dims": (), "sides": (4,)}
OLD, NEW = slice(240), slice(240, None)


def test_classes_and_confidence_are_those_of_scikit_learns_vote():
    study = somviz.analyze({"blurred": BLURRED[OLD]}, TRUTH[OLD], scale="none", **QUICK)
    placed = study.place({"blurred": BLURRED[NEW]})
    shares = KNeighborsClassifier().fit(BLURRED[OLD], TRUTH[OLD]).predict_proba(BLURRED[NEW])
    assert placed["confidence"].to_numpy() == pytest.approx(shares.max(axis=1))
    taken = pd.Index(["ash", "elm", "oak"]).get_indexer(placed["predicted"])
    assert shares[np.arange(60), taken] == pytest.approx(shares.max(axis=1))


def test_a_quantity_is_the_neighbours_mean():
    study = somviz.analyze({"sharp": SHARP[OLD]}, BLURRED["u"][OLD].to_numpy(), scale="none", **QUICK)
    expected = KNeighborsRegressor().fit(SHARP[OLD], BLURRED["u"][OLD]).predict(SHARP[NEW])
    placed = study.place({"sharp": SHARP[NEW]})
    assert placed["predicted"].to_numpy() == pytest.approx(expected)
    assert placed["confidence"].between(0, 1).all()


@pytest.mark.parametrize("scale", ["none", "standard", "robust", "unit", "rank"])
def test_strangers_are_flagged_under_any_scaling_and_without_labels(scale):
    study, new = somviz.analyze({"sharp": SHARP[OLD] + 10}, scale=scale, **QUICK), SHARP[NEW] + 10
    usual = study.place({"sharp": new})
    assert usual["unfamiliar"].sum() <= 3
    assert usual["predicted"].isna().all()
    for strange in (new * 1000, new / 1000, new.assign(root=new["root"] + 25)):
        placed = study.place({"sharp": strange})
        assert placed["unfamiliar"].all()
        assert "60 of 60 are marked unfamiliar" in placed.attrs["notes"][-1]


def test_without_the_whole_best_set_the_best_descriptor_given_predicts():
    study = somviz.analyze({"sharp": SHARP[OLD], "blurred": BLURRED[OLD]}, LABELS[OLD], **QUICK)
    assert study.place({"sharp": SHARP[NEW], "blurred": BLURRED[NEW]})["predicted"].tolist() == TRUTH[NEW].tolist()
    assert "The best set also needs" in study.place({"blurred": BLURRED[NEW]}).attrs["notes"][-1]


@pytest.mark.parametrize("rows", [1, 3, 40])
def test_new_files_are_read_with_the_studys_roles(tmp_path, rows):
    wide = SHARP.assign(batch=ABOUT["batch"], rings=np.arange(300) % 7 // 2, weight=ABOUT["weight"])
    wide = wide.assign(text=ABOUT["remark"], code=pd.factorize(TRUTH)[0], species=TRUTH)
    wide.to_csv(tmp_path / "trees.csv")
    roles = {"categories": ["batch"], "annotations": ["weight"], "labels": ["species"], "keywords": ["text"]}
    edits = json.dumps({"corrections": {"trees.csv": {"": roles}}})
    study = somviz.analyze(tmp_path / "trees.csv", edits=edits, **QUICK)
    assert "batch=late" in study.values("trees")["columns"]
    wide.drop(columns=["species", "code"])[:rows].to_csv(tmp_path / "new.csv")
    placed = study.place(tmp_path / "new.csv")
    pd.testing.assert_frame_equal(placed[study.units().columns], study.units()[:rows])
    assert placed["predicted"].tolist() == TRUTH[:rows].tolist()
    assert not any("maps do not have" in note for note in placed.attrs["notes"])


def test_a_table_about_the_new_objects_may_come_along(tmp_path):
    def saved(folder, rows):
        folder.mkdir()
        SHARP[rows].to_csv(folder / "sharp.csv")
        ABOUT.rename(columns={"remark": "text"}).assign(label=TRUTH)[rows].to_csv(folder / "meta.csv")
        return sorted(folder.iterdir())

    study = somviz.analyze(saved(tmp_path / "old", slice(None)), **QUICK)
    placed = study.place(saved(tmp_path / "new", slice(2)))
    pd.testing.assert_frame_equal(placed[study.units().columns], study.units()[:2])
