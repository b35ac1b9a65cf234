"""Measures how tightly each class lies on each map, before and after convolution."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from somviz.compute.fields import class_entropies, default_radius
from somviz.compute.parallel import Progress, stage
from somviz.compute.som.lattice import Grid, Lattice, Side, map_lattices
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.maps import maps_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import MAPS, Output, Results
from somviz.study.storage.arrays import Arrays, stacked

SMALLEST_JUDGED = 2
"""One object sits on one unit whatever the descriptor, so a smaller class says nothing."""
MEASURES = ["entropy", "entropy_chance", "convolved", "convolved_chance", "compactness"]

ENTROPIES = Output[str]("entropies")
RESEEDED = Output[tuple[str, int]]("reseeded")
"""The entropies on maps trained with further seeds."""


def _measure(
    trained: Arrays,
    labelling: Arrays | None = None,
    *,
    sides: Sequence[Side],
    grid: Grid,
    seed: int,
    progress: Progress,
) -> Arrays:
    """Returns a row per side, with a column for the whole collection and then one per class."""
    objects = len(trained[f"units_{sides[0]}"])
    groups: list[tuple[np.ndarray, np.ndarray]] = [
        (np.array([0, objects]), np.arange(objects, dtype=np.min_scalar_type(objects)))
    ]
    groups += [(labelling["starts"], labelling["members"])] if labelling else []

    def row(lattice: Lattice, progress: Progress) -> Arrays:
        units = trained[f"units_{lattice}"]
        measure = partial(class_entropies, units, lattice, radius=default_radius(lattice), seed=seed)
        found = [asdict(measure(starts, members, progress=progress)) for starts, members in groups]
        return {name: np.concatenate([one[name] for one in found]) for name in found[0]}

    stages = (stage(progress, n / len(sides), (n + 1) / len(sides)) for n in range(len(sides)))
    return stacked(list(map(row, map_lattices(sides, grid), stages)))


MEASURE = Step("entropies", 2, _measure)


def _plan(plan: Plan) -> None:
    classes = (plan.manifest.labelling.part,) if plan.manifest.labelling else ()

    def task(name: str, maps: Task, weight: float) -> Task:
        return Task(MEASURE, (maps, *classes), maps.options, f"{name}: entropies", weight)

    for name, maps in plan[MAPS].items():
        plan.add(ENTROPIES, name, task(name, maps, 0.5))
        for offset in range(1, plan.settings.seeds):
            plan.add(RESEEDED, (name, offset), task(name, maps_task(plan, name, offset), 2.5))


@table("entropy", "Each class’s entropy on each map, before and after convolution")
def entropy(results: Results) -> pd.DataFrame:
    """Returns the relative entropies of every class on every map, each beside its chance level."""
    sides, sizes, parts = results.sides, results.class_sizes, dict(results.parts(ENTROPIES))
    index = pd.MultiIndex.from_product([list(parts), sides, list(sizes)], names=["descriptor", "side", "class"])
    found = index.to_frame(index=False).assign(count=np.tile(list(sizes.values()), len(parts) * len(sides)))
    found = found.assign(**{name: np.ravel([part[name] for part in parts.values()]) for name in MEASURES})
    compactness = found["compactness"].where(found["count"] >= SMALLEST_JUDGED)
    radii = dict(zip(sides, map(default_radius, results.lattices), strict=True))
    found = found.assign(compactness=compactness, radius=found["side"].map(radii))
    if results.planned(RESEEDED) and results.all_finished(RESEEDED):
        seeds = {descriptor: [part] for descriptor, part in parts.items()}
        for (descriptor, _), part in results.parts(RESEEDED):
            seeds[descriptor].append(part)
        for name in ("entropy", "convolved"):
            spreads = [np.std([part[name] for part in each], axis=0, ddof=1) for each in seeds.values()]
            found[f"{name}_spread"] = np.ravel(spreads)
    return found


ANALYSIS = AnalysisSpec("entropy", 2, _plan, (MEASURE,), (entropy,))
