import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, confusion_matrix, roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import somviz
from somviz import InputError
from somviz.study.objects import corrections
from somviz.study.objects.filters import ordered
from somviz.study.objects.markers import Sides, differing_annotations, typical_words
from somviz.study.objects.neighbours import neighbours_of
from somviz.study.objects.predictions import errors
from somviz.study.objects.table import Column
from somviz.study.results import FLATTERED, Results
from tests.study.objects.shop import ABOUT, BATCH, BLURRED, CHANGED, CODES, IDS, LABELS, SHARP, TRUTH, analyze_shop

QUICK = {"dims": (), "sides": (4,)}


@pytest.fixture(scope="module")
def shop():
    return analyze_shop(scale="none", balance=False)


def test_the_table_holds_the_annotations_and_scikit_learns_predictions(shop):
    table = shop.object_table().set_index("id")
    pd.testing.assert_frame_equal(table[ABOUT.columns], ABOUT)
    assert table["class"].tolist() == LABELS.tolist()
    shares = cross_val_predict(KNeighborsClassifier(), BLURRED, LABELS, cv=LeaveOneOut(), method="predict_proba")
    taken = pd.Index(["ash", "elm", "oak"]).get_indexer(table["predicted@blurred"])
    assert np.array_equal(shares[np.arange(len(taken)), taken], shares.max(axis=1))
    assert table["predicted"].tolist() == TRUTH.tolist()


def test_the_confusion_matrix_counts_those_predictions(shop):
    cells = shop.confusion_matrix().query("descriptor == 'blurred'")
    found = cells.pivot_table("objects", "class", "predicted", fill_value=0)
    assert np.array_equal(found, confusion_matrix(LABELS, shop.object_table()["predicted@blurred"]))


def test_the_changed_labels_alone_are_doubted(shop):
    doubted = shop.object_table().query("doubt > 0")
    assert doubted.index.tolist() == CHANGED
    assert doubted["likelier"].tolist() == TRUTH[CHANGED].tolist()
    assert "3 labels" in [answer.headline for answer in shop.answers()]


def test_markers_are_in_original_units_for_a_class_or_ids(shop):
    top, inside = shop.markers("elm").iloc[0], LABELS == "elm"
    assert (top["descriptor"], top["column"]) == ("sharp", "leaf")
    expected = SHARP["leaf"][inside].mean(), SHARP["leaf"][~inside].mean(), roc_auc_score(inside, SHARP["leaf"])
    assert (top["inside"], top["outside"], top["auc"]) == pytest.approx(expected)
    pd.testing.assert_frame_equal(shop.markers(IDS[inside]), shop.markers("elm"))
    assert shop.class_markers().set_index(["class", "column"])["auc"]["elm", "leaf"] == pytest.approx(top["auc"])
    assert set(shop.markers("elm", "oak")["column"][:2]) == {"leaf", "seed"}
    for wrong, cause in (("fir", "no class"), (["item1", "x"], "No object"), (IDS, "each side")):
        with pytest.raises(InputError, match=cause):
            shop.markers(wrong)


def test_words_and_annotations_are_named_only_where_they_differ(shop):
    oaks, late = (Sides.of(shop, mask) for mask in (CODES == 2, BATCH == 1))
    assert set(typical_words(shop, oaks)["word"]) == {"many", "acorns"}
    assert typical_words(shop, late).empty
    assert differing_annotations(shop, late)[["annotation", "value"]].to_numpy().tolist() == [["batch", "late"]]
    heavy = Sides.of(shop, (ABOUT["weight"] > 2).to_numpy())
    assert differing_annotations(shop, heavy).iloc[0]["inside"] == ABOUT["weight"][ABOUT["weight"] > 2].median()


def test_a_batch_and_a_number_are_traced_to_their_descriptors(shop):
    found = shop.associations().set_index(["annotation", "descriptor"])
    lead = found["score"] - found["chance"]
    assert found["score"]["batch", "blurred"] == 1
    assert lead["weight", "sharp"] > 0.5
    assert max(abs(lead["batch", "sharp"]), lead["weight", "blurred"], lead["seen", "sharp"]) < 0.06


def test_clusters_find_the_classes_and_the_batches(shop):
    assert adjusted_rand_score(CODES, shop.clusters("sharp")["cluster"]) == 1
    assert adjusted_rand_score(BATCH, shop.cluster_table()["cluster@blurred"]) == 1
    sizes = shop.clusters("sharp", 8, 5)["cluster"].value_counts(sort=False).sort_index()
    assert sizes.index.tolist() == [1, 2, 3, 4, 5]
    assert sizes.is_monotonic_decreasing
    with pytest.raises(InputError, match="from 1 to 100"):
        shop.clusters("sharp", count=0)


def test_with_no_labels_the_summary_leads_with_clusters_if_there_are_any():
    first = somviz.analyze({"sharp": SHARP}, **QUICK).answers()[0]
    assert first.headline == "3 clusters"
    assert "high bark" in first.text
    cloud = np.random.default_rng(0).normal(size=(300, 4))
    assert somviz.analyze({"cloud": cloud}, **QUICK).answers()[0].headline == "Not clearly"


def test_neighbours_are_those_of_brute_force(shop):
    assert neighbours_of(shop, 7, "blurred", 8).tolist() == np.argsort(cdist(BLURRED, BLURRED)[7])[1:9].tolist()


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from([None, 2, 10, 33]), min_size=1, max_size=90), st.booleans(), st.sampled_from([1, 3, None])
)
def test_sorting_is_stable_with_blanks_last_in_every_kind_of_column(cells, falling, most):
    numbers = pd.Series(cells, dtype=float)
    objects = np.arange(len(cells))[len(cells) % 3 :]
    expected = numbers.iloc[objects].sort_values(ascending=not falling, kind="stable").index[:most].tolist()
    words = numbers.map({2: "a", 10: "B", 33: "c"}).astype("str")
    for values in (numbers, numbers.astype("category"), numbers.astype("Int64").astype("str"), words):
        column = Column("x", "text", "annotation", lambda values=values: values)
        assert ordered(column, objects, falling=falling, most=most).tolist() == expected


def test_a_quantity_is_predicted_and_a_wrong_value_doubted():
    values = SHARP["bark"].to_numpy() + np.where(np.arange(len(SHARP)) == 5, 12, 0)
    found = somviz.analyze({"sharp": SHARP}, values, scale="none", **QUICK)
    table = found.object_table()
    expected = cross_val_predict(KNeighborsRegressor(), SHARP, values, cv=LeaveOneOut())
    assert table["predicted@sharp"].to_numpy() == pytest.approx(expected)
    assert table["doubt"].idxmax() == 5
    assert np.flatnonzero(errors(found, "sharp") > 0.5).tolist() == [5]


def test_an_annotation_keeps_apart_from_a_result_of_its_name():
    about = pd.DataFrame({"doubt": np.linspace(0, 1, len(IDS)) ** 2}, IDS)
    table = somviz.analyze({"sharp": SHARP}, LABELS, annotations=about, **QUICK).object_table()
    assert table["doubt (2)"].tolist() == about["doubt"].tolist()
    assert table.nlargest(3, "doubt").index.sort_values().tolist() == CHANGED


def test_predictions_extend_to_all_objects_and_keep_the_scored_ones():
    rng, codes = np.random.default_rng(0), np.arange(10_300) % 2
    data = {name: rng.normal(size=(len(codes), 2)) + 2 * codes[:, None] for name in "ab"}
    some, every = (somviz.analyze(data, codes, predict_all=wanted, **QUICK).object_table() for wanted in (False, True))
    assert some[["predicted", "predicted@a", "doubt"]].count().tolist() == [10_000] * 3
    assert every[["predicted", "predicted@a", "doubt"]].notna().all(axis=None)
    assert (every["predicted@a"] == some["predicted@a"]).sum() == 10_000
    assert (every["predicted"] == every["class"])[some["doubt"].isna()].mean() > 0.94


def test_corrections_are_a_further_labelling_and_the_originals_stay():
    shop = analyze_shop()
    study = shop.study
    for index, name in ((4, TRUTH[4]), (100, LABELS[100]), (250, TRUTH[250]), (7, "oak"), (7, "oak")):
        corrections.decide(shop, index, str(name))
    assert not study.manifest().has_changes
    labels = corrections.corrected_labels(Results(study))
    assert np.flatnonzero(labels.iloc[:, 1] != labels["original"]).tolist() == [4, 250]
    study.edit(lambda manifest: corrections.scoring_corrected(Results(study), manifest))
    study.run(lambda share, step: None)
    after = somviz.open_study(study.folder)
    table = after.object_table()
    assert np.flatnonzero(table["class"] != TRUTH).tolist() == [100]
    assert table[shop.labelling.name].tolist() == LABELS.tolist()
    assert after.ranking()["score"][0] > shop.ranking()["score"][0]
    assert FLATTERED in after.notes
    assert any(FLATTERED in answer.text for answer in after.answers())
    assert sorted(corrections.decisions(after)) == CHANGED
