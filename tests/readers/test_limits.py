import gzip
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.files import read_files
from somviz.readers.sources import Source

TEXT = "a,b,label\n1,2,x\n3,4,y\n5,6,z\n"
ZEROS = np.zeros((1000, 1000))


def test_a_2_gb_file_is_allowed():
    limits.check_file_size("big.csv", 2**31)
    with pytest.raises(InputError, match=r"big\.csv.*4 GB"):
        limits.check_file_size("big.csv", limits.UPLOAD_BYTES + 1)


@pytest.mark.parametrize(
    ("limit", "allowed", "tables"),
    [
        ("UPLOAD_BYTES", len(TEXT), {"t.csv": TEXT}),
        ("UNPACKED_BYTES", 2 * len(TEXT), {"t.zip": {"a.csv": TEXT, "b.csv": TEXT}}),
        ("UNPACKED_BYTES", len(TEXT), {"t.gz": gzip.compress(TEXT.encode())}),
        ("TABLES", 2, {"t.zip": {"a.csv": TEXT, "b.csv": TEXT}}),
        ("NESTING", 2, {"t.zip": {"u.zip": {"a.csv": TEXT}}}),
        ("ROWS", 3, {"t.csv": TEXT}),
        ("ROWS", 3, {"t.npy": np.ones((3, 2))}),
        ("COLUMNS", 3, {"t.csv": TEXT}),
        ("CELLS", 18, {"a.csv": TEXT, "b.csv": TEXT}),
        ("CELLS", 4, {"t.parquet": pd.DataFrame({"e": [[1.0, 2]] * 2}).to_parquet}),
        ("CLASSES", 3, {"t.csv": TEXT}),
    ],
)
def test_each_limit_is_exact(files, scratch, monkeypatch, limit, allowed, tables):
    monkeypatch.setattr(limits, limit, allowed)
    files.read(tables)
    monkeypatch.setattr(limits, limit, allowed - 1)
    assert "limit" in files.refusal(tables)
    assert list(scratch.iterdir()) == []


def test_an_endless_row_is_refused(files, monkeypatch):
    monkeypatch.setattr(limits, "LINE_LENGTH", 1000)
    assert "1,000 characters" in files.refusal({"t.csv": "1," * 100_000})


@pytest.mark.parametrize(
    "tables",
    [
        {"t.zip": {"t.npy": ZEROS}},
        {"t.gz": gzip.compress(ZEROS.tobytes())},
        {"t.npz": lambda file: np.savez_compressed(file, ZEROS)},
        {"t.xlsx": {"xl/sharedStrings.xml": ZEROS.tobytes()}},
        {"t.mat": lambda file: scipy.io.savemat(file, {"s": {"X": ZEROS}}, do_compression=True)},
    ],
)
def test_packed_files_may_not_swell(files, scratch, monkeypatch, tables):
    monkeypatch.setattr(limits, "SWELLING_FREE_BYTES", 10**6)
    assert "unpacks to more than" in files.refusal(tables)
    assert list(scratch.iterdir()) == []


def test_an_hdf5_matrix_that_is_only_declared_is_refused(files):
    import h5py

    def write(file):
        with h5py.File(file, "w", userblock_size=512) as root:
            root.create_dataset("X", (10**6, 10**5), "f8", chunks=(10, 10))
        file.seek(0)
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")

    assert "unpacks to more than" in files.refusal({"t.mat": write})


def test_a_sparse_matrix_counts_only_the_values_that_it_stores(files, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 10**6)
    diagonal = scipy.sparse.eye_array(5_000, format="csr")
    (found,) = files.read({"t.npz": lambda file: scipy.sparse.save_npz(file, diagonal)}).descriptors
    assert (found.values.stored != diagonal).nnz == 0


def test_a_cell_far_away_in_a_workbook_is_refused(files):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    assert "50,000,000 cells" in files.refusal({"t.xlsx": book.save})


def test_a_path_that_is_no_file_gets_a_message(tmp_path):
    assert "gone.csv: It cannot be opened" in read_files([Source(tmp_path / "gone", "gone.csv")]).problem
    assert "folder" in read_files([Source(tmp_path, "here")]).problem


def test_format_libraries_load_only_when_needed():
    code = (
        "import sys, somviz.readers.limits, somviz.readers.sources; assert 'pyarrow' not in sys.modules;"
        "import somviz.readers.files; print(*{'h5py', 'scipy', 'python_calamine', 'numba'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
