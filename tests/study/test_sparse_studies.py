"""A study of sparse values, from the file to every table."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist

import somviz
from somviz.compute import matrices
from somviz.compute.matrices import SparseMatrix
from somviz.export.archive import archive_blocks, import_study
from somviz.export.codebooks import scaling_table
from somviz.study.footprint import least_needed
from somviz.study.objects.neighbours import neighbours_of
from somviz.study.plan import TABLES
from somviz.study.results import Results
from somviz.study.study import Study

RNG = np.random.default_rng(0)
TOPICS = np.arange(300) % 3
COUNTS = RNG.poisson(2 * np.exp(0.7 * RNG.normal(size=(3, 900)))[TOPICS] / np.arange(1, 901) ** 0.9).astype(float)
OTHER = RNG.normal(size=(300, 4)) + np.eye(3, 4)[TOPICS]
QUICK = {"sides": (4,), "dims": (2, 8), "lattices": (3,) * 4, "hidden": 2}


@pytest.fixture(scope="module")
def dense():
    return somviz.analyze({"words": COUNTS, "other": OTHER}, TOPICS, **QUICK)


@pytest.fixture(scope="module")
def sparse(dense):
    """The same study with the counts kept sparse. While it is in use, making much of them dense is an error."""
    made_dense = SparseMatrix.__array__

    def sparingly(matrix, *arguments, **options):
        assert matrix.shape[0] * matrix.shape[1] < COUNTS.size / 3
        return made_dense(matrix, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matrices, "FEWEST_CELLS", 10_000)
        patch.setattr(SparseMatrix, "__array__", sparingly)
        yield somviz.analyze({"words": scipy.sparse.csr_array(COUNTS), "other": OTHER}, TOPICS, **QUICK)


def test_it_gives_the_verdicts_of_the_dense_study(sparse, dense):
    assert isinstance(sparse.values("words")["values"], SparseMatrix)
    for table in TABLES.values():
        assert list(table(sparse).columns) == list(table(dense).columns)
    for name in ("ranking", "best_set", "class_markers", "associations"):
        pd.testing.assert_frame_equal(getattr(sparse, name)(), getattr(dense, name)(), atol=0.01)
    pd.testing.assert_frame_equal(*(one.redundancy()[["a_to_b", "b_to_a"]] for one in (sparse, dense)), atol=0.02)
    assert neighbours_of(sparse, 7, "words", 5).tolist() == neighbours_of(dense, 7, "words", 5).tolist()
    assert [one.evidence for one in sparse.answers()] == [one.evidence for one in dense.answers()]
    assert sparse.reduced("words", "som", 2).shape == (300, 2)
    assert sparse.plot_map("words", "planes").data


def test_units_are_exact_in_the_space_that_the_scaling_file_gives(sparse):
    table = scaling_table(sparse, "words")
    rows = COUNTS[:, COUNTS.any(axis=0)]
    rows = ((np.sqrt(rows) if "first" in table else rows) - table["subtract"].to_numpy()) / table["divide"].to_numpy()
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) if table["unit_rows"][0] else 1
    components = (rows - table["centre"].to_numpy()) @ table[sparse.codebook_columns("words")].to_numpy()
    assert components.shape == (300, 128)
    assert (
        cdist(components, sparse.codebook("words", 4)).argmin(axis=1).tolist() == sparse.units_on("words", 4).tolist()
    )


@pytest.mark.parametrize("count", [3, 40])
def test_its_own_objects_are_placed_on_their_units(sparse, count):
    placed = sparse.place({"words": scipy.sparse.csr_array(COUNTS[:count]), "other": OTHER[:count]})
    assert placed["words@4"].tolist() == sparse.units_on("words", 4)[:count].tolist()


def test_a_sample_trains_the_maps_and_every_object_gets_its_unit(sparse):
    study = somviz.analyze({"words": COUNTS}, TOPICS, sample=150, sides=(4,), dims=())
    assert isinstance(study.values("words")["values"], SparseMatrix)
    assert study.place({"words": COUNTS[-9:]})["words@4"].tolist() == study.units_on("words", 4)[-9:].tolist()


def test_it_comes_back_from_a_zip_unless_an_index_is_out_of_range(sparse, tmp_path):
    (tmp_path / "whole.zip").write_bytes(content := b"".join(archive_blocks(sparse)))
    import_study(tmp_path / "whole.zip", study := Study.create(tmp_path / "whole", "whole"))
    assert (Results(study).values("words")["values"].stored != scipy.sparse.csr_array(COUNTS)).nnz == 0

    first_row = np.flatnonzero(COUNTS[0]).astype(np.int32)
    with zipfile.ZipFile(io.BytesIO(content)) as whole, zipfile.ZipFile(tmp_path / "damaged.zip", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name).replace(first_row.tobytes(), (first_row + 900).tobytes()))
    with pytest.raises(somviz.InputError, match="damaged"):
        import_study(tmp_path / "damaged.zip", Study.create(tmp_path / "damaged", "damaged"))


def test_what_a_run_is_said_to_need_counts_the_stored_values(sparse, tmp_path):
    np.savetxt(tmp_path / "words.csv", COUNTS, "%d", ",")
    study = Study.create(tmp_path / "study", "study")
    study.upload("words.csv", [(tmp_path / "words.csv").read_bytes()])
    study.read()
    units = 4**2 + 16**2
    assert least_needed(study).memory == 4 * (np.count_nonzero(COUNTS) + units * 128)
