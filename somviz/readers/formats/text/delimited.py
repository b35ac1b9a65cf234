"""Delimited text, as spreadsheets, R, pandas and MATLAB save it."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pyarrow.compute as pc

from somviz.readers.cells import is_meant_as_number
from somviz.readers.formats.arrow import list_columns
from somviz.readers.formats.text.grid import read_grid
from somviz.readers.formats.text.header import Row, find_layout, head_rows
from somviz.readers.formats.text.lines import NO_SEPARATOR, Block, TextFile, open_text, split, split_plainly
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table
from somviz.readers.vocabulary import names_a_role, sounds_like
from somviz.text import quoted

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|", "none": NO_SEPARATOR}
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])(?:"[^"]*")+')
_FIRST_CELLS = re.compile(r"^(?:[^,;\t |]*[,;\t |]*){0,40}")
_MARKED_NUMBER = re.compile(r'(?m)(?:^|[;\t])[ "]*-?\d+[.,][\d.,]+[ "]*(?:[;\t]|$)')
_FEWEST_DIMENSIONS = 4
_VECTOR = r"(?s)^\[[-+\w.,\s]*\]$"


def read_delimited(path: Path, log: ReadLog) -> Table:
    file = open_text(path, log)
    head = file.head()
    options = {name: name.capitalize() for name in SEPARATORS} | {"none": "None: one column"}
    name = log.ask("separator", "Separator", _guess_separator(head, log), options)
    log.traits += [] if name == "none" else [f"{name}-separated"]
    separator, likely_rows = SEPARATORS[name], path.stat().st_size * head.text.count("\n") // max(len(head.text), 1)

    first_rows = head_rows(split(head, separator))
    later = _rows_with_marks(file, separator, first_rows)

    def read() -> Table:
        layout = find_layout(first_rows, log, separator, later)
        # Text between tabs is seldom quoted, and a list of words beside their vectors may hold "#".
        worded = separator == "\t" or (separator == " " and len(layout.headers) > _FEWEST_DIMENSIONS)
        layout = replace(layout, comments="keep" if worded else "skip")
        return read_grid(file.blocks(), lambda block: split(block, separator), layout, log, likely_rows)

    table = read()
    if first := _unlike_the_rest(table, log):
        # Were it taken for a class, a file with one label too few would fit, with every label on the wrong object.
        log.inferred = {**log.inferred, "header": str(table.line(0))}
        log.traits.remove("no header")
        table = read()
        table.count_hint = f"{quoted(first)} was read as a header. If it is a class, set Header row on the Data page. "
    if _may_number_columns(table) and "header" not in log.corrected:
        table.counts_columns = True
        table.alternatives[table.rows - 1] = {"header": str(table.line(0))}
    if name == "comma" and not log.of_labels and re.fullmatch(r"(-?\d+,\d+\n)+", head.text.rstrip() + "\n"):
        log.warn("It was read as two columns. If its commas are decimal marks, set Separator to None on the Data page.")
    if any(map(_holds_vectors, table.columns)):
        columns = [_items(column) if _holds_vectors(column) else [column] for column in table.columns]
        return replace(table, columns=[column for items in columns for column in items])
    return table


def _rows_with_marks(file: TextFile, separator: str, first_rows: list[Row]) -> list[Row]:
    """Returns the first rows whose numbers have a point or a comma, if those at the top are all bare."""
    if separator not in ";\t" or any(_MARKED_NUMBER.match(cell) for row in first_rows for cell in row.cells):
        return []
    for block in file.blocks():
        if ("." in block.text or "," in block.text) and (found := _MARKED_NUMBER.search(block.text)):
            lines = block.text[block.text.rfind("\n", 0, found.start()) + 1 :]
            rows = head_rows(split_plainly(Block(lines.replace('"', ""), 1), separator))
            return [row for row in rows if not row.is_aside]
    return []


def _may_number_columns(table: Table) -> bool:
    """Says whether the first row is 0, 1, 2 and so on, the header that pandas gives to columns with no name."""
    columns = enumerate(table.columns)
    return table.rows > 1 and all(c.header is None and c.first_cells(1) == [str(index)] for index, c in columns)


def _holds_vectors(column: Column) -> bool:
    """Says whether each cell is a list of numbers, which is how pandas writes a column of embeddings."""
    if column.block is not None or sounds_like(column.name, "label"):
        return False
    cells = [cell for cell in column.first_cells(20) if cell]
    return all(re.match(_VECTOR, cell) for cell in cells) and any(re.search(r"\d\.|\d[, ]+\d", cell) for cell in cells)


def _items(column: Column) -> list[Column]:
    inside = pc.utf8_trim(pc.replace_substring(column.cells, ",", " "), "[] \n")
    return list_columns(column.name, pc.ascii_split_whitespace(pc.if_else(pc.equal(inside, ""), None, inside)))


def _guess_separator(head: Block, log: ReadLog) -> str:
    from clevercsv import Detector

    text = _QUOTED_CELL.sub("a", re.sub(r"(?m)^([#%][ \t]|```).*", "", head.text))
    lines = [line.strip(" ") for line in text.split("\n") if line.strip(",; \t")]
    if _are_sentences([line[:10_000] for line in lines[:40]]):
        return "none"
    lines = [_FIRST_CELLS.findall(line[:10_000])[0] for line in lines[:40]]
    sample = lines[len(lines) // 2 :] if len(lines) > 3 else lines  # past any title
    candidates = [mark for mark in ",;\t |" if 2 * sum(mark in line for line in sample) >= max(len(sample), 1)]
    if "," in candidates and _commas_are_decimal(lines, sample, log):
        candidates.remove(",")
    if not candidates:
        return "none"
    # The detector scores cells by their type, and knows neither padding nor every notation: show it only the pattern.
    pattern = re.sub(r" *([,;\t|]) *", r"\1", re.sub(" +", " ", "\n".join(sample)))
    dialect = Detector().detect(re.sub(r"[^,;\t |\n]+", "1", pattern), delimiters=candidates)
    separator = dialect.delimiter if dialect else ""
    if not separator or _is_one_column_of_labels(head, separator, log):
        return "none"
    return next(name for name, mark in SEPARATORS.items() if mark == separator)


def _are_sentences(lines: list[str]) -> bool:
    """Says whether the lines are prose: runs of words of many lengths, which no other mark divides alike."""
    if any(2 * sum(mark in line for line in lines) > len(lines) for mark in "\t|;"):
        return False
    rows, commas = [line.split() for line in lines], Counter(line.count(",") for line in lines if "," in line)
    worded = sum(len(row) > 2 and 2 * sum(word[0].isalpha() for word in row) > len(row) for row in rows)
    named = sum(bool(re.search(r"\d|\w[./_]\w", row[0])) for row in rows if row)  # an id before its labels
    divided = 2 * max(commas.values(), default=0) > len(lines) or 2 * named > len(lines)
    return 2 * worded > len(lines) and len(set(map(len, rows))) > 3 and not divided


def _commas_are_decimal(lines: list[str], sample: list[str], log: ReadLog) -> bool:
    """Says whether each comma stands in a number, in rows that something else divides or of one column."""
    first = lines[0]
    rows = [re.split(r"[;\t |]+", line) for line in sample if line != first or "," in line]
    numbers = all(is_meant_as_number(cell) and cell[-1] != "," for row in rows for cell in row if "," in cell)
    padded = (
        any(re.fullmatch(r"-?\d+,0\d+", line) for line in lines) and not log.of_labels
    )  # no whole number is written so
    return numbers and (all(len(row) > 1 for row in rows) or padded or bool(re.fullmatch(r"[^\d,][^,]*", first)))


def _is_one_column_of_labels(head: Block, separator: str, log: ReadLog) -> bool:
    """Says whether the separator belongs to the labels, as in `red fox`, `type 2` and `sky;sea`."""
    rows = [row.cells for row in head_rows(split(head, separator)) if not row.is_aside] or [[""]]
    body = rows[len(rows) // 4 + 1 :] or rows
    cells = [cell for row in body for cell in row]
    ragged = len({len(row) for row in body}) > 1
    if names_a_role(rows[0][0]) and rows[0][0] not in cells and len(rows[0]) > 1:
        return False
    numbers = [cell for cell in cells if is_meant_as_number(cell)]
    worded = separator == " " and all(len(row) <= 3 and not is_meant_as_number(row[0]) for row in body)
    if numbers and not (all(map(str.isdigit, numbers)) and (worded or (log.of_labels and ragged))):
        return False
    if min(map(len, body)) == 1 or (len(rows[0]) == 1 and sounds_like(rows[0][0], "label")):
        return True
    firsts = {row[0] for row in body}
    coded = len(body) >= 20 or all(re.search(r"[\d./_]", cell) for cell in firsts)
    if len(firsts) >= 0.9 * len(body) and coded:  # ids
        return False
    listed = {row[0] for row in rows} & {cell for row in rows for cell in row[1:]} - {""}
    return separator == " " or ragged or (separator != "\t" and bool(listed))


def _unlike_the_rest(table: Table, log: ReadLog) -> str | None:
    """Returns the first row's word if it is the only class of one, which shows a header above words."""
    if table.columns[0].header is not None or any(c.numeric for c in table.columns) or "header" in log.corrected:
        return None
    if table.rows <= 2 or any(pc.equal(column.cells, column.cells[0]).true_count > 1 for column in table.columns):
        return None
    table.alternatives[table.rows - 1] = {"header": str(table.line(0))}
    first = table.columns[-1].first_cells(1)[0]
    if len(table.columns) == 1 and table.rows >= 10:
        counts = pc.value_counts(table.columns[0].cells).field("counts")
        if pc.equal(counts, 1).true_count == 1:
            return first
    if any(2 * column.distinct <= table.rows for column in table.columns):
        log.warn(f"{quoted(first)} occurs only in the first row. It was read as a class, but may be a header.")
    return None
