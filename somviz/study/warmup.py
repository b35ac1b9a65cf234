"""Compiles or loads the kernels, by taking a little noise through each step of a study."""

import numpy as np

import somviz.study.folder  # noqa: F401  so that a job need not wait for this import either
from somviz.compute.parallel import Progress
from somviz.study import steps


def warm_up(progress: Progress) -> None:
    data = steps.scaled(
        {"values": np.random.default_rng(0).normal(size=(600, 40))}, scaling="standard", progress=progress
    )
    labelling = {"starts": np.array([0, 300, 600]), "members": np.arange(600)}
    sides = (4, 32)
    trained = steps.maps(data, sides=sides, seed=0, progress=progress)
    steps.entropies(trained, labelling, sides=sides, seed=0, progress=progress)
    steps.information(trained, trained, sides=sides, progress=progress)
    for features in (data, *(steps.reduced(data, method=m, d=2, seed=0, progress=progress) for m in steps.METHODS)):
        steps.score(features, labelling, overlapping=False, seed=0, progress=progress)
