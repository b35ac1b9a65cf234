"""Matrix Market files, dense and sparse."""

from pathlib import Path

import pyarrow as pa

from somviz.readers import limits
from somviz.readers.errors import damaged, parsing
from somviz.readers.formats.numpy import matrix_table
from somviz.readers.read_log import ReadLog
from somviz.readers.table import Table


def read_matrix_market(path: Path, log: ReadLog) -> Table:
    import scipy.io
    from threadpoolctl import threadpool_limits

    with parsing():
        rows, columns, stored, *_ = scipy.io.mminfo(path)
    limits.check_shape(max(rows, columns), min(rows, columns), stored)
    if stored > 2 * path.stat().st_size:  # SciPy sets aside room for as many values as are declared
        raise damaged(f"it is too short for its {stored:,} values")
    with parsing(), threadpool_limits(pa.cpu_count(), "scipy"):
        matrix = scipy.io.mmread(path, spmatrix=False)
    log.traits.append("Matrix Market")
    return matrix_table(matrix, log)
