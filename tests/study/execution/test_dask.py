import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Future
from distributed.comm import CommClosedError

import somviz
from somviz.model import InputError
from somviz.study.edits import change_settings
from somviz.study.examples import EXAMPLES
from somviz.study.execution import dask as cluster_module
from somviz.study.execution.dask import runner_at
from somviz.study.execution.tasks import Step, Task, run_tasks
from somviz.study.pictures.thumbnails import Thumbnails
from somviz.study.plan import TABLES
from somviz.study.storage.arrays import ArrayStore
from somviz.study.study import Study
from tests.hosting.servers import free_port, until
from tests.hosting.studies import waves
from tests.study.execution.clusters import real_cluster
from tests.study.pictures.painted import QUICK, written


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with real_cluster(tmp_path_factory.mktemp("cluster"), "--no-nanny") as found:
        yield found


def assert_same_tables(a, b):
    for table in TABLES.values():
        tables = (table.read(one).drop(columns="seconds", errors="ignore") for one in (a, b))
        pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_shards_seeds_folds_and_selection_give_the_same_tables(cluster, files, views, tmp_path):
    np.save(tmp_path / "long.npy", views[0]["sharp"])
    settings = {"sides": (4, 8), "dims": (2,), "seeds": 2, "held_out": True, "select": True, "sample": 150}
    data = [tmp_path / "long.npy", files["twin"]], files["labels"]
    spread = somviz.analyze(*data, scheduler=cluster.address, **settings)
    assert_same_tables(spread, somviz.analyze(*data, **settings))
    assert len(spread.units()) == 240
    until(lambda: not cluster.client.who_has())


def test_two_files_of_one_size_and_age_each_give_their_own_units(cluster, views, tmp_path):
    paths = [tmp_path / f"{name}.npy" for name in ("sharp", "twin")]
    for path in paths:
        np.save(path, views[0][path.stem])
        os.utime(path, (0, 0))
    spread = somviz.analyze(paths, scheduler=cluster.address, sample=150, **QUICK)
    assert_same_tables(spread, somviz.analyze(paths, sample=150, **QUICK))


def test_batches_of_pictures_are_looked_at_on_the_workers(cluster, tmp_path):
    study = Study.create(tmp_path, "grey")
    EXAMPLES["grey"].fill(study)
    with runner_at(cluster.address) as workers:
        study.run(lambda share, step: None, workers)
    assert Thumbnails.of(study, study.manifest()).has.sum() == 245


def test_a_folder_of_pictures_gives_the_same_tables(cluster, tmp_path):
    spread = somviz.analyze(written(tmp_path), scheduler=cluster.address, **QUICK)
    assert_same_tables(spread, somviz.analyze(tmp_path, **QUICK))


def test_progress_arrives_from_within_a_task_and_cancel_stops_it(cluster, tmp_path):
    endless = Task(Step("test", 1, lambda progress: [progress(0.5) or time.sleep(0.05) for _ in range(2400)]), ())

    def cancel_halfway(share, step):
        if share == 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), runner_at(cluster.address) as workers:
        run_tasks([endless], ArrayStore(tmp_path), cancel_halfway, workers)
    until(lambda: not any(cluster.client.run(lambda dask_worker: dask_worker.state.executing_count).values()), 90)
    assert list(tmp_path.iterdir()) == []


def test_a_failure_on_a_worker_is_raised_as_it_is(cluster, tmp_path):
    for error, step in {ZeroDivisionError: lambda progress: 1 / 0, OSError: lambda progress: os.close(-1)}.items():
        with pytest.raises(error), runner_at(cluster.address) as workers:
            run_tasks([Task(Step("test", 1, step), ())], ArrayStore(tmp_path), lambda share, step: None, workers)


def test_a_connection_that_breaks_while_a_result_is_fetched_costs_no_result(cluster, tmp_path, monkeypatch):
    def break_once(future):
        monkeypatch.undo()
        raise CommClosedError

    with runner_at(cluster.address) as workers:
        monkeypatch.setattr(Future, "result", break_once)
        run_tasks(
            [task := Task(Step("test", 1, lambda progress: {"n": 7}), ())],
            ArrayStore(tmp_path),
            lambda share, step: None,
            workers,
        )
    assert ArrayStore(tmp_path).load(task.key) == {"n": 7}


def test_a_worker_with_another_version_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(cluster_module, "version", lambda name: "1" if "pytest" in sys.modules else "2")
    with pytest.raises(InputError, match="Install somviz 1 on every worker"), runner_at(cluster.address):
        pass


def test_a_worker_that_was_not_checked_at_the_start_refuses_another_version(cluster, tmp_path, monkeypatch):
    with runner_at(cluster.address) as workers:
        monkeypatch.setattr(cluster_module, "version", lambda name: "0")
        with pytest.raises(InputError, match="Install somviz 0 on every worker"):
            run_tasks(
                [Task(Step("test", 1, lambda progress: {}), ())],
                ArrayStore(tmp_path),
                lambda share, step: None,
                workers,
            )


@contextmanager
def long_command(folder, scheduler):
    """`somviz analyze` once it has reached the curves, and a function that reads its standard error."""
    (folder / "waves.npy").write_bytes(waves(600, 100))
    (folder / "labels.txt").write_bytes(b"ash\noak\n" * 300)
    (folder / "tmp").mkdir()
    code = (
        "import signal, somviz.cli, somviz.progress; somviz.progress.FIRST_PAUSE_SECONDS = 0;"
        "signal.signal(2, signal.default_int_handler); raise SystemExit(somviz.cli.main())"
    )
    options = "analyze waves.npy --labels labels.txt --out out --sides 4 --dims 1-100 --hidden 512 --scheduler"
    place = {"cwd": folder, "env": os.environ | {"TMPDIR": str(folder / "tmp")}, "start_new_session": True}
    place["creationflags"] = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # a console of its own
    command = [sys.executable, "-c", code, *options.split(), scheduler]
    with (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log, **place) as process:
        try:
            until(lambda: "d = " in (folder / "log").read_text("latin-1"))
            yield process, lambda: (folder / "log").read_text("latin-1")
        finally:
            process.kill()


def press_ctrl_c(pid):
    """As a terminal does, for the process and all that share its group or console."""
    if not psutil.WINDOWS:
        return os.killpg(pid, signal.SIGINT)
    press = (
        f"import ctypes; k = ctypes.windll.kernel32; k.FreeConsole(); assert k.AttachConsole({pid});"
        "k.SetConsoleCtrlHandler(None, True); assert k.GenerateConsoleCtrlEvent(0, 0)"
    )
    return subprocess.run([sys.executable, "-c", press], check=True)


def test_ctrl_c_ends_a_local_cluster_quietly_and_leaves_nothing(tmp_path):
    with long_command(tmp_path, "local") as (process, log):
        children = psutil.Process(process.pid).children(recursive=True)
        press_ctrl_c(process.pid)
        assert process.wait(120) == 130
    assert [line[:15] for line in log().splitlines() if line[3:4] != "%"] == ["somviz: stopped"]
    assert list((tmp_path / "tmp").iterdir()) == []
    assert children
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, 2)[1])


def test_a_run_waits_for_a_worker_and_ends_with_its_scheduler(tmp_path):
    with real_cluster(tmp_path, "--no-nanny", workers=1) as cluster:  # noqa: SIM117
        with long_command(tmp_path, cluster.address) as (process, log):
            cluster.kill(cluster.workers[0])
            until(lambda: "Waiting for a worker" in log())
            saved = (parts := Study(tmp_path / "out").parts).saved()
            cluster.add_worker()
            until(lambda: len(parts.saved()) > len(saved) + 2)
            cluster.kill(cluster.scheduler)
            assert process.wait(120) == 2
    assert "somviz: The Dask scheduler has gone" in log()
    assert "Traceback" not in log()


def test_a_worker_killed_midway_costs_no_result(study_of, files, tmp_path):
    study, names = study_of("sharp", "twin", "noise", "labels"), ("sharp", "twin", "noise")
    study.edit(partial(change_settings, **(settings := {"dims": (2,), "hidden": 4})))
    with real_cluster(tmp_path, "--no-nanny") as cluster, runner_at(cluster.address) as workers:
        victim = cluster.workers[0]
        address = cluster.address_of(victim)

        def kill_one_that_holds_results(share, step):
            if 0.2 < share < 0.8 and victim.poll() is None and cluster.client.has_what()[address]:
                cluster.kill(victim)

        study.run(kill_one_that_holds_results, workers)
        assert victim.returncode
    alone = somviz.analyze([files[name] for name in names], files["labels"], **settings)
    assert_same_tables(somviz.open_study(study.folder), alone)


def test_an_unreachable_scheduler_is_named_and_nothing_is_written(files, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.5)
    for address in (f"tcp://127.0.0.1:{free_port()}", "nonsense://"):
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            somviz.analyze(files["sharp"], out=tmp_path / "out", scheduler=address)
    assert not (tmp_path / "out").exists()


def test_tls_without_certificates_is_explained():
    with pytest.raises(InputError, match="needs certificates"), runner_at(f"tls://127.0.0.1:{free_port()}"):
        pass


def test_without_a_scheduler_dask_is_not_imported(files):
    code = (
        f"import sys, somviz, somviz.web.app; somviz.analyze({str(files['sharp'])!r}, dims=());"
        "print(*{'dask', 'distributed'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
