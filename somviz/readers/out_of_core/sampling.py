"""Descriptors too large for memory. Each is joined with the other files as a table of its ids and labels, in which
one column stands for each list of features and numbers the rows. Then a sample of the objects is read in full.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somviz.compute.sampling import stratified_rows
from somviz.model import Collection, Descriptor, InputError, Shard, Sharded
from somviz.readers import limits
from somviz.readers.formats.registry import NPY
from somviz.readers.formats.stored_pictures import has_pictures
from somviz.readers.out_of_core import shards
from somviz.readers.out_of_core.parquet import ParquetFolder, are_one_table
from somviz.readers.read_log import ReadLog
from somviz.readers.sources import ColumnNames, Source
from somviz.readers.table import Column, Entry, Table
from somviz.text import quoted

LARGE_VALUES = 500 * 10**6
"""Up to this many, a descriptor is read whole unless a sample is asked for."""
SAMPLE_VALUES = 64 * 10**6
SAMPLE_ROWS = range(20_000, 1_000_001)
LEAST_OF_A_CLASS = 30


def stays_in_place(path: Path, sample: int | None) -> bool:
    """Tells whether the data is read where it lies: a folder of Parquet parts, or a large .npy file."""
    if path.is_dir():
        names = shards.parquet_parts(path)
        parts = [path / name for name in names] if are_one_table(path, names) else []
        fits = sum(part.stat().st_size for part in parts) <= limits.UPLOAD_BYTES and len(parts) <= limits.TABLES
        return bool(parts) and not (fits and has_pictures(parts[0]))  # pictures are read only from a copy
    with suppress(OSError, ValueError, EOFError):  # the usual reader will say what is wrong
        if NPY.is_named(path.name) and (matrix := shards.open_matrix(path)).dtype.kind in "biuf":
            too_large = matrix.size > LARGE_VALUES or matrix.nbytes > limits.UPLOAD_BYTES
            return matrix.ndim > 1 and matrix.size > len(matrix) and (too_large or len(matrix) > (sample or math.inf))
    return False


def listing_of(path: Path) -> str:
    """Returns the list of files that a study keeps in place of a copy."""
    return "".join(
        f"{shards.stamp_of(path / name)} {name}\n" for name in (shards.parquet_parts(path) if path.is_dir() else [""])
    )


@dataclass
class Large:
    source: Source
    index: int
    names: ColumnNames
    shards: list[Shard] = field(default_factory=list)
    stand_ins: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """For each, the fields that it stands for, with the columns that they give."""
    order: list[str] = field(default_factory=lambda: [""])
    """All the fields, as the files have them."""

    @property
    def root(self) -> Path:
        assert self.source.shared
        return self.source.shared

    def entry(self) -> Entry:
        return Entry("", self.source.name, self.root.name if self.root.is_dir() else self.root.stem, self._load)

    def _load(self, log: ReadLog) -> Table:
        self.stand_ins = {}
        columns = self._survey_parquet(log) if self.root.is_dir() else self._survey_matrix()
        return Table(columns, len(columns[-1].values))

    def _survey_matrix(self) -> list[Column]:
        rows, *shape = shards.open_matrix(self.root).shape
        limits.check_shape(1, width := math.prod(shape))
        limits.check_shape(rows, 1)
        self.shards = list(shards.matrix_shards(self.root))
        return [self._stand_in("", {"": [f"column {n + 1}" for n in range(width)]}, shards.empty_rows(self.root))]

    def _survey_parquet(self, log: ReadLog) -> list[Column]:
        folder = ParquetFolder(self.root, self.names, log)
        self.shards, self.order = folder.shards, folder.order
        limits.check_shape(sum(shard.rows for shard in self.shards), 1)
        lists: dict[str, dict[str, list[str]]] = {}
        for name, columns in folder.features.items():
            lists.setdefault(columns[0].item_of, {})[name] = [column.name for column in columns]
        stand_ins = [self._stand_in(name, fields, folder.empty_rows(list(fields))) for name, fields in lists.items()]
        return [*folder.other_columns(), *stand_ins]

    def _stand_in(self, item_of: str, fields: dict[str, list[str]], empty: NDArray[np.bool_]) -> Column:
        name = f"({item_of or 'features'} of file {self.index + 1})"
        self.stand_ins[name] = fields
        numbers = np.arange(len(empty)) + 0.5  # whole numbers could be taken for ids
        numbers[empty] = np.nan
        return Column(name, numbers[:, None], role="feature", item_of=item_of)

    def described(self, joined: Descriptor) -> Descriptor:
        """Returns the descriptor with its true columns, and no values yet."""
        found: dict[str, list[str]] = {}
        for name in joined.columns:
            found |= self.stand_ins.get(name, {name: [name]})
        if absent := found.keys() - self.order:
            raise InputError(f"{self.source.name}: {quoted(min(absent))} is not in its files, so it is no feature.")
        fields = tuple(name for name in self.order if name in found)
        numbers = joined.values[:, [name in self.stand_ins for name in joined.columns]]
        if np.isnan(rows := np.fmax.reduce(numbers, axis=1)).any():
            name = quoted(next(name for name in joined.columns if name not in self.stand_ins))
            raise InputError(f"{self.source.name}: Some rows have no feature but {name}. Remove them, or that column.")
        columns = tuple(column for name in fields for column in found[name])
        return replace(joined, columns=columns, whole=Sharded(self.index, tuple(self.shards), fields, rows.astype(int)))


def with_sample(collection: Collection, large: Sequence[Large], size: int | None, seed: int) -> Collection:
    """Returns the collection with every descriptor's values cut to those of one seeded sample, if it needs one."""
    roots, objects = {one.index: one.root for one in large}, len(collection.ids)
    descriptors = [
        next((one.described(joined) for one in large if one.stand_ins.keys() & joined.columns), joined)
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
    sample = _draw(collection, size, seed)
    sampled = (
        replace(one, values=_values(one, roots, sample), whole=one.values if one.whole is None else one.whole)
        for one in descriptors
    )
    note = (
        f"The maps, their scaling and errors, the scores and the curves use a sample of {size:,} of the {objects:,} "
        "objects. Units, hits, entropies and mutual information cover them all."
    )
    return replace(collection, descriptors=tuple(sampled), sample=sample, notes=(*collection.notes, note))


def _draw(collection: Collection, size: int, seed: int) -> NDArray[np.int64]:
    """Draws objects uniformly, but for some of each class of every labelling, which take half the sample at most."""
    members, sizes = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for labelling in collection.labellings:
        if sum(map(len, sizes)) + len(labelling.classes) <= size // 4:  # room for two of each
            members.append(labelling.members)
            sizes.append(labelling.sizes)
    counts = np.concatenate(sizes)
    least = min(LEAST_OF_A_CLASS, size // 2 // (len(counts) + 1))
    shuffled = np.random.default_rng(seed).permutation(len(collection.ids))
    classes = np.repeat(np.arange(len(counts)), counts)
    return stratified_rows(shuffled, np.concatenate(members), classes, size, least=least)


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
            values = np.zeros((len(rows), width), block.dtype) if values is None else values
            values = values.astype(np.result_type(values, block), copy=False)  # parts may differ in precision
            values[order[done : (done := done + len(block))]] = block
        first += shard.rows
    return values
