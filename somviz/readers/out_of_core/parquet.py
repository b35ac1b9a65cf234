"""What a folder of Parquet parts holds. Its features stay on disk, and its other columns are read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from somviz.model import InputError, Shard
from somviz.readers.columns.contents import counts_rows
from somviz.readers.columns.heuristics import STRAY_NUMBERS, Context
from somviz.readers.columns.interpret import TableReader
from somviz.readers.errors import explain, parsing
from somviz.readers.formats.arrow import holds_bytes, typed_table
from somviz.readers.formats.parquet import class_names, fields_of, index_of
from somviz.readers.join.stack import hold_different_objects
from somviz.readers.out_of_core import shards
from somviz.readers.read_log import ReadLog
from somviz.readers.sources import NO_NAMES, ColumnNames
from somviz.readers.table import Column, Entry, Table
from somviz.readers.vocabulary import names_a_role, sounds_like
from somviz.text import counted, listed, quoted

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_HEAD_ROWS = 100
_COMPARED_ROWS = 2_000
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def are_one_table(root: Path, members: Sequence[str]) -> bool:
    """Tells whether numbered files hold different objects, judging by the rule for any files and the first rows of two.

    A folder of them makes that likely, unless the number counts layers, seeds or the like.
    """
    if len(members) < 2 or shards.is_named_as_part(members[0]):
        return True
    parts = []
    for member in members[:2]:
        reader = TableReader(Entry("", member, member, partial(_first_rows, root / member)))
        reader.load()
        if reader.table:
            reader.interpret(Context(member, NO_NAMES))
        if not reader.part:
            return True  # reading them as one table will say what is wrong
        parts.append(reader.part)
    return hold_different_objects([parts], likely=not sounds_like(members[0], "variant"))


def _first_rows(path: Path, log: ReadLog) -> Table:
    with parsing(), shards.open_parquet(path) as file:
        names = [field.name for field in file.schema_arrow if not holds_bytes(field.type)]
        rows = file.metadata.num_rows
        # Files of different lengths must not look equally long.
        head = next(file.iter_batches(min(rows, _COMPARED_ROWS + rows % 97), columns=names))
    return typed_table(zip(head.schema.names, head.columns, strict=True), log)


class ParquetFolder:
    def __init__(self, root: Path, names: ColumnNames, log: ReadLog) -> None:
        self._root, self._log, members = root, log, shards.parquet_parts(root)
        self._members = list(self._filled(members))
        if not self._members:
            raise InputError("It has no rows. Check that it was saved in full.")
        with self._open(self._members[0]) as file:
            self.order: list[str] = file.schema_arrow.names
            described = [*index_of(file.schema_arrow), *class_names(file.schema_arrow)]
            head = next(file.iter_batches(_HEAD_ROWS))
        self.features: dict[str, list[Column]] = {}
        """For each field that stays on disk, the first rows of the columns that it gives."""
        self._others: list[str] = []
        corrected = (name for role in ("id", "group", "labels", "ignored", "annotations") for name in log.named(role))
        named = {name.casefold() for name in (*vars(names).values(), *corrected, *described) if isinstance(name, str)}
        for name in self.order:
            cells = head[name] if shards.holds_values(head[name]) else self._first_values(name)
            with suppress(InputError):  # neither numbers nor text, such as pictures, which are never read
                columns = typed_table([(name, cells)], log).columns
                if (
                    shards.holds_values(cells)
                    and not pa.types.is_struct(cells.type)
                    and _are_features(name, columns, named)
                ):
                    self.features[name] = columns
                elif not holds_bytes(cells.type):
                    self._others.append(name)
        plain = [name for name, columns in self.features.items() if not columns[0].item_of]
        if len(plain) < len(self.features) and len(plain) <= STRAY_NUMBERS:  # they are read, as annotations
            self.features = {name: columns for name, columns in self.features.items() if name not in plain}
            self._others = [name for name in self.order if name in (*self._others, *plain)]
        if not self.features:
            raise InputError(f"No features are among {listed(self.order)}. Save them as columns or lists of numbers.")
        width = sum(map(len, self.features.values()))
        self.shards = [shard for member in self._members for shard in shards.parquet_shards(root, member, width)]
        log.traits.append(f"{counted(len(members), 'Parquet file')} stacked in the order of their names")

    def other_columns(self) -> list[Column]:
        """Returns the ids, labels and the like, of all rows."""
        pieces, rows = [], []
        for member in self._members:
            with self._open(member) as file:
                piece = file.read(self._others).replace_schema_metadata(file.schema_arrow.metadata)
                rows.append(file.metadata.num_rows)
            pieces.append(_with_partitions(piece, member, rows[-1], self.order))
        fields, index = fields_of(pieces, rows)
        return typed_table(fields.items(), self._log, index).columns if fields else []

    def empty_rows(self, fields: Sequence[str]) -> NDArray[np.bool_]:
        """Marks the rows with no value in any of the fields. A file is read only if it may have some."""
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
    """Says whether a field's first rows are surely features. One in doubt is read, and judged as any table's is."""
    first = columns[0]
    if first.block is None or first.item_of:
        return first.block is not None
    return not (name.casefold() in named or names_a_role(name) or sounds_like(name, "indicator") or counts_rows(first))


def _with_partitions(piece: pa.Table, member: str, rows: int, present: Sequence[str]) -> pa.Table:
    """Adds a column of categories for each folder called `key=value`, so that a year or a number is no feature."""
    columns = dict(zip(piece.column_names, piece.columns, strict=True))
    for key, _, value in (folder.partition("=") for folder in member.split("/")[:-1] if "=" in folder):
        if key not in present:
            columns[key] = pa.repeat("" if value == _NO_PARTITION else unquote(value), rows).dictionary_encode()
    return pa.table(columns, metadata=piece.schema.metadata)
