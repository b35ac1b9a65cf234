"""Descriptors too large for memory. Each is joined with the other files as a table of its ids and labels, in which
one column stands for all its features and numbers the rows. Then a sample of the objects is read in full.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from somviz.model import Collection, Descriptor, InputError, Shard, Sharded
from somviz.readers import limits, shards
from somviz.readers.form import Form
from somviz.readers.frames import typed_table
from somviz.readers.sources import ColumnNames, Source
from somviz.readers.table import Column, Entry, Table
from somviz.readers.vocabulary import names_a_role, sounds_like
from somviz.readers.wording import counted

LARGE_VALUES = 500 * 10**6
"""Up to this many, a descriptor is read whole unless a sample is asked for."""
SAMPLE_VALUES = 64 * 10**6
SAMPLE_ROWS = range(20_000, 1_000_001)


def stays_in_place(path: Path, sample: int | None) -> bool:
    if path.is_dir():
        return bool(shards.parquet_parts(path))
    with suppress(OSError, ValueError, EOFError):  # the usual reader will say what is wrong
        if path.suffix.lower() == ".npy" and (matrix := shards.open_matrix(path)).dtype.kind in "biuf":
            too_large = matrix.size > LARGE_VALUES or matrix.nbytes > limits.UPLOAD_BYTES
            return matrix.ndim > 1 and matrix.size > len(matrix) and (too_large or len(matrix) > (sample or math.inf))
    return False


def listing_of(path: Path) -> str:
    """What a study keeps in place of a copy."""
    return "".join(
        f"{shards.stamp_of(path / name)} {name}\n" for name in (shards.parquet_parts(path) if path.is_dir() else [""])
    )


@dataclass
class Large:
    source: Source
    index: int
    names: ColumnNames
    shards: list[Shard] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    """For each field that was left on disk, the columns that it gives."""

    @property
    def stand_in(self) -> str:
        return f"(features of file {self.index + 1})"

    @property
    def root(self) -> Path:
        assert self.source.shared
        return self.source.shared

    def entry(self) -> Entry:
        return Entry("", self.source.name, self.root.name if self.root.is_dir() else self.root.stem, self._load)

    def _load(self, form: Form) -> Table:
        others = self._survey_parquet(form) if self.root.is_dir() else self._survey_matrix()
        rows = sum(shard.rows for shard in self.shards)
        limits.check_shape(rows, 1)
        numbers = np.arange(rows)[:, None] + 0.5  # whole numbers could be taken for ids
        return Table([*others, Column(self.stand_in, numbers)], rows)

    def _survey_matrix(self) -> list[Column]:
        width = math.prod(shards.open_matrix(self.root).shape[1:])
        limits.check_shape(1, width)
        self.shards, self.columns = (
            list(shards.matrix_shards(self.root)),
            {"": [f"column {n + 1}" for n in range(width)]},
        )
        return []

    def _survey_parquet(self, form: Form) -> list[Column]:
        members, pieces, schema = shards.parquet_parts(self.root), [], None
        for member in members:
            with shards.open_parquet(self.root / member) as file:
                if not file.metadata.num_rows:
                    continue
                if schema is None:
                    schema, first = file.schema_arrow, member
                    self.columns = self._features(next(file.iter_batches(100)), _index_of(schema))
                elif set(file.schema_arrow.names) != set(schema.names):
                    raise InputError(
                        f"{member} has other columns than {first}. Give each descriptor a folder of its own."
                    )
                piece = file.read([name for name in schema.names if name not in self.columns])
                for key, _, value in (part.partition("=") for part in member.split("/")[:-1] if "=" in part):
                    piece = piece.append_column(key, pa.repeat(unquote(value), file.metadata.num_rows))
                pieces.append(piece)
            self.shards += shards.parquet_shards(self.root, member, sum(map(len, self.columns.values())))
        if schema is None or not self.columns:
            raise InputError("It has no rows, or no column of numbers. Check that it was saved in full.")
        form.traits.append(f"{counted(len(members), 'Parquet file')} stacked in the order of their names")
        whole, index = pa.concat_tables(pieces, promote_options="permissive"), _index_of(schema)
        named = dict(zip(whole.column_names, whole.columns, strict=True))
        if index and index.startswith("__") and len(named[index].unique()) < len(whole):  # each file counts from 0
            del named[index]
        return typed_table(named.items(), form, index).columns if named else []

    def _features(self, head: pa.RecordBatch, index: str | None) -> dict[str, list[str]]:
        named = {name.casefold() for name in vars(self.names).values() if name}
        found = {}
        for name in head.schema.names:
            with suppress(InputError):  # neither numbers nor text
                columns = typed_table([(name, head[name])], Form()).columns
                telling = (
                    name == index or name.casefold() in named or names_a_role(name) or sounds_like(name, "indicator")
                )
                if columns[0].block is not None and (columns[0].item_of or not telling):
                    found[name] = [column.name for column in columns]
        return found

    def described(self, joined: Descriptor) -> Descriptor:
        """With its true columns, and no values yet."""
        fields = {name: [name] for name in joined.columns if name != self.stand_in} | self.columns
        rows = joined.values[:, joined.columns.index(self.stand_in)].astype(np.int64)
        columns = tuple(column for names in fields.values() for column in names)
        return replace(joined, columns=columns, whole=Sharded(self.index, tuple(self.shards), tuple(fields), rows))


def with_sample(collection: Collection, large: Sequence[Large], size: int | None) -> Collection:
    """Every descriptor's values are those of the same objects, drawn with a fixed seed."""
    roots, objects = {one.index: one.root for one in large}, len(collection.ids)
    descriptors = [
        next((one.described(joined) for one in large if one.stand_in in joined.columns), joined)
        for joined in collection.descriptors
    ]
    width = sum(len(one.columns) for one in descriptors if one.whole)
    if not size and objects * width > LARGE_VALUES:
        size = min(max(SAMPLE_VALUES // width, SAMPLE_ROWS[0]), SAMPLE_ROWS[-1])
    if not size or size >= objects:
        everyone = np.arange(objects)
        whole = (replace(d, values=_values(d, roots, everyone), whole=None) if d.whole else d for d in descriptors)
        return replace(collection, descriptors=tuple(whole))
    if collection.pictures and collection.pictures.described:
        raise InputError("Pictures cannot be described in a study of a sample. Use them as thumbnails only.")
    sample = np.sort(np.random.default_rng(0).choice(objects, size, replace=False))
    sampled = (
        replace(one, values=_values(one, roots, sample), whole=one.values if one.whole is None else one.whole)
        for one in descriptors
    )
    note = (
        f"The maps, their scaling and errors, the scores and the curves use a sample of {size:,} of the {objects:,} "
        "objects. Units, hits, entropies and mutual information cover them all."
    )
    return replace(collection, descriptors=tuple(sampled), sample=sample, notes=(*collection.notes, note))


def _values(descriptor: Descriptor, roots: dict[int, Path], objects: NDArray[np.int64]) -> NDArray[np.floating]:
    whole = descriptor.whole
    if not isinstance(whole, Sharded):
        return descriptor.values[objects]
    order, width = np.argsort(whole.rows[objects]), len(descriptor.columns)
    rows, first, done = whole.rows[objects][order], 0, 0
    values: Any = None
    for shard in whole.shards:
        picked = rows[done : np.searchsorted(rows, first + shard.rows)] - first
        for block in shards.read_shard(roots[whole.source], shard, whole.fields, width, picked) if len(picked) else ():
            values = np.empty((len(rows), width), block.dtype) if values is None else values
            values[order[done : (done := done + len(block))]] = block
        first += shard.rows
    return values


def _index_of(schema: pa.Schema) -> str | None:
    indices = (schema.pandas_metadata or {}).get("index_columns", [])
    return indices[0] if len(indices) == 1 and indices[0] in schema.names else None
