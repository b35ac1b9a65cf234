import io

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import somviz
from somviz import InputError, open_study
from somviz.cli import main
from somviz.study.intake import Edits
from tests.study.pictures.painted import QUICK

RNG = np.random.default_rng(0)
IDS = pd.Index([f"leaf{n}" for n in range(60)], name="id")
SHAPE = pd.DataFrame(RNG.normal(size=(60, 3)) * [1, 30, 0.01] + 5, IDS, ["length", "width", "depth"])
SHAPE = SHAPE.assign(veins=RNG.integers(0, 900, 60), fixed=2.5)[["veins", "length", "width", "depth", "fixed"]]
SHAPE.loc["leaf7", "width"] = np.nan
TINT = pd.DataFrame(RNG.random((60, 3)), IDS, ["red", "green", "blue"])


def saved(folder, **tables):
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in tables]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaves")
    files = saved(folder, shape=SHAPE.assign(species=np.resize(["ash", "elm"], 60)), tint=TINT)
    edits = Edits(renamed={"tint": "colour"}, twins={"tint": ("unit",)}).write()
    return somviz.analyze(files, out=folder / "study", edits=edits, **QUICK)


@pytest.fixture(scope="module")
def units(study):
    return study.units().set_index("id")


def units_of(placed):
    return placed.drop(columns=["predicted", "confidence", "unfamiliar"])


def assert_own_units(placed, units, maps=("shape@4",), ids=IDS):
    assert units_of(placed).drop(columns="id").to_dict("list") == units.loc[ids, list(maps)].to_dict("list")


def test_training_rows_land_on_their_own_units_by_every_way(study, tmp_path, capsys):
    files, expected = saved(tmp_path, shape=SHAPE, tint=TINT[::-1]), study.units()
    assert list(expected) == ["id", "shape@4", "colour@4", "tint (unit rows)@4"]
    pd.testing.assert_frame_equal(units_of(study.place(files)), expected)
    pd.testing.assert_frame_equal(units_of(study.place({"shape": SHAPE, "colour": TINT[::-1]})), expected)
    bare = study.place({"shape": SHAPE.to_numpy(), "tint": TINT.to_numpy().tolist()})
    pd.testing.assert_frame_equal(units_of(bare).iloc[:, 1:], expected.iloc[:, 1:])

    command = ["place", str(study.study.folder), *map(str, files)]
    assert main(command) == main([*command, "--out", str(tmp_path / "new" / "placed.csv")]) == 0
    assert capsys.readouterr().out.encode() == (tmp_path / "new" / "placed.csv").read_bytes()
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "new" / "placed.csv"), study.place(files))


def test_new_rows_take_the_studys_scaling_and_not_their_own(study):
    new = SHAPE.iloc[:20] + np.array([300, 1, -20, 0.01, 9])
    known = SHAPE.drop(columns="fixed")
    scaled = ((new[known.columns] - known.mean()) / known.std(ddof=0)).fillna(0)
    expected = cdist(scaled, study.codebook("shape", 4)).argmin(axis=1)
    assert study.place({"shape": new})["shape@4"].tolist() == expected.tolist()


@pytest.mark.parametrize("ids", [IDS, IDS[:2], IDS[:1], IDS[7:8]], ids=["all", "two", "one", "one with a gap"])
@pytest.mark.parametrize("index", [True, False])
def test_columns_are_found_by_name_in_any_order(study, units, tmp_path, ids, index):
    for table in (SHAPE.loc[ids], SHAPE.loc[ids].iloc[:, ::-1].assign(weight=0.5)):
        table.to_csv(tmp_path / "autumn.csv", index=index)
        assert_own_units(placed := study.place(tmp_path / "autumn.csv"), units, ids=ids)
        assert not index or placed["id"].tolist() == list(ids)
        assert_own_units(study.place({"shape": table if index else table.reset_index(drop=True)}), units, ids=ids)
    notes = " ".join(placed.attrs["notes"])
    assert '"weight"' in notes
    assert 'Nothing was given for "colour"' in notes


@pytest.mark.parametrize("leaf", ["leaf3", "leaf7"])
def test_one_row_may_be_a_list_a_vector_or_a_series(study, units, leaf):
    row = SHAPE.loc[leaf]
    for given in (row.tolist(), row.to_numpy(), row, row[::-1]):
        assert_own_units(placed := study.place({"shape": given}), units, ids=[leaf])
    assert placed["id"].tolist() == [leaf]


def test_a_column_that_was_empty_in_the_study_stays_out():
    values = np.insert(TINT.to_numpy(), 1, np.nan, axis=1)
    values[4, 2] = np.nan
    study = somviz.analyze({"tint": values}, **QUICK)
    for rows in (slice(None), slice(4, 5)):
        assert study.place({"tint": values[rows]})["tint@4"].tolist() == study.units()["tint@4"][rows].tolist()


def test_one_wide_table_serves_all_descriptors(study, tmp_path):
    pd.testing.assert_frame_equal(units_of(study.place(saved(tmp_path, both=TINT.join(SHAPE)))), study.units())


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"shape": SHAPE.drop(columns="depth")}, 'lacks 1 column of the descriptor "shape": "depth"'),
        ({"autumn": SHAPE.drop(columns=["depth", "fixed"])}, 'of the descriptor "shape": "depth"'),
        ({"autumn": SHAPE.rename(columns={"depth": "height"})}, 'lacks 1 column of the descriptor "shape": "depth"'),
        ({"autumn": SHAPE.iloc[:, 1:3].add_prefix("other ")}, "fits no descriptor"),
        ({"spring": TINT, "autumn": TINT}, 'Both "spring" and "autumn" fit'),
        ({"shape": SHAPE.assign(depth=1e308)}, "too large"),
        ({"shape": SHAPE.assign(depth=9.97e36)}, "too large"),
    ],
)
def test_what_does_not_fit_is_refused_with_its_cause(study, tmp_path, capsys, tables, cause):
    assert main(["place", str(study.study.folder), *map(str, saved(tmp_path, **tables))]) == 2
    out, err = capsys.readouterr()
    assert cause in err
    assert not out


def test_arrays_that_do_not_fit_are_refused(study):
    with pytest.raises(InputError, match=r'no descriptor "size".*"shape"'):
        study.place({"size": SHAPE})
    with pytest.raises(InputError, match='has 4 feature columns, but the descriptor "shape" has 5'):
        study.place({"shape": np.ones((3, 4))})


def test_a_study_of_a_sample_places_all_its_rows_but_no_more_than_fit_in_memory(files, monkeypatch):
    study = somviz.analyze(files["noise"], sample=100, **QUICK)
    pd.testing.assert_frame_equal(units_of(study.place(files["noise"])), study.units(), check_dtype=False)
    monkeypatch.setattr("somviz.readers.out_of_core.sampling.LARGE_VALUES", 500)
    monkeypatch.setattr("somviz.readers.out_of_core.sampling.SAMPLE_ROWS", range(100, 101))
    with pytest.raises(InputError, match="too many to hold"):
        study.place(files["noise"])


def test_a_study_that_has_not_run_places_nothing(study_of, files):
    with pytest.raises(InputError, match="no maps yet"):
        open_study(study_of("noise").folder).place(files["noise"])


def test_files_without_headers_go_by_name_or_width(files, views, tmp_path):
    study = somviz.analyze([files["twin"], files["noise"]], **QUICK)
    units = study.units()
    np.savetxt(tmp_path / "one.txt", views[0]["twin"][9:10])
    np.save(tmp_path / "two.npy", views[0]["noise"][9:10])
    np.save(tmp_path / "flat.npy", views[0]["noise"][9])
    with pytest.raises(InputError, match="save it as a row"):
        study.place(tmp_path / "flat.npy")
    for names in (["one.txt"], ["two.npy"], ["one.txt", "two.npy"]):
        placed = units_of(study.place([tmp_path / name for name in names])).drop(columns="id")
        assert placed.shape == (1, len(names))
        assert placed.iloc[0].to_dict() == units.loc[9, placed.columns].to_dict()


def test_columns_named_by_number_are_read_as_in_the_study(tmp_path):
    table = pd.DataFrame(np.column_stack([np.arange(60) * 7 + 100, np.arange(60) % 3, TINT]))
    table.to_csv(tmp_path / "old.csv", index=False, header=False)
    table[5:8].to_csv(tmp_path / "new.csv", index=False, header=False)
    study = somviz.analyze(tmp_path / "old.csv", id_column="1", label_column="2", **QUICK)
    for name, rows in (("old.csv", slice(None)), ("new.csv", slice(5, 8))):
        pd.testing.assert_frame_equal(
            units_of(study.place(tmp_path / name)), study.units()[rows].reset_index(drop=True)
        )


@pytest.fixture(scope="module")
def captioned(tmp_path_factory):
    words = np.array(["nan", "sea", "sky", "boat", "sand", "wave", "tree", "moss", "fern", "bark", "root", "hill"])
    captions = [" ".join(RNG.choice(words[n % 2 * 6 :][:6], 5, replace=False)) + f" on day {n}" for n in range(60)]
    table = TINT.assign(story=["", *captions[1:]])
    files = saved(tmp_path_factory.mktemp("captions"), tint=table)
    return somviz.analyze(files, keyword_column="story", **QUICK), table


@pytest.mark.parametrize("rows", [slice(None), slice(4, 7), slice(9, 10), slice(0, 2)], ids=str)
def test_captions_are_projected_on_the_studys_topics(captioned, tmp_path, rows):
    study, table = captioned[0], captioned[1][rows]
    units, ids = study.units().set_index("id"), table.index
    for index in (True, False):
        table.to_csv(tmp_path / "new.csv", index=index)
        assert_own_units(study.place(tmp_path / "new.csv"), units, units.columns, ids)
    gaps = pd.read_csv(io.StringIO(table.to_csv()), index_col="id")
    for given in (table["story"].tolist(), gaps["story"], gaps[["story"]]):
        assert_own_units(placed := study.place({"story": given}), units, ["story@4"], ids)
    assert placed["id"].tolist() == list(ids)


def test_a_caption_alone_is_placed_by_its_known_words(captioned, tmp_path):
    study, table = captioned
    text, unit = table["story"].iloc[9].upper() + " zeppelin", study.units()["story@4"][9]
    (tmp_path / "new.csv").write_text(f"id,story\nnew,{text}\n")
    assert study.place({"story": text})["story@4"].item() == study.place(tmp_path / "new.csv")["story@4"].item() == unit
