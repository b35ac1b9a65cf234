"""Trains each descriptor's maps, and finds every object's unit on them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from somviz.compute.parallel import Progress
from somviz.compute.som.lattice import Grid, Side, map_lattices
from somviz.compute.som.space import codebook_dtype, fit_space, in_space, left_out
from somviz.compute.som.trainer import train_maps
from somviz.settings import SEEDS
from somviz.study.analyses import sharding
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.scaling import scaled, scaled_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import MAPS, Results, sides_of
from somviz.study.storage.arrays import Arrays

_ERRORS = ["quantisation_error", "topographic_error"]


def _train(data: Arrays, *, sides: Sequence[Side], grid: Grid, seed: int, progress: Progress) -> Arrays:
    features, gaps = data["features"], data["gaps"]
    space = fit_space(features, gaps)
    points = in_space(space, features, gaps)
    rest = left_out(space, features, points)
    dtype = codebook_dtype(space, features, points)
    trained = train_maps(points, list(map_lattices(sides, grid)), seed=seed, dtype=dtype, progress=progress)
    return {
        "quantisation_error": [np.hypot(one.distances, rest).mean() for one in trained],
        "topographic_error": [one.topographic_error for one in trained],
        "kept": data["kept"],
        **space,
        **{f"codebook_{one.lattice}": one.codebook for one in trained},
        **{f"units_{one.lattice}": one.units for one in trained},
    }


TRAIN = Step("maps", 3, _train)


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
    return in_space(results.space_of_maps(descriptor), data["features"], data["gaps"])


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
