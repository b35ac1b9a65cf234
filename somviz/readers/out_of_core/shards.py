"""A descriptor that stays where it lies, as a .npy file or a folder of Parquet files, and is read a block at a time."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from somviz.model import InputError, Shard
from somviz.readers.errors import explain, parsing
from somviz.readers.formats.arrow import typed_table
from somviz.readers.formats.batches import limit_threads
from somviz.readers.formats.members import is_picture, table_names
from somviz.readers.formats.registry import PARQUET
from somviz.readers.read_log import ReadLog
from somviz.text import natural_order

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

SHARD_VALUES = 32 * 10**6
BLOCK_VALUES = 4 * 10**6
_PART = r"[0-9a-f-]{16,}|=[^/]*|(part|chunk|shard|batch|-c)[-_.]?\d+|(train|test|val[a-z]*)-\d+-of-\d+"
_NUMBERING = re.compile(rf"{_PART}|(?<![a-z\d])\d+|\.(snappy|gz|gzip|zstd|lz4|br)(?=\.)", re.IGNORECASE)
_FIRST_PART = re.compile(rf"{_PART}|(?<![a-z\d])(0|1(?!\d))|^\d", re.IGNORECASE)


def parquet_parts(folder: Path) -> list[str]:
    """Returns the files of one table, in order; or none, if the folder holds other data.

    Parts differ only by a number that counts them, which those in `resnet18` and `pca_64` do not.
    """
    names = []
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if not any(part[0] in "._" for part in name.parts) and not path.is_dir():
            if PARQUET.is_named(path.name):
                names.append(name.as_posix())
            elif is_picture(path.name) or table_names([path.name]):
                return []
    names.sort(key=natural_order)
    kinds = {_NUMBERING.sub("", name) for name in names}
    levels = zip(*(name.split("/") for name in names), strict=False)
    are_counted = all(len(set(level)) == 1 or _FIRST_PART.search(level[0]) for level in levels)
    return names if len(kinds) == 1 and are_counted else []


def is_named_as_part(name: str) -> bool:
    """Tells whether a file is named as Spark, Dask and model hubs name the parts of a table."""
    return bool(re.search(_PART, name, re.IGNORECASE))


def stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {int(status.st_mtime)}"  # whole seconds, on which all machines agree


def open_matrix(path: Path) -> NDArray:
    return np.load(path, mmap_mode="r", allow_pickle=False)


def open_parquet(path: Path) -> "ParquetFile":
    from pyarrow.parquet import ParquetFile

    limit_threads()
    return ParquetFile(path, buffer_size=1 << 16, pre_buffer=False)  # or a row group is read whole


def matrix_shards(path: Path) -> Iterator[Shard]:
    rows, *shape = open_matrix(path).shape
    step = max(1, SHARD_VALUES // math.prod(shape))
    return (Shard("", start, min(step, rows - start), stamp_of(path)) for start in range(0, rows, step))


def empty_rows(path: Path) -> NDArray[np.bool_]:
    """Returns which rows of a .npy file have no value. Only those that start with a gap are read in full."""
    matrix = open_matrix(path)
    empty = np.zeros(len(matrix), bool)
    if matrix.dtype.kind == "f":
        whole = Shard("", 0, len(matrix), "")
        for start, block in _matrix_blocks(path, whole, max(1, BLOCK_VALUES * len(matrix) // matrix.size)):
            rows = np.flatnonzero(np.isnan(block[(slice(None),) + (0,) * (block.ndim - 1)]))
            empty[start + rows] = np.isnan(block[rows]).all(axis=tuple(range(1, block.ndim)))
    return empty


def parquet_shards(folder: Path, member: str, width: int) -> Iterator[Shard]:
    """Yields a file's shards, each a run of whole row groups."""
    start = rows = 0
    with open_parquet(folder / member) as file:
        for count in _group_sizes(file):
            if rows and (rows + count) * width > SHARD_VALUES:
                yield Shard(member, start, rows, stamp_of(folder / member))
                start, rows = start + rows, 0
            rows += count
    if rows:
        yield Shard(member, start, rows, stamp_of(folder / member))


def read_shard(
    root: Path, shard: Shard, fields: Sequence[str], width: int, picked: NDArray[np.integer] | None = None
) -> Iterator[NDArray[np.floating]]:
    """Blocks of its rows, or of those `picked`, which rise. `fields` are the Parquet columns that hold features."""
    path = root / shard.member
    if not path.is_file():
        raise InputError(f"{path} is not there. Every worker must find the data under the same path.")
    if stamp_of(path) != shard.stamp:
        raise InputError(f"{path} has changed since it was read. Run the same somviz analyze again.")
    step = max(1, BLOCK_VALUES // width)
    blocks = _parquet_blocks(path, shard, fields, width, step) if shard.member else _matrix_blocks(path, shard, step)
    try:
        for start, block in blocks:
            if picked is not None:
                block = block[picked[slice(*np.searchsorted(picked, [start, start + len(block)]))] - start]
            block = np.array(block.reshape(len(block), math.prod(block.shape[1:])), order="C", dtype=_precision(block))
            if block.shape[1] != width:
                raise InputError(f"It has rows of {block.shape[1]:,} values, where the first had {width:,}.")
            if np.isinf(block).any():
                raise InputError("It has an infinite value. Correct it or leave it empty.")
            yield block
    except (InputError, OSError) as error:
        where = f"{shard.member or path.name}, among the rows from {shard.start + 1:,} on"
        raise InputError(f"{where}: {explain(error)}") from None


def holds_values(cells: pa.Array) -> bool:
    """Says whether the cells are more than nulls and empty lists."""
    items = cells.flatten() if pa.types.is_nested(cells.type) and hasattr(cells.type, "value_type") else cells
    return items.null_count < len(items)


def _precision(block: NDArray) -> type:
    return np.float32 if block.dtype.kind == "f" and block.itemsize <= 4 else np.float64


def _matrix_blocks(path: Path, shard: Shard, step: int) -> Iterator[tuple[int, NDArray]]:
    for start in range(0, shard.rows, step):
        # Mapped anew, since pages that have been touched count as a worker's memory while they stay mapped.
        yield start, open_matrix(path)[shard.start + start : shard.start + min(start + step, shard.rows)]


def _parquet_blocks(
    path: Path, shard: Shard, fields: Sequence[str], width: int, step: int
) -> Iterator[tuple[int, NDArray]]:
    start = 0
    for batch in _batches(path, shard, fields, step):
        if any(map(holds_values, batch.columns)):
            table = typed_table(((name, batch[name]) for name in fields), ReadLog())
            table.lines = np.arange(len(batch)) + (shard.start + start + 1)
            yield start, table.features(table.columns)
        else:  # empty lists do not tell their width
            yield start, np.full((len(batch), width), np.nan, np.float32)
        start += len(batch)


def _batches(path: Path, shard: Shard, fields: Sequence[str], step: int) -> Iterator[pa.RecordBatch]:
    with parsing(), open_parquet(path) as file:
        firsts = np.cumsum([0, *_group_sizes(file)])[:-1]
        groups = np.flatnonzero((firsts >= shard.start) & (firsts < shard.start + shard.rows)).tolist()
        yield from file.iter_batches(step, groups, list(fields), use_threads=False)


def _group_sizes(file: "ParquetFile") -> list[int]:
    return [file.metadata.row_group(index).num_rows for index in range(file.metadata.num_row_groups)]
