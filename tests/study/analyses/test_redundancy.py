from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

import somviz
from somviz.compute.imbalance import containment
from somviz.study.summary import redundancy

QUICK = {"sides": (2,), "dims": ()}


def contained(found):
    return {(pair.a, pair.b): pair.contained for pair in found.redundancy().itertuples() if pair.redundant}


@pytest.mark.parametrize("seed", range(3))
def test_the_imbalance_is_twice_the_mean_rank_over_the_number_of_objects(seed):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=(500, 4))
    b = a[:, :2] + seed * rng.normal(size=(500, 2))
    far = np.diag(np.full(500, np.inf))
    ranks = rankdata(cdist(b, b) + far, axis=1)[np.arange(500), (cdist(a, a) + far).argmin(axis=1)]
    assert containment([[a], [b]], np.arange(500))[0][0, 1] == pytest.approx(2 * (ranks.mean() - 1) / 500, rel=0.04)


@pytest.mark.parametrize("labelled", [True, False])
def test_disguised_copies_are_the_same_and_an_independent_descriptor_is_not(labelled):
    rng, y = np.random.default_rng(0), np.arange(400) % 3
    X, other = 0.4 * rng.normal(size=(2, 3, 24))[:, y] + rng.normal(size=(2, 400, 24))
    copies = {"pca": PCA().fit_transform(X), "int8": np.round(X * 25), "shaken": X + 0.1 * rng.normal(size=X.shape)}
    found = somviz.analyze({"X": X, **copies, "other": other}, y if labelled else None, **QUICK)
    assert {pair[1]: held for pair, held in contained(found).items() if pair[0] == "X"} == dict.fromkeys(copies, "both")
    assert not any("other" in pair for pair in contained(found))
    advice = next(answer.text for answer in found.answers() if answer.evidence == "redundancy").partition("drop")[2]
    assert sum(name in advice for name in ("X", *copies)) == 3


def test_a_table_holds_some_of_its_columns_unless_they_do_clearly_better_alone():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = rng.normal(size=(400, 60))
    X[:, 0] += 3 * y
    data = {"all": X, "few": X[:, :2]}
    assert contained(somviz.analyze(data, **QUICK)) == {("all", "few"): "few"}
    assert contained(somviz.analyze(data, y, scale="standard", **QUICK)) == {}


def test_neither_copies_nor_ties_make_unrelated_descriptors_alike():
    rng = np.random.default_rng(0)
    repeated = {name: np.repeat(rng.normal(size=(100, 10)), 3, axis=0) for name in "ab"}
    rare = {name: (rng.random((300, 2)) < 0.03) * 1.0 for name in "cd"}
    assert contained(somviz.analyze(repeated | rare, **QUICK)) == {}


def test_all_that_one_table_holds_is_said_in_one_clause():
    X = np.random.default_rng(0).normal(size=(200, 12))
    found = somviz.analyze({"all": X, "left": X[:, :3], "right": X[:, -3:]}, **QUICK)
    text = next(answer.text for answer in found.answers() if answer.evidence == "redundancy")
    assert text.startswith(("all holds left and right.", "all holds right and left."))


def test_of_those_that_say_the_same_only_the_two_that_other_answers_name_must_stay():
    singles = pd.DataFrame({"a": list("abc"), "linear": [0.82, 0.85, 0.84], "linear_p": [np.nan, 1e-9, 1e-7]})
    findings = SimpleNamespace(singles=singles, leader=next(singles.itertuples()), results=None)
    with patch.object(redundancy, "winning_set", return_value={"descriptor": []}):
        assert redundancy._recommended(findings, []) == {"a", "b"}


def test_the_leader_is_never_what_the_user_is_told_to_drop():
    rng, y = np.random.default_rng(0), np.arange(200) % 3
    X = rng.normal(size=(200, 12)) + 2 * np.eye(12)[y]
    found = somviz.analyze({"all": X, "few": X[:, :3]}, y, **QUICK)
    assert (found.ranking().query("verdict == 'leader'")["a"].item(), contained(found)) == (
        "few",
        {("all", "few"): "few"},
    )
    assert "None can go" in next(answer.text for answer in found.answers() if answer.evidence == "redundancy")


def test_a_coarse_copy_that_is_clearly_worse_is_held_and_not_the_same():
    X, y = (part[:400] for part in load_digits(return_X_y=True))
    found = somviz.analyze({"grey": X, "binary": X > 8}, y, **QUICK)
    assert found.ranking().set_index("descriptors")["verdict"]["binary"] == "worse"
    assert contained(found) == {("grey", "binary"): "binary"}
