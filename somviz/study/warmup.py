"""Compiles or loads the kernels, by taking a little noise through every analysis."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np

import somviz.study.study  # noqa: F401  so that a job need not wait for this import either
from somviz.compute.parallel import Progress
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.layers import u_matrix
from somviz.descriptors.decoding import thumbnail_of
from somviz.descriptors.pictures import describe
from somviz.model import Collection, Descriptor, Labelling
from somviz.settings import Settings
from somviz.study.execution.local import run_locally
from somviz.study.execution.tasks import run_tasks
from somviz.study.plan import plan_study
from somviz.study.storage.arrays import Arrays, ArrayStore, as_loaded
from somviz.study.storage.collection import store_collection
from somviz.study.storage.manifest import FORMAT, Manifest

_OBJECTS = 300


class _InMemory(ArrayStore):
    def __init__(self) -> None:
        super().__init__(Path())
        self._held: dict[str, Arrays] = {}

    def saved(self) -> set[str]:
        return set(self._held)

    def save(self, key: str, part: Arrays) -> None:
        self._held[key] = as_loaded(part)
        for array in self._held[key].values():
            if isinstance(array, np.ndarray):
                array.flags.writeable = False  # as when mapped from disk: numba compiles each kind apart

    def load(self, key: str, *names: str) -> Arrays:
        return self._held[key]


def warm_up(progress: Progress) -> None:
    """Runs a small study in memory. `progress` may end it by raising."""
    rng, objects, parts = np.random.default_rng(0), np.arange(_OBJECTS), _InMemory()
    descriptors = [Descriptor(str(n), rng.normal(size=(_OBJECTS, n)), tuple(map(str, range(n)))) for n in (40, 1)]
    labelling = Labelling.from_pairs("parity", ("even", "odd"), objects, objects % 2)
    collection = store_collection(
        parts, Collection(objects.astype(str).astype(object), tuple(descriptors), (labelling,))
    )
    manifest = Manifest(
        FORMAT, "", datetime.now(UTC), Settings(sides=(4, 32), dims=(2,), hidden=4), collection=collection
    )
    while True:
        plan = plan_study(manifest, parts)
        run_tasks(plan.tasks, parts, lambda share, step: progress(share), run_locally)
        if not plan.awaited:
            break
    u_matrix(rng.normal(size=(16, 40)).astype(np.float32), Lattice((4, 4)))
    describe(thumbnail_of(np.zeros((32, 32, 3), np.float32)))
