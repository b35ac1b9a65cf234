"""Blocks of text cells to a table, on all cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.cells import grid_to_numbers, is_meant_as_number, is_missing, mask, offsets_of
from somviz.readers.formats.text.header import COMMENT, Layout
from somviz.readers.formats.text.lines import Rows
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import sounds_like
from somviz.text import counted, quoted

Raw = TypeVar("Raw")
_BLANK_ROWS = {"skip": "Skip them", "keep": "They are objects with no value"}
_COMMENT_ROWS = {"skip": "They are comments", "keep": "They are objects"}


class _Piece(NamedTuple):
    numbers: NDArray[np.float64]
    texts: list[pa.Array]
    lines: NDArray[np.int64]
    blanks: NDArray[np.int64]
    strays: dict[int, tuple[int, str]]
    commented: int
    """The number of rows that start like a comment, and yet fit the table."""


def read_grid(
    blocks: Iterable[Raw], to_rows: Callable[[Raw], Rows], layout: Layout, log: ReadLog, likely_rows: int = 0
) -> Table:
    """Returns the table in these blocks, less its comments, its blank rows and a last row of totals."""
    limits.check_shape(0, len(layout.headers))
    chosen = log.corrections.get("comments") or log.inferred.get("comments")
    layout = replace(layout, comments=str(chosen)) if chosen in ("skip", "keep") else layout
    # One allocation gets large pages, and those that are never written cost nothing.
    room = min(likely_rows + likely_rows // 8, limits.ROWS, limits.CELLS // len(layout.headers))
    numbers, pieces, rows = np.empty((room, sum(layout.numeric))), [], 0
    strays: dict[int, tuple[int, str]] = {}
    for piece in _in_threads(lambda block: _convert(to_rows(block), layout), blocks):
        strays = {index: (rows + row, text) for index, (row, text) in piece.strays.items()} | strays
        rows += len(piece.lines)
        limits.check_shape(rows, len(layout.headers))
        if rows > len(numbers):
            numbers.resize((rows, numbers.shape[1]), refcheck=False)  # in place, so the values are never held twice
        numbers[rows - len(piece.lines) : rows] = piece.numbers
        pieces.append(piece._replace(numbers=np.empty(0)))
    if not rows:
        raise InputError("It has no rows of values. Check that it was saved in full.")
    numbers.resize((rows, numbers.shape[1]), refcheck=False)
    texts = {index: pa.concat_arrays([p.texts[k] for p in pieces]) for k, index in enumerate(layout.spelled)}
    lines = np.concatenate([piece.lines for piece in pieces])
    if total := _total(numbers, texts.values()):
        log.notes.append(f"Skipped row {lines[-1]:,}, {quoted(total)}, which sums up the rows above it.")
        numbers, lines, texts = numbers[:-1], lines[:-1], {index: text[:-1] for index, text in texts.items()}
        strays = {index: stray for index, stray in strays.items() if stray[0] < len(lines)}
    blanks = np.concatenate([piece.blanks for piece in pieces])
    blanks = blanks[blanks < lines[-1]]
    gaps = np.searchsorted(lines, blanks)
    if len(blanks) and log.ask("blanks", "Blank rows", "skip", _BLANK_ROWS) == "keep":
        log.notes.append(f"Read {counted(len(blanks), 'blank row')} as objects with no value.")
        spread = pa.array(np.insert(np.arange(len(lines)), gaps, -1), mask=np.insert(lines < 0, gaps, True))
        texts = {index: text.take(spread).fill_null("") for index, text in texts.items()}
        strays = {index: (row + int((gaps <= row).sum()), text) for index, (row, text) in strays.items()}
        numbers, lines, gaps = np.insert(numbers, gaps, np.nan, axis=0), np.insert(lines, gaps, blanks), gaps[:0]
    table = Table(_columns(layout, numbers, texts, strays), len(lines), lines)
    if len(gaps):
        log.notes.append(f"Skipped {counted(len(gaps), 'blank row')}, from row {blanks[0]:,}.")
        if "blanks" not in log.corrected:
            table.blanks = tuple(gaps.tolist())
            table.alternatives[table.rows + len(gaps)] = {"blanks": "keep"}
    _remark_on_comments(table, sum(piece.commented for piece in pieces), layout, log)
    return table


def _remark_on_comments(table: Table, count: int, layout: Layout, log: ReadLog) -> None:
    if count:
        kept = log.ask("comments", "Rows that start with # or %", layout.comments, _COMMENT_ROWS) == "keep"
        log.notes.append(f"Read {counted(count, 'row')} starting with # or % as {'objects' if kept else 'comments'}.")
        if "comments" not in log.corrected:
            table.alternatives[table.rows + (-count if kept else count)] = {"comments": "skip" if kept else "keep"}


def _in_threads(convert: Callable[[Raw], _Piece], blocks: Iterable[Raw]) -> Iterator[_Piece]:
    """Converts the blocks as the pool's own `map` would, but reads only a few ahead."""
    if (workers := min(pa.cpu_count(), 8)) == 1:
        yield from map(convert, blocks)
        return
    with ThreadPoolExecutor(workers) as pool:
        waiting: deque[Future[_Piece]] = deque()
        for block in blocks:
            waiting.append(pool.submit(convert, block))
            if len(waiting) > workers + 1:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _convert(rows: Rows, layout: Layout) -> _Piece:
    width = len(layout.headers)
    cells, bounds = rows.cells.values, rows.cells.offsets.to_numpy()
    starts, ends, offsets = bounds[:-1], bounds[1:], offsets_of(cells)
    misfit = (ends - starts < layout.least) | (offsets[ends] > offsets[np.minimum(starts + width, ends)])
    blank = offsets[ends] == offsets[starts]
    firsts = cells.take(starts)
    # "#12" may be an id, so a mark with no space after it makes a comment only of a row that does not fit.
    comment = mask(pc.match_substring_regex(firsts, COMMENT + "|^```"))
    comment |= misfit & mask(pc.match_substring_regex(firsts, "^[#%]"))
    below = rows.lines >= layout.first_line
    doubtful = [row for row in np.flatnonzero(comment & below & ~misfit) if _is_object(rows.cells[row].as_py(), layout)]
    comment[doubtful] = layout.comments == "skip"
    kept = below & ~blank & ~comment
    if (wrong := misfit & kept).any():
        row = wrong.argmax()
        raise InputError(
            f"Row {rows.lines[row]:,} has {counted(int(ends[row] - starts[row]), 'cell')}, starting "
            f"{quoted(firsts[row].as_py())}, but the table has {counted(width, 'column')}. "
            "Correct or remove that row, or set Separator or Header row on the Data page."
        )
    if not kept.all() or (ends - starts != width).any():
        indices = starts[kept, None] + np.arange(width)
        cells = cells.take(pa.array(indices.ravel(), mask=(indices >= ends[kept, None]).ravel())).fill_null("")
    numbers, strays = grid_to_numbers(cells, np.array(layout.numeric), layout.decimal)
    earliest = strays[np.unique(strays % width, return_index=True)[1]].tolist()
    return _Piece(
        numbers,
        [cells.take(np.arange(index, len(cells), width)) for index in layout.spelled],
        rows.lines[kept],
        rows.lines[below & blank],
        {index % width: (index // width, cells[index].as_py()) for index in earliest},
        len(doubtful),
    )


def _is_object(cells: list[str], layout: Layout) -> bool:
    """Says whether a row that starts like a comment has text and numbers where the table has them."""
    numbers = (cell for cell, numeric in zip(cells, layout.numeric, strict=False) if numeric)
    filled = len(cells) == 1 or any(cells[1:])
    return filled and not layout.numeric[0] and all(is_missing(cell) or is_meant_as_number(cell) for cell in numbers)


def _total(numbers: NDArray[np.float64], texts: Iterable[pa.Array]) -> str | None:
    """Returns the word in the last row that calls it a total or a mean, if its values bear that out."""
    above, given = numbers[:-1], ~np.isnan(numbers[-1])
    for text in texts:
        word = text[-1].as_py()
        if sounds_like(word, "total") and len(above) > 1 and given.any() and pc.equal(text, word).true_count == 1:
            with np.errstate(all="ignore"):
                sums = np.nansum(above, axis=0)
                means = sums / (~np.isnan(above)).sum(axis=0)
            if any(np.allclose(numbers[-1, given], guess[given], rtol=0.01, atol=0.01) for guess in (sums, means)):
                return str(word)
    return None


def _columns(
    layout: Layout, numbers: NDArray[np.float64], texts: dict[int, pa.Array], strays: dict[int, tuple[int, str]]
) -> list[Column]:
    columns = []
    for index, position in enumerate((np.cumsum(layout.numeric) - 1).tolist()):
        column = Column(layout.headers[index], text=texts.get(index), decimal=layout.decimal)
        # A column that was empty in the first rows may turn out to hold words.
        words = index in strays and index in texts and not is_meant_as_number(strays[index][1])
        only_words = words and layout.numeric[index] and np.isnan(numbers[:, position]).all()
        if layout.numeric[index] and not only_words:
            column.block, column.position, column.stray = numbers, position, strays.get(index)
        if column.header or index not in texts or pc.not_equal(texts[index], "").true_count:
            columns.append(column)
    return columns
