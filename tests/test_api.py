import gc

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import convolve
from scipy.stats import entropy
from sklearn.decomposition import PCA
from sklearn.metrics import normalized_mutual_info_score

import somviz


@pytest.fixture(scope="module")
def analysis(views):
    return somviz.analyze(*views, dims=(1, 2, 4))


def test_entropies_follow_from_the_units(analysis, views):
    table = analysis.entropy().set_index(["descriptor", "side", "class"])
    hits = np.bincount(analysis.units()["twin@16"][views[1] == "elm"], minlength=256).reshape(16, 16)
    smoothed = convolve(hits.astype(float), np.outer(*[[1, 2, 3, 4, 3, 2, 1]] * 2), mode="reflect")
    row = table.loc["twin", 16, "elm"]
    assert len(table) == 3 * 2 * 4
    assert row["count"] == 80
    assert row["entropy"] == pytest.approx(entropy(hits.ravel(), base=256))
    assert row["convolved"] == pytest.approx(entropy(smoothed.ravel(), base=256))


def test_compactness_tells_a_good_descriptor_from_noise(analysis):
    compactness = analysis.entropy().query("side == 16 and count == 80").groupby("descriptor")["compactness"]
    assert compactness.min()["sharp"] > 0.05
    assert compactness.max()["noise"] < 0.01


def test_a_map_shows_the_numbers_of_the_table(analysis):
    for row in analysis.entropy().to_dict("records"):
        shown = analysis.class_map(row["descriptor"], row["side"], row["class"])
        assert somviz.relative_entropy(shown.smoothed) == pytest.approx(row["convolved"])
        for column in ("count", "entropy", "entropy_chance", "convolved", "convolved_chance"):
            assert getattr(shown, column) == pytest.approx(row[column], abs=1e-9)


def test_mutual_information_follows_from_the_units_in_input_order(analysis):
    table, units = analysis.mutual_information(), analysis.units()
    assert list(zip(table.a, table.b, strict=True))[::2] == [("sharp", "twin"), ("sharp", "noise"), ("twin", "noise")]
    for pair in table.itertuples():
        a, b = units[f"{pair.a}@{pair.side}"], units[f"{pair.b}@{pair.side}"]
        assert pair.relative == pytest.approx(normalized_mutual_info_score(a, b, average_method="min"))


def test_a_curve_scores_the_descriptor_in_its_chosen_scaling(views):
    analysis = somviz.analyze(*views, dims=(1,), sides=(4,), held_out=False)
    point = analysis.curves().set_index(["descriptor", "method", "d"]).loc["sharp", "pca", 1]
    X, y = views[0]["sharp"], views[1]
    assert analysis.ranking().set_index("descriptors")["scaling"]["sharp"] == "none"
    assert point["accuracy"] == pytest.approx(somviz.knn_accuracy(PCA(1).fit_transform(X), y))
    assert point["all_columns"] == pytest.approx(somviz.knn_accuracy(X, y))
    assert point["chance"] == pytest.approx(1 / 3)


def test_a_d_above_the_columns_is_left_off(analysis):
    assert analysis.curves().groupby("descriptor")["d"].max().to_dict() == {"sharp": 4, "twin": 4, "noise": 2}


def test_constant_columns_change_nothing_and_are_named(analysis, views):
    table = pd.DataFrame(views[0]["sharp"], columns=list("abcde"))
    padded = table.assign(flat=7.0, jitter=np.resize([0.3, 0.1 + 0.2], 240))
    found = somviz.analyze({"sharp": padded}, dims=())
    assert found.units()["sharp@16"].tolist() == analysis.units()["sharp@16"].tolist()
    assert any("“flat”, “jitter”" in note for note in found.notes)


def test_missing_values_are_filled_and_counted(views):
    gappy = views[0]["sharp"].copy()
    gappy[:7, 1] = np.nan
    found = somviz.analyze({"gappy": gappy}, views[1], dims=(1,))
    assert any("values: 7 in" in note for note in found.notes)
    assert not found.entropy().isna().any(axis=None)
    assert not found.curves().drop(columns="columns").isna().any(axis=None)


@pytest.mark.parametrize("values", [[[1.5, 2.5]], [[1.5, 2.5]] * 20])
def test_one_row_or_identical_rows_leave_nothing_to_map(values, tmp_path):
    with pytest.raises(somviz.InputError, match="nothing to map"):
        somviz.analyze({"flat": np.array(values)}, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("rows", [2, 3, 7])
def test_a_handful_of_rows_gives_a_whole_study(views, rows):
    found = somviz.analyze({name: X[:rows] for name, X in views[0].items()}, np.resize(["a", "b"], rows))
    assert found.share_finished == 1
    assert found.curves().empty == (rows <= 3)  # a class then has no voter
    assert found.curves()["accuracy"].between(0, 1).all()


@pytest.mark.parametrize(("labels", "need"), [(None, "need labels"), (["oak"] * 240, "two classes")])
def test_without_classes_the_maps_work_and_the_curves_say_what_they_need(views, labels, need):
    found = somviz.analyze(views[0], labels)
    assert len(found.mutual_information()) == 6
    assert found.curves().empty
    assert any(need in note for note in found.notes)


def test_a_class_of_one_is_listed_but_not_judged(views):
    table = somviz.analyze(views[0], ["yew", *views[1][1:]], dims=()).entropy()
    assert table[table["class"] == "yew"]["count"].tolist() == [1] * 6
    assert table["compactness"].isna().tolist() == (table["class"] == "yew").tolist()


def test_overlapping_classes_are_scored_by_precision(views):
    found = somviz.analyze({"sharp": views[0]["sharp"]}, [f"{name};tree" for name in views[1]], dims=(2,))
    assert found.class_sizes == {"(all)": 240, "ash": 80, "elm": 80, "oak": 80, "tree": 240}
    assert set(found.curves()["measure"]) == {"precision"}
    assert found.curves()["chance"].tolist() == pytest.approx([0.5] * 4)


def test_one_of_several_labellings_is_scored(views):
    labels = {"species": views[1], "batch": np.resize(["mon", "tue"], 240)}
    assert list(somviz.analyze(views[0], labels, labelling="batch", dims=()).class_sizes) == ["(all)", "mon", "tue"]
    with pytest.raises(somviz.InputError, match="species, batch"):
        somviz.analyze(views[0], labels, labelling="site")


def test_files_give_what_arrays_give_and_the_study_opens_again(analysis, files, tmp_path):
    somviz.analyze([files["sharp"], files["twin"], files["noise"]], files["labels"], out=tmp_path, dims=())
    pd.testing.assert_frame_equal(somviz.open_study(tmp_path).entropy(), analysis.entropy())


def test_a_study_without_a_folder_leaves_nothing_behind(views):
    found = somviz.analyze(views[0], dims=())
    folder = found.study.folder
    assert folder.exists()
    del found
    gc.collect()
    assert not folder.exists()


def test_uploads_are_never_overwritten(study_of, files):
    study = study_of("sharp")
    before = study.manifest()
    with pytest.raises(somviz.InputError, match="uploaded files"):
        somviz.analyze(files["noise"], out=study.folder)
    assert study.manifest() == before
    assert [path.name for path in study.files.iterdir()] == [before.files[0].digest]


def test_figures_show_the_tables(analysis):
    curves = analysis.curves().query("descriptor == 'sharp' and method == 'pca'")
    assert list(analysis.plot_curves().data[1].y) == curves["accuracy"].tolist()
    assert analysis.plot_class("sharp", 16, "oak").data[0].z.sum() == pytest.approx(80)
    assert analysis.plot_information().data[1].z[0][1] == analysis.mutual_information()["adjusted"][0]
    assert sorted(trace.name for trace in analysis.plot_reduced("sharp").data if trace.showlegend) == [
        "ash",
        "elm",
        "oak",
    ]
    with pytest.raises(somviz.InputError, match="'sharp', 'twin', 'noise'"):
        analysis.plot_class("blunt", 4)
