"""Default studies of data whose truth is known, and that was built to mislead."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import somviz
from somviz.model import InputError
from somviz.study.analyses.scaling import scaled
from somviz.study.results import MAPS


def study(data, labels=None, **settings):
    return somviz.analyze(data, labels, **{"dims": (), "sides": (4,)} | settings)


def singles(analysis):
    return analysis.ranking().query("size == 1").set_index("descriptors")


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture(scope="module")
def embedded():
    rng, y = np.random.default_rng(3), np.arange(400) % 8
    X = 0.7 * rng.normal(size=(8, 120))[y] + rng.normal(size=(400, 120))
    return {"vectors": X, "components": PCA().fit_transform(X)}, y


def test_principal_components_are_not_whitened_unless_the_user_asks(embedded):
    chosen, fixed = study(*embedded), study(*embedded, scale={"components": "standard"})
    assert singles(chosen)["score"].min() > 0.98
    assert singles(fixed)["score"]["components"] < 0.8
    assert singles(fixed)["scaling"].to_dict() == {"vectors": "none", "components": "standard"}
    tried = chosen.scalings().query("descriptor == 'components'").set_index("scaling")
    assert tried["chosen"].idxmax() == "none"
    assert tried["score"]["standard"] == pytest.approx(singles(fixed)["score"]["components"], abs=0.005)
    assert fixed.scalings().groupby("descriptor")["chosen_by"].first().tolist() == ["user", "target"]


def test_with_no_labels_the_maps_of_components_find_the_same_classes(embedded):
    found = study(embedded[0])
    assert found.scalings()[["scaling", "chosen_by"]].to_numpy().tolist() == [["none", "values"]] * 2
    assert adjusted_rand_score(embedded[1], found.units()["components@4"]) > 0.6


def test_a_mapping_names_only_descriptors_and_scalings_that_there_are(embedded):
    with pytest.raises(InputError, match="no descriptor “pca”"):
        study(*embedded, scale={"pca": "none"})
    with pytest.raises(InputError, match="no scaling 'log'"):
        study(*embedded, scale={"vectors": "log"})


@pytest.mark.parametrize("labelled", [True, False])
def test_a_code_for_missing_values_spoils_neither_score_probe_nor_map(rng, labelled):
    y = np.arange(450) % 3
    X = rng.normal(size=(450, 3)) + 6 * np.eye(3)[y]
    X[[3, 40, 200], 1] = -9999
    found = study({"sensor": X}, y if labelled else None)
    assert pd.crosstab(found.units()["sensor@4"], y).max(axis=1).sum() > 0.95 * 450
    if labelled:
        assert singles(found).loc["sensor", ["score", "linear"]].min() > 0.97


@pytest.mark.parametrize("scale", ["clipped", "robust", "centred", "hellinger", "centred-hellinger", "rank"])
def test_placing_and_shards_use_the_scaling_of_the_maps(rng, scale):
    X = rng.lognormal(0, 2, size=(300, 5))
    found = study({"amounts": X}, np.arange(300) % 2, scale=scale, sample=150)
    assert found.place({"amounts": X})["amounts@4"].tolist() == found.units()["amounts@4"].tolist()


def test_another_target_that_chooses_the_same_scaling_retrains_no_map(embedded, tmp_path):
    data, y = {"vectors": embedded[0]["vectors"]}, embedded[1]
    assert study(data, y, out=tmp_path).keys(MAPS) == study(data, y, k=3, out=tmp_path).keys(MAPS)


@pytest.mark.parametrize("size", [2, 3])
def test_classes_too_small_for_five_neighbours_get_fewer(rng, size):
    y = np.arange(60 * size) // size
    found = study({"apart": 40 * rng.normal(size=(60, 8))[y] + rng.normal(size=(len(y), 8))}, y)
    assert singles(found).loc["apart", ["score", "linear"]].tolist() == [1, 1]
    assert ("2 nearest neighbours" if size == 3 else "nearest neighbour ") in found.what_is_scored


def test_small_classes_count_as_much_as_large_ones_unless_the_user_says_otherwise(rng):
    y = np.repeat(np.arange(7), [300, 300] + [12] * 5)
    coarse, fine = rng.normal(size=(2, len(y), 7))
    coarse += 9 * (y[:, None] == 1)
    fine += np.eye(7)[y] * np.where(y < 2, 1.3, 12)[:, None]
    balanced, plain = (singles(study({"coarse": coarse, "fine": fine}, y, balance=on)) for on in (True, False))
    assert (balanced["score"].idxmax(), plain["score"].idxmax()) == ("fine", "coarse")
    assert balanced["accuracy"].idxmax() == "coarse"
    assert plain["score"].tolist() == plain["accuracy"].tolist()


def test_one_descriptor_is_its_own_best_set(embedded):
    found = study({"vectors": embedded[0]["vectors"]}, embedded[1])
    assert found.best_set()[["descriptor", "weight", "score"]].to_numpy().tolist() == [
        ["vectors", 1, singles(found)["score"].item()]
    ]


def test_a_sample_follows_the_seed_and_keeps_a_rare_class(rng):
    y = (np.arange(3_000) < 8).astype(int)
    data = {"x": rng.normal(size=(3_000, 2)) + 20 * y[:, None]}
    first, second = (study(data, y, sample=200, seed=seed) for seed in (0, 1))
    assert first.sample[:8].tolist() == second.sample[:8].tolist() == list(range(8))
    assert len(set(first.sample) & set(second.sample)) < 50
    assert singles(first)["score"].item() == 1


def test_a_quantity_has_r2_pairs_a_set_and_no_classes(rng):
    X, y = load_diabetes(return_X_y=True)
    found = study({"body": X[:, :4], "blood": X[:, 4:], "noise": rng.normal(size=(442, 4))}, y)
    table = found.ranking().set_index("descriptors")
    assert set(table["measure"]) == {"r2"}
    assert table["score"]["body+blood"] > table["score"]["body"] > 0.2 > 0 > table["score"]["noise"]
    assert table["above_chance"][["body", "noise"]].tolist() == [True, False]
    assert set(found.best_set()["descriptor"]) == {"body", "blood"}
    assert found.class_scores().empty
    assert found.confusions().empty
    assert "R² of 0." in found.answers()[0].text


def test_a_category_weighs_as_one_column_however_many_values_it_has(rng, tmp_path):
    columns = {
        "size": rng.normal(size=300),
        "kind": rng.choice(list("abcdef"), 300),
        "label": np.resize(["u", "v"], 300),
    }
    pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    found = study(
        tmp_path / "t.csv", scale="standard", edits='{"corrections": {"t.csv": {"": {"categories": ["kind"]}}}}'
    )
    features = scaled(found, "t")["features"]
    assert (features.shape[1], features.var(axis=0).sum()) == pytest.approx((7, 2))
