import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import somviz
from somviz.export.codebooks import cod_blocks, npy_blocks, scaling_table
from somviz.export.tables import csv_blocks
from somviz.model import SCALINGS


@pytest.fixture(scope="module")
def table(views):
    table = pd.DataFrame(views[0]["sharp"] * [1, 20, 0.1, 1, 3] + 4, columns=["leaf length", "b", "c", "d", "é"])
    table.iloc[::9, 1] = np.nan
    table.insert(2, "fixed", 0.5)
    return table


@pytest.fixture(scope="module")
def study(table):
    return somviz.analyze({"a": table}, sides=(5,), dims=(), twins={"a": ("unit", "none")})


@pytest.mark.parametrize("name", ["a", "a (unit rows)", "a (unscaled)"])
def test_the_exported_files_alone_give_the_studys_units(study, table, name):
    scaling = pd.read_csv(io.BytesIO(b"".join(csv_blocks(scaling_table(study, name), exact=True))), index_col="column")
    x = ((table[scaling.index].fillna(scaling["mean"]) - scaling["subtract"]) / scaling["divide"]).to_numpy()
    if scaling["unit_rows"].all():
        x = x / np.linalg.norm(x, axis=1, keepdims=True)
    x = np.where(table[scaling.index].isna(), np.nan, x)
    text = b"".join(cod_blocks(study, name, study.lattice())).decode().splitlines()
    assert (text[0], text[2]) == ("5 rect 5 5 gaussian", "#n leaf_length b c d é")
    for codebook in (np.load(io.BytesIO(b"".join(npy_blocks(study, name, study.lattice())))), np.loadtxt(text[1:])):
        assert codebook.shape == (25, 5)
        assert (
            np.nansum((x[:, None] - codebook) ** 2, axis=2).argmin(axis=1).tolist()
            == study.units()[f"{name}@5"].tolist()
        )


def test_a_hexagonal_cod_file_gives_columns_before_rows(table):
    study = somviz.analyze({"a": table}, sides=["3x5"], grid="hex", dims=())
    assert next(cod_blocks(study, "a", study.lattice())).startswith(b"5 hexa 5 3 gaussian")


@pytest.mark.parametrize("scale", SCALINGS)
def test_the_manuals_recipe_gives_the_studys_units_under_any_scaling(table, scale, tmp_path, monkeypatch):
    table = table.assign(c=table["c"].round(1), d=np.where(table.index == 7, -9999, table["d"]))
    study = somviz.analyze({"colour": table}, sides=(16,), dims=(), scale=scale)
    table.to_csv(tmp_path / "colour.csv", index=False)
    (tmp_path / "colour scaling.csv").write_bytes(b"".join(csv_blocks(scaling_table(study, "colour"), exact=True)))
    (tmp_path / "colour@16.npy").write_bytes(b"".join(npy_blocks(study, "colour", 16)))
    manual = (Path(__file__).parents[2] / "docs/export.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(manual.partition("## Codebooks")[2].partition("```python")[2].partition("```")[0], found := {})
    assert found["units"].tolist() == study.units()["colour@16"].tolist()
