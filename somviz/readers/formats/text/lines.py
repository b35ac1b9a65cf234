"""A text file as blocks of lines, and those as rows of cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somviz.model import InputError
from somviz.readers import limits
from somviz.readers.formats.text.encoding import find_encoding
from somviz.readers.read_log import ReadLog

BLOCK_LENGTH = 2**22
NO_SEPARATOR = "\x1f"
_QUOTED_LINES = 1_000
_CACHED = 2**19  # characters that stay in the processor's cache
_QUOTED = '"(?:[^"]|"")*"'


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

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            with self.path.open(encoding=self.encoding) as file:
                yield file
        except UnicodeError as error:
            if self.encoding.startswith("utf"):
                raise InputError("Part of it is not text in the encoding of the rest. Save it in UTF-8.") from error
            raise InputError("It is not text in the guessed encoding. Set Encoding on the Data page.") from error

    def blocks(self, length: int | None = None) -> Iterator[Block]:
        """Yields whole lines, about `length` characters at a time, never cut inside quotes."""
        line = 1
        with self.open() as file:
            while text := file.read(length or BLOCK_LENGTH):
                pieces = [text, _rest_of_line(file)]
                quotes = sum(_count(piece, '"') for piece in pieces if '"' in piece)
                while quotes % 2 and pieces[-1] and len(pieces) < _QUOTED_LINES:
                    pieces.append(_rest_of_line(file))
                    quotes += pieces[-1].count('"')
                text = "".join(pieces)
                yield Block(text, line)
                line += _count(text, "\n")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yields each line that is not blank, without its padding, after its number."""
        for block in self.blocks():
            numbered = enumerate(map(str.strip, block.text.split("\n")), block.first_line)
            yield from ((number, line) for number, line in numbered if line)

    def head(self) -> Block:
        """Returns enough of the start to show how the file is written."""
        texts, count = [], 0
        for block in self.blocks(2**16):
            texts.append(block.text)
            count += sum(line.strip()[:1] not in "#%" for line in block.text.split("\n"))
            if count >= 12 or len(texts) > 100:
                break
        return Block("".join(texts), 1)


def open_text(path: Path, log: ReadLog) -> TextFile:
    with path.open("rb") as file:
        start = file.read(2**16)
    controls = len(re.findall(rb"[\0-\x08\x0e-\x19]", start))
    if 20 * controls > len(start) and not start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError("It is not text, nor another known format. Save it as CSV in UTF-8.")
    return TextFile(path, find_encoding(path, log))


def split_plainly(block: Block, separator: str) -> Rows:
    """Returns the cells without their padding. A space as separator stands for any run of spaces and tabs."""
    if separator == " ":
        lines = pc.split_pattern(pa.array([block.text.removesuffix("\n")]), "\n").values
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = _split_at(block.text if block.text.endswith("\n") else block.text + "\n", separator)
        if any(space in block.text for space in " \t" if space != separator):
            rows = pa.ListArray.from_arrays(rows.offsets, pc.ascii_trim_whitespace(rows.values))
    return Rows(rows, block.first_line + np.arange(len(rows)))


def split(block: Block, separator: str) -> Rows:
    """Returns the cells without their padding and quotes."""
    if separator == NO_SEPARATOR:  # a row of two quotes is an object with an empty cell, not a blank row
        block = Block(re.sub(r'(?m)^""$', "\0", block.text), block.first_line)
    rows = split_plainly(block, separator)
    if '"' not in block.text:
        return rows
    cells = rows.cells.values
    opened = cells.filter(pc.starts_with(cells, '"'))
    if pc.match_substring_regex(opened, '^"[^"]*"$').false_count or _count(block.text, '"') != 2 * len(opened):
        return _split_quoted(block, separator, pc.list_value_length(rows.cells).to_numpy())
    return Rows(pa.ListArray.from_arrays(rows.cells.offsets, pc.ascii_trim(cells, '" ')), rows.lines)


def _split_at(text: str, separator: str) -> pa.ListArray:
    """Splits by lines and then by cells: the marks are taken for cells, and dropped.

    `pc.split_pattern` makes a reading up to half as slow again. Arrow's CSV parser builds an array per column, which
    is twice as slow at 4,000 columns, and takes no ragged rows.
    """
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


def _split_quoted(block: Block, separator: str, widths: NDArray[np.integer]) -> Rows:
    """Splits rows whose quotes hold separators, line ends or quotes. `widths` counts each line's plain cells."""
    lines = block.text.removesuffix("\n").split("\n")
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    whole = np.append(widths == np.bincount(widths).argmax(), True)
    rows, starts = [], [0]

    def fed() -> Iterator[str]:
        for index, line in enumerate(lines):
            if index == starts[-1] and '"' in line and whole[index] and whole[index + 1]:
                line = _with_strays_quoted(lines, index, separator)
            yield line + "\n"
        yield "\n"  # a row of its own only if every quote before it was closed

    reader = csv.reader(fed(), delimiter=separator, skipinitialspace=True)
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


def _with_strays_quoted(lines: list[str], index: int, separator: str) -> str:
    """Makes text of the quotes in a line that is a whole row as it stands, and that no CSV writer would give.

    Tab-separated text and lists of words are often written with no quoting at all. CSV proper never is.
    """
    line, mark, padding = lines[index], *((" +", "") if separator == " " else (separator, " *"))
    cell = f'(?>{padding}(?:{_QUOTED}{padding}|[^" {separator}][^{separator}]*|))'
    if separator in ",;|" or re.fullmatch(f"{cell}(?:{mark}{cell})*", line):
        return line
    if separator == NO_SEPARATOR and " " in line:  # in one column of sentences, this one may run on
        following = (lines[later] for later in range(index + 1, len(lines)))
        if re.fullmatch(_QUOTED, line + next((one for one in following if one.count('"') % 2), "")):
            return line
    cells = line.split(None if separator == " " else separator)
    return separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)


def _count(text: str, mark: str) -> int:
    """Counts a character, more quickly than `str.count` does in a block."""
    pieces = (text[start : start + _CACHED].encode() for start in range(0, len(text), _CACHED))
    return sum(int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord(mark))) for piece in pieces)


def _rest_of_line(file: TextIO) -> str:
    line = file.readline(limits.LINE_LENGTH + 1)
    limits.check_count(len(line), limits.LINE_LENGTH, "characters in a row", "Put each object on a row of its own.")
    return line
