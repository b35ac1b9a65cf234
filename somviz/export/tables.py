"""A study's tables, and how they are written as CSV."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from somviz.export.files import write_blocks
from somviz.study.analyses import dimensions, ranking
from somviz.study.results import Results


class Table(NamedTuple):
    of: Callable[[Results], pd.DataFrame]
    holds: str


TABLES = {
    "ranking.csv": Table(ranking.ranking, "Descriptors and pairs by score, with intervals and verdicts"),
    "classes.csv": Table(ranking.class_scores, "Each class’s score on each descriptor, beside chance"),
    "confusions.csv": Table(ranking.confusions, "Pairs of classes that are taken for each other"),
    "entropy.csv": Table(Results.entropy, "Each class’s entropy on each map, before and after convolution"),
    "mutual_information.csv": Table(Results.mutual_information, "What each two descriptors share, at each side"),
    "redundancy.csv": Table(ranking.redundancy, "Which pairs are redundant, and what they gain together"),
    "curves.csv": Table(dimensions.curves, "The score of each reducer at each d"),
    "fewest_dimensions.csv": Table(dimensions.fewest_dimensions, "The smallest d that keeps the score, by reducer"),
    "intrinsic_dimensions.csv": Table(dimensions.intrinsic_dimensions, "Estimates of each descriptor’s dimension"),
    "selected_features.csv": Table(dimensions.selected_features, "The best subset of columns of each size"),
    "maps.csv": Table(Results.map_errors, "Each map’s quantisation and topographic error"),
    "units.csv": Table(Results.units, "Each object’s unit on each map, as row × side + column"),
}
_FORMULA = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_BLOCK_CELLS = 500_000


def write_tables(results: Results, folder: Path) -> None:
    for name, table in TABLES.items():
        write_blocks(folder / name, csv_blocks(table.of(results)))


def csv_blocks(table: pd.DataFrame, *, exact: bool = False) -> Iterator[bytes]:
    """Numbers have six digits or, if `exact`, as many as it takes to read the same values back."""
    table, rows = inert(table), max(1, _BLOCK_CELLS // table.shape[1])
    # With this ending the writer quotes a text that holds either character.
    form = {"index": False, "float_format": None if exact else "%.6g", "lineterminator": "\r\n"}
    for start in range(0, max(1, len(table)), rows):
        yield table.iloc[start : start + rows].to_csv(header=not start, **form).encode()


def inert(table: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    table = table.set_axis(_inert_text(table.columns.to_series()).tolist(), axis="columns")
    for position, kind in enumerate(table.dtypes):  # by position, since a header may repeat
        if not pd.api.types.is_numeric_dtype(kind):
            table.isetitem(position, _inert_text(table.iloc[:, position]))
    return table


def _inert_text(values: pd.Series) -> pd.Series:
    texts = values.astype("str")
    return texts.mask(texts.str.match(_FORMULA) & ~texts.str.fullmatch(_NUMBER), "'" + texts)
