import logging
import zipfile

import numpy as np
import pyarrow as pa
import pytest

from somviz.readers.columns import interpret
from somviz.readers.formats import numpy

X = np.arange(12.0).reshape(4, 3) ** 0.5
BINARY = ["npy", "npz", "parquet", "arrow", "xlsx", "ods", "mat", "h5", "safetensors", "mtx", "libsvm", "zip", "xml"]


@pytest.mark.parametrize(("module", "function"), [(numpy, "matrix_table"), (interpret, "assign_roles")])
def test_our_own_fault_is_logged_and_not_blamed_on_the_file(files, monkeypatch, caplog, module, function):
    monkeypatch.setattr(module, function, lambda *_: [][0])
    with caplog.at_level(logging.ERROR):
        message = files.refusal({"t.npy": X})
    assert "fault in somviz" in message
    assert "damaged" not in message
    assert caplog.records[0].exc_info[0] is IndexError


@pytest.mark.parametrize("name", BINARY)
def test_what_a_library_cannot_parse_is_damage(files, caplog, name):
    assert "damaged" in files.refusal({f"t.{name}": "some words\nthat are no such file\n"})
    assert not caplog.records


def test_contents_count_for_more_than_the_name(files):
    assert files.values(files.read({"t.csv": X})) == {"t": X.tolist()}
    assert files.values(files.read({"t.xls": "a\tb\n1\t2\n3\t5\n"})) == {"t": [[1, 2], [3, 5]]}


def test_a_pytorch_file_is_refused_with_the_line_that_converts_it(files):
    assert "torch.load" in files.refusal({"t.pt": {"archive/data.pkl": b"\x80\x02"}})


def test_deflate64_is_named(files):
    def write(file):
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("t.csv", "1,2\n3,4\n")
            archive.infolist()[0].compress_type = 9

    assert "Deflate64" in files.refusal({"t.zip": write})


def test_the_readers_keep_to_the_number_of_threads(files, monkeypatch):
    before = pa.cpu_count(), pa.io_thread_count()
    monkeypatch.setenv("SOMVIZ_THREADS", "1")
    try:
        files.read({"t.npy": X})
        assert (pa.cpu_count(), pa.io_thread_count()) == (1, 1)
    finally:
        pa.set_cpu_count(before[0])
        pa.set_io_thread_count(before[1])
