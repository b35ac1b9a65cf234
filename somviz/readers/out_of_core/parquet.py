"""What a folder of Parquet parts holds. Its features stay on disk, and its other columns are read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from somviz.model import InputError, Shard
from somviz.readers.columns.heuristics import counts_rows
from somviz.readers.errors import explain, parsing
from somviz.readers.formats.arrow import typed_table
from somviz.readers.out_of_core import shards
from somviz.readers.read_log import ReadLog
from somviz.readers.sources import ColumnNames
from somviz.readers.table import Column
from somviz.readers.vocabulary import names_a_role, sounds_like
from somviz.text import counted, listed, quoted

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_HEAD_ROWS = 100
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class ParquetFolder:
    def __init__(self, root: Path, names: ColumnNames, log: ReadLog) -> None:
        self._root, self._form, members = root, log, shards.parquet_parts(root)
        self._members = list(self._filled(members))
        if not self._members:
            raise InputError("It has no rows. Check that it was saved in full.")
        with self._open(self._members[0]) as file:
            self.order: list[str] = file.schema_arrow.names
            index = _index_of(file.schema_arrow)
            self._index = index if isinstance(index, str) else None
            head = next(file.iter_batches(_HEAD_ROWS))
        self.features: dict[str, list[Column]] = {}
        """For each field that stays on disk, the first rows of the columns that it gives."""
        self._others: list[str] = []
        corrected = (name for role in ("id", "group", "labels", "ignored") for name in log.named(role))
        named = {name.casefold() for name in (*vars(names).values(), *corrected, self._index) if name}
        for name in self.order:
            cells = head[name] if shards.holds_values(head[name]) else self._first_values(name)
            with suppress(InputError):  # neither numbers nor text, such as pictures, which are never read
                columns = typed_table([(name, cells)], log).columns
                if shards.holds_values(cells) and _are_features(name, columns, named):
                    self.features[name] = columns
                else:
                    self._others.append(name)
        if not self.features:
            raise InputError(f"No features are among {listed(self.order)}. Save them as columns or lists of numbers.")
        width = sum(map(len, self.features.values()))
        self.shards = [shard for member in self._members for shard in shards.parquet_shards(root, member, width)]
        log.traits.append(f"{counted(len(members), 'Parquet file')} stacked in the order of their names")

    def other_columns(self) -> list[Column]:
        """Ids, labels and the like, of all rows."""
        pieces, spans, index = [], [], self._index
        for member in self._members:
            with self._open(member) as file:
                pieces.append(_with_partitions(file.read(self._others), member, file.metadata.num_rows, self.order))
                spans.append(_index_of(file.schema_arrow))
        try:
            whole = pa.concat_tables(pieces, promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"Its files differ in a column’s type ({error}). Save them with one schema.") from None
        named = dict(zip(whole.column_names, whole.columns, strict=True))
        if all(isinstance(span, dict) for span in spans):  # pandas stores a regular index as its ends only
            numbers = np.concatenate([np.arange(span["start"], span["stop"], span["step"]) for span in spans])
            rows, name = sum(shard.rows for shard in self.shards), spans[0]["name"] or "index"
            is_telling = not np.array_equal(numbers, np.arange(rows)) and len(np.unique(numbers)) == rows
            if is_telling and len(numbers) == rows and name not in self.order:
                index, named = name, {name: numbers} | named
        elif index and index in named and index.startswith("__") and len(named[index].unique()) < len(whole):
            del named[index]  # each file counts from 0
        return typed_table(named.items(), self._form, index).columns if named else []

    def empty_rows(self, fields: Sequence[str]) -> NDArray[np.bool_]:
        """Those with no value in any of the fields. A file is read only if it may have some."""
        width = sum(len(self.features[name]) for name in fields)
        gappy = {member for member in self._members if self._may_have_nulls(member, fields[0])}

        def empty(shard: Shard) -> Iterator[NDArray]:
            if shard.member not in gappy:
                return iter([np.zeros(shard.rows, bool)])
            return (np.isnan(block).all(axis=1) for block in shards.read_shard(self._root, shard, fields, width))

        return np.concatenate([rows for shard in self.shards for rows in empty(shard)])

    @contextmanager
    def _open(self, member: str) -> Iterator["ParquetFile"]:
        try:
            with parsing(), shards.open_parquet(self._root / member) as file:
                yield file
        except (InputError, OSError) as error:
            raise InputError(f"{member}: {explain(error)}") from None

    def _filled(self, members: Sequence[str]) -> Iterator[str]:
        first: tuple[str, set[str]] | None = None
        for member in members:
            with self._open(member) as file:
                rows, names = file.metadata.num_rows, set(file.schema_arrow.names)
            if rows:
                first = first or (member, names)
                if odd := names ^ first[1]:
                    raise InputError(
                        f"Only one of {first[0]} and {member} has the column {quoted(min(odd))}. "
                        "Give each descriptor a folder of its own."
                    )
                yield member

    def _first_values(self, name: str) -> pa.Array:
        for member in self._members:
            with self._open(member) as file:
                for batch in file.iter_batches(_HEAD_ROWS, columns=[name]):
                    if shards.holds_values(batch[name]):
                        return batch[name]
        return pa.nulls(1)

    def _may_have_nulls(self, member: str, name: str) -> bool:
        with self._open(member) as file:
            paths = (column.path for column in file.schema)
            leaf = next((n for n, path in enumerate(paths) if path == name or path.startswith(f"{name}.list.")), None)
            groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
            counts = (getattr(group.column(leaf).statistics, "null_count", None) for group in groups)
            return leaf is None or any(count != 0 for count in counts)


def _are_features(name: str, columns: Sequence[Column], named: set[str]) -> bool:
    """Judged by the first rows. A column in doubt is read, and then judged as any table's is."""
    first = columns[0]
    if first.block is None or first.item_of:
        return first.block is not None
    return not (name.casefold() in named or names_a_role(name) or sounds_like(name, "indicator") or counts_rows(first))


def _with_partitions(piece: pa.Table, member: str, rows: int, present: Sequence[str]) -> pa.Table:
    """A folder called `key=value` gives a column of categories, so that a year or a number is no feature."""
    columns = dict(zip(piece.column_names, piece.columns, strict=True))
    for key, _, value in (folder.partition("=") for folder in member.split("/")[:-1] if "=" in folder):
        if key not in present:
            columns[key] = pa.repeat("" if value == _NO_PARTITION else unquote(value), rows).dictionary_encode()
    return pa.table(columns)


def _index_of(schema: pa.Schema) -> Any:
    """The name of the column that holds pandas' index, or the ends of a regular one."""
    indices = (schema.pandas_metadata or {}).get("index_columns", [])
    return indices[0] if len(indices) == 1 else None
