import numpy as np

from somviz.jobs.machine import memory_in_use


def test_memory_counts_an_array_and_not_a_mapped_file(tmp_path):
    size = 100_000_000
    with (tmp_path / "zeros").open("wb") as file:
        file.truncate(size)
    before = memory_in_use()
    mapped = np.memmap(tmp_path / "zeros", mode="r")
    assert not mapped.any()
    assert memory_in_use() - before < 0.2 * size
    held = np.ones(size, np.uint8)
    assert memory_in_use() - before > 0.8 * held.nbytes
