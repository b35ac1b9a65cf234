import numpy as np
import pytest

import somviz
from somviz.export.archive import archive_blocks, import_study
from somviz.study.results import Results
from somviz.study.study import Study

VALUES = np.random.default_rng(0).random((3_000, 100), np.float32)
QUICK = {"sides": (2,), "dims": ()}


def size_of(study):
    return sum(path.stat().st_size for path in study.study.folder.glob("study.*/**/*") if path.is_file())


@pytest.fixture
def study(tmp_path):
    np.save(tmp_path / "x.npy", VALUES)
    return somviz.analyze(tmp_path / "x.npy", out=tmp_path / "study", **QUICK)


def test_an_npy_file_is_stored_once(study):
    assert size_of(study) < 1.2 * VALUES.nbytes
    np.testing.assert_array_equal(study.values("x")["values"], VALUES, strict=True)


def test_the_file_stays_for_as_long_as_its_values_are_needed(study, tmp_path):
    np.savez_compressed(tmp_path / "x.npz", x=VALUES)
    again = somviz.analyze(tmp_path / "x.npz", out=study.study.folder, **QUICK)
    (tmp_path / "study.zip").write_bytes(b"".join(archive_blocks(again)))
    import_study(tmp_path / "study.zip", imported := Study.create(tmp_path / "imported", "imported"))
    for results in (again, Results(imported)):
        np.testing.assert_array_equal(results.values("x")["values"], VALUES)

    np.save(tmp_path / "x.npy", VALUES[::-1])
    assert size_of(somviz.analyze(tmp_path / "x.npy", out=study.study.folder, **QUICK)) < 1.2 * VALUES.nbytes


def test_a_link_leads_only_to_the_studys_own_files(study):
    (link,) = study.study.parts.folder.glob("*/*.link")
    link.write_text('{"digest": "../../x.npy", "dtype": "<f4", "shape": [3000, 100]}', encoding="utf-8")
    with pytest.raises(somviz.InputError, match="damaged"):
        study.values("x")
