"""Writes tables as CSV."""

from collections.abc import Iterator

import pandas as pd

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_BLOCK_CELLS = 500_000


def csv_blocks(table: pd.DataFrame, *, exact: bool = False) -> Iterator[bytes]:
    """Numbers have six digits or, if `exact`, as many as it takes to read the same values back."""
    table, rows = inert(table), max(1, _BLOCK_CELLS // max(1, table.shape[1]))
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
