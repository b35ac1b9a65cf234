"""The arrays of a study, inputs and results alike, each group saved once under a key that never changes meaning."""

import hashlib
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from somviz.compute.matrices import SparseMatrix
from somviz.fileutils import draft_in, durable, rename
from somviz.model import InputError
from somviz.quota import reserve
from somviz.study.storage.matrices import Link, link_to, linked_values, read_link, read_sparse, write_sparse

Arrays = Mapping[str, Any]
"""Numbers are kept as .npy, sparse ones as Arrow, text and data frames as Parquet, and bytes (JSON) as they are."""
FILES = "study.files"
"""The folder of the user's files, beside that of the parts."""
_SMALL_BYTES = 32_000
_SCALARS = "scalars"
"""A part's single numbers share one record, since every file costs a wait for the disk."""


def key_of(kind: str, *ingredients: Any) -> str:
    """A key that changes whenever one of the ingredients does."""
    digest = hashlib.sha256()
    for ingredient in ingredients:
        if isinstance(ingredient, SparseMatrix):
            stored = ingredient.stored
            places = stored.indptr.astype(np.int64), stored.indices.astype(np.int64)
            digest.update(key_of("sparse", stored.shape, stored.data, *places).encode())
        elif isinstance(ingredient, np.ndarray) and ingredient.dtype != object:
            digest.update(f"{ingredient.dtype}{ingredient.shape}".encode())
            digest.update(np.ascontiguousarray(ingredient).data)
        else:
            digest.update(msgspec.json.encode(ingredient, enc_hook=np.ndarray.tolist, order="sorted"))
    return f"{kind}-{digest.hexdigest()[:24]}"


class ArrayStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def saved(self) -> set[str]:
        return {path.name for path in self.folder.iterdir()}

    def add(self, kind: str, part: Arrays) -> str:
        """Saves an input under the digest of its contents."""
        key = key_of(kind, *part.values())
        self.save(key, part)
        return key

    def save(self, key: str, part: Arrays) -> None:
        if (self.folder / key).exists():
            return
        draft = draft_in(self.folder)
        draft.mkdir()
        try:
            for name, value in _packed(part).items():
                suffix, size, write = _writer(link_to(value, self.folder.with_name(FILES)) or value)
                reserve(size)
                with durable(draft / f"{name}{suffix}") as file:
                    write(file)
            rename(draft, self.folder / key)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def load(self, key: str, *names: str) -> Arrays:
        """The named arrays, or all of them, and the single numbers. Arrays are mapped into memory, not read."""
        try:
            part = {
                path.stem: _read(path)
                for path in (self.folder / key).iterdir()
                if path.suffix in _READERS and not path.name.startswith(".")
                if not names or path.stem in (*names, _SCALARS)
            }
        except FileNotFoundError:
            raise InputError(
                "These results are no longer in the study’s folder: a later run replaced them, or files were lost. "
                "Reload the page or, in Python, call somviz.open_study again."
            ) from None
        scalars = part.pop(_SCALARS, None)
        return part if scalars is None else part | dict(zip(scalars.dtype.names, scalars[0].item(), strict=True))

    def linked_files(self, keys: set[str]) -> set[str]:
        """Returns the digests of the user's files that hold the values of these parts."""
        return {read_link(path).digest for key in keys for path in (self.folder / key).glob("[!.]*.link")}

    def load_texts(self, key: str, name: str) -> pd.Series:
        """Returns an array of text without making a Python string of each, which is most of the cost."""
        return _read(
            self.folder / key / f"{name}.parquet", lambda path: pq.ParquetFile(path).read().to_pandas()["text"]
        )

    def discard(self, keys: set[str]) -> None:
        """Deletes these parts. Windows refuses one that a process has mapped, which stays whole until next time."""
        for key in keys:
            with suppress(PermissionError):
                # Renamed first, or a crash would leave half a part that looks finished.
                shutil.rmtree((self.folder / key).rename(draft_in(self.folder)), ignore_errors=True)


def as_loaded(part: Arrays) -> Arrays:
    """What saving and loading would make of it."""
    arrays: Arrays = {name: value if isinstance(value, bytes) else np.asarray(value) for name, value in part.items()}
    return {name: value.item() if getattr(value, "ndim", 1) == 0 else value for name, value in arrays.items()}


def stacked(rows: Sequence[Arrays]) -> Arrays:
    """Stacks like results into one, with a further first axis."""
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _read(path: Path, reader: Callable[[Path], Any] | None = None) -> Any:
    try:
        if path.suffix == ".npy" and (status := path.stat()).st_size <= _SMALL_BYTES:
            return _small_array(path, status.st_mtime_ns, status.st_size)
        return (reader or _READERS[path.suffix])(path)
    except (ValueError, EOFError, LookupError, msgspec.DecodeError):
        place = "/".join(path.parts[-3:])
        raise InputError(f"This study’s file {place} is damaged. Restore the study from a backup.") from None


@lru_cache(maxsize=2_000)
def _small_array(path: Path, *stamp: int) -> np.ndarray:
    """Kept, since a page reads hundreds, and parsing each one's header is most of the cost."""
    array = np.load(path, allow_pickle=False)
    array.flags.writeable = False
    return array


def _mapped_array(path: Path) -> np.ndarray:
    """Maps a .npy file through Arrow, since NumPy's own mapping keeps the file open, and macOS allows only 256."""
    layout = np.load(path, mmap_mode="r", allow_pickle=False)
    with pa.memory_map(str(path)) as file:
        return np.ndarray(layout.shape, layout.dtype, file.read_buffer(), layout.offset, layout.strides)


@lru_cache(maxsize=200)
def _frame(path: Path, *stamp: int) -> pd.DataFrame:
    return pq.ParquetFile(path).read(use_threads=False).to_pandas(use_threads=False)


def _packed(part: Arrays) -> Arrays:
    scalars = {name: value for name, value in part.items() if not isinstance(value, bytes) and np.ndim(value) == 0}
    record = np.array([tuple(scalars.values())], [(name, np.asarray(value).dtype) for name, value in scalars.items()])
    return {name: value for name, value in part.items() if name not in scalars} | (
        {_SCALARS: record} if scalars else {}
    )


def _writer(value: Any) -> tuple[str, int, Callable[[BinaryIO], object]]:
    """Returns the suffix of a value's file, its size but for any header, and a function that writes it."""

    def encoded(suffix: str, content: Any) -> tuple[str, int, Callable[[BinaryIO], object]]:
        return suffix, len(content), lambda file: file.write(content)

    if isinstance(value, bytes):
        return encoded(".json", value)
    if isinstance(value, Link):
        return encoded(".link", msgspec.json.encode(value))
    if isinstance(value, SparseMatrix):
        size = value.stored.data.nbytes + 4 * (value.stored.nnz + 2 * len(value.stored.indptr))
        return ".sparse", size, partial(write_sparse, value)
    if isinstance(value, pd.DataFrame):
        return encoded(".table", value.to_parquet())
    if (array := np.asarray(value)).dtype == object:
        pq.write_table(pa.table({"text": pa.array(value, pa.large_string())}), stream := pa.BufferOutputStream())
        return encoded(".parquet", stream.getvalue())
    return ".npy", array.nbytes, lambda file: np.save(file, value, allow_pickle=False)


_READERS: dict[str, Callable[[Path], Any]] = {
    ".json": Path.read_bytes,
    ".table": lambda path: _frame(path, path.stat().st_mtime_ns).copy(deep=False),
    ".parquet": lambda path: pq.ParquetFile(path).read()["text"].to_numpy(),
    ".npy": _mapped_array,
    ".sparse": read_sparse,
    ".link": lambda path: linked_values(read_link(path), path.parents[2] / FILES),
}
