import numpy as np
import psutil
import pytest

from somviz.study.storage.arrays import ArrayStore

VALUES = np.random.default_rng(0).normal(size=(3000, 8))


@pytest.mark.parametrize("values", [VALUES, VALUES.T, VALUES.astype(">f4"), VALUES.astype("i2").reshape(30, 100, 8)])
def test_a_mapped_array_is_the_one_that_was_saved_and_cannot_be_changed(tmp_path, values):
    store = ArrayStore(tmp_path)
    loaded = store.load(store.add("part", {"values": values}))["values"]
    np.testing.assert_array_equal(loaded, values, strict=True)
    assert not loaded.flags.writeable


def test_holding_arrays_holds_no_file_open(tmp_path):
    process, store = psutil.Process(), ArrayStore(tmp_path)
    count = process.num_handles if psutil.WINDOWS else process.num_fds
    key, before = store.add("part", {"values": VALUES}), count()
    held = [store.load(key)["values"] for _ in range(600)]
    assert count() < before + 10
    assert held[0].sum() == held[-1].sum() == VALUES.sum()


def test_a_part_that_someone_holds_is_discarded_whole_or_not_at_all(tmp_path):
    store = ArrayStore(tmp_path)
    key = store.add("part", {"names": np.array(["a"], object), "values": VALUES})
    held = store.load(key)["values"]
    store.discard({key})
    assert held.sum() == VALUES.sum()
    assert key not in store.saved() or store.load(key).keys() == {"names", "values"}
    del held
    store.discard(store.saved() & {key})
    assert key not in store.saved()
