"""LIBSVM and SVMlight: on each line the labels, then `column:value` for each value that is not zero."""

import io
import re
from codecs import BOM_UTF8
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somviz.readers import limits
from somviz.readers.errors import parsing
from somviz.readers.formats.file import File
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Column, Table, spelled

_ROW = re.compile(r"(?:[-+\d.,eE]+)?(?:\s+qid:\d+)?(?:(?:^|\s+)\d+:[-+\w.]+)*\s*")


def is_libsvm(file: File) -> bool:
    lines = [line.partition("#")[0] for line in file.start_text.split("\n")[:30]]
    if len(lines) < 30:  # the last may be cut short
        lines[-1] = lines[-1].rpartition(" ")[0]
    return any(line.count(":") > 1 for line in lines) and all(map(_ROW.fullmatch, lines))


def read_libsvm(path: Path, log: ReadLog) -> Table:
    import scipy.sparse
    from sklearn.datasets import load_svmlight_file

    with path.open("rb") as file:
        file.seek(len(BOM_UTF8) if file.read(len(BOM_UTF8)) == BOM_UTF8 else 0)
        with parsing():
            start, load = file.tell(), partial(load_svmlight_file, multilabel=True, zero_based=True)
            try:
                matrix, targets = load(file)
            except ValueError:  # scikit-learn wants the columns in order. Any other fault is raised again
                file.seek(start)
                matrix, targets = load(io.BytesIO(b"\n".join(map(_in_order, file))))
    own = f"{min(matrix.indices.min(initial=1), 1)} {matrix.shape[1]}"  # most files count from 1
    rows, span = len(targets), range(*map(int, log.inferred.get("span", own).split()))
    limits.check_shape(rows, len(span), matrix.nnz)
    block = scipy.sparse.csr_array((matrix.data, matrix.indices - span.start, matrix.indptr), (rows, len(span)))
    counts = np.fromiter(map(len, targets), int, rows)
    values = np.array([value for row in targets for value in row])
    if (counts == 1).all():
        whole = (values == values.round()).all()
        target = Column("label" if whole else "target", values[:, None], role="label" if whole else "annotation")
    else:
        lists = pa.ListArray.from_arrays(np.append(0, counts.cumsum()).astype(np.int32), spelled(values))
        target = Column("labels", text=pc.binary_join(lists, ";"), role="list")
    log.traits.append("LIBSVM")
    columns = [Column(f"feature {number}", block, position) for position, number in enumerate(span)]
    return Table([*columns, target], rows, span=span)


def _in_order(line: bytes) -> bytes:
    """Returns the line with its values sorted by column, after the labels and the query."""

    def place(word: bytes) -> int:
        column, colon, _ = word.partition(b":")
        return int(column) if colon and column.isdigit() else -1

    return b" ".join(sorted(line.partition(b"#")[0].split(), key=place))
