"""Descriptors that stay on disk: every object's unit is checked by brute force."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import entropy

import somviz
from somviz.export.archive import archive_blocks, import_study
from somviz.model import InputError
from somviz.readers.out_of_core import sampling, shards
from somviz.study.analyses import sharding
from somviz.study.edits import change_settings
from somviz.study.study import Study

ROWS = 900
QUICK = {"sides": (4, 8), "dims": (), "scale": "none"}


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_VALUES", 1000)
    monkeypatch.setattr(shards, "BLOCK_VALUES", 350)
    monkeypatch.setattr(sharding, "SHARD_VALUES", 8000)


@pytest.fixture(scope="module")
def table():
    rng, codes = np.random.default_rng(0), np.repeat(np.arange(3), ROWS // 3)
    table = pd.DataFrame(rng.normal(size=(ROWS, 5)) + 5 * np.eye(3, 5)[codes], columns=list("abcde"))
    return table.assign(id=[f"o{n}" for n in range(ROWS)], label=np.array(["ash", "elm", "oak"])[codes])


def features(table):
    return table[list("abcde")].to_numpy()


def as_parts(table, folder, **options):
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    for number, start in enumerate(range(0, ROWS, 80)):  # part-10 comes after part-9
        table.iloc[start : start + 80].to_parquet(folder / f"part-{number}.parquet", row_group_size=30, **options)
    return folder


def assert_exact(study, name, values):
    for side in study.sides:
        assert study.units_on(name, side).tolist() == cdist(values, study.codebook(name, side)).argmin(axis=1).tolist()


@pytest.mark.parametrize("order", "CF")
def test_a_matrix_trains_on_the_sample_and_every_row_gets_its_unit(table, tmp_path, order):
    np.save(tmp_path / "long.npy", np.asarray(features(table), order=order))
    table[["label"]].to_csv(tmp_path / "labels.csv", index=False)
    study = somviz.analyze(tmp_path / "long.npy", tmp_path / "labels.csv", sample=200, **QUICK | {"dims": (2,)})
    assert_exact(study, "long", features(table))

    alone = somviz.analyze({"long": features(table)[study.sample]}, table["label"][study.sample].tolist(), **QUICK)
    assert (len(study.sample), study.codebook("long", 8).tolist()) == (200, alone.codebook("long", 8).tolist())
    assert study.ranking()["score"].tolist() == alone.ranking()["score"].tolist()
    assert study.reduced("long", "pca", 2).index.tolist() == study.ids[study.sample].tolist()
    row = study.entropy().query("side == 4 and `class` == 'oak'").iloc[0]
    assert (row["count"], row["entropy"]) == (
        300,
        pytest.approx(entropy(np.bincount(study.units_on("long", 4)[600:]), base=16)),
    )
    assert "sample of 200" in study.what_is_scored
    assert "sample of 200 of the 900" in " ".join(study.notes)
    assert sum(path.stat().st_size for path in study.study.files.iterdir()) < 8 * ROWS


def test_parquet_parts_are_joined_by_id_with_a_small_table_in_another_order(table, tmp_path):
    small = table.sample(frac=0.9, random_state=0)[["id", "a", "b"]]
    small.to_csv(tmp_path / "small.csv", index=False)
    listed = table[["id", "label"]].assign(embedding=list(features(table)))
    study = somviz.analyze([tmp_path / "small.csv", as_parts(listed, tmp_path / "long")], sample=200, **QUICK)
    objects = table.set_index("id").loc[small["id"]]
    assert study.ids.tolist() == small["id"].tolist()
    assert study.labelling.members_of(0).tolist() == np.flatnonzero(objects["label"] == "ash").tolist()
    assert_exact(study, "long", features(objects))
    assert_exact(study, "small", features(objects)[:, :2])


@pytest.mark.parametrize("index", [lambda t: t.set_index("id"), lambda t: t.set_axis(np.arange(ROWS) % 80)])
def test_parts_that_fit_in_memory_are_read_whole(table, tmp_path, index):
    study = somviz.analyze(as_parts(index(table), tmp_path / "long", index=True), **QUICK)
    assert (study.manifest.sample, study.ids.tolist()) == (None, table["id"].tolist())
    assert study.values("long")["values"].tolist() == features(table).tolist()


def test_partition_folders_give_labels_and_unlike_names_give_descriptors(table, tmp_path):
    table.to_parquet(tmp_path / "hive", partition_cols=["label"])
    assert somviz.analyze(tmp_path / "hive", **QUICK).class_sizes == {"(all)": 900, "ash": 300, "elm": 300, "oak": 300}
    (tmp_path / "two").mkdir()
    for name in ("colour", "shape"):
        table.to_parquet(tmp_path / f"two/{name}.parquet")
    assert somviz.analyze(tmp_path / "two", **QUICK).descriptors == ["colour", "shape"]


def test_a_descriptor_past_the_limit_is_sampled_unasked(table, tmp_path, monkeypatch):
    for name, value in {"LARGE_VALUES": 4000, "SAMPLE_VALUES": 1500, "SAMPLE_ROWS": range(100, 500)}.items():
        monkeypatch.setattr(sampling, name, value)
    np.save(tmp_path / "long.npy", features(table))
    labels = ["label", "rare", *table["label"][1:]]
    (tmp_path / "labels.txt").write_text("\n".join(labels))
    study = somviz.analyze(tmp_path / "long.npy", tmp_path / "labels.txt", **QUICK)
    assert (len(study.sample), 0 in study.sample) == (300, True)
    assert study.class_scores()["judgeable"].tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("value", "cause"), [(np.inf, "infinite"), (-3.4e38, "Row 1 .* large"), (1e20, "Row 1 .* large")]
)
def test_a_wild_value_outside_the_sample_is_named(table, tmp_path, value, cause):
    values = features(table).astype(np.float32) / 100
    values[0, 0] = value
    np.save(tmp_path / "long.npy", values)
    with pytest.raises(InputError, match=rf"long\.npy.*{cause}"):
        somviz.analyze(tmp_path / "long.npy", sample=100, sides=(4,), dims=())


def test_each_list_is_a_descriptor_and_rows_without_one_are_left_out(table, tmp_path):
    values, kept = features(table), (np.arange(ROWS) >= 170) & (np.arange(ROWS) % 7 > 0)
    lists = {"wide": [row if has else None for row, has in zip(values, kept, strict=True)], "slim": list(values[:, :2])}
    listed = table[["id", "label"]].assign(**lists, site=np.arange(ROWS) % 9)
    study = somviz.analyze(as_parts(listed, tmp_path / "long"), group_column="site", sample=200, **QUICK)
    assert (study.descriptors, study.ids.tolist()) == (["wide", "slim"], table["id"][kept].tolist())
    assert_exact(study, "wide", values[kept])
    assert_exact(study, "slim", values[kept, :2])
    assert study.place(tmp_path / "long").iloc[:, :-3].to_dict("list") == study.units().to_dict("list")


def test_parts_of_mixed_precision_keep_the_finer(table, tmp_path):
    folder = as_parts(table, tmp_path / "long")
    coarse = table[:80].astype(dict.fromkeys("abcde", np.float32))
    coarse.to_parquet(folder / "part-0.parquet")
    study, values = somviz.analyze(folder, sample=200, **QUICK), np.vstack([features(coarse), features(table)[80:]])
    assert study.values("long")["values"].tolist() == values[study.sample].tolist()
    assert_exact(study, "long", values)


def test_another_seed_on_the_page_draws_another_sample(table, tmp_path):
    np.save(tmp_path / "long.npy", features(table))
    first = somviz.analyze(tmp_path / "long.npy", sample=100, **QUICK)
    before = first.sample.tolist()
    first.study.edit(lambda manifest: change_settings(manifest, seed=1))
    first.study.run(lambda share, step: None)
    after = somviz.open_study(first.study.folder).sample.tolist()
    assert before != after == somviz.analyze(tmp_path / "long.npy", sample=100, seed=1, **QUICK).sample.tolist()


def test_changed_data_is_refused_and_an_imported_study_never_opens_the_path(table, tmp_path):
    np.save(tmp_path / "long.npy", features(table))
    first = somviz.analyze(tmp_path / "long.npy", sample=100, **QUICK)
    (tmp_path / "study.zip").write_bytes(b"".join(archive_blocks(first)))
    import_study(tmp_path / "study.zip", imported := Study.create(tmp_path / "imported", ""))
    assert somviz.open_study(imported.folder).units().equals(first.units())
    assert tmp_path.name not in (imported.folder / "study.json").read_text()

    os.utime(tmp_path / "long.npy", (0, 0))
    for study, cause in ((first.study, "has changed"), (imported, "on another machine")):
        study.edit(lambda manifest: change_settings(manifest, sides=(3,)))
        with pytest.raises(InputError, match=cause):
            study.run(lambda share, step: None)
