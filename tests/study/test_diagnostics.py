import numpy as np
import pytest

from somviz.model import Collection, Descriptor
from somviz.study.diagnostics import describe, survey


def surveyed(values):
    return survey(Descriptor("test", values, tuple("abcd")))


@pytest.fixture
def values():
    return np.random.default_rng(0).normal(size=(50, 4))


def test_clean_data_gets_no_warning(values):
    assert (surveyed(values).warnings, surveyed(values).unscaled_warning) == ((), None)


def test_the_mean_is_over_the_values_that_are_present(values):
    values[:20, 2] = np.nan
    found = surveyed(values)
    assert (found.missing, found.mean) == (20, pytest.approx(np.nanmean(values)))
    assert "20 in “c”" in found.warnings[0]


def test_duplicate_rows_are_counted(values):
    values[:3] = values[9]
    found = describe(Collection(np.arange(50).astype(object), (Descriptor("test", values, tuple("abcd")),)))
    assert (found["warnings"], found["notes"][0][-4:]) == ([], ": 3.")


def test_a_dominating_column_is_named(values):
    assert "“b” holds 100%" in surveyed(values * [1, 1000, 1, 1]).unscaled_warning


def test_mostly_zero_data_gets_unit_rows(values):
    found = surveyed(values * (values > 1.3))
    assert found.default_scaling == "unit"
