"""Files of different objects are stacked, and descriptors of the same objects never are."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

RNG = np.random.default_rng(0)
MARKERS = ["CD3", "CD4", "CD8", "CD14", "CD19", "HLA-DR"]
KINDS = RNG.choice(["B", "T", "NK"], 120)
VALUES = RNG.normal(size=(120, 6)).round(4) + 2 * (KINDS[:, None] == ["B", "T", "NK"] * 2)
NAMED, GENERIC = pd.DataFrame(VALUES, columns=MARKERS), pd.DataFrame(VALUES).add_prefix("dim_")
NOISE = pd.DataFrame(RNG.normal(size=(120, 6)), columns=MARKERS)
IDS = [f"cell{n}" for n in range(120)]


def csv(table, **options):
    return table.to_csv(**{"index": False} | options)


def cut(table, names, ends, **options):
    """The last table comes first, so that only the names can give the order."""
    pieces = zip(names, (0, *ends), (*ends, None), strict=True)
    return dict(reversed([(name, csv(table[start:end], **options)) for name, start, end in pieces]))


def assert_stacked(collection):
    (descriptor,) = collection.descriptors
    np.testing.assert_allclose(scipy.sparse.csr_array(descriptor.values).toarray(), VALUES)


@pytest.mark.parametrize("ends", [(40, 80), (30, 75)])
@pytest.mark.parametrize("names", [("donor_1", "donor_2", "donor_10"), ("anna", "ben", "cai")])
@pytest.mark.parametrize("index", [False, True])
def test_a_file_per_donor_gives_a_labelling(files, names, ends, index):
    pieces = cut(NAMED, [f"{name}.csv" for name in names], ends)
    if index:  # each counts from 0
        pieces = {name: pd.read_csv(StringIO(text)).to_csv() for name, text in pieces.items()}
    found = files.read(pieces)
    assert_stacked(found)
    assert files.labels(found) == np.repeat(names, np.diff((0, *ends, 120))).tolist()
    assert len(set(found.ids)) == 120


@pytest.mark.parametrize("end", [60, 90])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("names", [("train.csv", "test.csv"), ("har-training.txt", "har-validation.txt")])
def test_splits_are_stacked_and_annotated(files, names, header, end):
    found = files.read(cut(GENERIC.assign(label=KINDS), names, [end], header=header))
    assert_stacked(found)
    assert (files.labels(found), len(found.labellings)) == (list(KINDS), 1)
    (split,) = found.annotations
    assert (split.name, [name[:5] == "train" for name in split.values]) == ("split", [n < end for n in range(120)])


def test_test_rows_may_lack_their_labels_and_have_other_column_order(files):
    table = NAMED.assign(id=IDS, label=KINDS)
    found = files.read({"test.csv": csv(table[90:].iloc[:, -2::-1]), "train.csv": csv(table[:90])})
    assert_stacked(found)
    assert (list(found.ids), files.labels(found)) == (IDS, [*KINDS[:90], *[""] * 30])


@pytest.mark.parametrize("end", [60, 90])
@pytest.mark.parametrize("bundled", [False, True])
def test_features_and_labels_are_stacked_alike(files, end, bundled):
    codes = np.unique(KINDS, return_inverse=True)[1]
    arrays = {"x_test": VALUES[end:], "x_train": VALUES[:end], "y_train": codes[:end], "y_test": codes[end:]}
    loose = {f"{name}.npy": array for name, array in arrays.items()}
    found = files.read({"d.npz": lambda file: np.savez(file, **arrays)} if bundled else loose)
    assert_stacked(found)
    assert files.labels(found) == list(map(str, codes))


def test_each_model_stacks_its_own_splits(files):
    pieces = cut(GENERIC, ["bert_train.csv", "bert_test.csv"], [90]) | cut(
        -GENERIC, ["t5_train.csv", "t5_test.csv"], [90]
    )
    assert files.values(files.read(pieces)) == {"bert": VALUES.tolist(), "t5": (-VALUES).tolist()}


def test_sparse_parts_are_stacked(files):
    def saved(rows):
        return lambda file: scipy.sparse.save_npz(file, scipy.sparse.csr_array(rows))

    assert_stacked(files.read({"train.npz": saved(VALUES[:90]), "test.npz": saved(VALUES[90:])}))


def test_donors_with_labels_are_groups_and_keep_their_own_cell_numbers(files):
    table = NAMED.assign(cell_id=np.arange(120) % 20 + 1, cell_type=KINDS)
    found = files.read(cut(table, [f"donor{n}.csv" for n in range(6)], range(20, 120, 20)))
    assert_stacked(found)
    assert (found.ids[21], found.groups.codes.tolist()) == ("donor1/2", (np.arange(120) // 20).tolist())
    assert ([one.name for one in found.labellings], found.annotations[0].name) == (["cell_type"], "donor")


@pytest.mark.parametrize(
    "tables",
    [
        pytest.param({"a.csv": csv(GENERIC), "b.csv": csv(NOISE.set_axis(GENERIC.columns, axis=1))}, id="generic"),
        pytest.param({"a.csv": csv(NAMED, header=False), "b.csv": csv(NOISE, header=False)}, id="no header"),
        pytest.param({"part1.csv": csv(NAMED.assign(id=IDS)), "part2.csv": csv(NOISE.assign(id=IDS)[::-1])}, id="ids"),
        pytest.param({"a.csv": csv(NAMED), "b.csv": csv(NOISE), "y.txt": "\n".join(KINDS)}, id="a labels file"),
        pytest.param({"a.csv": csv(NAMED.assign(y=KINDS)), "b.csv": csv(NOISE.assign(y=KINDS))}, id="the same labels"),
        pytest.param({"raw.csv": csv(NAMED), "log.csv": csv(np.log(NAMED + 9))}, id="transformed"),
        pytest.param({"a.csv": csv(NAMED), "b.csv": csv(NAMED + 1.5 * NOISE)}, id="measured again"),
        pytest.param({"batch_1.csv": csv(NAMED), "batch_2.csv": csv(NAMED + 0.1 * NOISE)}, id="named as parts"),
        pytest.param({"sample_a.npy": VALUES, "sample_b.npy": VALUES[:, ::-1] * 2}, id="the same neighbours"),
        pytest.param({"mean.csv": csv(NAMED), "variance.csv": csv(NOISE * 100)}, id="other units"),
    ],
)
def test_descriptors_of_the_same_objects_are_not_stacked_unless_asked(files, tables):
    reading = files.reading(tables)
    assert (len(reading.collection.ids), len(reading.collection.descriptors)) == (120, 2)
    ((name, switch),) = ((t.title, one) for t in reading.tables for one in t.switches if one.key == "stack")
    if len(tables) == 2:
        stacked = files.read(tables, corrections={name: {"": {"stack": switch.answer}}})
        assert (len(stacked.ids), len(stacked.descriptors)) == (240, 1)


def test_one_click_unstacks(files):
    tables = cut(NAMED, ["a.csv", "b.csv"], [60])
    report = next(table for table in files.reading(tables).tables if table.switches)
    answers = {report.switches[0].key: report.switches[0].answer}
    found = files.read(tables, corrections={list(tables)[report.source]: {"": answers}})
    assert files.values(found) == {"a": VALUES[:60].tolist(), "b": VALUES[60:].tolist()}


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"a.csv": csv(GENERIC[:70]), "b.csv": csv(GENERIC[70:])}, "press Stack"),
        ({"old.csv": csv(NAMED[:100]), "new.csv": csv(NAMED)}, "100 rows"),
        ({"train.csv": csv(NAMED[:60]), "test.csv": csv(NAMED[60:].iloc[:, 1:])}, "different objects"),
        (cut(NAMED, ["train.csv", "test.csv"], [60]) | {"y.txt": "\n".join(KINDS[:60])}, "different objects"),
        (
            cut(NAMED, ["x_train.csv", "x_test.csv"], [90])
            | cut(pd.Series(KINDS, name="y"), ["y_train", "y_test"], [80]),
            "line up",
        ),
    ],
)
def test_what_neither_stacks_nor_joins_is_refused(files, tables, words):
    assert words in files.refusal(tables)


@pytest.mark.parametrize("role", ["labels", "annotations", "ignored"])
def test_a_role_given_to_the_stacked_table_leaves_it_stacked(files, role):
    tables = cut(NAMED.assign(mass=NOISE.CD3), ["train.csv", "test.csv"], [90])
    assert_stacked(files.read(tables, corrections={"train.csv": {"": {role: ["mass"]}}}))


@pytest.mark.parametrize(
    ("name", "target"), [("Survived", KINDS == "B"), ("target", KINDS), ("loss", VALUES[:, 0] * 3)]
)
def test_a_competition_is_scored_on_what_its_test_table_lacks(files, name, target):
    table = NAMED.assign(
        Id=range(1, 121), port=["C", "Q", "S"] * 40, **{name: target * 1 if name != "target" else target}
    )
    folder = {
        "train.csv": csv(table[:80]),
        "test.csv": csv(table[80:].drop(columns=name)),
        "sample_submission.csv": csv(table[["Id", name]][80:]),
    }
    collection = files.read({"competition.zip": folder})
    assert_stacked(collection)
    assert (collection.labellings[0].name, sorted(collection.labellings[0].members)) == (name, list(range(80)))


def test_a_feature_that_the_test_table_lacks_is_no_target(files):
    for table, last in ((GENERIC, "dim_5"), (NAMED.assign(label=KINDS), "HLA-DR")):
        assert "same features" in files.refusal({"train.csv": csv(table), "test.csv": csv(table.drop(columns=last))})


@pytest.mark.parametrize(("labels", "count"), [(KINDS, 120), (np.sort(KINDS), 240), (["B", "B", "T", "T"] * 30, 240)])
def test_labels_in_one_haphazard_order_show_the_same_objects(files, labels, count):
    tables = {"batch32.csv": csv(NAMED.assign(label=labels)), "batch64.csv": csv(NOISE.assign(label=labels))}
    assert len(files.read(tables).ids) == count
