"""Measures the mutual information of each two descriptors' maps."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations

import pandas as pd

from somviz.compute.information import shared_information
from somviz.compute.parallel import Progress
from somviz.compute.som.lattice import Grid, Lattice, Side, map_lattices
from somviz.compute.spatial import spatial_mutual_information
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import MAPS, Output, Results
from somviz.study.storage.arrays import Arrays, stacked

SATURATED = 0.9
"""Above this chance level nearly every object has a unit to itself, and any two maps seem to agree."""

INFORMATION = Output[tuple[str, str]]("information")


def _compare(a: Arrays, b: Arrays, *, sides: Sequence[Side], grid: Grid, seed: int, progress: Progress) -> Arrays:
    def shared(lattice: Lattice) -> Arrays:
        units = a[f"units_{lattice}"], b[f"units_{lattice}"]
        bits = spatial_mutual_information(*units, lattice, seed=seed)
        return asdict(shared_information(*units)) | {"spatial_bits": bits}

    return stacked([shared(lattice) for lattice in map_lattices(sides, grid)])


COMPARE = Step("information", 1, _compare)


def _plan(plan: Plan) -> None:
    for a, b in combinations(plan[MAPS], 2):
        both, label = (plan[MAPS][a], plan[MAPS][b]), f"{a} and {b}: mutual information"
        plan.add(INFORMATION, (a, b), Task(COMPARE, both, both[0].options, label, 0.1))


@table("mutual_information", "What each two descriptors’ maps share, at each side", stored=False)
def mutual_information(results: Results) -> pd.DataFrame:
    """Returns what each pair of descriptors shares, on maps of each side."""
    measures = ["relative", "chance", "adjusted", "spatial_bits"]
    rows = [
        (a, b, *values)
        for (a, b), part in results.parts(INFORMATION)
        for values in zip(results.sides, *(part[name] for name in measures), strict=True)
    ]
    return pd.DataFrame(rows, columns=["a", "b", "side", *measures])


ANALYSIS = AnalysisSpec("information", 1, _plan, (COMPARE,), (mutual_information,))
