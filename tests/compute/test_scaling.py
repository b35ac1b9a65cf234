import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import rankdata
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

from somviz.compute.scaling import STAGES, candidate_scalings, default_scaling, fit_scaler, profile_columns

SCALINGS = {
    "standard": [StandardScaler(), SimpleImputer()],
    "unit": [SimpleImputer(), Normalizer()],
    "none": [SimpleImputer()],
    "centred": [SimpleImputer(), StandardScaler(with_std=False), Normalizer()],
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


@pytest.mark.parametrize("centred", [False, True])
def test_hellinger_is_unit_rows_of_square_roots(centred):
    values = np.abs(table(gaps=0.1))
    centring = StandardScaler(with_mean=centred, with_std=False)
    expected = make_pipeline(FunctionTransformer(np.sqrt), SimpleImputer(), centring, Normalizer())
    assert np.allclose(scaled(values, "centred-" * centred + "hellinger"), expected.fit_transform(values))


@pytest.mark.parametrize("rows", [30, 3_000])
def test_ranks_are_scipys_with_ties_at_their_mean(rows):
    values = np.column_stack([np.exp(table(rows)), np.round(table(rows) / 4), np.arange(rows) % 10 == 0])
    assert np.allclose(scaled(values, "rank"), (rankdata(values, axis=0) - 1) / (rows - 1), atol=0.02)
    new = fit_scaler(values, "rank").apply(np.array([[-1e9] * 11, [1e99] * 11]))
    assert np.array_equal(new, [scaled(values, "rank").min(axis=0), scaled(values, "rank").max(axis=0)])


def test_robust_is_standard_but_for_the_wild_cells():
    values = table(600)
    assert np.allclose(scaled(values, "robust"), scaled(values))
    values[:4, 0] = -9999
    assert scaled(values)[4:, 0].std() < 0.01
    assert scaled(values, "robust")[4:, 0].std() > 0.75


@pytest.mark.parametrize("scaling", STAGES)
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


@pytest.mark.parametrize("scaling", STAGES)
def test_equal_rows_leave_no_column(scaling):
    assert scaled(np.ones((5, 3)), scaling).shape == (5, 0)


def embedding(rng):
    return rng.normal(size=(10, 128))[np.arange(500) % 10] + rng.normal(size=(500, 128))


def with_wild_cells(values):
    values[:4, 0] = -9999
    return values


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (embedding, "none"),
        (lambda rng: embedding(rng) * np.r_[8, 5, np.ones(126)], "none"),
        (lambda rng: PCA().fit_transform(embedding(rng)), "none"),
        (lambda rng: PCA(4).fit_transform(rng.normal(size=(500, 6)) * [30, 9, 3, 1, 1, 1]), "none"),
        (lambda rng: datasets.load_digits().data, "none"),
        (lambda rng: rng.poisson(np.geomspace(0.3, 4, 40), (500, 40)) * 1.0, "none"),
        (lambda rng: rng.poisson(0.1, (500, 40)) * 1.0, "unit"),
        (lambda rng: datasets.load_wine().data, "standard"),
        (lambda rng: datasets.load_breast_cancer().data, "standard"),
        (lambda rng: rng.normal(size=(500, 5)) * [1e4, 1, 1, 1, 1], "standard"),
        (lambda rng: rng.normal(size=(500, 4)) * [1, 1, 1e-3, 1], "standard"),
        (lambda rng: np.c_[embedding(rng), 1e3 * rng.random(500)], "standard"),
        (lambda rng: with_wild_cells(datasets.load_wine().data), "robust"),
        (lambda rng: with_wild_cells(rng.normal(size=(500, 4))), "clipped"),
    ],
)
def test_columns_of_one_unit_keep_their_sizes_and_others_are_standardised(make, expected):
    values = make(np.random.default_rng(0))
    assert default_scaling(values, profile_columns(values)) == expected


def test_roots_are_tried_only_where_no_value_is_negative():
    assert "hellinger" in candidate_scalings("none", profile_columns(np.abs(table())))
    assert candidate_scalings("unit", profile_columns(table())) == ["unit", "none", "standard", "centred", "rank"]


def test_a_mapped_file_in_column_order_is_read_as_it_is(tmp_path):
    np.save(tmp_path / "values.npy", np.asfortranarray(table(gaps=0.1)))
    result = scaled(np.load(tmp_path / "values.npy", mmap_mode="r"))
    assert result.flags.c_contiguous
    assert np.allclose(result, scaled(table(gaps=0.1)))


def test_wrong_input_is_refused():
    with pytest.raises(ValueError, match="no scaling 'log'"):
        fit_scaler(table(), "log")
    with pytest.raises(ValueError, match="5 columns"):
        fit_scaler(table(), "none").apply(table(columns=4))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    arrays(float, st.tuples(st.integers(1, 6), st.integers(1, 4)), elements=st.floats(allow_infinity=False)),
    st.sampled_from(list(STAGES)),
)
def test_the_result_is_always_finite(values, scaling):
    assert np.isfinite(scaled(values, scaling)).all()
