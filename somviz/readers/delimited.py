"""Delimited text, as spreadsheets, R, pandas and MATLAB save it."""

import re
from pathlib import Path

import pyarrow.compute as pc

from somviz.readers import som_pak
from somviz.readers.cells import is_meant_as_number
from somviz.readers.form import Form
from somviz.readers.grid import read_grid
from somviz.readers.layout import find_layout, head_rows
from somviz.readers.table import Table
from somviz.readers.text import ENCODINGS, NO_SEPARATOR, Block, open_text, split
from somviz.readers.vocabulary import names_a_role, sounds_like
from somviz.readers.wording import quoted

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|", "none": NO_SEPARATOR}
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])(?:"[^"]*")+')
_FIRST_CELLS = re.compile(r"^(?:[^,;\t |]*[,;\t |]*){0,40}")


def read_delimited(path: Path, form: Form) -> Table:
    file = open_text(path)
    head = file.head()
    if file.encoding != "utf_8":
        form.traits.append(ENCODINGS[file.encoding])
    if som_pak.declared_width(head):
        return som_pak.read_som_pak(file, head, form)
    options = {name: name.capitalize() for name in SEPARATORS} | {"none": "None: one column"}
    name = form.ask("separator", "Separator", _guess_separator(head, form), options)
    form.traits.append("one column" if name == "none" else f"{name}-separated")
    separator = SEPARATORS[name]
    layout = find_layout(head_rows(split(head, separator)), form, separator)
    table = read_grid(file.blocks(), lambda block: split(block, separator), layout, form)
    _doubt_header(table, form)
    return table


def _guess_separator(head: Block, form: Form) -> str:
    from clevercsv import Detector

    text = _QUOTED_CELL.sub("a", re.sub(r"(?m)^([#%][ \t]|```).*", "", head.text))
    lines = [line.strip(" ") for line in text.split("\n") if line.strip(",; \t")]
    lines = [_FIRST_CELLS.findall(line[:10_000])[0] for line in lines[:40]]
    sample = lines[len(lines) // 2 :] if len(lines) > 3 else lines  # past any title
    candidates = [mark for mark in ",;\t |" if any(mark in line for line in sample)]
    if "," in candidates and _commas_are_decimal(lines[0], sample):
        candidates.remove(",")
    if not candidates:
        return "none"
    # The detector scores cells by their type, and knows neither padding nor every notation: show it only the pattern.
    pattern = re.sub(r" *([,;\t|]) *", r"\1", re.sub(" +", " ", "\n".join(sample)))
    dialect = Detector().detect(re.sub(r"[^,;\t |\n]+", "1", pattern), delimiters=candidates)
    separator = dialect.delimiter if dialect else ""
    if not separator or _is_one_column_of_labels(head, separator, form):
        return "none"
    return next(name for name, mark in SEPARATORS.items() if mark == separator)


def _commas_are_decimal(first: str, sample: list[str]) -> bool:
    """Whether each comma stands in a number of its own, in rows that something else divides or a single name heads."""
    rows = [re.split(r"[;\t |]+", line) for line in sample if line != first or "," in line]
    numbers = all(is_meant_as_number(cell) and cell[-1] != "," for row in rows for cell in row if "," in cell)
    return numbers and (all(len(row) > 1 for row in rows) or bool(re.fullmatch(r"[^\d,][^,]*", first)))


def _is_one_column_of_labels(head: Block, separator: str, form: Form) -> bool:
    """Whether the separator belongs to the labels, as in `red fox`, `type 2` and `sky;sea`."""
    rows = [row.cells for row in head_rows(split(head, separator)) if not row.is_comment] or [[""]]
    body = rows[len(rows) // 4 + 1 :] or rows
    cells = [cell for row in body for cell in row]
    ragged = len({len(row) for row in body}) > 1
    if names_a_role(rows[0][0]) and rows[0][0] not in cells and len(rows[0]) > 1:
        return False
    numbers = [cell for cell in cells if is_meant_as_number(cell)]
    worded = separator == " " and all(len(row) <= 3 and not is_meant_as_number(row[0]) for row in body)
    if numbers and not (all(map(str.isdigit, numbers)) and (worded or (form.of_labels and ragged))):
        return False
    if min(map(len, body)) == 1 or (len(rows[0]) == 1 and sounds_like(rows[0][0], "label")):
        return True
    firsts = {row[0] for row in body}
    coded = len(body) >= 20 or all(re.search(r"[\d./_]", cell) for cell in firsts)
    if len(firsts) >= 0.9 * len(body) and coded:  # ids
        return False
    listed = {row[0] for row in rows} & {cell for row in rows for cell in row[1:]} - {""}
    return separator == " " or ragged or (separator != "\t" and bool(listed))


def _doubt_header(table: Table, form: Form) -> None:
    """Above words a header looks like any row. The other tables' row count can tell, if its cells occur only once."""
    if "header" in form.corrected or table.columns[0].header is not None or any(c.numeric for c in table.columns):
        return
    if table.rows > 2 and all(pc.equal(column.cells, column.cells[0]).true_count == 1 for column in table.columns):
        table.alternatives[table.rows - 1] = {"header": str(table.line(0))}
        if any(2 * column.distinct <= table.rows for column in table.columns):
            first = table.columns[-1].first_cells(1)[0]
            form.warn(f"{quoted(first)} occurs only in the first row. It was read as a class, but may be a header.")
