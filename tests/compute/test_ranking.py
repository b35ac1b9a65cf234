from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from somviz.compute.knn import score_features
from somviz.compute.ranking import by_class, difference, holm, interval, p_value, standard_error
from tests.compute.small_studies import labels_and_groups

TRIALS = 300
KEYWORDS = np.random.default_rng(1).random((200, 4)) < 0.2
# The labels of the independent draws, the gap between classes, and how many near copies each draw gives.
WORLDS = {
    "chance": (np.arange(200) % 2, 0, 1),
    "two classes": (np.arange(200) % 2, 1.5, 1),
    "nearly perfect": (np.arange(200) % 2, 3.5, 1),
    "ten classes": (np.arange(300) % 10, 2, 1),
    "twenty objects": (np.arange(20) % 2, 2, 1),
    "keywords": (KEYWORDS, 1.5, 1),
    "thirty groups": (np.arange(30) % 2, 1.5, 8),
    "six groups": (np.arange(6) % 2, 2, 30),
    "keywords in groups": (KEYWORDS[:40], 1.5, 5),
}


@pytest.fixture(scope="module")
def draw(labelled):
    def score(rng, labels, gap, copies=1):
        centres = labels if labels.ndim == 2 else np.eye(labels.max() + 1)[labels]
        groups = np.repeat(np.arange(len(labels)), copies)
        X = (gap * centres + rng.normal(size=centres.shape))[groups]
        X += (copies > 1) * 0.3 * rng.normal(size=X.shape)
        return score_features(X, labelled(labels[groups], groups=groups if copies > 1 else None))

    return score


@pytest.fixture(scope="module")
def scoring(labelled):
    """A score with the given outcome for each object."""

    def score(outcomes, groups=None):
        rows = np.arange(len(outcomes))
        found = score_features(rows[:, None] * 1.0, labelled(rows % 2, groups=groups))
        return replace(found, scores=np.asarray(outcomes, float), score=np.mean(outcomes))

    return score


@pytest.mark.parametrize("world", WORLDS)
def test_simulated_intervals_cover_and_equal_descriptors_are_seldom_told_apart(draw, world):
    rng = np.random.default_rng(0)
    found = [draw(rng, *WORLDS[world]) for _ in range(2 * TRIALS)]
    values, (low, high) = np.array([one.score for one in found]), np.transpose([interval(one) for one in found])
    coverage = np.mean((low <= values.mean()) & (values.mean() <= high))
    alarms = np.mean([p_value(a, b) < 0.05 for a, b in zip(found[::2], found[1::2], strict=True)])
    width = np.mean(high - low) / (2 * 1.96 * values.std())
    print(f"score {values.mean():.0%}, coverage {coverage:.1%}, false alarms {alarms:.1%}")
    # Two standard errors of the simulation past 95% and 5%.
    assert coverage > 0.932
    assert alarms < 0.075
    assert width < (2.2 if world == "nearly perfect" else 1.5)


def test_a_test_that_takes_the_scores_for_independent_raises_too_many_alarms(draw):
    rng = np.random.default_rng(0)
    pairs = [[draw(rng, *WORLDS["chance"]).scores for _ in "ab"] for _ in range(TRIALS)]
    assert np.mean(stats.ttest_rel(*np.transpose(pairs, (1, 2, 0))).pvalue < 0.05) > 0.075


@pytest.mark.parametrize(("labels", "copies"), [(np.arange(200) % 2, 1), (np.arange(100) % 2, 3), (KEYWORDS, 1)])
def test_a_real_difference_is_found(draw, labels, copies):
    rng = np.random.default_rng(0)
    found = [p_value(draw(rng, labels, 2.5, copies), draw(rng, labels, 0.7, copies)) for _ in range(20)]
    assert np.mean(np.less(found, 0.05)) >= 0.9


def test_the_standard_error_is_that_of_the_mean_widened_by_root_two(scoring):
    outcomes = np.random.default_rng(0).choice([0, 0.5, 1], 120)
    assert standard_error(scoring(outcomes)) == pytest.approx(np.sqrt(2) * stats.sem(outcomes))
    of_groups = stats.sem(outcomes.reshape(12, 10).mean(axis=1))
    assert standard_error(scoring(outcomes, np.arange(120) // 10)) == pytest.approx(np.sqrt(2) * of_groups)


@pytest.mark.parametrize("hits", [0, 10, 500, 900, 1_000])
def test_the_interval_is_wilsons_for_half_as_many_objects(scoring, hits):
    expected = stats.binomtest(hits // 2, 500).proportion_ci(method="wilson")
    assert interval(scoring(np.arange(1_000) < hits)) == pytest.approx(tuple(expected), abs=2e-4)


def test_groups_that_are_all_right_count_as_one_trial_each(scoring):
    expected = stats.binomtest(10, 10).proportion_ci(method="wilson")
    assert interval(scoring(np.ones(500), np.arange(500) // 50)) == pytest.approx(tuple(expected))


def test_the_paired_test_is_mcnemars_with_twice_the_variance(scoring):
    rng = np.random.default_rng(0)
    a, b = rng.random(400) < 0.8, rng.random(400) < 0.68
    won, lost = np.sum(a & ~b), np.sum(b & ~a)
    expected = 2 * stats.t.sf(abs(won - lost) / np.sqrt(2 * (won + lost)), 399)
    assert p_value(scoring(a), scoring(b)) == p_value(scoring(b), scoring(a)) == pytest.approx(expected)


def test_with_groups_it_is_the_t_test_of_their_means_with_twice_the_variance(scoring):
    rng, groups = np.random.default_rng(0), np.arange(400) // 20
    a, b = (rng.random(400) < rng.uniform(least, 1, 20)[groups] for least in (0.4, 0))
    t = stats.ttest_rel(a.reshape(20, 20).mean(axis=1), b.reshape(20, 20).mean(axis=1)).statistic
    assert p_value(scoring(a, groups), scoring(b, groups)) == pytest.approx(2 * stats.t.sf(abs(t) / np.sqrt(2), 19))


def test_rounding_and_a_few_equal_differences_prove_nothing(scoring):
    assert p_value(scoring(np.full(500, 0.1 + 0.2)), scoring(np.full(500, 0.3))) == 1
    assert p_value(scoring(np.ones(4)), scoring(np.zeros(4))) >= stats.binomtest(4, 4).pvalue


def test_only_objects_that_both_scored_are_compared(labelled):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    whole = score_features(rng.normal(size=(200, 2)), labelled(y))
    half = replace(
        whole, **{name: getattr(whole, name)[100:] for name in ("scores", "weights", "owners", "classes", "clusters")}
    )
    assert p_value(whole, half) == p_value(half, whole) == 1
    assert difference(whole, replace(half, scores=half.scores - 0.25)) == pytest.approx(0.25)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_holm_is_the_closure_of_bonferroni(values):
    everyone = range(len(values))
    families = [family for size in everyone for family in combinations(everyone, size + 1)]
    bonferroni = {family: min(1, len(family) * min(values[i] for i in family)) for family in families}
    assert holm(values) == pytest.approx([max(p for family, p in bonferroni.items() if i in family) for i in everyone])


def test_holm_does_not_count_a_missing_test():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01]), [0.04, np.nan, 0.02])


@pytest.mark.parametrize(
    ("labels", "copies"), [(np.repeat([0, 1, 2], [170, 24, 6]), 1), (np.arange(30) % 2, 8), (KEYWORDS, 1)]
)
def test_meaningless_classes_are_seldom_above_chance(draw, labels, copies):
    rng = np.random.default_rng(0)
    assert np.mean([by_class(draw(rng, labels, 0, copies)).above_chance for _ in range(150)]) < 0.025


def test_classes_that_lie_apart_are_above_chance_unless_too_small_to_win_a_vote(draw):
    found = by_class(draw(np.random.default_rng(0), np.repeat(np.arange(5), [100, 100, 4, 2, 1]), 50))
    assert found.scored.tolist() == [100, 100, 4, 2, 1]
    assert found.score.tolist() == [1, 1, 1, 0, 0]
    assert found.above_chance.tolist() == found.judgeable.tolist() == [True, True, True, False, False]


@pytest.mark.parametrize(("members", "clear"), [(10, False), (12, True)])
def test_a_perfect_class_is_judged_by_a_binomial_test_on_half_its_members(draw, members, clear):
    assert (stats.binomtest(members // 2, members // 2, alternative="greater").pvalue < 0.025) == clear
    found = by_class(draw(np.random.default_rng(0), np.arange(2 * members) % 2, 50))
    assert found.above_chance.tolist() == found.judgeable.tolist() == [clear] * 2


def test_a_large_class_that_wins_every_vote_by_its_size_is_not_above_chance(draw):
    found = by_class(draw(np.random.default_rng(0), np.repeat([0, 1], [950, 50]), 0))
    assert found.score[0] > 0.99
    assert found.judgeable.all()
    assert not found.above_chance.any()


def test_a_class_inside_one_group_cannot_be_judged(labelled):
    y = np.arange(300) // 100
    groups = np.where(y == 0, 0, np.arange(300))
    found = by_class(score_features(y[:, None] * 1.0, labelled(y, groups=groups)))
    assert found.judgeable.tolist() == [False, True, True]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.integers(0, 2**32), st.integers(2, 25), st.integers(0, 6), st.booleans(), st.booleans())
def test_any_small_study_has_a_sound_interval_and_test(labelled, seed, count, group_count, overlapping, balanced):
    rng = np.random.default_rng(seed)
    labels, groups = labels_and_groups(rng, count, group_count, overlapping, density=0.4)
    target = labelled(labels, groups=groups, balanced=balanced)
    a, b = (score_features(rng.integers(3, size=(count, 2)) * 1.0, target) for _ in "ab")
    low, high = interval(a)
    if np.isnan(a.score):
        assert np.isnan([low, high, standard_error(a)]).all()
    else:
        assert 0 <= low <= a.score <= high <= 1
        assert low < high
    assert 0 < p_value(a, b) == p_value(b, a) <= 1
    classes = by_class(a)
    assert not (classes.above_chance & ~(classes.score > classes.chance)).any()
