"""A study's tables as CSV files."""

from pathlib import Path
from typing import BinaryIO

import pandas as pd

from somviz.study import dimensions, ranking
from somviz.study.atomic import replacing
from somviz.study.results import Results

TABLES = {
    "ranking.csv": ranking.ranking,
    "classes.csv": ranking.class_scores,
    "confusions.csv": ranking.confusions,
    "entropy.csv": Results.entropy,
    "mutual_information.csv": Results.mutual_information,
    "units.csv": Results.units,
    "maps.csv": Results.map_errors,
    "redundancy.csv": ranking.redundancy,
    "curves.csv": dimensions.curves,
    "fewest_dimensions.csv": dimensions.fewest_dimensions,
    "intrinsic_dimensions.csv": dimensions.intrinsic_dimensions,
    "selected_features.csv": dimensions.selected_features,
}
_FORMULA = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"


def write_tables(results: Results, folder: Path) -> None:
    for name, table in TABLES.items():
        with replacing(folder / name) as file:
            write_csv(table(results), file)


def write_csv(table: pd.DataFrame, file: BinaryIO) -> None:
    inert(table).to_csv(file, index=False, float_format="%.6g")


def inert(table: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    texts = {name: _inert_text(column) for name, column in table.items() if column.dtype == "str"}
    return table.assign(**texts).set_axis(_inert_text(table.columns.to_series()).tolist(), axis="columns")


def _inert_text(texts: pd.Series) -> pd.Series:
    return texts.mask(texts.str.match(_FORMULA) & ~texts.str.fullmatch(_NUMBER), "'" + texts)
