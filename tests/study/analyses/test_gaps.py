import numpy as np
import pandas as pd
import pytest

import somviz
from somviz.study.analyses.gaps import GAPS

RNG = np.random.default_rng(0)
LABELS = np.arange(300) % 2


def said(study):
    return " ".join(answer.text for answer in study.answers())


def test_gaps_that_follow_the_classes_are_named_and_random_ones_are_not():
    telling, random = RNG.normal(size=(2, 300, 6))
    telling[RNG.random(300) < 0.1 + 0.7 * LABELS, 2] = np.nan
    random[RNG.random(random.shape) < 0.3] = np.nan
    study = somviz.analyze({"lab": telling, "field": random, "whole": RNG.normal(size=(300, 3))}, LABELS, dims=())
    found = study.gaps().set_index("descriptor")
    assert found["above_chance"].to_dict() == {"lab": True, "field": False}
    assert found.loc["lab", "score"] == pytest.approx(np.mean(np.isnan(telling[:, 2]) == LABELS), abs=0.01)
    assert "which values are missing in lab predicts" in said(study)
    assert "whole" not in study.planned(GAPS)


@pytest.mark.parametrize("sample", [None, 100])
def test_a_study_places_old_and_new_rows_by_the_values_that_they_have(sample):
    X = RNG.normal(size=(300, 2)) @ RNG.normal(size=(2, 8)) + 50
    X[RNG.random(X.shape) < 0.3] = np.nan
    data = {"a": pd.DataFrame(X).add_prefix("c")}
    study = somviz.analyze(data, dims=(), sides=["5x8"], grid="hex", scale="none", sample=sample)
    nearest = np.nansum((X[:, None] - study.codebook("a", "5x8")) ** 2, axis=2).argmin(axis=1).tolist()
    assert study.units()["a@5x8"].tolist() == study.place(data)["a@5x8"].tolist() == nearest
