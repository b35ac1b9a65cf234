import numpy as np
import pytest
from scipy.stats import chi2_contingency

from somviz.compute.screening import screen_columns

Y = np.arange(600) % 2


def screen(X, count, y=Y):
    return screen_columns(X, np.arange(len(y)), y, count).tolist()


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(600, 700))


def test_few_columns_all_pass_but_the_constant_ones(noise):
    assert screen(noise[:, :5] * [1, 0, 1, 1, 0], 3) == [0, 2, 3]


def test_the_first_taken_has_the_largest_chi_square(noise):
    for X in np.split(noise[:, :200] + 0.3 * Y[:, None], 10, axis=1):
        bins = [np.searchsorted(np.sort([*np.quantile(x, [0.25, 0.5, 0.75]), x.mean()]), x) for x in X.T]
        tables = [np.array([np.bincount(Y[of == b], minlength=2) for b in set(of)]) for of in bins]
        excess = [test.statistic - test.dof for test in map(chi2_contingency, tables)]
        assert excess[screen(X, 1)[0]] == pytest.approx(max(excess), abs=0.6)


def test_a_shift_a_bend_and_a_sparse_column_are_found_among_noise(noise):
    noise[:, :10] = 0
    noise[:, 30] += Y
    noise[:, 300] *= 1 + 2 * Y  # both classes have the same mean
    noise[:, 690] = Y * (noise[:, 690] > 0.8)
    assert screen(noise, 3) == [30, 300, 690]


def test_near_copies_of_a_strong_column_leave_room_for_a_weak_one(noise):
    noise[:, :100] = (noise[:, 0] + 3 * Y)[:, None] + 0.01 * noise[:, :100]
    noise[:, 500] += 0.7 * Y
    taken = screen(noise, 5)
    assert 500 in taken
    assert 1 <= sum(column < 100 for column in taken) <= 2


def test_units_offsets_and_threads_change_nothing(noise, monkeypatch):
    monkeypatch.setenv("SOMVIZ_THREADS", "1")
    expected = screen(noise, 20)
    monkeypatch.setenv("SOMVIZ_THREADS", "2")
    assert screen((noise + 1e3) * np.logspace(-20, 20, 700), 20) == expected


def test_each_of_several_overlapping_classes_gets_its_column(noise):
    rows, classes = np.nonzero(noise[:, [5, 50, 500]] > 1)
    assert screen_columns(noise, rows, 10 * classes, 3).tolist() == [5, 50, 500]


@pytest.mark.parametrize("y", [Y[:2], Y[:6], np.zeros(50, int)])
def test_few_rows_or_one_class_still_fill_the_list(noise, y):
    assert len(set(screen(noise[: len(y)], 48, y))) == 48
