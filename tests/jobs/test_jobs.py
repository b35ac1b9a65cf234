import os
import signal
import time
from pathlib import Path

import pytest

from somviz.jobs import records as records_module
from somviz.jobs.manager import JobManager
from somviz.jobs.records import MOST_JOBS, Records
from somviz.model import InputError


class Bench:
    """Real worker processes, started as Dash starts them."""

    def __init__(self, folder):
        self.folder = folder
        self.records = Records(folder / "jobs")
        self.manager = JobManager(self.records, authorise=self.records.admit)
        self.manager.keep_spare = lambda: None

    def start(self, name, chore):
        (self.folder / name).mkdir(exist_ok=True)
        return self.manager.call_job_fn("key", f"chores:{chore}", [self.folder / name], None)

    def until(self, name, state, detail=None):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            record = self.records.of_study(self.folder / name)
            if record.state == state and detail in (None, record.detail):
                return record
            time.sleep(0.02)
        pytest.fail(f"{record} never became {state}")


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    bench = Bench(tmp_path)
    yield bench
    for folder in tmp_path.iterdir():
        bench.records.cancel(folder)
    bench.records.close()
    bench.manager.handle.close()


def test_a_job_outlives_dashs_attempt_to_kill_it_and_any_worker_can_watch_it(bench):
    job = bench.start("a", "wait_for_go")
    assert bench.until("a", "running", "waiting").share == 0.5
    bench.manager.terminate_job(job)
    other_worker = Records(bench.records.folder)
    assert other_worker.of_job(job).state == "running"
    other_worker.close()
    assert bench.manager.get_result("key", job) is bench.manager.UNDEFINED
    (bench.folder / "a/go").touch()
    bench.until("a", "done")
    assert bench.manager.get_result("key", job) == job


def test_a_third_job_waits_for_a_slot(bench):
    for name in "ab":
        bench.start(name, "wait_for_go")
        bench.until(name, "running", "waiting")
    bench.start("c", "wait_for_go")
    bench.until("c", "queued")
    bench.records.cancel(bench.folder / "a")
    bench.until("a", "cancelled")
    bench.until("c", "running", "waiting")
    assert bench.records.of_study(bench.folder / "b").state == "running"


def test_a_job_that_ignores_cancel_is_stopped(bench):
    job = bench.start("a", "ignore_cancel")
    bench.until("a", "running", "waiting")
    bench.records.cancel(bench.folder / "a")
    bench.until("a", "cancelled")
    with bench.records.life(job).acquire(timeout=30):
        assert not bench.manager.job_running(job)


def test_a_killed_job_is_noticed_and_can_start_again(bench):
    bench.start("a", "wait_for_go")
    bench.until("a", "running", "waiting")
    os.kill(int((bench.folder / "a/pid").read_text()), signal.SIGKILL)
    bench.until("a", "interrupted")
    assert bench.records.admit(bench.folder / "a").active


def test_a_failure_names_its_step_and_cause(bench):
    bench.start("a", "fail")
    assert bench.until("a", "failed").detail == "sharp: maps: MemoryError: no room for 9 GiB"


def test_the_queue_is_bounded_and_holds_a_study_once(bench):
    for index in range(MOST_JOBS):
        bench.records.admit(Path(str(index)))
    with pytest.raises(InputError, match="already running"):
        bench.records.admit(Path("0"))
    with pytest.raises(InputError, match=str(MOST_JOBS)):
        bench.records.admit(Path("one more"))


def test_a_job_that_never_starts_does_not_block_its_study(bench, monkeypatch):
    bench.records.admit(Path("a"))
    monkeypatch.setattr(records_module, "START_SECONDS", -1)
    assert bench.records.of_study(Path("a")).state == "interrupted"
