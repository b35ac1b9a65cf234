"""Every format that is read or refused by name, and the search for the tables in a file.

A format is a module and an entry in `FORMATS`. Its module imports a heavy library only inside its functions.
"""

import bz2
import gzip
import hashlib
import lzma
from collections.abc import Callable, Iterable
from functools import partial
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from somviz.model import InputError, PictureFile
from somviz.readers import limits
from somviz.readers.errors import explain
from somviz.readers.formats import anndata, archives, batches, excel, hdf5, matlab, numpy, parquet, safetensors
from somviz.readers.formats.file import File, Upload
from somviz.readers.formats.members import is_picture
from somviz.readers.formats.text import arff, delimited, json, libsvm, matrix_market, som_pak, word2vec
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Entry, Table

Reader = Callable[[File], Iterable[Entry | File]]
"""Gives the tables in a file, and the files inside it, which are then looked up in turn."""


class Format(NamedTuple):
    extensions: str
    """In lower case, divided by spaces."""
    signature: Callable[[File], object] | None
    """Recognises the format by the file's contents, which count for more than its name."""
    reader: Reader

    def is_named(self, name: str) -> bool:
        return PurePosixPath(name).suffix[1:].lower() in self.extensions.split()


def _starts(*magic: bytes) -> Callable[[File], bool]:
    return lambda file: file.start.startswith(magic)


def _one_table(read: Callable[[Path, ReadLog], Table]) -> Reader:
    return lambda file: [file.entry(partial(read, file.path))]


def _several_tables(find: Callable[[File], list[Entry]]) -> Reader:
    return lambda file: file.bundled(find(file))


def _compressed(extension: str, magic: bytes, opener: Callable[[Path], BufferedIOBase]) -> Format:
    return Format(extension, _starts(magic), partial(archives.decompress, opener, magic))


def _refused(cause: str) -> Reader:
    return lambda file: [file.refusal(cause)]


_ZIP = _starts(b"PK\x03\x04", b"PK\x05\x06")
_PICKLE = "It is a pickle, which is never loaded because it can run code."
_FROM_TORCH = 'numpy.save("x.npy", torch.load("x.pt").detach().float().cpu().numpy())'

ZIP = Format("zip", _ZIP, archives.read_zip)
NPY = Format("npy", _starts(b"\x93NUMPY"), _one_table(numpy.read_npy))
PARQUET = Format("parquet parq pq", _starts(batches.PARQUET), parquet.find_table)
DELIMITED = Format("csv tsv txt xls", None, _one_table(delimited.read_delimited))  # many tools call their text .xls
FORMATS = (
    DELIMITED,
    ZIP,
    _compressed("gz", b"\x1f\x8b", gzip.GzipFile),
    _compressed("bz2", b"BZh", bz2.BZ2File),
    _compressed("xz", b"\xfd7zXZ\0", lzma.LZMAFile),
    NPY,
    Format("npz", _ZIP, archives.read_npz),
    PARQUET,
    Format(
        "arrow arrows feather ipc",
        _starts(batches.ARROW_FILE, batches.ARROW_STREAM, batches.OLD_FEATHER),
        parquet.find_table,
    ),
    Format("xlsx xlsm", _ZIP, _several_tables(excel.xlsx_sheets)),
    Format("ods", _ZIP, _several_tables(excel.ods_sheets)),
    Format("xls", _starts(b"\xd0\xcf\x11\xe0"), _several_tables(excel.sheets)),
    Format("mat", _starts(b"MATLAB 5.0", b"MATLAB 7.3"), _several_tables(matlab.variables)),
    Format("h5ad h5 hdf5 hdf", anndata.is_h5ad, _one_table(anndata.read_h5ad)),
    Format("h5 hdf5 hdf", _starts(hdf5.MAGIC), _several_tables(hdf5.datasets)),
    Format("safetensors", safetensors.is_safetensors, _several_tables(safetensors.tensors)),
    Format("json", json.is_json, _one_table(json.read_json)),
    Format("jsonl ndjson", json.is_json, _one_table(partial(json.read_json, of_records=True))),
    Format("mtx", _starts(b"%%MatrixMarket"), _one_table(matrix_market.read_matrix_market)),
    Format("libsvm svm svmlight", libsvm.is_libsvm, _one_table(libsvm.read_libsvm)),
    Format("", som_pak.is_som_pak, _one_table(som_pak.read_som_pak)),
    Format("", word2vec.is_word2vec, _one_table(word2vec.read_word2vec)),
    Format("arff", arff.is_arff, _one_table(arff.read_arff)),
    Format("xml", None, arff.read_label_list),
    Format("xlsb numbers", _ZIP, _refused("This kind of workbook is not read. Save it as xlsx or CSV.")),
    Format("pt pth ckpt", _ZIP, _refused(f"{_PICKLE} Convert it with: {_FROM_TORCH}")),
    Format("pkl pickle joblib", None, _refused(f"{_PICKLE} Save the data with numpy.save or to_parquet.")),
    Format("rds rdata rda", None, _refused("R's own formats are not read. Save the data with write.csv.")),
    Format("tar tgz 7z rar zst", None, _refused("This kind of archive is not read. Unpack it, and give the folder.")),
)
"""Of those whose signature fits, or else of all, the first whose extension fits too is used."""


def find_tables(upload: Upload) -> list[Entry]:
    """Returns an entry for each table in an upload, and records its pictures."""
    source = upload.source
    name = PurePosixPath(source.name.replace("\\", "/")).name or "table"
    if is_picture(name) and source.path.is_file() and not source.folder:
        with source.path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        upload.pictures[PictureFile(upload.index, "", source.path.stat().st_size, digest)] = name
        return []
    return _entries(File(upload, source.path, name, "", source.name))


def _entries(file: File) -> list[Entry]:
    """Returns a file's tables or, if it cannot be opened, one entry that fails with the cause."""
    try:
        found = _format_of(file).reader(file)
        return [entry for one in found for entry in (_entries(one) if isinstance(one, File) else [one])]
    except Exception as error:  # noqa: BLE001  (the other files are still reported on)
        return [file.refusal(explain(error))]


def _format_of(file: File) -> Format:
    if file.upload.source.folder and not file.depth:
        return ZIP
    if file.path.is_dir():
        raise InputError("It is a folder. Give a file here.")
    if not file.depth:
        limits.check_file_size("It", file.path.stat().st_size)
    if not file.start:
        raise InputError("It is empty. Check that it was saved in full.")
    signed = [one for one in FORMATS if one.signature and one.signature(file)]
    named = (one for one in signed or FORMATS if one.is_named(file.name))
    return next(named, signed[0] if signed else DELIMITED)
