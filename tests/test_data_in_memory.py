"""A study is made from, and places, whatever kind of table the caller holds."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import somviz

X = np.random.default_rng(0).normal(size=(60, 3)) + np.tile(6 * np.eye(3), (20, 1))
COLUMNS = dict(zip(("u", "v", "w"), X.T, strict=True))


class AnnData(SimpleNamespace):
    obs = obsm = var_names = None


@pytest.fixture(scope="module")
def study():
    return somviz.analyze(pl.DataFrame(COLUMNS | {"code": [7, 8, 9] * 20}), label_column="code", sides=(4,), dims=())


@pytest.mark.parametrize(
    "data",
    [
        X,
        pa.table(dict(reversed(COLUMNS.items()))),
        {"data": pl.DataFrame(COLUMNS)},
        AnnData(X=X, obs=pd.DataFrame(), obs_names=list(map(str, range(60))), var_names=list(COLUMNS), obsm={}),
    ],
)
def test_its_own_rows_are_placed_on_their_units(study, data):
    assert study.labelling.classes == ("7", "8", "9")
    assert study.place(data)["data@4"].tolist() == study.units()["data@4"].tolist()
