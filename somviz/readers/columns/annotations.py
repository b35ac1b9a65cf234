"""Columns about the objects, as annotations."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.model import Annotation
from somviz.readers.columns.contents import holds_dates, holds_sentences, iso_dates, label_cells, repeats
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column
from somviz.readers.vocabulary import sounds_like
from somviz.text import quoted

MOST_ANNOTATIONS = 1_000


def read_annotations(columns: list[Column], table_name: str, group: Column | None, log: ReadLog) -> list[Annotation]:
    """Returns an annotation per column, in the table's row order. A lone nameless column takes the table's name."""
    if len(columns) > MOST_ANNOTATIONS:
        log.warn(f"Only the first {MOST_ANNOTATIONS:,} of {len(columns):,} columns were kept as annotations.")
    lone = len(columns) == 1 and not columns[0].header
    return [_annotation(table_name if lone else c.name, c, c is group, log) for c in columns[:MOST_ANNOTATIONS]]


def _annotation(name: str, column: Column, is_group: bool, log: ReadLog) -> Annotation:
    stray = column.parsed[1] if column.numeric else None
    coded = is_group or (column.numeric and column.whole and sounds_like(name, "id", "subject"))
    if column.numeric and not coded and not (stray and column.text is not None):
        if stray:
            log.warn(f"Among the numbers of {quoted(name)}, cells such as {quoted(stray[1])} are shown as missing.")
        values = column.values.astype(np.float64)
        return Annotation(name, "number", np.where(np.isinf(values), np.nan, values))
    cells = label_cells(column)
    if holds_dates(column) and (dates := iso_dates(cells)) is not None:
        return Annotation(name, "date", _strings(dates))
    is_category = coded or (repeats(column) and not holds_sentences(column))
    return Annotation(name, "category" if is_category else "text", _strings(cells))


def _strings(cells: pa.Array) -> np.ndarray:
    return np.asarray(pc.if_else(pc.equal(cells, ""), None, cells).to_numpy(zero_copy_only=False))
