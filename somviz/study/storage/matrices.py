"""The files of a sparse matrix, and of a dense one whose values lie in one of the user's files."""

from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import msgspec
import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from somviz.compute.matrices import SparseMatrix
from somviz.fileutils import BLOCK_BYTES

LEAST_SHARED_BYTES = 2**20
_LONGEST_HEADER = 2**16


class Link(msgspec.Struct):
    """Names the user's file that ends with a matrix's values, as a .npy file does."""

    digest: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]
    dtype: Literal["<f4", "<f8"]
    shape: tuple[int, int]


def link_to(values: object, files: Path) -> Link | None:
    """Returns a link to the file in this folder that already holds these values, if one does."""
    if not (isinstance(values, np.ndarray) and values.ndim == 2 and values.nbytes >= LEAST_SHARED_BYTES):
        return None
    for path in sorted(files.glob("[!.]*")) if values.flags.c_contiguous and values.dtype.str in ("<f4", "<f8") else ():
        header = path.stat().st_size - values.nbytes
        if 0 <= header <= _LONGEST_HEADER and not header % values.itemsize and _holds(path, header, values):
            return Link(path.name, values.dtype.str, values.shape)
    return None


def read_link(path: Path) -> Link:
    return msgspec.json.decode(path.read_bytes(), type=Link)


def linked_values(link: Link, files: Path) -> np.ndarray:
    """Maps the values into memory."""
    with pa.memory_map(str(files / link.digest)) as file:
        content = np.frombuffer(file.read_buffer(), np.uint8)
    size = link.shape[0] * link.shape[1] * np.dtype(link.dtype).itemsize
    return content[len(content) - size :].view(link.dtype).reshape(link.shape)


def write_sparse(values: SparseMatrix, file: BinaryIO) -> None:
    """Writes unscaled values as an Arrow file, with a list of columns and a list of values for each row."""
    stored = values.stored
    ends, lists = stored.indptr.astype(np.int32), {"columns": stored.indices.astype(np.int32), "values": stored.data}
    rows = {name: pa.ListArray.from_arrays(ends, cells) for name, cells in lists.items()}
    batch = pa.record_batch(rows, metadata={"columns": str(stored.shape[1])})
    with pa.ipc.new_file(file, batch.schema) as writer:
        writer.write_batch(batch)


def read_sparse(path: Path) -> SparseMatrix:
    """Maps such a file into memory, and checks it, since compiled code takes its indices on trust."""
    with pa.memory_map(str(path)) as file:
        batch = pa.ipc.open_file(file).get_batch(0)
    batch.validate(full=True)
    columns, values = batch["columns"], batch["values"]
    cells = values.values.to_numpy(), columns.values.to_numpy(), columns.offsets.to_numpy()
    stored = csr_array(cells, (len(batch), int(batch.schema.metadata[b"columns"])))
    stored.check_format()
    return SparseMatrix.of(stored)


def _holds(path: Path, start: int, values: np.ndarray) -> bool:
    content = values.reshape(-1).view(np.uint8)
    with path.open("rb") as file:
        file.seek(start)
        blocks = (content[at : at + BLOCK_BYTES] for at in range(0, len(content), BLOCK_BYTES))
        return all(file.read(BLOCK_BYTES) == block.tobytes() for block in blocks)
