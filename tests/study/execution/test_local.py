"""Tasks on the cores of this process."""

import threading
import time

import numpy as np
import pytest

from somviz.compute.parallel import thread_count
from somviz.study.execution.local import run_locally
from somviz.study.execution.tasks import Step, Task, run_tasks
from somviz.study.storage.arrays import ArrayStore


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("SOMVIZ_THREADS", "2")

    def run(tasks, report=lambda share, step: None, *, light=True):
        run_tasks(tasks, parts := ArrayStore(tmp_path), report, run_locally, light=light)
        return [parts.load(task.key) for task in tasks]

    return run


def tasks_of(step, count, light=False):
    return [Task(Step(step.__name__, 1, step, light), (), {"number": number}, str(number)) for number in range(count)]


@pytest.mark.parametrize("light", ["run", "step"])
def test_light_tasks_run_side_by_side_and_share_the_cores(run, light):
    both = threading.Barrier(2, timeout=60)

    def meet(*, number, progress):
        both.wait()
        threads = thread_count()
        both.wait()
        return {"threads": threads}

    assert run(tasks_of(meet, 2, light=light == "step"), light=light == "run") == [{"threads": 1}] * 2


def test_other_tasks_run_alone_on_all_cores(run):
    alone = threading.Lock()

    def work(*, number, progress):
        assert alone.acquire(blocking=False)
        time.sleep(0.02)
        alone.release()
        return {"threads": thread_count()}

    assert run([*tasks_of(work, 2), *tasks_of(work, 3, light=True)[2:]], light=False) == [{"threads": 2}] * 3


@pytest.mark.parametrize("seed", range(5))
def test_each_task_of_any_graph_is_computed_once_from_all_that_it_needs(run, seed):
    rng, calls, tasks, expected = np.random.default_rng(seed), [], [], []

    def add(*parts, number, progress):
        calls.append(number)
        return {"sum": number + sum(part["sum"] for part in parts)}

    for number in range(30):
        needs = np.flatnonzero(rng.random(number) < 0.1)
        tasks.append(Task(Step("add", 1, add), tuple(tasks[need] for need in needs), {"number": number}))
        expected.append(number + sum(expected[need] for need in needs))
    saved = np.flatnonzero(rng.random(30) < 0.6)
    assert [part["sum"] for part in run([tasks[at] for at in saved])] == [expected[at] for at in saved]
    assert len(calls) == len(set(calls))


def test_reports_rise_come_from_the_callers_thread_and_can_stop_every_task(run):
    reports, ended = [], []

    def endless(*, number, progress):
        try:
            while True:
                progress(0.5)
                time.sleep(0.001)
        finally:
            ended.append(number)

    def cancel_when_both_are_halfway(share, step):
        reports.append((share, threading.current_thread()))
        if share >= 1 / 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tasks_of(endless, 3), cancel_when_both_are_halfway)
    shares, threads = zip(*reports, strict=True)
    assert (list(shares), set(threads), sorted(ended)) == (sorted(shares), {threading.current_thread()}, [0, 1])


def test_a_failure_stops_the_task_beside_it_and_is_the_last_to_be_named(run):
    def fail_or_wait(*, number, progress):
        while not number:
            progress(0)
            time.sleep(0.001)
        time.sleep(0.3)  # so that the other is reported meanwhile
        raise ZeroDivisionError

    names = []
    with pytest.raises(ZeroDivisionError):
        run(tasks_of(fail_or_wait, 2), lambda share, step: names.append(step))
    assert names[-1] == "1"
