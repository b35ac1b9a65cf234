"""Reads Parquet and Arrow files a batch of rows at a time."""

import os
from collections.abc import Callable, Iterator
from typing import IO

import pyarrow as pa

from somviz.readers.errors import parsing

PARQUET = b"PAR1"
ARROW_FILE = b"ARROW1"
OLD_FEATHER = b"FEA1"
ARROW_STREAM = b"\xff\xff\xff\xff"


def limit_threads() -> None:
    """Holds Arrow's pools, by whose size all the readers go, to `SOMVIZ_THREADS`."""
    if threads := os.environ.get("SOMVIZ_THREADS"):
        pa.set_cpu_count(max(1, int(threads)))
        pa.set_io_thread_count(max(1, int(threads)))


def batches(stream: IO[bytes], is_wanted: Callable[[pa.Field], bool], rows: int) -> Iterator[pa.RecordBatch]:
    """Yields the wanted columns. Parquet's batches have at most `rows` rows, and Arrow's are as they were written."""
    import pyarrow.feather
    import pyarrow.parquet

    start = stream.read(len(ARROW_FILE))
    stream.seek(0)
    with parsing():
        if start.startswith(PARQUET):
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
            wanted = [field.name for field in file.schema_arrow if is_wanted(field)]
            yield from file.iter_batches(rows, columns=None if wanted == file.schema_arrow.names else wanted)
            return
        if start == ARROW_FILE:
            reader = pa.ipc.open_file(stream)
            stored = map(reader.get_batch, range(reader.num_record_batches))
        else:
            is_old = start.startswith(OLD_FEATHER)
            stored = pyarrow.feather.read_table(stream).to_batches() if is_old else pa.ipc.open_stream(stream)
        for batch in stored:
            batch = batch.select([place for place, field in enumerate(batch.schema) if is_wanted(field)])
            batch.validate(full=True)  # Arrow trusts the offsets in its own files
            yield batch
