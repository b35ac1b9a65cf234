"""What a column's cells are: numbers, dates, names that recur, lists or sentences."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from somviz.readers.table import Column, spelled
from somviz.readers.vocabulary import sounds_like

_SAMPLED_CELLS = 1_000
_TIME = r"([ T]\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|Z|[-+]\d\d:?\d\d)?)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_LAST = r"(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|(?<=/)\d\d|(?<=\d\d\.\d\d\.)\d\d)"
_DATE = re.compile(
    rf"((19|20)\d\d[-/.]\d\d?[-/.]\d\d?|(19|20)\d\d-(0\d|1[012])|{_YEAR_LAST}"
    rf"|\d\d?\.?[- ]{_MONTH}[- ]\d\d(\d\d)?|{_MONTH} (\d\d?,? )?\d{{4}}){_TIME}",
    re.IGNORECASE,
)


def tidy_cells(column: Column) -> pa.Array:
    """Returns the cells as written, but for what cannot be seen: odd spaces, composed accents, and a final `.0`."""
    if column.text is None:
        return column.cells
    cells = pc.utf8_trim(column.text, " \t\r\n\0\xa0\ufeff\u200b")
    if pc.string_is_ascii(cells).false_count:
        cells = pc.replace_substring(cells, "\xa0", " ")
        cells = pa.array([unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()], pa.string())
    pointed = pc.match_substring_regex(cells, r"^-?\d{1,15}[.,]0*$|^-?\d[.,]\d+[eE]\+\d+$")
    return pc.if_else(pointed, spelled(column.values), cells) if pointed.true_count and column.whole else cells


def label_cells(column: Column) -> pa.Array:
    """Returns the tidy cells with gaps empty. Among numbers NA is a gap; among words it is a name."""
    cells = tidy_cells(column)
    return pc.if_else(np.isnan(column.values), "", cells) if holds_numbers(column) else cells


def sample_cells(column: Column) -> list[str]:
    """Returns up to 1,000 of the filled cells, evenly spaced."""
    filled = column.cells.filter(pc.not_equal(column.cells, ""))
    return [cell.strip() for cell in filled[:: len(filled) // _SAMPLED_CELLS + 1].to_pylist()]


def holds_numbers(column: Column) -> bool:
    """Tells whether every cell is a number or a gap, and some are numbers."""
    return column.numeric and column.parsed[1] is None and not np.isnan(column.values).all()


def repeats(column: Column) -> bool:
    """Tells whether each value occurs twice or more, on average."""
    return 2 * column.distinct <= len(column.cells)


def has_few_values(column: Column) -> bool:
    """Tells whether the filled cells hold at most 100 values, each five times on average."""
    return column.distinct <= 100 and 5 * column.distinct <= pc.not_equal(column.cells, "").true_count


def holds_phrases(column: Column, words: int) -> bool:
    """Tells whether most cells have at least so many words. A few phrases that recur are names of classes."""
    if column.numeric or has_few_values(column):
        return False
    phrase = re.compile(rf"(\S+\s+){{{words - 1}}}\S|.*[^\x00-\u2fff]{{{3 * words - 3}}}", re.DOTALL)
    sample = sample_cells(column)
    return 2 * sum(bool(phrase.match(cell)) for cell in sample) > len(sample)


def holds_sentences(column: Column) -> bool:
    """Tells whether the cells are free text: several words each, and seldom the same."""
    filled = pc.not_equal(column.cells, "").true_count
    return 2 * column.distinct > filled and holds_phrases(column, 3) and not holds_lists(column)


def holds_lists(column: Column, marks: str = ";|") -> bool:
    """Tells whether some cells list items, as `sky;sea` does, and the items recur as those of sentences do not."""
    if not pc.match_substring_regex(column.cells, rf"\S[{marks}] ?\S").true_count:
        return False
    items = [item.strip(" []'\"") for cell in sample_cells(column) for item in re.split(f"[{marks}]", cell)]
    return len(set(items)) <= 0.7 * len(items)


def holds_dates(column: Column) -> bool:
    """Tells whether nine in ten cells are dates. Numbers are so if whole, long, and under a header such as `date`."""
    if column.numeric:
        return sounds_like(column.name, "date") and column.whole and bool(np.nanmax(column.values) > 1000)
    sample = sample_cells(column)
    return sum(bool(_DATE.fullmatch(cell)) for cell in sample) >= max(0.9 * len(sample), 1)


def iso_dates(cells: pa.Array) -> pa.Array | None:
    """Returns the dates in ISO 8601, or None if any is no date, or if nothing tells the days from the months."""
    encoded = pc.if_else(pc.equal(cells, ""), None, cells).dictionary_encode()
    texts = pd.Series(encoded.dictionary.to_pylist(), dtype=object)
    if texts.str.match(r"\d{4}-\d\d(-\d\d|$)").all():
        return encoded.dictionary_decode()
    first, mark, second, _ = (values for _, values in texts.str.extract(f"^{_YEAR_LAST}").items())
    day_first = bool((mark == ".").any() or (first.astype(float) > 12).any())
    if mark.notna().any() and day_first == (second.astype(float) > 12).any():
        return None
    dates = pd.to_datetime(texts, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
    if dates.isna().any():
        return None
    written = dates.dt.strftime("%Y-%m-%d" if (dates == dates.dt.normalize()).all() else "%Y-%m-%d %H:%M:%S")
    return pa.array(written.tolist(), pa.string()).take(encoded.indices)


def counts_rows(column: Column, *, in_order: bool = True) -> bool:
    """Tells whether the column holds 0, 1, 2 and so on, or the same from 1."""
    if not column.whole:
        return False
    values = column.values if in_order else np.sort(column.values)
    return values[0] in (0, 1) and bool((np.diff(values * 1.0) == 1).all())
