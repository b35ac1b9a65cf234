import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import somviz
from somviz.compute.parallel import all_cores, chunks, stage


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("SOMVIZ_THREADS", "3")


def test_chunks_cover_everything_once():
    assert [list(range(7))[part] for part in chunks(7, 3)] == [[0, 1, 2], [3, 4, 5], [6]]
    assert chunks(0, 3) == []


@pytest.mark.parametrize("count", [0, 1, 2, 500])
def test_results_keep_their_order(count):
    with all_cores() as cores:
        assert cores.map(str, iter(range(count))) == [str(piece) for piece in range(count)]


def test_every_thread_works_and_only_the_caller_reports():
    together, reporters = threading.Barrier(3, timeout=20), set()

    def work(piece):
        together.wait()
        return threading.current_thread()

    with all_cores() as cores:
        workers = cores.map(work, range(6), lambda share: reporters.add(threading.current_thread()))
    assert len(set(workers)) == 3
    assert reporters == {threading.current_thread()}


@pytest.mark.parametrize("in_caller", [True, False])
def test_a_failure_in_any_thread_reaches_the_caller(in_caller):
    together, caller = threading.Barrier(3, timeout=20), threading.current_thread()

    def work(piece):
        together.wait()
        if (threading.current_thread() is caller) == in_caller:
            raise KeyError(piece)

    with all_cores() as cores, pytest.raises(KeyError):
        cores.map(work, range(3))


def test_progress_cancels_the_pieces_that_wait(monkeypatch):
    monkeypatch.setenv("SOMVIZ_THREADS", "1")
    done = []

    def cancel_at_half(share):
        if share >= 0.5:
            raise InterruptedError

    with all_cores() as cores, pytest.raises(InterruptedError):
        cores.map(done.append, range(10), cancel_at_half)
    assert done == [0, 1, 2, 3, 4]


def test_work_may_use_the_cores_itself():
    with all_cores() as cores:
        assert cores.map(lambda count: sum(cores.map(abs, range(count))), range(5)) == [0, 0, 1, 3, 6]


def test_a_stage_reports_its_part_of_the_whole():
    shares = []
    stage(stage(shares.append, 0.5, 1), 0, 0.5)(0.5)
    assert shares == [0.625]


def test_blas_is_held_to_one_thread_until_the_last_caller_leaves():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with all_cores():
            with all_cores():
                pass
            assert blas_threads() <= {1}
        assert blas_threads() == before


IMPORTS_EVERY_KERNEL = """
import importlib, pkgutil, somviz.compute
from somviz.compute.parallel import kernel
from somviz.compute.twice import twice

for module in pkgutil.walk_packages(somviz.compute.__path__, "somviz.compute."):
    importlib.import_module(module.name)
print(kernel(twice)(21))
"""


def test_kernels_compile_where_no_cache_can_be_written(tmp_path):
    """A file stands where each cache folder would go, since permissions do not stop root."""
    shutil.copytree(Path(somviz.__file__).parent, tmp_path / "somviz", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "somviz/compute/twice.py").write_text("def twice(number): return 2 * number")
    for package in tmp_path.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    command = [sys.executable, "-c", IMPORTS_EVERY_KERNEL]
    assert subprocess.check_output(command, cwd=tmp_path, env=os.environ | nowhere, text=True) == "42\n"
