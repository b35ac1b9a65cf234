"""Compiles or loads the kernels, by taking a little noise through each step of a study."""

import numpy as np

import somviz.study.study  # noqa: F401  so that a job need not wait for this import either
from somviz.compute.parallel import Progress
from somviz.compute.som.layers import u_matrix
from somviz.descriptors.decoding import thumbnail_of
from somviz.descriptors.pictures import describe
from somviz.study.analyses import scoring, steps
from somviz.study.plan import REDUCERS


def warm_up(progress: Progress) -> None:
    values = np.random.default_rng(0).normal(size=(600, 40))
    data = steps.scaled({"values": values}, scaling="standard", progress=progress)
    labelling = {"starts": np.array([0, 300, 600]), "members": np.arange(600)}
    sides = (4, 32)
    trained = steps.maps(data, sides=sides, seed=0, progress=progress)
    steps.entropies(trained, labelling, sides=sides, seed=0, progress=progress)
    steps.information(trained, trained, sides=sides, seed=0, progress=progress)
    scoring.fractal(data, seed=0, progress=progress)
    voters = scoring.voters(labelling, overlapping=False, k=5, seed=0)
    for features in (data, *(scoring.reduced(data, method=m, d=2, seed=0, progress=progress) for m in REDUCERS)):
        scoring.score(features, voters, progress=progress)
    scoring.held_out_score({"values": values}, voters, scaling="standard", reducer=None, progress=progress)
    u_matrix(trained["codebook_4"], 4)
    describe(thumbnail_of(np.zeros((32, 32, 3), np.float32)))
