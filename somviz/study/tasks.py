"""Pure tasks, keyed by their inputs, and the one runner that works through them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from somviz.compute.parallel import Progress, quiet
from somviz.study.parts import Part, Parts, key_of

Report = Callable[[float, str], None]
"""Told the share of the study that is done, and the step at hand. It cancels the run by raising."""


@dataclass(frozen=True, eq=False)
class Supply:
    """An input that is not among the study's parts, and is fetched only if a task that needs it runs."""

    key: str
    load: Callable[[], Part]


@dataclass(frozen=True, eq=False)
class Task:
    """`step(*parts, progress=..., **options)`, where each part is an input or another task's result."""

    step: Callable[..., Part]
    needs: tuple["Task | Supply | str", ...]
    options: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""
    weight: float = 1
    """Its rough share of the time, for the progress bar."""

    @cached_property
    def key(self) -> str:
        needs = [need if isinstance(need, str) else need.key for need in self.needs]
        return key_of(self.step.__name__, needs, self.options)


def run_tasks(tasks: Sequence[Task], parts: Parts, report: Report) -> None:
    """Runs and saves, in order, the tasks that are not saved yet.

    A task that is needed but not listed is computed on demand and never saved.
    """
    saved = parts.saved()

    def compute(task: Task, progress: Progress) -> Part:
        return task.step(*map(fetch, task.needs), progress=progress, **task.options)

    def fetch(need: Task | Supply | str) -> Part:
        if isinstance(need, Supply):
            return need.load()
        if isinstance(need, str):
            return parts.load(need)
        return parts.load(need.key) if need.key in saved else on_demand(need)

    @lru_cache(maxsize=1)
    def on_demand(task: Task) -> Part:
        return compute(task, quiet)

    def progress_of(task: Task, start: float) -> Progress:
        return lambda share: report((start + share * task.weight) / total, task.label)

    total = sum(task.weight for task in tasks)
    done = sum(task.weight for task in tasks if task.key in saved)
    # Two descriptors with the same values share their tasks.
    for task in [task for task in tasks if task.key not in saved]:
        if task.key not in saved:
            progress = progress_of(task, done)
            progress(0)
            parts.save(task.key, compute(task, progress))
            saved.add(task.key)
        done += task.weight
    report(1, "Done")
