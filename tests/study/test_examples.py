import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.preprocessing import scale

from somviz import knn_accuracy, open_study
from somviz.study.edits import change_settings
from somviz.study.example_texts import MISLABELLED, messages
from somviz.study.examples import EXAMPLES, digits, simplex
from somviz.study.study import Study


def test_the_simplex_has_unit_edges_and_the_stated_noise():
    corners = simplex()["simplex"].groupby("label")
    assert pdist(corners.mean()) == pytest.approx(np.ones(55), abs=0.11)
    assert corners.std().mean(axis=None) == pytest.approx(0.25, abs=0.01)


def test_every_descriptor_of_the_digits_knows_something_of_them():
    tables = digits()
    del tables["pictures"]
    labels = tables.pop("digit")["label"]
    assert len(tables) == 5
    assert all(knn_accuracy(scale(table.drop(columns="id")), labels) > 0.6 for table in tables.values())


@pytest.mark.parametrize(
    ("name", "columns", "classes"),
    [("digits", [64, 16, 40, 32, 7], 10), ("simplex", [10], 11), ("grey", [39], 5), ("colour", [48], 16)],
)
def test_an_example_is_read_as_it_was_made(tmp_path, name, columns, classes):
    study = Study.create(tmp_path, name)
    EXAMPLES[name].fill(study)
    manifest = study.manifest()
    assert [descriptor.columns for descriptor in manifest.descriptors] == columns
    assert [labelling.classes for labelling in manifest.labellings] == [classes]
    assert bool(manifest.pictures) == (name != "simplex")


def test_the_messages_can_be_read_and_their_changed_labels_found(tmp_path):
    study = Study.create(tmp_path, "messages")
    EXAMPLES["messages"].fill(study)
    study.edit(lambda manifest: change_settings(manifest, dims=(), sides=(4,)))
    study.run(lambda share, step: None)
    table = open_study(tmp_path).object_table()
    assert table["text"].tolist() == messages()["meta"]["text"].tolist()
    assert table["class"].nunique() == 5
    doubted = table.nlargest(MISLABELLED, "doubt")
    assert doubted["doubt"].min() > 0.8
    assert (doubted["likelier"] == doubted["predicted"]).all()


def test_the_patients_have_a_measured_target_and_annotations(tmp_path):
    study = Study.create(tmp_path, "diabetes")
    EXAMPLES["diabetes"].fill(study)
    manifest = study.manifest()
    assert (manifest.labelling.name, manifest.labelling.is_quantity) == ("progression", True)
    assert list(manifest.studied) == ["body", "serum"]
    assert {one.name for one in (*manifest.annotations, *manifest.labellings)} == {"progression", "age", "sex"}
