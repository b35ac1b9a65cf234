from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

import somviz
from somviz.compute.selection import floating_search, select_features, select_for_target
from tests.compute.small_studies import labels_and_groups


def accuracy(X, y, columns):
    return np.mean(KNeighborsClassifier(5).fit(X[:, list(columns)], y).predict(None) == y)


def planted(objects, columns, seed=0):
    """Noise, of which the sum of columns 1 and 4 decides the class."""
    X = np.random.default_rng(seed).normal(size=(objects, columns))
    return X, (X[:, 1] + X[:, 4] > 0).astype(int)


@pytest.mark.parametrize("seed", range(5))
def test_it_escapes_the_nesting_trap_that_holds_forward_selection(seed):
    rng = np.random.default_rng(0)
    X, y = planted(400, 6, seed)
    X[:, 0] = (X[:, 1] + X[:, 4] + 0.8 * rng.normal(size=400)) / 1.6  # the best alone, and no part of the best two
    best = {m: max(combinations(range(6), m), key=lambda columns: accuracy(X, y, columns)) for m in (1, 2)}
    assert best == {1: (0,), 2: (1, 4)}
    found = select_features(X, y, max_features=2)
    assert {m: tuple(columns) for m, columns in found.subsets.items()} == best
    assert found.accuracies == pytest.approx({m: accuracy(X, y, columns) for m, columns in best.items()})


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.integers(0, 7), st.integers(1, 8))
def test_on_any_criterion_each_size_gets_the_best_subset_that_was_tried(seed, candidates, most):
    rng, merits = np.random.default_rng(seed), {}

    def best_of(subsets):
        for subset in subsets:
            merits.setdefault(subset, (int(rng.integers(20)), 0))
        return max((merits[subset], subset) for subset in subsets)

    found = floating_search(best_of, candidates, most)
    assert len(found) == min(most, candidates)
    for size, (merit, subset) in enumerate(found, 1):
        assert len(set(subset)) == size
        assert merit == merits[subset] == max(value for tried, value in merits.items() if len(tried) == size)


def test_long_and_wide_data_is_sampled_and_screened():
    found = select_features(*planted(3_000, 300), max_features=2, max_objects=400, max_candidates=10)
    assert (found.chosen_on, found.candidates) == (400, 10)
    assert found.subsets[2].tolist() == [1, 4]


def test_constant_columns_and_unlabelled_objects_take_no_part():
    X, y = planted(100, 5)
    expected = select_features(X, y)
    padded = np.pad(np.vstack([X, 9 * X]), ((0, 0), (1, 0)))
    found = select_features(padded, [*y, *[None] * 100])
    assert found.accuracies == expected.accuracies
    assert [list(columns - 1) for columns in found.subsets.values()] == list(map(list, expected.subsets.values()))


def test_threads_and_the_order_of_rows_change_nothing(monkeypatch):
    X, y = planted(200, 8)
    found = []
    for threads, order in (("1", np.arange(200)), ("2", np.random.default_rng(0).permutation(200))):
        monkeypatch.setenv("SOMVIZ_THREADS", threads)
        found.append([list(columns) for columns in select_features(X.round()[order], y[order], 4).subsets.values()])
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"max_features": 0}, "max_features"),
        ({"max_objects": 1.5}, "max_objects"),
        ({"k": 0}, "k must"),
        ({"X": np.full((20, 5), np.nan)}, "missing or infinite"),
        ({"y": [0, 1]}, "a row for each"),
    ],
)
def test_wrong_input_is_refused(change, message):
    X, y = planted(20, 5)
    with pytest.raises(ValueError, match=message):
        select_features(**{"X": X, "y": y} | change)


@pytest.mark.parametrize("overlapping", [False, True])
def test_the_estimate_is_the_number_of_columns_that_matter(labelled, overlapping):
    X, y = planted(600, 8)
    labels = np.column_stack([y > 0, X[:, 1] > 0.5]) if overlapping else y
    found = select_for_target(X, labelled(labels), max_features=4)
    assert found.estimate == 2
    assert found.columns[1].tolist() == [1, 4, -1, -1]
    assert found.chosen_on == 300
    assert ((found.low < found.score) & (found.score < found.high)).all()


def test_the_smallest_subset_within_one_standard_error_beats_the_best(labelled):
    X, y = np.random.default_rng(0).normal(size=(400, 8)), np.arange(400) % 2
    found = select_for_target(X + 1.5 * y[:, None] / np.arange(1, 9) ** 0.5, labelled(y), max_features=8)
    best = found.score.max()
    within = found.score >= best - np.sqrt(2 * best * (1 - best) / (found.scored_on - 1))
    assert found.estimate == np.argmax(within) + 1 < np.argmax(found.score) + 1


def test_noise_flatters_the_objects_that_chose_and_not_the_others(labelled):
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    found = [select_for_target(rng.normal(size=(100, 15)), labelled(y), max_features=2) for _ in range(15)]
    assert np.mean([one.choosing for one in found]) > 0.62
    assert np.mean([one.score for one in found]) == pytest.approx(0.5, abs=0.04)


def test_no_group_both_chooses_and_is_scored(labelled, monkeypatch):
    monkeypatch.setattr("somviz.compute.selection.MOST_CHOOSING", 30)
    groups = np.arange(400) // 100
    found = select_for_target(planted(400, 5)[0], labelled(np.arange(400) % 2, groups=groups), max_features=1)
    assert (found.chosen_on, found.scored_on) == (30, 200)


def test_a_column_that_only_tells_the_groups_apart_is_not_chosen(labelled):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(60), 10)
    y = groups % 2
    X = np.column_stack([groups, rng.normal(size=600) + 2 * y])
    assert select_for_target(X, labelled(y), max_features=1).columns.tolist() == [[0]]
    found = select_for_target(X, labelled(y, groups=groups), max_features=1)
    assert found.columns.tolist() == [[1]]


def test_a_long_study_chooses_on_a_thousand_and_scores_all_the_rest(labelled):
    X, y = planted(2_500, 5)
    shares = []
    found = select_for_target(X, labelled(y), max_features=1, progress=shares.append)
    assert (found.chosen_on, found.scored_on) == (1_000, 1_500)
    assert np.diff(shares).min() > -1e-12
    assert shares[-1] == 1


def test_rare_members_are_among_those_who_choose(labelled):
    X, keywords = np.random.default_rng(0).normal(size=(20_000, 3)), np.arange(20_000)[:, None] < 12
    X[:12, 2] += 50
    found = select_for_target(X, labelled(keywords), max_features=1)
    assert (found.columns.tolist(), found.choosing.tolist(), found.scored_on) == ([[2]], [1], 6)


@pytest.mark.parametrize(("group_count", "sizes"), [(2, 0), (3, 2)])
def test_it_takes_three_groups(labelled, group_count, sizes):
    X, y = planted(90, 5)
    found = select_for_target(X, labelled(y, groups=np.arange(90) % group_count), max_features=2)
    assert len(found.columns) == len(found.score) == sizes


def test_a_study_lists_no_subset_that_was_not_found():
    y = np.arange(20) % 2
    X = np.column_stack([y, np.eye(20)])  # half of these are constant among the ten objects that choose
    table = somviz.analyze({"sparse": X}, y, sides=(2,), dims=(), select=True).selected_features()
    assert [len(set(columns.split(", "))) for columns in table["columns"]] == list(range(1, 12))
    assert table["accuracy"].notna().all()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.integers(2, 20), st.integers(0, 6), st.booleans())
def test_any_small_study_gives_whole_entries(labelled, seed, count, group_count, overlapping):
    rng = np.random.default_rng(seed)
    labels, groups = labels_and_groups(rng, count, group_count, overlapping, density=0.3)
    found = select_for_target(rng.poisson(0.3, (count, 3)) * 1.0, labelled(labels, groups=groups), max_features=3)
    assert (found.columns >= 0).sum(axis=1).tolist() == list(range(1, len(found.score) + 1))
    assert ((found.low <= found.score) & (found.score <= found.high)).all()
    assert min(1, len(found.score)) <= found.estimate <= len(found.score)
