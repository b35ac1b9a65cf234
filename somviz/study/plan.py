"""The tasks that a study's collection and settings call for."""

from dataclasses import dataclass
from itertools import combinations

from somviz.compute.som.tree import default_sides
from somviz.study import steps
from somviz.study.manifest import Manifest, StoredLabelling
from somviz.study.tasks import Task, run_tasks

_REDUCER_WEIGHTS = {"pca": 0.1, "som": 1, "afn": 3}


@dataclass(frozen=True)
class Point:
    """One point of a curve."""

    descriptor: str
    method: steps.Method
    d: int


class Plan:
    """`tasks` lists them in the order that results should appear: maps first, then curves."""

    def __init__(self, manifest: Manifest, parts: object = None) -> None:
        self._settings = settings = manifest.settings
        self.sides = settings.sides or (default_sides(manifest.collection.objects) if manifest.collection else ())
        self.maps: dict[str, Task] = {}
        self.entropies: dict[str, Task] = {}
        self.information: dict[tuple[str, str], Task] = {}
        self.full_scores: dict[str, Task] = {}
        self.reductions: dict[Point, Task] = {}
        self.scores: dict[Point, Task] = {}
        self.tasks: list[Task] = []

        labelling = manifest.labelling
        scaled = {
            name: Task(steps.scaled, (descriptor.part,), {"scaling": manifest.scaling(descriptor)})
            for name, descriptor in manifest.studied.items()
        }
        self._plan_maps(scaled, labelling)
        self.why_no_curves = _why_no_curves(manifest)
        if labelling and not self.why_no_curves:
            for name, descriptor in manifest.studied.items():
                self._plan_curves(name, scaled[name], descriptor.varying_columns, labelling)

    def _plan_maps(self, scaled: dict[str, Task], labelling: StoredLabelling | None) -> None:
        options = {"sides": self.sides, "seed": self._settings.seed}
        classes = (labelling.part,) if labelling else ()
        for name, data in scaled.items():
            self.maps[name] = maps = Task(steps.maps, (data,), options, f"{name}: maps", 2)
            self.entropies[name] = Task(steps.entropies, (maps, *classes), options, f"{name}: entropies", 0.5)
            self.tasks += [maps, self.entropies[name]]
        for a, b in combinations(scaled, 2):
            label = f"{a} and {b}: mutual information"
            both = (self.maps[a], self.maps[b])
            self.information[a, b] = Task(steps.information, both, {"sides": self.sides}, label, 0.1)
        self.tasks += self.information.values()

    def _plan_curves(self, name: str, data: Task, columns: int, labelling: StoredLabelling) -> None:
        seed = self._settings.seed

        def score(features: Task, label: str) -> Task:
            options = {"overlapping": labelling.overlapping, "seed": seed}
            return Task(steps.score, (features, labelling.part), options, label, 0.1)

        self.full_scores[name] = score(data, f"{name}: all columns")
        self.tasks.append(self.full_scores[name])
        for method in steps.METHODS:
            for d in (d for d in self._settings.dims if d <= columns):
                point, label = Point(name, method, d), f"{name}: {method.upper()}, d = {d}"
                options = {"method": method, "d": d, "seed": seed}
                self.reductions[point] = Task(steps.reduced, (data,), options, label, _REDUCER_WEIGHTS[method])
                self.scores[point] = score(self.reductions[point], label)
                self.tasks += [self.reductions[point], self.scores[point]]


def run_plan(manifest, parts, report):
    run_tasks(Plan(manifest).tasks, parts, report)


def _why_no_curves(manifest: Manifest) -> str | None:
    if not manifest.labelling:
        return "The curves need labels, in a column or in a file of their own."
    if manifest.labelling.classes < 2:
        return "The curves need at least two classes, and these labels have one."
    if not manifest.settings.dims:
        return "The curves need at least one d, and the settings ask for none."
    return None
