"""Finds how a table writes its numbers: the decimal mark, and any mark between thousands."""

import re
from collections.abc import Sequence

from somviz.readers.cells import is_meant_as_number
from somviz.readers.formats.text.lines import NO_SEPARATOR
from somviz.readers.read_log import ReadLog
from somviz.text import quoted

_NOTATIONS = {".": "Like 1234.5", ",": "Like 1234,5", ",.": "Like 1,234.5", ".,": "Like 1.234,5"}
_SURE = 30
"""So many fractions would hardly all have three digits."""


def find_notation(columns: Sequence[Sequence[str]], separator: str, log: ReadLog) -> str:
    """Returns the decimal mark of these columns of numbers, after the mark between thousands if there is one."""
    cells = [cell for column in columns for cell in column]
    commas = [cell for cell in cells if "," in cell and is_meant_as_number(cell)]
    points = sum("." in cell and "," not in cell for cell in cells)
    if not cells or (not commas and separator in (",", "")):
        return "."
    # "1,234" may be a thousand or one, and decides nothing unless semicolons show where the file comes from.
    telling = [cell for cell in commas if not re.fullmatch(_grouped(",") + r"(\.\d*)?", cell)]
    comma = len(commas) >= points if separator == ";" else bool(telling) and len(commas) > points
    comma &= not (log.of_labels and separator == NO_SEPARATOR)  # there "1,2" lists two classes
    # A number with both marks shows which is which.
    both = {found[1] + found[2] for cell in commas if (found := re.search(r"([.,])\d{3}(?!\1)([.,])\d", cell))}
    guess, example = "," if comma else ".", None
    if len(both) == 1:
        guess = both.pop()
    elif (separator == ";" or (separator == "\t" and (telling or points >= _SURE))) and (
        example := _thousands(columns, ".", sure=bool(telling))
    ):
        guess = ".,"
    elif separator in (",", "\t") and (example := _thousands(columns, ",", sure=False)):
        guess = ",."
    marks = log.ask("decimal", "Numbers", guess, _NOTATIONS)
    if example and "decimal" not in log.corrected:
        log.warn(f"{quoted(example)} was read as a whole number. If it is a fraction, set Numbers on the Data page.")
    if marks.endswith(",") and commas:
        log.traits.append("decimal commas")
    return marks


def _grouped(mark: str) -> str:
    return rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+"


def _thousands(columns: Sequence[Sequence[str]], mark: str, *, sure: bool) -> str | None:
    """Returns a number that shows the mark to stand between thousands, as `1.197` does beside `810`.

    Fractions would somewhere have fewer digits, and a fixed number of decimals would leave no bare whole number.
    `sure` says that other columns have the other mark for decimals.
    """
    example = None
    for column in columns:
        numbers = [cell for cell in column if is_meant_as_number(cell)]
        if not (marked := [cell for cell in numbers if mark in cell]):
            continue
        if not all(re.fullmatch(rf"{_grouped(mark)}|[-+]?\d{{1,3}}", cell) for cell in numbers):
            return None
        if sure or any(cell.count(mark) != 1 and cell != "0" for cell in numbers):
            example = marked[0]
    return example
