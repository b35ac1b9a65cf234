import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import somviz
from somviz.study.query.selections import save_selection

QUICK = {"dims": (), "sides": (4,)}
ORDER = np.random.default_rng(0).permutation(240)
INDEXES = {
    "plain": pd.RangeIndex(240),
    "shuffled": pd.Index(ORDER),
    "from one": pd.Index(ORDER + 1),
    "text": pd.Index([f" {number:03}x" for number in ORDER], name="sample"),
    "hours": pd.date_range("2020", periods=240, freq="h", tz="CET"),
    "two levels": pd.MultiIndex.from_arrays([ORDER % 2, ORDER // 2]),
}


@pytest.fixture(scope="module")
def table(views):
    """The classes lie far apart, in no order. The study leaves out row 7, which is empty."""
    values = views[0]["sharp"] + 9 * np.repeat(np.eye(3, 5), 80, axis=0)
    table = pd.DataFrame(values, columns=list("abcde")).assign(label=views[1]).iloc[ORDER].reset_index(drop=True)
    table.loc[7, list("abcde")] = np.nan
    return table


def assert_aligned(found, table):
    pd.testing.assert_index_equal(found.index, table.index)
    assert found.isna().all(axis=1).to_numpy().nonzero()[0].tolist() == [7]
    assert (found["predicted"].to_numpy() == table["label"].to_numpy()).sum() == 239


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_results_land_on_the_users_own_rows(table, index):
    table = table.set_axis(index)
    study = somviz.analyze({"x": table.drop(columns="label")}, table["label"], **QUICK)
    found = study.per_object()
    assert_aligned(found, table)
    assert found["unit@x"].dropna().tolist() == study.units()["x@4"].tolist()
    assert found["cluster@x"].dropna().tolist() == study.clusters("x")["cluster"].tolist()
    assert found["doubt"].dropna().tolist() == study.object_table()["doubt"].tolist()


def test_arrays_and_arrow_tables_get_a_row_each(table):
    named = pa.table(table.assign(id=ORDER + 1))
    assert_aligned(somviz.analyze(named, **QUICK).per_object(), table)
    assert_aligned(
        somviz.analyze(table[list("abcde")].to_numpy(), table["label"].tolist(), **QUICK).per_object(), table
    )


def test_a_study_of_files_is_indexed_by_id_or_like_the_table_that_is_given(table, tmp_path):
    """Ids from 1, shuffled, could be mistaken for row numbers."""
    (table := table.assign(id=ORDER + 1)).to_csv(tmp_path / "table.csv", index=False)
    study = somviz.analyze(tmp_path / "table.csv", **QUICK)
    assert study.per_object().index.tolist() == table["id"].drop(7).astype(str).tolist()
    assert_aligned(study.per_object(table), table)
    assert_aligned(study.per_object(table.set_index("id")), table.set_index("id"))
    for wrong in (table.drop(columns="id"), table.iloc[:100]):
        with pytest.raises(somviz.InputError, match="does not list"):
            study.per_object(wrong)


def test_a_selection_saved_elsewhere_is_read_back_with_no_reopening(table):
    study = somviz.analyze(table, **QUICK)
    save_selection(somviz.open_study(study.study.folder), "odd", np.array([0, 7]))
    assert study.selections() == {"odd": ["1", "9"]}
    assert table[study.per_object()["selected@odd"]].index.tolist() == [0, 8]
