"""Each answer on data that was built to have it."""

import numpy as np
import pytest
from sklearn.preprocessing import scale

import somviz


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
    assert answers["redundancy"].headline == "sharp + twin"
    assert answers["dimensions"].headline.startswith("1 by")
    assert answers["classes"].headline == "None"


def test_complementary_descriptors_make_a_better_pair(halves):
    answers = said(halves)
    assert answers["set"].headline in ("Yes: left + right", "Yes: right + left")
    assert answers["redundancy"].headline == "None clearly"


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


def test_without_labels_nothing_is_called_redundant(views):
    answers = said(somviz.analyze(views[0], dims=(), sides=(4,)))
    assert "need labels" in answers["data"].text
    assert answers["redundancy"].headline == "Most alike: sharp and twin"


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
    assert somviz.analyze(data, labels, dims=(), sides=(4,)).ranking()["score"][0] == 1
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
