"""Maps of a large dense table, which are trained and stored in leading components."""

import io

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import nan_euclidean_distances

import somviz
from somviz.compute.som import space
from somviz.export.codebooks import cod_blocks, npy_blocks, scaling_table

RNG = np.random.default_rng(0)
X = (50 + RNG.normal(size=(400, 5)) @ RNG.normal(size=(5, 40)) + 0.3 * RNG.normal(size=(400, 40))).astype(np.float32)


def mapped(values, components=8):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(space, "FEWEST_CELLS", 1_000)
        patch.setattr(space, "DENSE_COMPONENTS", components)
        return somviz.analyze({"wide": values}, sides=(6,), dims=(), scale="none")


@pytest.fixture(scope="module")
def study():
    return mapped(X)


def test_units_and_errors_are_exact_for_the_codebook_in_the_tables_own_columns(study):
    distances = cdist(X, study.codebook("wide", 6))
    assert (study.unit_points("wide", 6).shape, study.unit_points("wide", 6).dtype) == ((36, 8), np.float32)
    assert study.codebook_columns("wide") == scaling_table(study, "wide")["column"].tolist()
    assert study.units_on("wide", 6).tolist() == distances.argmin(axis=1).tolist()
    error = study.map_errors()["quantisation_error"].item()
    assert error == pytest.approx(distances.min(axis=1).mean())
    assert error < 1.05 * mapped(X, 40).map_errors()["quantisation_error"].item()


def test_the_exported_codebooks_have_those_columns(study):
    lattice, codebook = study.lattice(6), study.codebook("wide", 6)
    assert np.load(io.BytesIO(b"".join(npy_blocks(study, "wide", lattice)))) == pytest.approx(codebook, rel=1e-12)
    assert np.loadtxt(io.BytesIO(b"".join(cod_blocks(study, "wide", lattice))), skiprows=1) == pytest.approx(codebook)


@pytest.mark.parametrize("missing", [0, 0.6])
def test_new_rows_are_placed_by_the_columns_that_they_have(study, missing):
    rows = np.where(np.random.default_rng(1).random(X.shape) < missing, np.nan, X)
    expected = nan_euclidean_distances(rows.astype(float), study.codebook("wide", 6)).argmin(axis=1)
    assert study.place({"wide": rows})["wide@6"].tolist() == expected.tolist()


def test_a_table_with_gaps_keeps_its_columns():
    assert mapped(np.where(np.eye(*X.shape), np.nan, X)).unit_points("wide", 6).shape == (36, 40)


def test_one_that_is_too_wide_for_that_has_them_filled_in_new_rows_too(monkeypatch):
    monkeypatch.setattr(space, "WIDEST", 39)
    found = mapped(values := np.where(np.random.default_rng(1).random(X.shape) < 0.5, np.nan, X))
    assert found.unit_points("wide", 6).shape == (36, 8)
    assert found.place({"wide": values})["wide@6"].tolist() == found.units_on("wide", 6).tolist()


def test_components_may_be_larger_than_the_values_can_be():
    values = (X - 50) / np.abs(X - 50).max() * np.finfo(np.float32).max
    found = mapped(values)
    assert found.units_on("wide", 6).tolist() == cdist(values, found.codebook("wide", 6)).argmin(axis=1).tolist()


def test_a_wild_value_leaves_the_others_their_map(study):
    wild = X.copy()
    wild[7, 3] = 1e30
    errors = (cdist(X, one.codebook("wide", 6)).min(axis=1).mean() for one in (mapped(wild), study))
    assert next(errors) < 1.1 * next(errors)
