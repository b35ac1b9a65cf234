import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from somviz.compute.scaling import default_scaling, fit_scaler, profile_columns

SCALINGS = {
    "standard": [StandardScaler(), SimpleImputer()],
    "unit": [SimpleImputer(), Normalizer()],
    "none": [SimpleImputer()],
}


def table(rows=200, columns=5, gaps=0.0):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, columns)) * np.arange(1, columns + 1) + 3
    return np.where(rng.random(values.shape) < gaps, np.nan, values)


def scaled(values, scaling="standard"):
    return fit_scaler(values, scaling).apply(values)


def test_the_profile_ignores_missing_values():
    values = table(9_000, 40, gaps=0.1)
    profile = profile_columns(values)
    assert profile.mean == pytest.approx(np.nanmean(values, axis=0))
    assert profile.spread == pytest.approx(np.nanstd(values, axis=0))
    assert np.array_equal(profile.missing, np.isnan(values).sum(axis=0))
    assert not profile.constant.any()


@pytest.mark.parametrize("scaling", SCALINGS)
def test_filling_and_scaling_agree_with_scikit_learn(scaling):
    values, new = np.split(table(9_000, 40, gaps=0.1), [8_000])
    expected = make_pipeline(*SCALINGS[scaling]).fit(values)
    scaler = fit_scaler(values, scaling)
    assert np.allclose(scaler.apply(values), expected.transform(values))
    assert np.allclose(scaler.apply(new), expected.transform(new))


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("idle", [[7, 7], [0, 0], [1.000000000000001, 1.000000000000009], [np.nan] * 2, [np.nan, 2]])
def test_a_column_that_says_nothing_contributes_nothing(scaling, idle):
    values = table()
    padded = np.insert(values, 2, np.tile(idle, 100), axis=1)
    assert np.flatnonzero(profile_columns(padded).constant).tolist() == [2]
    assert np.allclose(scaled(padded, scaling), scaled(values, scaling), rtol=0, atol=1e-14)


def test_rounding_is_judged_at_the_precision_of_the_input():
    column = np.array([[1], [1 + 2**-23]])
    assert profile_columns(column.astype(np.float32)).constant.all()
    assert not profile_columns(column).constant.any()


@pytest.mark.parametrize(("factor", "offset"), [(1, 1e8), (1e-200, 0), (1e300, 0)])
def test_standard_scaling_undoes_any_offset_and_factor(factor, offset):
    assert np.allclose(scaled(table() * factor + offset), scaled(table()), atol=1e-7)


def test_float32_is_centred_in_float64():
    steps = np.random.default_rng(0).integers(100, size=(50_000, 2)).astype(float)
    result = scaled((steps + 1e7).astype(np.float32))
    assert result.dtype == np.float32
    assert np.allclose(result, scaled(steps), atol=1e-6)


def test_unit_rows_leave_a_row_of_zeros_alone():
    values = np.array([[3, 4], [0, 0], [0, 1e-200], [3e200, -4e200]])
    assert np.allclose(scaled(values, "unit"), [[0.6, 0.8], [0, 0], [0, 1], [0.6, -0.8]])


@pytest.mark.parametrize("scaling", SCALINGS)
def test_equal_rows_leave_no_column(scaling):
    assert scaled(np.ones((5, 3)), scaling).shape == (5, 0)


@pytest.mark.parametrize(("zeros", "expected"), [(80, "standard"), (81, "unit")])
def test_mostly_zero_data_gets_unit_rows(zeros, expected):
    assert default_scaling(profile_columns((np.arange(100) >= zeros).reshape(20, 5) * 1.0)) == expected


def test_a_mapped_file_in_column_order_is_read_as_it_is(tmp_path):
    np.save(tmp_path / "values.npy", np.asfortranarray(table(gaps=0.1)))
    result = scaled(np.load(tmp_path / "values.npy", mmap_mode="r"))
    assert result.flags.c_contiguous
    assert np.allclose(result, scaled(table(gaps=0.1)))


def test_wrong_input_is_refused():
    with pytest.raises(ValueError, match="no scaling 'robust'"):
        fit_scaler(table(), "robust")
    with pytest.raises(ValueError, match="5 columns"):
        fit_scaler(table(), "none").apply(table(columns=4))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    arrays(float, st.tuples(st.integers(1, 6), st.integers(1, 4)), elements=st.floats(allow_infinity=False)),
    st.sampled_from(list(SCALINGS)),
)
def test_the_result_is_always_finite(values, scaling):
    assert np.isfinite(scaled(values, scaling)).all()
