import numpy as np
import pytest

from somviz.readers.paths import read_whole, sources_of
from somviz.readers.sources import ColumnNames, ReadOptions


@pytest.mark.parametrize("shape", [(40, 6), (40, 2, 3)])
def test_a_npy_left_in_place_loses_the_rows_that_one_read_whole_does(tmp_path, shape):
    values = np.random.default_rng(0).random((40, 6))
    values[[3, 39]] = values[7, 0] = np.nan
    np.save(tmp_path / "x.npy", values.reshape(shape))
    for sample in (None, 20):
        with sources_of(tmp_path / "x.npy", sample=sample) as sources:
            assert bool(sources[0].shared) == bool(sample)
            assert read_whole(sources, ColumnNames(), ReadOptions(sample)).left_out == ["4", "40"]
