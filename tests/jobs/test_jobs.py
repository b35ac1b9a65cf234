import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from somviz.jobs import records as records_module
from somviz.jobs.manager import JobManager
from somviz.jobs.records import MOST_JOBS, Allowance, Records
from somviz.model import InputError


class Bench:
    """Real worker processes, started as Dash starts them."""

    def __init__(self, folder):
        self.folder = folder
        self.records = Records(folder / "jobs")
        self.manager = JobManager(self.records, authorise=self.records.admit)
        self.manager.keep_spare = lambda: None

    def start(self, name, chore, **allowed):
        (self.folder / name).mkdir(exist_ok=True)
        return self.manager.call_job_fn("key", f"chores:{chore}", [self.folder / name, Allowance(**allowed)], None)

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


def test_a_job_fails_when_its_members_studies_outgrow_their_disk(bench):
    bench.start("a", "wait_for_go", disk=10**6, folders=(str(bench.folder / "a"), str(bench.folder / "b")))
    bench.until("a", "running", "waiting")
    (bench.folder / "b").mkdir()
    (bench.folder / "b/results").write_bytes(bytes(10**6))
    assert "the 1 MB of disk that a member may use" in bench.until("a", "failed").detail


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
    psutil.Process(int((bench.folder / "a/pid").read_text())).kill()
    bench.until("a", "interrupted")
    assert bench.records.admit(bench.folder / "a").active


def test_every_thread_of_a_job_on_a_shared_server_gives_way(bench):
    bench.start("a", "wait_for_go", gives_way=True)
    bench.until("a", "running", "waiting")
    job = psutil.Process(int((bench.folder / "a/pid").read_text()))
    threads = [psutil.Process(thread.id) for thread in job.threads()] if psutil.LINUX else [job]
    assert {thread.nice() for thread in threads} == {getattr(psutil, "IDLE_PRIORITY_CLASS", 19)}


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


@pytest.mark.parametrize(
    ("chore", "allowed", "cause"),
    [
        ("hoard", {"memory": 8e8}, "sharp: maps: it needs more than the 800 MB of memory"),
        ("ignore_cancel", {"seconds": 0.36}, "waiting: it reached the limit of 0.0001 hours"),
    ],
)
def test_a_job_past_its_allowance_is_ended_and_says_why(bench, chore, allowed, cause):
    job = bench.start("a", chore, **allowed)
    assert bench.until("a", "failed").detail.startswith(cause)
    with bench.records.life(job).acquire(timeout=30):
        assert not bench.manager.job_running(job)


def test_a_member_has_only_so_many_jobs_and_holds_up_nobody_else(bench):
    ada, bo = Allowance("ada", jobs=3), Allowance("bo", jobs=3)
    first, second, third = (bench.records.admit(Path(name), ada) for name in "abc")
    with pytest.raises(InputError, match="may have 3"):
        bench.records.admit(Path("d"), ada)
    late = bench.records.admit(Path("e"), bo)
    with ExitStack() as lives:
        for record in (first, second, third, late):
            lives.enter_context(bench.records.life(record.job))
            bench.records.save(replace(record, state="queued"))
        turns = []
        while job := bench.records.next_in_line():
            turns.append(job)
            bench.records.save(replace(bench.records.of_job(job), state="running"))
    assert turns == [first.job, late.job, second.job, third.job]


def test_a_job_is_claimed_once_and_never_after_it_was_stopped(bench):
    taken, stopped = bench.records.admit(Path("a")), bench.records.admit(Path("b"))
    with bench.records.life(taken.job):
        assert [bool(bench.records.claim(taken.job)) for _ in range(2)] == [True, False]
    bench.records.stop(Path("b"))
    assert (bench.records.claim(stopped.job), bench.records.of_job(stopped.job).state) == (None, "cancelled")
