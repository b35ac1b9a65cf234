"""A text file as blocks of rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.model import InputError
from somviz.readers import limits

ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
BLOCK_LENGTH = 2**22
NO_SEPARATOR = "\x1f"
_QUOTED_LINES = 1_000
_CACHED = 2**19  # characters that stay in the processor's cache
_NOT_TEXT = "It is not text in UTF-8, UTF-16 or Windows-1252, nor another known format. Save it as CSV in UTF-8."


class Block(NamedTuple):
    text: str
    first_line: int


class Rows(NamedTuple):
    cells: pa.ListArray
    lines: NDArray[np.int64]


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str

    def blocks(self, length: int | None = None) -> Iterator[Block]:
        """Whole lines, about `length` characters at a time, never cut inside quotes."""
        line = 1
        try:
            with self.path.open(encoding=self.encoding.replace("utf_8", "utf_8_sig")) as file:
                while text := file.read(length or BLOCK_LENGTH):
                    pieces = [text, _rest_of_line(file)]
                    quotes = sum(_count(piece, '"') for piece in pieces if '"' in piece)
                    while quotes % 2 and pieces[-1] and len(pieces) < _QUOTED_LINES:
                        pieces.append(_rest_of_line(file))
                        quotes += pieces[-1].count('"')
                    text = "".join(pieces)
                    yield Block(text, line)
                    line += _count(text, "\n")
        except UnicodeError as error:
            raise InputError(_NOT_TEXT) from error

    def head(self) -> Block:
        """Enough of the start to show how the file is written."""
        texts, count = [], 0
        for block in self.blocks(2**16):
            texts.append(block.text)
            count += sum(line.strip()[:1] not in "#%" for line in block.text.split("\n"))
            if count >= 12 or len(texts) > 100:
                break
        text = "".join(texts)
        if text.count("\0") * 10 > len(text):
            raise InputError(_NOT_TEXT)
        return Block(text, 1)


def open_text(path: Path) -> TextFile:
    """Finds the encoding from the first stretch that is not plain ASCII, wherever in the file that is."""
    with path.open("rb") as file:
        while (sample := file.read(2**18) + file.readline(limits.LINE_LENGTH)) and sample.isascii():
            pass
    if sample.endswith(b"\n") and len(sample) % 2:
        sample = sample[:-1]  # in UTF-16 that is half a character
    # Numbers and codes look like noise to the detector, so only ask it which encodings decode.
    found = charset_normalizer.from_bytes(sample, cp_isolation=[*ENCODINGS], threshold=1e9, preemptive_behaviour=False)
    possible = {name for match in found for name in match.could_be_from_charset}
    for encoding in ENCODINGS:
        if encoding in possible:
            return TextFile(path, encoding)
    raise InputError(_NOT_TEXT)


def split(block: Block, separator: str, quote: str = '"', escape: str | None = None) -> Rows:
    """Cells without their padding and quotes. A space as separator stands for any run of spaces and tabs."""
    if separator == NO_SEPARATOR:  # a row of two quotes is an object with an empty cell, not a blank row
        block = Block(re.sub(r'(?m)^""$', "\0", block.text), block.first_line)
    text = block.text
    if separator == " ":
        lines = pc.split_pattern(pa.array([text.removesuffix("\n")]), "\n").values
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = _split_at(text if text.endswith("\n") else text + "\n", separator)
    cells = rows.values
    if separator != " " and any(space in text for space in " \t" if space != separator):
        cells = pc.ascii_trim_whitespace(cells)
    if quote in text:
        opened = cells.filter(pc.starts_with(cells, quote))
        closed = pc.and_(pc.ends_with(opened, quote), pc.greater(pc.binary_length(opened), 1))
        if closed.false_count or _count(text, quote) != 2 * len(opened):
            return _split_quoted(block, separator, quote, escape)
        cells = pc.ascii_trim(cells, quote + " ")
    return Rows(pa.ListArray.from_arrays(rows.offsets, cells), block.first_line + np.arange(len(rows)))


def _split_at(text: str, separator: str) -> pa.ListArray:
    """As `pc.split_pattern` by lines and then by cells, but quicker: the marks are taken for cells, and dropped."""
    data = np.frombuffer(text.encode(), np.uint8)
    is_mark = data == ord(separator)
    is_mark |= data == ord("\n")
    marks = np.flatnonzero(is_mark)
    bounds = np.zeros(2 * len(marks) + 1, np.int32)
    bounds[1::2] = marks
    np.add(bounds[1::2], 1, out=bounds[2::2])
    both = pa.StringArray.from_buffers(2 * len(marks), pa.py_buffer(bounds), pa.py_buffer(data))
    cells = pc.take(both, np.arange(0, len(both), 2, dtype=np.uint32), boundscheck=False)
    ends = np.flatnonzero(data.take(marks) == ord("\n")) + 1
    return pa.ListArray.from_arrays(np.append(0, ends).astype(np.int32), cells)


def _split_quoted(block: Block, separator: str, quote: str, escape: str | None) -> Rows:
    """For quotes that hold separators, line ends or other quotes."""
    lines = block.text.removesuffix("\n").split("\n")
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    # The added blank line is a row of its own only if every quote before it was closed.
    ended = (line + "\n" for line in [*lines, ""])
    reader = csv.reader(ended, delimiter=separator, quotechar=quote, escapechar=escape, skipinitialspace=True)
    rows, starts = [], [0]
    try:
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num)
    except csv.Error:
        rows.append([""])
    if rows.pop():
        line = block.first_line + starts[len(rows)]
        raise InputError(f"Row {line:,}: a quotation mark is never closed. Close it or remove it.")
    table = pa.array([row or [""] for row in rows], pa.list_(pa.string()))
    cells = pa.ListArray.from_arrays(table.offsets, pc.ascii_trim_whitespace(table.values))
    return Rows(cells, block.first_line + np.array(starts[: len(rows)]))


def _count(text: str, mark: str) -> int:
    """Quicker than `str.count` on a block."""
    pieces = (text[start : start + _CACHED].encode() for start in range(0, len(text), _CACHED))
    return sum(int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord(mark))) for piece in pieces)


def _rest_of_line(file: io.TextIOBase) -> str:
    line = file.readline(limits.LINE_LENGTH + 1)
    limits.check_count(len(line), limits.LINE_LENGTH, "characters in a row", "Put each object on a row of its own.")
    return line
