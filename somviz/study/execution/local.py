"""A run's tasks on the cores of this process."""

from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import islice
from threading import Event, RLock

from somviz.compute.parallel import Progress, all_cores, sharing_cores, thread_count
from somviz.study.execution.tasks import Need, Run, Task
from somviz.study.storage.arrays import Arrays

_MOST_AT_ONCE = 4  # light tasks, each of which may hold a few hundred megabytes
_KEPT_BYTES = 600 * 2**20
"""Of results that are computed on demand, such as scaled values, beside the last two."""
_BEAT_SECONDS = 0.1


def run_locally(run: Run) -> None:
    """Computes the pending tasks in their order: light ones side by side, and others one at a time on all cores."""
    _LocalRunner(run).work()


class _LocalRunner:
    """The caller's thread reports and saves, while others compute."""

    def __init__(self, run: Run) -> None:
        self._run, self._threads = run, thread_count()
        self._started: dict[str, Future[Arrays]] = {}
        self._computing: set[str] = set()
        self._shares: dict[str, float] = {}
        self._recent: dict[str, Arrays] = {}
        self._turn, self._stopped = RLock(), Event()

    def work(self) -> None:
        run, most = self._run, min(self._threads, _MOST_AT_ONCE)
        # BLAS has one limit for the process, which must not change under a task as others start and end.
        with all_cores(), ThreadPoolExecutor(most) as pool:
            try:
                while run.pending:
                    ready = (task for task in run.ready() if task.key not in self._started)
                    for task in islice(ready, most - len(self._started)):
                        if self._started and not self._are_light(task):
                            break
                        run.advance(task, 0)
                        self._started[task.key] = pool.submit(self._compute_pending, task)
                    wait(self._started.values(), _BEAT_SECONDS, FIRST_COMPLETED)
                    self._collect()
            finally:
                self._stopped.set()

    def _are_light(self, task: Task) -> bool:
        """Tells whether a task and those that have started may run side by side."""
        run = self._run
        return run.light or all(one.step.light for one in (task, *(run.pending[key] for key in self._started)))

    def _collect(self) -> None:
        """Saves the results that have come, and reports how far the others are, under the name of the first."""
        run = self._run
        for key in [key for key, future in self._started.items() if future.done()]:
            run.advance(run.pending[key], 0)  # a failure is told under the last name reported
            for unwanted in run.finish(run.pending[key], self._started.pop(key).result()):
                self._recent.pop(unwanted, None)
        tasks = [run.pending[key] for key in self._started]
        for task in tasks:
            run.advance(task, self._shares.get(task.key, 0), tasks[0].label)

    def _compute_pending(self, task: Task) -> Arrays:
        self._computing.add(task.key)
        try:
            with sharing_cores(lambda: self._threads // len(self._computing)):
                return self._compute(task, partial(self._note, task.key))
        finally:
            self._computing.remove(task.key)

    def _compute(self, task: Task, progress: Progress) -> Arrays:
        progress(0)
        return task.step.compute(*map(self._fetch, task.needs), progress=progress, **task.options)

    def _note(self, key: str, share: float) -> None:
        if self._stopped.is_set():
            raise CancelledError
        self._shares[key] = share

    def _fetch(self, need: Need) -> Arrays:
        """Loads an input or a result. One that is never saved is computed by whoever asks first, on all cores."""
        given = self._run.given(need)
        if given is not None:
            return given
        assert isinstance(need, Task)
        with self._turn, sharing_cores(lambda: self._threads):
            found = self._recent.pop(need.key, None) or self._compute(need, partial(self._note, need.key))
            self._recent[need.key] = found
            while len(self._recent) > 2 and sum(map(_bytes_in, self._recent.copy().values())) > _KEPT_BYTES:
                self._recent.pop(next(iter(self._recent.copy())), None)
            return found


def _bytes_in(part: Arrays) -> int:
    return sum(getattr(value, "nbytes", 0) for value in part.values())
