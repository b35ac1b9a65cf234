"""Pure tasks, keyed by their inputs, and the state of a run of them."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from somviz.study.storage.arrays import Arrays, ArrayStore, key_of

Report = Callable[[float, str], None]
"""Told the share of the study that is done, and the step at hand. It cancels the run by raising."""


@dataclass(frozen=True, eq=False)
class LazyInput:
    """An input that is not among the study's parts, and is fetched only if a task that needs it runs."""

    key: str
    load: Callable[[], Arrays]


@dataclass(frozen=True)
class Step:
    """A pure function, `compute(*arrays, progress=..., **options)`, under an id that its results are saved by."""

    id: str
    version: int
    """Raised whenever its output changes, so that no result of the earlier algorithm is taken for one of this."""
    compute: Callable[..., Arrays]
    light: bool = False
    """Its tasks can run side by side in a study of any size."""


@dataclass(frozen=True, eq=False)
class Task:
    """A step with its options, applied to inputs and to other tasks' results."""

    step: Step
    needs: tuple["Need", ...]
    options: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""
    weight: float = 1
    """Its rough share of the time, for the progress bar."""

    @cached_property
    def key(self) -> str:
        version = [self.step.version] if self.step.version > 1 else []
        return key_of(self.step.id, list(map(key_for, self.needs)), self.options, *version)


Need = Task | LazyInput | str


def within(report: Report, start: float, span: float) -> Report:
    """Returns the report for a stage that takes this span of the progress bar."""
    return lambda share, step: report(start + share * span, step)


def key_for(need: Need) -> str:
    return need if isinstance(need, str) else need.key


class Run:
    """What whoever computes the tasks may ask of the runner, and tell it."""

    def __init__(self, tasks: Sequence[Task], parts: ArrayStore, report: Report, light: bool) -> None:
        self.parts, self.saved, self._report = parts, parts.saved(), report
        self.light = light
        """Each task is too small to keep all cores busy, or to need much of the memory."""
        # Two descriptors with the same values share their tasks.
        self.pending = {task.key: task for task in tasks if task.key not in self.saved}
        self._total = sum({task.key: task.weight for task in tasks}.values())
        self._done = self._total - sum(task.weight for task in self.pending.values())
        self._shares: dict[str, float] = {}
        self.needs = {key: self._reach(task) for key, task in self.pending.items()}
        self._users = Counter(need for needs in self.needs.values() for need in needs)

    def ready(self) -> Iterator[Task]:
        """Yields the pending tasks that wait for no other, in order."""
        return (task for key, task in self.pending.items() if not any(need in self.pending for need in self.needs[key]))

    def given(self, need: Need) -> Arrays | None:
        """Loads an input or a saved result. Returns None for a task that has yet to be computed."""
        if isinstance(need, LazyInput):
            return need.load()
        return self.parts.load(key_for(need)) if isinstance(need, str) or need.key in self.saved else None

    def _reach(self, task: Task) -> set[str]:
        """Returns the keys of what it takes to compute a task, down to the inputs and the tasks that get saved."""
        keys = set(map(key_for, task.needs))
        for need in task.needs:
            if isinstance(need, Task) and need.key not in self.pending and need.key not in self.saved:
                keys |= self._reach(need)
        return keys

    def advance(self, task: Task, share: float, step: str = "") -> None:
        gain = max(0, share - self._shares.get(task.key, 0))
        self._shares[task.key] = self._shares.get(task.key, 0) + gain
        self._done += gain * task.weight
        self._report(min(1, self._done / self._total), step or task.label)

    def finish(self, task: Task, result: Arrays) -> list[str]:
        """Saves a result. Returns the keys, among its own and those that it needed, that no pending task needs."""
        self.parts.save(task.key, result)
        self.saved.add(task.key)
        del self.pending[task.key]
        self.advance(task, 1)
        self._users.subtract(self.needs[task.key])
        return [key for key in (task.key, *self.needs[task.key]) if not self._users[key]]


Runner = Callable[[Run], None]
"""Computes and finishes a run's pending tasks. One that is needed but not pending is computed, and never saved."""


def run_tasks(
    tasks: Sequence[Task], parts: ArrayStore, report: Report, workers: Runner, *, light: bool = False
) -> None:
    """Runs and saves the tasks that are not saved yet. Each comes after those that it needs."""
    workers(Run(tasks, parts, report, light))
