"""Each answer on data that was built to have it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import scale

import somviz

QUICK = {"dims": (), "sides": (4,)}


def said(analysis):
    """By their evidence, or by a word of the question where that may vary."""
    words = {"together": "set", "confused": "confusions"}
    return {
        next((key for word, key in words.items() if word in one.question), one.evidence): one
        for one in analysis.answers()
    }


@pytest.fixture(scope="module")
def analysis(views):
    return somviz.analyze(*views, dims=(1, 2), scale="standard")


@pytest.fixture(scope="module")
def halves():
    """Four classes. `left` cannot tell a from b nor c from d; `right` tells only that."""
    rng = np.random.default_rng(1)
    codes = np.repeat(np.arange(4), 60)
    left, right = rng.normal(size=(2, 240, 2)) + 8 * np.array([codes // 2, codes % 2])[..., None]
    return somviz.analyze({"left": left, "right": right}, np.array(list("abcd"))[codes], dims=(), sides=(4,))


def test_the_ranking_scores_singles_and_pairs_of_equal_variance(analysis, views):
    table = analysis.ranking().set_index("descriptors")
    sharp, noise = scale(views[0]["sharp"]), scale(views[0]["noise"])
    both = np.hstack([sharp / np.sqrt(5), noise / np.sqrt(3)])
    assert table["score"].is_monotonic_decreasing
    assert table["score"]["noise"] == pytest.approx(somviz.knn_accuracy(noise, views[1]))
    assert table["score"]["sharp+noise"] == pytest.approx(somviz.knn_accuracy(both, views[1]))
    assert table["verdict"][["sharp", "twin", "noise"]].tolist() == ["leader", "not distinguishable", "worse"]


def test_a_turned_copy_is_level_and_redundant_and_noise_is_neither(views):
    answers = said(somviz.analyze(*views, dims=(1, 2), scale="none"))
    assert answers["ranking"].headline == "sharp"
    assert "twin is not distinguishable" in answers["ranking"].text
    assert answers["set"].headline == "Not clearly"
    assert "sharp and twin say the same" in answers["redundancy"].text
    assert answers["dimensions"].headline == "2 of 5"
    assert answers["classes"].headline == "None"


def test_complementary_descriptors_make_a_better_pair(halves):
    answers = said(halves)
    assert answers["set"].headline in ("Yes: left + right", "Yes: right + left")
    assert answers["redundancy"].headline == "None"


def test_confusions_are_those_that_were_built_in(halves):
    table = halves.confusions()
    found = {(row["descriptor"], row["class"] + row["confused_with"]) for row in table.to_dict("records")}
    assert found == {("left", "ab"), ("left", "cd"), ("right", "ac"), ("right", "bd")}
    errors = 240 * (1 - halves.ranking().set_index("descriptors")["score"]["left"])
    assert table.query("descriptor == 'left'")["objects"].sum() == pytest.approx(errors)


def test_a_class_drawn_at_random_is_scattered_and_a_tiny_one_is_not_judged(views):
    labels = np.where(np.arange(240) % 6 == 0, "anywhere", views[1])
    labels[1] = "lonely"
    answer = said(somviz.analyze({"sharp": views[0]["sharp"]}, labels, dims=(), sides=(4,)))["classes"]
    assert answer.text.startswith("No descriptor holds anywhere together")
    assert "1 class is too small to judge" in answer.text


def test_noise_alone_has_no_winner_and_no_fewest_dimensions(views):
    answers = said(somviz.analyze({"noise": views[0]["noise"]}, views[1], dims=(1,), sides=(4,)))
    assert answers["ranking"].headline == "No better than chance"
    assert answers["ranking"].question.startswith("How well is")
    assert set(answers) == {"ranking"}


def test_without_labels_there_are_answers_of_other_kinds(views):
    answers = said(somviz.analyze(views[0], dims=(), sides=(4,)))
    assert "need labels" in answers["data"].text
    assert "seem to share one unit" in answers["scaling"].text
    assert "sharp and twin say the same" in answers["redundancy"].text


def test_only_the_best_eight_are_paired(views):
    rng = np.random.default_rng(0)
    many = {f"blur{index}": views[0]["sharp"] + rng.normal(scale=index + 1, size=(240, 5)) for index in range(10)}
    found = somviz.analyze(many, views[1], dims=(), sides=(4,))
    table = found.ranking()
    singles, pairs = table.query("size == 1"), table.query("size == 2")
    assert found.share_finished == 1
    assert len(pairs) == 28
    assert {*pairs["a"], *pairs["b"]} == set(singles["a"].head(8))


def test_groups_stop_near_copies_from_voting_for_each_other():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 6)
    data, labels = {"scan": rng.normal(size=(40, 8))[patient] + rng.normal(scale=0.01, size=(240, 8))}, patient % 2
    assert somviz.analyze(data, labels, group_copies=False, **QUICK).ranking()["score"][0] == 1
    apart = somviz.analyze(data, labels, groups=patient, dims=(8,), sides=(4,), held_out=True)
    assert said(apart)["ranking"].headline == "No better than chance"
    assert apart.curves()["accuracy"].max() < 0.75


@pytest.mark.parametrize("rows", [2, 3, 7])
@pytest.mark.parametrize("labels", [["a", "b"], ["a;b", "b", ""], list("abcdefg")])
def test_a_handful_of_rows_gives_sentences_without_gaps(views, rows, labels):
    data = {name: X[:rows] for name, X in views[0].items()}
    found = somviz.analyze(data, np.resize(labels, rows), dims=(1,), held_out=True, select=True)
    assert found.share_finished == 1
    assert found.answers()
    assert not [answer.text for answer in found.answers() if "nan" in answer.text]


def test_a_linear_model_that_has_another_leader_is_named():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    angles = rng.uniform(0, 7, 400)
    rings = (1 + y[:, None]) * np.c_[np.sin(angles), np.cos(angles)] + rng.normal(scale=0.1, size=(400, 2))
    text = said(somviz.analyze({"rings": rings, "slope": rng.normal(size=(400, 2)) + y[:, None]}, y, **QUICK))
    assert text["ranking"].headline == "rings"
    assert "A linear model disagrees: it puts slope clearly ahead" in text["ranking"].text


def test_a_signal_that_only_a_linear_model_finds_is_not_called_chance():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = rng.normal(size=(400, 40)) + 5 * rng.normal(size=(400, 10)) @ rng.normal(size=(10, 40))
    X[:, 0] += 3 * y
    assert said(somviz.analyze({"hidden": X}, y, **QUICK))["ranking"].headline == "hidden, by a linear model only"


def test_descriptors_that_are_useless_apart_win_together():
    a, b = np.random.default_rng(0).normal(size=(2, 300, 1))
    answers = said(somviz.analyze({"a": a, "b": b}, (a * b > 0).ravel(), **QUICK))
    assert answers["ranking"].headline == "None stands out"
    assert answers["set"].headline in ("Yes: a + b", "Yes: b + a")
    assert not {"classes", "confusions"} & set(answers)


def test_a_smaller_set_that_is_as_good_is_named():
    rng, y = np.random.default_rng(0), np.arange(800) % 4
    bits = {name: 3.6 * bit[:, None] + rng.normal(size=(800, 1)) for name, bit in (("high", y // 2), ("low", y % 2))}
    found = somviz.analyze(bits | {"hint": bits["low"] + rng.normal(scale=0.01, size=(800, 1))}, y, **QUICK)
    members = found.best_set().set_index("descriptor")
    kept = members.index[members["smaller_weight"].fillna(1) > 0]
    assert sorted(kept) in (["high", "low"], ["high", "hint"])
    assert ("are as good without the rest" in said(found)["set"].text) == (len(members) == 3)


def test_the_target_what_was_left_out_and_the_other_labellings_are_named(views, tmp_path):
    kinds = np.array(views[1], object)
    kinds[:6], kinds[6] = None, "typo"
    table = pd.DataFrame(views[0]["sharp"]).add_prefix("x").assign(species=kinds, site=np.resize(list("NSEW"), 240))
    table.to_csv(tmp_path / "trees.csv", index=False)
    answers = said(somviz.analyze(tmp_path / "trees.csv", labelling="species", **QUICK))
    assert answers["ranking"].question == "How well is “species” predicted?"
    for words in ("no class: 6 objects", "on their members: typo", "“site” could be the target"):
        assert words in answers["data"].text


def test_the_leaders_confusions_come_first():
    rng, y = np.random.default_rng(0), np.arange(600) % 3
    good, poor = rng.normal(size=(2, 600, 1)) + np.array([[0, 1.5, 20], [0, 9, 9]])[:, y, None]
    found = somviz.analyze({"poor": poor, "good": good}, np.array(list("abc"))[y], **QUICK)
    assert found.confusions()["descriptor"].tolist() == ["good", "poor"]
    assert said(found)["confusions"].headline == "a with b"


def test_few_groups_and_a_class_per_group_are_given_as_the_cause():
    y = np.arange(80) % 2
    data = {"apart": np.random.default_rng(0).normal(size=(80, 2)) + 9 * y[:, None]}
    assert "Only 2 groups" in somviz.analyze(data, y, groups=np.arange(80) // 40, **QUICK).answers()[0].text
    assert "in different groups" in somviz.analyze(data, y, groups=y, **QUICK).answers()[0].text
