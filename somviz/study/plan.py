"""The tasks that a study's collection and settings call for."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from somviz.compute.som.tree import default_sides
from somviz.settings import SEEDS
from somviz.study.analyses import scoring, steps
from somviz.study.analyses.sharding import shard_tasks
from somviz.study.execution.tasks import Report, Runner, Task, run_tasks
from somviz.study.storage.arrays import ArrayStore
from somviz.study.storage.manifest import Manifest

REDUCERS = ("pca", "som", "afn")
MOST_PAIRED = 8
SELECTED = range(12, 33)
"""Feature selection goes as far as the curves do, within these bounds."""
_REDUCER_WEIGHTS = {"pca": 0.1, "som": 1, "afn": 3}


class Point(NamedTuple):
    """One point of a curve."""

    descriptor: str
    method: str
    d: int


class Plan:
    """`tasks` lists them in the order that results should appear: maps, then the ranking, then curves."""

    def __init__(self, manifest: Manifest, parts: ArrayStore) -> None:
        self._manifest, self._parts = manifest, parts
        self._settings = settings = manifest.settings
        self.sides = settings.sides or (default_sides(manifest.collection.objects) if manifest.collection else ())
        self.scaled = {
            name: Task(steps.scaled, (descriptor.part,), {"scaling": manifest.scaling(descriptor)})
            for name, descriptor in manifest.studied.items()
        }
        self.maps: dict[str, Task] = {}
        self.entropies: dict[str, Task] = {}
        self.reseeded: dict[tuple[str, int], Task] = {}
        """The entropies on maps trained with further seeds."""
        self.information: dict[tuple[str, str], Task] = {}
        self.full_scores: dict[str, Task] = {}
        self.pair_scores: dict[tuple[str, str], Task] = {}
        self.reductions: dict[Point, Task] = {}
        self.points: dict[Point, Task] = {}
        self.selections: dict[str, Task] = {}
        self.fractals: dict[str, Task] = {}
        self.tasks: list[Task] = []
        self.is_whole = not manifest.awaits_pictures
        """False while pictures wait to be described, or the choice of pairs for the single descriptors' scores."""

        labelling = manifest.labelling
        self.contenders = [
            name for name, stored in manifest.studied.items() if labelling and labelling.name not in stored.saw_labels
        ]
        self.why_no_scores = _why_no_scores(manifest)
        self._plan_maps()
        voters = None
        if labelling and not self.why_no_scores:
            needs = (labelling.part, manifest.groups.part) if manifest.groups else (labelling.part,)
            options = {"overlapping": labelling.overlapping, "k": settings.k, "seed": settings.seed}
            voters = Task(scoring.voters, needs, options)
            voters = Task(scoring.sample_voters, (voters, manifest.sample.part)) if manifest.sample else voters
            self._plan_ranking(voters)
        for name in self.scaled:
            self._plan_dimensions(name, voters)
        for name in self.scaled:
            for offset in range(1, settings.seeds):
                self.reseeded[name, offset] = self._entropies(name, self._maps(name, offset), weight=2.5)

    def _add(self, task: Task) -> Task:
        self.tasks.append(task)
        return task

    def _maps(self, name: str, seed_offset: int = 0) -> Task:
        options = {"sides": self.sides, "seed": (self._settings.seed + seed_offset) % len(SEEDS)}
        trained = Task(steps.maps, (self.scaled[name],), options, f"{name}: maps", 2)
        if not self._manifest.sample:
            return trained
        *shards, whole = shard_tasks(self._manifest, self._parts, self._manifest.studied[name], trained)
        self.tasks += [trained, *shards]
        return whole

    def _entropies(self, name: str, maps: Task, weight: float = 0.5) -> Task:
        classes = (self._manifest.labelling.part,) if self._manifest.labelling else ()
        return self._add(Task(steps.entropies, (maps, *classes), maps.options, f"{name}: entropies", weight))

    def _plan_maps(self) -> None:
        for name in self.scaled:
            self.maps[name] = self._add(self._maps(name))
            self.entropies[name] = self._entropies(name, self.maps[name])
        for a, b in combinations(self.scaled, 2):
            both, label = (self.maps[a], self.maps[b]), f"{a} and {b}: mutual information"
            self.information[a, b] = self._add(Task(steps.information, both, both[0].options, label, 0.1))

    def _plan_ranking(self, voters: Task) -> None:
        for name, data in self.scaled.items():
            self.full_scores[name] = self._add(Task(scoring.score, (data, voters), {}, f"{name}: all columns", 0.3))
        paired = self.contenders
        if len(paired) > MOST_PAIRED:
            keys = [self.full_scores[name].key for name in paired]
            self.is_whole &= self._parts.saved() >= set(keys)
            scores = [-self._parts.load(key, "score")["score"] for key in keys] if self.is_whole else []
            paired = [paired[index] for index in sorted(np.argsort(scores, kind="stable")[:MOST_PAIRED])]
        for a, b in combinations(paired, 2):
            needs = (self.scaled[a], self.scaled[b], voters)
            self.pair_scores[a, b] = self._add(Task(scoring.pair_score, needs, {}, f"{a} with {b}", 0.4))

    def _plan_dimensions(self, name: str, voters: Task | None) -> None:
        settings, data = self._settings, self.scaled[name]
        columns = self._manifest.studied[name].varying_columns
        if settings.dims:
            label = f"{name}: fractal dimension"
            self.fractals[name] = self._add(Task(scoring.fractal, (data,), {"seed": settings.seed}, label, 0.2))
        if voters and (dims := [d for d in settings.dims if d <= columns]):
            self._plan_curves(name, dims, voters)
        if voters and settings.select:
            most = min(columns, SELECTED[-1], max([SELECTED[0], *settings.dims]))
            label = f"{name}: feature selection"
            self.selections[name] = self._add(Task(scoring.selection, (data, voters), {"most": most}, label, 10))

    def _plan_curves(self, name: str, dims: list[int], voters: Task) -> None:
        data, held_out = self.scaled[name], self._settings.held_out

        def unseen(reducer: dict[str, object] | None, label: str = "") -> Task:
            return Task(scoring.held_out_score, (*data.needs, voters), {**data.options, "reducer": reducer}, label, 0.5)

        full = self._add(unseen(None, f"{name}: all columns, held out")) if held_out else self.full_scores[name]
        for method, weight in _REDUCER_WEIGHTS.items():
            for d in dims:
                point, reducer = Point(name, method, d), self._reducer(method, d)
                label = f"{name}: {method.upper()}, d = {d}"
                self.reductions[point] = fitted = self._add(Task(scoring.reduced, (data,), reducer, label, weight))
                scored = unseen(reducer) if held_out else Task(scoring.score, (fitted, voters))
                cost = 0.1 + 4 * weight * held_out
                self.points[point] = self._add(Task(scoring.point, (scored, full), {}, label, cost))

    def _reducer(self, method: str, d: int) -> dict[str, object]:
        """Only the settings that the method uses, so that changing another retrains nothing."""
        settings = self._settings
        lattice = settings.lattices[d - 1 if d <= len(settings.lattices) else 1]
        own: dict[str, dict[str, object]] = {"som": {"lattice": lattice}, "afn": {"hidden": settings.hidden}}
        return {"method": method, "d": d, "seed": settings.seed} | own.get(method, {})


def run_plan(manifest: Manifest, parts: ArrayStore, report: Report, workers: Runner) -> None:
    plan = Plan(manifest, parts)
    if not plan.is_whole:
        last = max(map(plan.tasks.index, plan.full_scores.values()))
        run_tasks(plan.tasks[: last + 1], parts, lambda share, step: report(share / 5, step), workers)
        plan = Plan(manifest, parts)
    run_tasks(plan.tasks, parts, report, workers)


def _why_no_scores(manifest: Manifest) -> str | None:
    if not manifest.labelling:
        return "The ranking and the curves need labels, in a column or in a file of their own."
    if manifest.labelling.classes < 2:
        return "The ranking and the curves need at least two classes, and these labels have one."
    if manifest.groups and manifest.groups.count < 2:
        return "The ranking and the curves need at least two groups, since no object votes within its own."
    return None
