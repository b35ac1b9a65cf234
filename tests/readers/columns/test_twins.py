"""A role given to a column holds for its twin in every file, and for no other column."""

import numpy as np
import pandas as pd
import pytest

RNG = np.random.default_rng(0)
SORTS = RNG.integers(1, 4, 40)
IDS = [f"w{n}" for n in range(40)]
A = pd.DataFrame(RNG.normal(size=(40, 3)), columns=["p", "q", "r"])
B = pd.DataFrame(RNG.normal(size=(40, 2)), columns=["u", "v"])


@pytest.mark.parametrize("role", ["labels", "group", "ignored", "annotations"])
@pytest.mark.parametrize(
    "other",
    [
        B.assign(Sorte=SORTS).to_csv(index=False),
        B.assign(variety_no=SORTS)[["u", "variety_no", "v"]].to_csv(index=False),
        B.assign(Sorte=SORTS).to_csv(index=False, header=False),
        B.assign(sorte=SORTS, id=IDS)[::-1].to_csv(index=False),
    ],
    ids=["same name", "other name", "no name", "other order"],
)
def test_the_twin_is_no_feature(files, role, other):
    tables = {"a.csv": A.assign(Sorte=SORTS, id=IDS).to_csv(index=False), "b.csv": other}
    found = files.read(tables, corrections={"a.csv": {"": {role: "Sorte" if role == "group" else ["Sorte"]}}})
    assert files.values(found) == {"a": A.to_numpy().tolist(), "b": B.to_numpy().tolist()}
    assert len(found.labellings) == (role == "labels")


@pytest.mark.parametrize("names", [["f0", "f1", "f2"], ["mean", "sd", "max"]])
def test_a_namesake_with_other_values_stays_a_feature(files, names):
    tables = [A.round(), A[::-1].round()] if names[0] == "f0" else [A, -A]
    tables = {
        f"{n}.csv": one.set_axis(names, axis=1).assign(id=IDS).to_csv(index=False) for n, one in enumerate(tables)
    }
    found = files.read(tables, corrections={"0.csv": {"": {"ignored": [names[1]]}}})
    assert [len(one.columns) for one in found.descriptors] == [2, 3]
