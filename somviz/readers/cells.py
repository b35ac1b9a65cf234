"""Text cells to numbers, many at a time."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MISSING = frozenset({"", "\0", "na", "n/a", "#n/a", "#na", "<na>", "nan", "-nan", "null", "none", "?"})
_SPELLINGS = {"true": "1", "false": "0"}
_NUMBER = r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)"
_AMOUNT = r"(\d+|\d{1,3}([.,'’\s]\d{3})+)"
# Wider than what is read: a column of amounts such as "1,200.5" or "3 cm" must be refused, not taken for labels.
_MEANT_AS_NUMBER = re.compile(
    rf"[-+−(]?[$€£]?\s?(({_AMOUNT}([.,]\d*)?|[.,]\d+)([ed][-+]?\d+)?(\s?[-)%€$£]|\s[a-zµ°/]{{1,3}})?"
    r"|\d+[.,]\d+[a-zµ°/]{1,3}|inf|infinity|true|false)",
    re.IGNORECASE,
)
_NARROWED = str.maketrans("０１２３４５６７８９．，＋－ｅＥ\u3000", "0123456789.,+-eE ")  # noqa: RUF001
_SWAP_MARKS = bytes.maketrans(b",.", b".,")


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_meant_as_number(cell: str) -> bool:
    return bool(_MEANT_AS_NUMBER.fullmatch(cell if cell.isascii() else cell.translate(_NARROWED)))


def offsets_of(cells: pa.Array) -> NDArray[np.int32]:
    """Returns where each cell starts among the bytes, and where the last one ends."""
    return np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)


def mask(flags: pa.Array) -> NDArray[np.bool_]:
    return flags.to_numpy(zero_copy_only=False)


def to_numbers(cells: pa.Array, decimal: str = ".") -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Returns the values, with NaN for the rest, and which cells are neither a number nor missing."""
    if (wide := pc.match_substring_regex(cells, r"[\x{ff0b}-\x{ff19}]")).true_count:
        narrow = [cell.translate(_NARROWED) for cell in cells.filter(wide).to_pylist()]
        cells = pc.replace_with_mask(cells, wide, pa.array(narrow, cells.type))
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(_with_points(cells, decimal)))
    cells = pc.replace_substring(cells, "−", "-")
    between = "[ '’\xa0\u202f,]" if len(decimal) > 1 else "[ '’\xa0\u202f]"
    grouped = pc.match_substring_regex(cells, rf"^[-+]?[1-9]\d?\d?({between}\d\d\d)+(\.\d*)?$")
    if grouped.true_count:
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, between, ""), cells)
    for word, number in _SPELLINGS.items():
        cells = pc.if_else(pc.equal(cells, word), number, cells)
    numeric = pc.match_substring_regex(cells, f"^{_NUMBER}$")
    values = pc.if_else(numeric, cells, "nan").cast(pa.float64())
    return np.array(values), ~mask(pc.or_(numeric, pc.is_in(cells, pa.array(MISSING))))


def grid_to_numbers(
    cells: pa.Array, wanted: NDArray[np.bool_], decimal: str
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Converts the `wanted` columns of cells laid row after row. The strays are given as indices into `cells`.

    A cell that ends in a digit is nearly always a plain number. Casting those directly is ten times as fast.
    """
    _, offsets, data = _with_points(cells, decimal).buffers()
    ends = offsets_of(cells)
    last = np.frombuffer(data if data.size else b" ", np.uint8).take(ends[1:] - 1, mode="clip")
    plain = ((last - np.uint8(ord("0")) < 10) & (ends[1:] > ends[:-1])).reshape(-1, len(wanted)) & wanted
    valid = pa.py_buffer(np.packbits(plain, bitorder="little"))
    try:
        cast = pa.Array.from_buffers(pa.string(), len(cells), [valid, offsets, data]).cast(pa.float64())
        values = np.frombuffer(cast.buffers()[1], np.float64, len(cells))
    except pa.ArrowInvalid:
        values, plain = np.empty(len(cells)), np.zeros_like(plain)
    others = np.flatnonzero(~plain & wanted)
    if len(others):
        spellings = cells.take(others).dictionary_encode()
        numbers, stray = to_numbers(spellings.dictionary, decimal)
        codes = spellings.indices.to_numpy()
        values = np.require(values, requirements="W")
        values[others] = numbers[codes]
        others = others[stray[codes]]
    grid = values.reshape(-1, len(wanted))
    return grid if wanted.all() else grid.compress(wanted, axis=1), others


def _with_points(cells: pa.Array, decimal: str) -> pa.Array:
    """Swaps the two marks, so that a point among decimal commas is a stray and not a thousandth of its value."""
    if decimal.endswith("."):
        return cells
    valid, offsets, data = cells.buffers()
    swapped = pa.py_buffer(data.to_pybytes().translate(_SWAP_MARKS))
    return pa.Array.from_buffers(pa.string(), len(cells), [valid, offsets, swapped], offset=cells.offset)
