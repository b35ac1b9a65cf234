"""What one table adds to the collection, and which of its rows are which objects."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.model import Annotation, Descriptor, InputError, Origin
from somviz.readers.columns.contents import counts_rows, tidy_cells
from somviz.readers.columns.labels import Labels
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import sounds_like
from somviz.text import quoted


@dataclass(eq=False)
class ParsedTable:
    """What one table adds to the collection, in its own row order."""

    title: str
    table: Table
    log: ReadLog
    use: str = "descriptor"
    source: int = 0
    key: str = ""
    """Names the table within its file."""
    declared: bool = False
    """The caller gave it as a descriptor, so its use is not guessed."""
    features: list[Column] = field(default_factory=list)
    descriptors: list[Descriptor] = field(default_factory=list)
    labels: list[Labels] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)
    ids: pa.Array | None = None
    numbered: bool = False
    """The ids are a row index, such as pandas and R write, and may mean nothing outside this file."""
    counts_rows: bool = False
    groups: Labels | None = None
    subjects: list[Labels] = field(default_factory=list)
    """Patients, donors or the like, which may serve as the groups."""
    stacked: Labels | None = None
    """The file that each row came from, if the table was stacked from several."""
    witnesses: list[Column] = field(default_factory=list)
    """Columns that another table may repeat, and which then show whether the rows line up."""
    texts: list[Column] = field(default_factory=list)
    """Keywords or captions, to be made into descriptors."""
    files: Column | None = None
    """Names each row's picture."""

    @property
    def describes(self) -> bool:
        """Whether it gives a descriptor."""
        return bool(self.descriptors or self.texts)

    @property
    def in_place(self) -> bool:
        """Whether its features stay on disk, so that its descriptors only stand for them and can have no gaps."""
        return self.declared and any(column.role == "feature" for column in self.features)

    @cached_property
    def keys(self) -> pa.Array:
        """The ids to join by: without leading zeros, which a spreadsheet drops, unless only those tell them apart."""
        assert self.ids is not None
        if not pc.starts_with(self.ids, "0").true_count:
            return self.ids
        bare = pc.replace_substring_regex(self.ids, r"^0+(\d+)$", r"\1")
        return bare if pc.count_distinct(bare).as_py() == len(bare) else self.ids

    def origin_of(self, name: str, table_name: str = "") -> Origin:
        """Returns the origin of its descriptor of this name. It omits the table's name, as files get renamed."""
        return self.source, f"{self.key}/{name.removeprefix(table_name)}"

    def set_ids(self, column: Column, *, chosen: bool) -> None:
        """Takes the ids from a column, and refuses any that is empty or repeated."""
        ids = tidy_cells(column)
        if (row := pc.index(ids, "").as_py()) >= 0:
            raise InputError(
                f"{self.table.place(row, column)}: the id is empty. Fill it in or, if the column holds no ids, "
                "change Id column on the Data page (--id-column)."
            )
        if (column.distinct if ids.equals(column.cells) else pc.count_distinct(ids).as_py()) < len(ids):
            firsts = pc.index_in(ids, ids).to_numpy()
            row = int((firsts != np.arange(len(ids))).argmax())
            raise InputError(
                f"{self.table.place(row, column)}: the id {quoted(ids[row].as_py())} is repeated from row "
                f"{self.table.line(firsts[row]):,}. Give each object its own id or, on the Data page, change Id "
                "column (--id-column) or make this the Group column (--group-column)."
            )
        self.ids, self.counts_rows = ids, counts_rows(column)
        self.numbered = column.whole and not (chosen or column.role or sounds_like(column.name, "id", "maybe id"))


@dataclass(frozen=True)
class Alignment:
    """The objects of several tables."""

    ids: pa.Array
    rows: dict[ParsedTable, NDArray[np.integer]]
    """Each object's row in each table, or -1 in one that may lack objects."""
    by_id: bool = False
    left_out: list[str] = field(default_factory=list)
    named_by: ParsedTable | None = None
    """The table that gave the ids, unless the objects were just numbered."""

    def cells(self, part: ParsedTable, cells: pa.Array) -> pa.Array:
        """Returns a table's cells in the order of the objects, and empty for those that it lacks."""
        return cells.take(pa.array(self.rows[part], mask=self.rows[part] < 0)).fill_null("")
