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


def test_a_column_called_group_holds_classes(files):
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


PATIENTS = np.repeat(np.arange(100, 120), 3)
SCANS = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["p", "q"])
STATES = np.where(PATIENTS % 2, "ill", "well")


@pytest.mark.parametrize("name", ["patient_id", "Subject", "donor", "SpeakerID", "source_video_id"])
@pytest.mark.parametrize("cells", [PATIENTS, [f"P{n}" for n in PATIENTS]])
def test_a_repeating_column_of_subjects_is_the_group(files, name, cells):
    tables = {"t.csv": SCANS.assign(**{name: cells}, state=STATES).to_csv(index=False)}
    reading = files.reading(tables)
    found, groups = reading.collection, reading.collection.groups
    assert (groups.name, groups.guessed, groups.unfit) == (name, True, (name,))
    assert groups.codes.tolist() == (PATIENTS - 100).tolist()
    assert (found.descriptors[0].columns, found.labellings[0].name) == (("p", "q"), "state")
    (switch,) = (one for one in reading.tables[0].switches if one.key == "group")
    for undone in (
        files.read(tables, corrections={"t.csv": {"": {switch.key: switch.answer}}}),
        files.read(tables, group="(none)"),
    ):
        assert (undone.groups, undone.descriptors[0].columns) == (None, ("p", "q"))


@pytest.mark.parametrize(
    ("donors", "states"),
    [(np.arange(60) % 4 + 1, STATES), (PATIENTS, np.where(PATIENTS < 110, PATIENTS, 0).astype(str))],
    ids=["too few", "a class each"],
)
def test_subjects_that_would_erase_the_verdict_are_unfit(files, donors, states):
    found = files.read({"t.csv": SCANS.assign(donor=donors, label=states).to_csv(index=False)})
    assert "label" in found.groups.unfit
    assert any('"donor" vote for each other' in note for note in set(found.notes) - set(found.details))


def test_one_rare_class_does_not_let_all_subjects_vote(files):
    states = np.where(PATIENTS == 100, "rare", STATES)
    assert "label" not in files.read({"t.csv": SCANS.assign(donor=PATIENTS, label=states).to_csv()}).groups.unfit


def test_subjects_are_the_target_where_there_is_no_other(files):
    found = files.read({"t.csv": SCANS.assign(split=["train", "test"] * 30, speaker=PATIENTS).to_csv(index=False)})
    assert (found.labellings[0].name, len(found.labellings[0].classes)) == ("speaker", 20)
    assert "speaker" in found.groups.unfit


def test_a_few_patients_seen_twice_are_groups_and_no_faulty_ids(files):
    found = files.read({"t.csv": SCANS.assign(patient_id=np.arange(60) % 55, label=STATES).to_csv(index=False)})
    assert (len(set(found.groups.codes)), [one.name for one in found.labellings]) == (55, ["label"])


def test_the_coarsest_subjects_that_suit_are_the_group():
    labels = {"recording": np.arange(60) // 2, "site donor id": np.arange(60) % 2 + 1, "patient": PATIENTS, "y": STATES}
    assert read_arrays({"a": SCANS}, labels).groups.name == "patient"


def test_a_file_of_subjects_per_split_gives_the_groups(files):
    arrays = {"X": SCANS.to_numpy(), "y": STATES, "subject": PATIENTS}
    parts = {"train": slice(39), "test": slice(39, None)}
    found = files.read(
        {f"{name}_{part}.npy": one[rows] for name, one in arrays.items() for part, rows in parts.items()}
    )
    assert (found.groups.codes.tolist(), found.labellings[0].name) == ((PATIENTS - 100).tolist(), "y")
