import numpy as np
import pandas as pd
import pytest

from somviz.model import InputError
from somviz.readers.arrays import read_arrays

TABLE = pd.DataFrame({"id": list("abcdef"), "p": np.arange(6) + 0.5, "label": list("xyxyxy")})
EXPECTED = [{0, 2}, {1}, {3}, {4, 5}]


def sets(groups):
    return sorted(({*np.flatnonzero(groups.codes == code).tolist()} for code in set(groups.codes)), key=min)


@pytest.mark.parametrize("name", ["site", "patient_id", "subject"])
@pytest.mark.parametrize(
    "cells", [["u", "", "u", "", "NA", "NA"], [7, None, 7, None, 2, 2], ["1", "01", "1", "", 2, 2]]
)
@pytest.mark.parametrize("on_the_page", [False, True])
def test_a_group_column_is_neither_feature_nor_label(files, name, cells, on_the_page):
    tables = {"t.csv": TABLE.assign(**{name: cells}).to_csv(index=False)}
    options = {"corrections": {"t.csv": {"": {"group": name}}}} if on_the_page else {"group": name}
    collection = files.read(tables, **options)
    assert (collection.groups.name, sets(collection.groups)) == (name, EXPECTED)
    assert (collection.descriptors[0].columns, [one.name for one in collection.labellings]) == (("p",), ["label"])


def test_there_are_no_groups_unless_they_are_named(files):
    tables = {"t.csv": TABLE.assign(group=list("uuuvvv")).to_csv(index=False)}
    assert files.read(tables).groups is None
    assert 'group column "site"' in files.refusal(tables, group="site")


def test_groups_follow_the_join(files):
    sites = TABLE[["id"]].assign(site=[7, 1, 7, 3, 2, 2])
    tables = {"t.csv": TABLE.to_csv(index=False), "sites.csv": sites[::-1].to_csv(index=False)}
    collection = files.read(tables, group="site")
    assert (sets(collection.groups), len(collection.descriptors), len(collection.labellings)) == (EXPECTED, 1, 1)
    tables["other.csv"] = sites.assign(site=[7, 1, 7, 3, 2, 1]).to_csv(index=False)
    assert 'the id "f"' in files.refusal(tables, group="site")


@pytest.mark.parametrize(
    "groups",
    [
        ["u", None, "u", None, "v", "v"],
        np.array([0, np.nan, 0, np.nan, 1.5, 1.5]),
        np.array([[4], [1], [4], [2], [0], [0]]),
        pd.Series([4, 1, 4, 2, 0, 0], name="id")[::-1],
    ],
)
def test_groups_from_python(groups):
    collection = read_arrays({"a": TABLE[["p"]]}, None, groups)
    assert (sets(collection.groups), collection.labellings) == (EXPECTED, ())


@pytest.mark.parametrize(("groups", "message"), [([1, 2], "2 rows.*6 rows"), (np.ones((6, 2)), "one value per")])
def test_groups_that_do_not_fit_are_refused(groups, message):
    with pytest.raises(InputError, match=message):
        read_arrays({"a": np.eye(6)}, None, groups)
