"""Trains each descriptor's maps, and finds every object's unit on them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from somviz.compute.parallel import Progress
from somviz.compute.som.lattice import Grid, Side, map_lattices
from somviz.compute.som.space import fit_space, in_space
from somviz.compute.som.tree import train_tree
from somviz.settings import SEEDS
from somviz.study.analyses import sharding
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.scaling import scaled, scaled_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import MAPS, Results, sides_of
from somviz.study.storage.arrays import Arrays

_ERRORS = ["quantisation_error", "topographic_error"]


def _train(data: Arrays, *, sides: Sequence[Side], grid: Grid, seed: int, progress: Progress) -> Arrays:
    space = fit_space(data["features"])
    trained = train_tree(
        in_space(space, data["features"], data["gaps"]), map_lattices(sides, grid), seed=seed, progress=progress
    )
    return {
        **{name: [getattr(one, name) for one in trained.values()] for name in _ERRORS},
        "kept": data["kept"],
        **space,
        **{f"codebook_{lattice}": one.codebook for lattice, one in trained.items()},
        **{f"units_{lattice}": one.units for lattice, one in trained.items()},
    }


TRAIN = Step("maps", 2, _train)


def maps_task(plan: Plan, descriptor: str, seed_offset: int = 0) -> Task:
    """Returns the task that gives a descriptor's codebooks, and the units of all objects."""
    seed = (plan.settings.seed + seed_offset) % len(SEEDS)
    options = {"sides": sides_of(plan.manifest), "grid": plan.settings.grid, "seed": seed}
    data = scaled_task(plan, descriptor)
    trained = Task(TRAIN, (data,), options, f"{descriptor}: maps", 2)
    if not plan.manifest.sample:
        return trained
    *shards, whole = sharding.shard_tasks(plan.manifest, plan.parts, plan.manifest.studied[descriptor], data, trained)
    for task in (trained, *shards):
        plan.save(task)
    return whole


def mapped_features(results: Results, descriptor: str) -> np.ndarray:
    """Returns the rows that a descriptor's maps were trained on."""
    data = scaled(results, descriptor)
    return in_space(space_of_maps(results, descriptor), data["features"], data["gaps"])


def space_of_maps(results: Results, descriptor: str) -> Arrays:
    """Returns the leading components that a descriptor's maps were trained on, if they were."""
    return results.part(MAPS, descriptor, "mapped descriptor", "centre", "axes")


def _plan(plan: Plan) -> None:
    for name in plan.manifest.studied:
        plan.add(MAPS, name, maps_task(plan, name))


@table("maps", "Each map’s quantisation and topographic error", stored=False, reported=True)
def map_errors(results: Results) -> pd.DataFrame:
    """Returns how closely each map fits its descriptor, and how well it keeps neighbours together."""
    rows = [
        (descriptor, *values)
        for descriptor, part in results.parts(MAPS, *_ERRORS)
        for values in zip(results.sides, *(part[name] for name in _ERRORS), strict=True)
    ]
    return pd.DataFrame(rows, columns=["descriptor", "side", *_ERRORS])


@table("units", "Each object’s unit on each map, as row × columns + column", stored=False)
def units(results: Results) -> pd.DataFrame:
    """Returns each object's unit on each map."""
    columns = {f"{name}@{side}": results.units_on(name, side) for name in results.mapped for side in results.sides}
    return pd.DataFrame({"id": results.ids, **columns})


ANALYSIS = AnalysisSpec("maps", 1, _plan, (TRAIN, *sharding.STEPS), (map_errors, units))
