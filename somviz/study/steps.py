"""What each task computes. A step's name is part of its key, so a step that changes meaning gets a new name."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal, get_args

import numpy as np

from somviz.compute.afn.training import afn_features
from somviz.compute.fields import class_entropies, default_radius
from somviz.compute.information import shared_information
from somviz.compute.knn import score_classes
from somviz.compute.parallel import Progress, stage
from somviz.compute.pca import principal_axes
from somviz.compute.scaling import fit_scaler
from somviz.compute.som.reducer import som_features
from somviz.compute.som.tree import train_tree
from somviz.model import Scaling
from somviz.study.parts import Part

Method = Literal["pca", "som", "afn"]
METHODS: tuple[Method, ...] = get_args(Method)


def scaled(descriptor: Part, *, scaling: Scaling, progress: Progress) -> Part:
    return {"features": fit_scaler(descriptor["values"], scaling).apply(descriptor["values"])}


def maps(data: Part, *, sides: Sequence[int], seed: int, progress: Progress) -> Part:
    trained = train_tree(data["features"], tuple(sides), seed=seed, progress=progress)
    return {
        "quantisation_error": [trained[side].quantisation_error for side in sides],
        "topographic_error": [trained[side].topographic_error for side in sides],
        **{f"codebook_{side}": trained[side].codebook for side in sides},
        **{f"units_{side}": trained[side].units for side in sides},
    }


def entropies(
    trained: Part, labelling: Part | None = None, *, sides: Sequence[int], seed: int, progress: Progress
) -> Part:
    """A row per side; a column for the whole collection, then one per class."""
    everything = np.arange(len(trained[f"units_{sides[0]}"]))
    starts, members = np.array([0, len(everything)]), everything
    if labelling:
        starts = np.append(0, labelling["starts"] + len(everything))
        members = np.append(everything, labelling["members"])
    rows = [
        class_entropies(
            trained[f"units_{side}"],
            side,
            starts,
            members,
            radius=default_radius(side),
            seed=seed,
            progress=stage(progress, index / len(sides), (index + 1) / len(sides)),
        )
        for index, side in enumerate(sides)
    ]
    return _stacked([asdict(row) for row in rows])


def information(a: Part, b: Part, *, sides: Sequence[int], progress: Progress) -> Part:
    return _stacked([asdict(shared_information(a[f"units_{side}"], b[f"units_{side}"])) for side in sides])


def reduced(data: Part, *, method: Method, d: int, seed: int, progress: Progress) -> Part:
    X, start, extras = data["features"], time.perf_counter(), {}
    if method == "pca":
        features = principal_axes(X, d).project(X)
    elif method == "som":
        features = som_features(X, d, seed=seed, progress=progress)
    else:
        features, network = afn_features(X, d, seed=seed, progress=progress)
        extras = {"losses": network.losses, "converged": network.converged}
    return {"features": features, "seconds": time.perf_counter() - start, **extras}


def score(data: Part, labelling: Part, *, overlapping: bool, seed: int, progress: Progress) -> Part:
    classes = labelling["starts"], labelling["members"]
    return asdict(score_classes(data["features"], *classes, overlapping=overlapping, seed=seed, progress=progress))


def _stacked(rows: Sequence[Part]) -> Part:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
