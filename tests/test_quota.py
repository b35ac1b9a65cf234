import numpy as np
import pandas as pd
import pytest
from scipy.sparse import random_array

from somviz.compute.matrices import SparseMatrix
from somviz.fileutils import folder_size
from somviz.quota import disk_quota
from somviz.study.storage.arrays import ArrayStore

NUMBERS = np.random.default_rng(0).random(10_000)
VALUES = {
    "numbers": NUMBERS,
    "texts": NUMBERS.astype(str).astype(object),
    "table": pd.DataFrame({"x": NUMBERS}),
    "bytes": NUMBERS.tobytes(),
    "sparse": SparseMatrix.of(random_array((2_000, 100), density=0.05, format="csr", rng=0)),
}


@pytest.mark.parametrize("kind", VALUES)
def test_parts_are_saved_until_the_next_would_pass_the_quota(tmp_path, kind):
    parts = ArrayStore(tmp_path)
    parts.save("first", part := {"values": VALUES[kind]})
    size = folder_size(tmp_path)
    with disk_quota(2.95 * size, [tmp_path], OverflowError):
        parts.save("second", part)
        parts.discard({"second"})
        parts.save("third", part)
    with pytest.raises(OverflowError), disk_quota(2.95 * size, [tmp_path], OverflowError):
        parts.save("fourth", part)
    assert parts.saved() == {"first", "third"}
