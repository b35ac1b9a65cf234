"""What an analysis is made of, and the plan that collects its tasks."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from somviz.study.execution.tasks import Step, Task
from somviz.study.results import Output, Results
from somviz.study.storage.arrays import Arrays, ArrayStore
from somviz.study.storage.manifest import Manifest

K = TypeVar("K")


class Plan:
    """The tasks that a manifest calls for, in the order that their results should appear."""

    def __init__(self, manifest: Manifest, parts: ArrayStore) -> None:
        self.manifest, self.settings, self.parts = manifest, manifest.settings, parts
        self.tasks: list[Task] = []
        self.outputs: dict[str, dict] = defaultdict(dict)
        self.awaited: list[Task] = []
        """Tasks whose results decide which further tasks there are."""

    def __getitem__(self, output: Output[K]) -> dict[K, Task]:
        """Returns the tasks that were added under an output, by what each is about."""
        return self.outputs[output.name]

    def add(self, output: Output[K], about: K, task: Task) -> Task:
        """Has a task's result saved, to be found under this output."""
        self[output][about] = task
        return self.save(task)

    def save(self, task: Task) -> Task:
        """Has a task's result saved. A task that is only needed by others is computed on demand instead."""
        self.tasks.append(task)
        return task

    def results_of(self, tasks: Sequence[Task], *names: str) -> list[Arrays] | None:
        """Returns the results of tasks that get saved, or None if planning must be repeated once they have run."""
        if self.parts.saved() >= {task.key for task in tasks}:
            return [self.parts.load(task.key, *names) for task in tasks]
        self.awaited = self.awaited or list(tasks)  # later tasks may change once the first awaited are known
        return None


@dataclass(frozen=True, eq=False)
class Table:
    """A table of a study: a CSV file, a sheet of the workbook, and a method of `Analysis` named after `build`."""

    build: Callable[[Results], pd.DataFrame]
    name: str
    holds: str
    columns: Sequence[str] = ()
    """Those that pages rely on."""
    stored: bool = True
    """Kept with the run, so that later rules leave it as it was. False for a mere rearrangement of saved results."""
    reported: bool = False
    """The report prints it as it is."""
    applies: Callable[[Results], object] | None = None
    """Tells whether a study with maps has rows in it, for a table that is too costly to build just to see."""

    def has_rows(self, results: Results) -> bool:
        return bool(self.applies(results)) if self.applies else not self.read(results).empty

    def __call__(self, results: Results) -> pd.DataFrame:
        """Returns the table, with an empty column for each that an earlier release did not store."""
        found = self.read(results)
        return found.reindex(columns=list(dict.fromkeys([*found.columns, *self.columns])))

    def read(self, results: Results) -> pd.DataFrame:
        """Returns the table as it was stored or, during a first run, built from the results so far."""
        if not self.stored or results.builds_tables:
            return self.build(results)
        found = results.stored_table(self.name)
        return pd.DataFrame(columns=list(self.columns)) if found is None else found


def table(
    name: str, holds: str, columns: Sequence[str] = (), *, stored: bool = True, reported: bool = False
) -> Callable[[Callable[[Results], pd.DataFrame]], Table]:
    """Makes a `Table` of the function that builds it."""
    return lambda build: Table(build, name, holds, columns, stored, reported)


@dataclass(frozen=True)
class AnalysisSpec:
    """One analysis: how it is planned, the steps that it owns, and its tables."""

    id: str
    version: int
    """Raised when its tasks or its stored tables change. Each step has a version of its own."""
    plan: Callable[[Plan], None]
    steps: tuple[Step, ...] = ()
    tables: tuple[Table, ...] = ()
