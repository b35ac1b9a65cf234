"""Word vectors as word2vec and fastText write them in text: the two counts, then a word and its values on each line."""

import re
from pathlib import Path

import pyarrow.compute as pc

from somviz.readers import limits
from somviz.readers.formats.file import File
from somviz.readers.formats.text.grid import read_grid
from somviz.readers.formats.text.header import Layout
from somviz.readers.formats.text.lines import open_text, split_plainly
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Table

_START = re.compile(r"(\d{1,18}) (\d{1,9}) *\n([^\n]*)", re.ASCII)


def is_word2vec(file: File) -> bool:
    start = _START.match(file.start_text)
    return bool(start and int(start[2]) > 1 and len(re.findall(r"[^ \t]+", start[3])) == int(start[2]) + 1)


def read_word2vec(path: Path, log: ReadLog) -> Table:
    file = open_text(path, log)
    rows, width = map(int, next(file.lines())[1].split())
    limits.check_shape(rows, width)
    headers = ["word", *(f"column {number + 1}" for number in range(width))]
    layout = Layout(headers, 2, [False] + [True] * width, [0], width + 1, comments="keep")
    log.traits.append("word2vec")
    table = read_grid(file.blocks(), lambda block: split_plainly(block, " "), layout, log, rows)
    if table.rows != rows:
        log.warn(f"Its first line declares {rows:,} words, but it has {table.rows:,}.")
    words = table.columns[0]
    words.role, words.text = "id", pc.replace_substring(words.cells, "\xa0", "␣")  # fastText keeps these in words
    return table
