"""Data with no signal but a leak must score as noise, and ordinary data must lose nothing to the guards."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_iris, load_wine

import somviz

QUICK = {"sides": (2,), "dims": ()}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def scores(found):
    return found.ranking().set_index("descriptors")["score"]


def said(found):
    return " ".join(answer.text for answer in found.answers() if answer.evidence == "leakage")


@pytest.mark.parametrize(("copies", "columns", "shake"), [(4, 3, 0), (2, 10, 0.02), (6, 100, 0.1)])
def test_copies_do_not_vote_for_each_other_unless_the_user_says_so(rng, copies, columns, shake):
    X = np.repeat(rng.normal(size=(120, columns)), copies, axis=0) + shake * rng.normal(size=(120 * copies, columns))
    y = np.repeat(np.arange(120) % 3, copies)
    found, undone = (somviz.analyze({"noise": X}, y, group_copies=on, k=1, **QUICK) for on in (True, False))
    assert scores(found)["noise"] < 0.48
    assert found.leakage()["unguarded"].item() == scores(undone)["noise"] == 1
    assert f"{len(X)} objects have a copy" in said(found)
    assert said(undone) == ""


def test_a_few_rounded_columns_hold_no_copies_however_large_their_values(rng):
    X, y = rng.normal(size=(400, 2)).round(2), np.arange(400) % 2
    X[1::40] = X[3::40]
    assert somviz.analyze({"X": X, "huge": 1e200 * X}, y, scale="none", **QUICK).leakage().empty


def test_copies_in_one_descriptor_are_kept_apart_in_all(rng):
    y = np.repeat(np.arange(100) % 2, 4)
    exact = np.repeat(rng.normal(size=(100, 8)), 4, axis=0)
    loose = np.repeat(rng.normal(size=(100, 8)), 4, axis=0) + 0.4 * rng.normal(size=(400, 8))
    assert scores(somviz.analyze({"exact": exact, "loose": loose}, y, **QUICK))["loose"] < 0.65


@pytest.mark.parametrize("kind", ["iris", "wine", "yes or no", "one-hot", "tiny classes"])
def test_ordinary_data_loses_nothing_to_the_guards(rng, kind):
    answers, tiny = rng.integers(2, size=(600, 7)), np.repeat(np.arange(60), 3)
    X, y = {
        "iris": load_iris(return_X_y=True),
        "wine": load_wine(return_X_y=True),
        "yes or no": (answers[:, :3], answers[:, 0] ^ answers[:, 1]),
        "one-hot": (np.c_[answers, 1 - answers], answers[:, 0] ^ answers[:, 1] ^ answers[:, 2]),
        "tiny classes": (30 * rng.normal(size=(60, 20))[tiny] + rng.normal(size=(180, 20)), tiny),
    }[kind]
    found, undone = (somviz.analyze({"X": X}, y, group_copies=on, drop_leaks=on, **QUICK) for on in (True, False))
    assert scores(found)["X"] >= scores(undone)["X"] - 0.007
    assert set(found.leakage()["kind"]) <= {"copies"}


@pytest.mark.parametrize("kind", ["classes", "one-hot", "row number"])
def test_a_leaked_column_is_shown_and_does_not_compete(rng, kind):
    y = np.repeat(np.arange(3), 100)
    leak = {"classes": np.c_[[7.5, -1, 3]][y], "one-hot": np.eye(3)[y], "row number": np.c_[3 * np.arange(300) + 10]}
    X = np.c_[rng.normal(size=(300, 3)), leak[kind]]
    found = somviz.analyze({"noise": X}, y, **QUICK)
    assert scores(found)["noise"] < 0.45
    assert set(found.leakage()["kind"]) == {kind}
    assert found.leakage()["unguarded"].min() > 0.95
    assert found.object_table()["noise: column 4"].tolist() == X[:, 3].tolist()
    assert found.place({"noise": X})["noise@2"].tolist() == found.units()["noise@2"].tolist()
    assert "“column 4” of noise" in said(found)


def test_a_restated_quantity_does_not_compete(rng):
    price = rng.lognormal(size=200)
    table = pd.DataFrame(rng.normal(size=(200, 3)), columns=list("abc")).assign(logged=np.log(price).round(4))
    found = somviz.analyze({"table": table}, price, **QUICK)
    assert (found.leakage()["column"].item(), scores(found)["table"] < 0.1) == ("logged", True)


def test_a_trait_of_one_class_and_a_studys_last_column_stay(rng):
    y = np.arange(120) % 4
    found = somviz.analyze({"X": np.c_[y == 0, y == 2, rng.normal(size=(120, 8))]}, y, **QUICK)
    assert found.leakage().empty
    found = somviz.analyze({"X": np.c_[y * 1.0]}, y, **QUICK)
    assert scores(found)["X"] == 1
    assert any("only restates the target" in note for note in found.notes)


def test_a_descriptor_that_is_only_the_target_leaves_the_ranking(rng):
    y = np.arange(120) % 4
    found = somviz.analyze({"code": np.c_[y * 1.0], "noise": rng.normal(size=(120, 3))}, y, **QUICK)
    assert list(scores(found).index) == ["noise"]
    assert "code would score 100" in said(found)


@pytest.mark.parametrize("kind", ["classes", "one-hot", "quantity"])
def test_missing_cells_do_not_hide_a_leak(rng, kind):
    y = rng.normal(size=120) if kind == "quantity" else np.arange(120) % 3
    leak = np.eye(3)[y] if kind == "one-hot" else np.c_[2.0 * y]
    leak[::10] = np.nan
    found = somviz.analyze({"noise": np.c_[rng.normal(size=(120, 3)), leak]}, y, **QUICK)
    assert found.leakage()["kind"].tolist() == [kind] * leak.shape[1]


def test_a_row_number_is_found_in_a_shuffled_split_and_a_whole_measurement_stays(rng):
    kept = rng.permutation(300)[:150]
    weight = 100_000 * (kept // 100) + rng.choice(50_000, 150, replace=False)
    found = somviz.analyze({"X": np.c_[kept, weight, rng.normal(size=150)]}, kept // 100, **QUICK)
    assert found.leakage()[["column", "kind"]].to_numpy().tolist() == [["column 1", "row number"]]


@pytest.mark.parametrize("kind", ["overlapping", "quantity"])
def test_a_class_that_lies_apart_is_no_clump_of_copies_whatever_the_target(rng, kind):
    level = np.arange(100) % 5
    X = 30 * rng.normal(size=(5, 20))[level] + rng.normal(size=(100, 20))
    y = np.c_[np.eye(5)[level], level < 3] > 0 if kind == "overlapping" else level + rng.uniform(0, 0.01, 100)
    assert scores(somviz.analyze({"X": X}, y, **QUICK))["X"] > 0.99


@pytest.mark.parametrize("form", [np.float32, csr_array])
def test_overlapping_classes_are_leaked_only_by_a_column_for_each(rng, form):
    y, noise = rng.random((120, 3)) < 0.4, rng.normal(size=(120, 4))
    found = somviz.analyze({"all": form(np.c_[noise, y]), "some": form(np.c_[noise, y[:, :2]])}, y, **QUICK)
    assert found.leakage()["descriptor"].tolist() == ["all"] * 3
    assert scores(found)["all"] < 0.5


def test_a_questionnaire_holds_no_copies_though_rounding_left_negative_zeros(rng):
    answers = np.clip(np.round(0.6 * rng.normal(size=(240, 9))), 0, 2)
    assert np.signbit(answers).any()
    assert somviz.analyze({"answers": answers}, np.arange(240) % 3, **QUICK).leakage().empty


def test_a_twin_has_no_leak_though_its_original_is_removed(rng):
    y, edits = np.arange(120) % 3, '{"twins": {"X": ["standard"]}, "removed": ["X"]}'
    found = somviz.analyze({"X": np.c_[rng.normal(size=(120, 3)), y]}, y, edits=edits, **QUICK)
    leak = found.leakage().iloc[0]
    assert (leak["descriptor"], leak["score"] < 0.5 < 0.9 < leak["unguarded"]) == ("X (standardised)", True)
