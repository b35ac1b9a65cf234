"""Which labelling is scored, and whether its numbers are classes or a quantity."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes, load_digits

from somviz.readers.arrays import read_arrays
from somviz.readers.join.targets import quantity_labelling

N = 600
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(N, 6))
AGES = RNG.integers(18, 80, N)
CODES = RNG.choice(RNG.choice(5000, 40, replace=False), N)
FILLED = RNG.permutation(np.r_[np.arange(40), RNG.integers(40, size=N - 40)])
TABLE = pd.DataFrame(NOISE[:, :2], columns=["p", "q"])
PRICES = (NOISE[:, 0] * 20 + 100).round(2)


def along(values):
    return NOISE + 2 * ((values - values.mean()) / values.std())[:, None]


def apart(values):
    return NOISE + 2 * np.random.default_rng(1).normal(size=(values.max() + 1, 6))[values]


@pytest.mark.parametrize(
    ("features", "labels", "is_quantity"),
    [
        pytest.param(*load_diabetes(return_X_y=True), True, id="diabetes"),
        pytest.param(*load_digits(return_X_y=True), False, id="digits"),
        pytest.param(NOISE, PRICES, True, id="fractions"),
        pytest.param(NOISE, AGES, True, id="ages beside noise"),
        pytest.param(along(AGES), AGES, True, id="ages"),
        pytest.param(along(FILLED), FILLED, True, id="counts from 0"),
        pytest.param(NOISE, pd.Series(FILLED, name="age"), True, id="ages from 0"),
        pytest.param(apart(CODES), CODES, False, id="codes"),
        pytest.param(apart(FILLED), FILLED, False, id="classes from 0"),
        pytest.param(NOISE, FILLED + 1, False, id="classes from 1 beside noise"),
        pytest.param(NOISE, pd.Series(CODES, name="class"), False, id="a header of classes"),
        pytest.param(NOISE, np.arange(N) % 30 * 10 + 100, False, id="equal sizes"),
        pytest.param(along(AGES), AGES.astype(str), False, id="written as text"),
        pytest.param(along(AGES), pd.Categorical(AGES), False, id="categorical"),
        pytest.param(NOISE, np.arange(N) % 4 / 2, False, id="four doses"),
    ],
)
def test_numbers_are_classes_or_a_quantity(features, labels, is_quantity):
    (labelling,) = read_arrays({"a": features}, labels).labellings
    assert (labelling.quantity is not None) == is_quantity
    if is_quantity:
        np.testing.assert_array_equal(labelling.quantity, labels)
    else:
        assert labelling.classes == tuple(f"{value:g}" for value in np.unique(np.asarray(labels, float)))


@pytest.mark.parametrize(
    ("tables", "options"),
    [
        ({"t.csv": TABLE.assign(target=PRICES).to_csv(index=False)}, {}),
        ({"t.csv": TABLE.assign(y=PRICES).to_csv(index=False, sep=";", decimal=",")}, {}),
        ({"t.csv": TABLE.assign(price=PRICES, sex=["f", "m"] * 300).to_csv(index=False)}, {"label": "price"}),
        ({"t.npy": TABLE.to_numpy(), "y.npy": PRICES}, {}),
        ({"t.npz": lambda file: np.savez(file, X=TABLE, y=PRICES)}, {}),
        ({"t.csv": TABLE.to_csv(), "v.csv": pd.Series(PRICES, name="eur")[::-1].to_csv()}, {"labels": "v.csv"}),
        ({"t.csv": TABLE.assign(y=PRICES).to_csv(), "u.csv": TABLE.assign(y=PRICES.round(1)).to_csv()}, {}),
    ],
)
def test_a_quantity_in_files(files, tables, options):
    found = files.read(tables, **options)
    np.testing.assert_array_equal(found.labellings[0].quantity, PRICES)
    assert {len(one.columns) for one in found.descriptors} == {2}
    assert sum(one.quantity is not None for one in found.labellings) == 1


def test_one_click_reverses_the_guess(files):
    tables = {"t.csv": TABLE.assign(target=AGES).to_csv(index=False)}
    (switch,) = files.reading(tables).tables[0].switches
    reading = files.reading(tables, corrections={"t.csv": {"": {switch.key: switch.answer}}})
    assert (reading.collection.labellings[0].quantity, files.labels(reading.collection)) == (None, list(map(str, AGES)))
    assert reading.tables[0].switches[0].answer == "quantity"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e12, 1e12) | st.sampled_from([0.0, 1.0, np.nan])))
def test_bands_are_ordered_and_hold_each_known_value_once(values):
    values = np.array([*values, 1.0])
    bands = quantity_labelling("v", values)
    assert sorted(bands.members) == np.flatnonzero(~np.isnan(values)).tolist()
    held = [values[bands.members_of(band)] for band in range(len(bands.classes))]
    assert all(low.max() < high.min() for low, high in pairwise(held))
    assert min(2, len(set(values[bands.members]))) <= len(set(bands.classes)) == len(held) <= 5


KINDS = np.array(["ash", "elm", "oak"])[np.arange(N) % 3]
OTHERS = {
    "day": [f"2024-03-{n % 9 + 10}" for n in range(N)],
    "split": ["train"] * 400 + ["test"] * 200,
    "sex": ["f", "m"] * 300,
    "batch": np.arange(N) // 100,
    "country": ["fi"] * N,
}


@pytest.mark.parametrize("name", ["diagnosis", "cell_type", "Sorte"])
@pytest.mark.parametrize("same_file", [True, False])
def test_the_likeliest_target_comes_first_and_a_date_is_none(files, name, same_file):
    first, second = pd.DataFrame(OTHERS).join(TABLE), pd.DataFrame({name: KINDS}).join(-TABLE.add_prefix("n"))
    tables = {"a.csv": first.join(second)} if same_file else {"a.csv": first, "b.csv": second}
    found = files.read({title: table.to_csv(index=False) for title, table in tables.items()})
    assert [one.name for one in found.labellings] == [name, "sex", "batch", "split", "country"]
    assert [(one.name, one.kind) for one in found.annotations] == [("day", "date")]
