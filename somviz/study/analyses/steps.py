"""What the tasks about maps compute. A step's name is part of its key, so one that changes meaning is renamed."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np

from somviz.compute.fields import class_entropies, default_radius
from somviz.compute.information import shared_information
from somviz.compute.parallel import Progress, stage
from somviz.compute.scaling import fit_scaler
from somviz.compute.som.tree import train_tree
from somviz.compute.spatial import spatial_mutual_information
from somviz.model import Scaling
from somviz.study.storage.arrays import Arrays


def scaled(descriptor: Arrays, *, scaling: Scaling, progress: Progress) -> Arrays:
    scaler = fit_scaler(descriptor["values"], scaling)
    return {"features": scaler.apply(descriptor["values"]), "kept": np.flatnonzero(~scaler.profile.constant)}


def maps(data: Arrays, *, sides: Sequence[int], seed: int, progress: Progress) -> Arrays:
    trained = train_tree(data["features"], tuple(sides), seed=seed, progress=progress)
    return {
        "quantisation_error": [trained[side].quantisation_error for side in sides],
        "topographic_error": [trained[side].topographic_error for side in sides],
        "kept": data["kept"],
        **{f"codebook_{side}": trained[side].codebook for side in sides},
        **{f"units_{side}": trained[side].units for side in sides},
    }


def entropies(
    trained: Arrays, labelling: Arrays | None = None, *, sides: Sequence[int], seed: int, progress: Progress
) -> Arrays:
    """A row per side; a column for the whole collection, then one per class."""
    objects = len(trained[f"units_{sides[0]}"])
    groups: list[tuple[np.ndarray, np.ndarray]] = [
        (np.array([0, objects]), np.arange(objects, dtype=np.min_scalar_type(objects)))
    ]
    groups += [(labelling["starts"], labelling["members"])] if labelling else []

    def row(side: int, progress: Progress) -> Arrays:
        measure = partial(class_entropies, trained[f"units_{side}"], side, radius=default_radius(side), seed=seed)
        found = [asdict(measure(starts, members, progress=progress)) for starts, members in groups]
        return {name: np.concatenate([one[name] for one in found]) for name in found[0]}

    return _stacked([row(side, stage(progress, n / len(sides), (n + 1) / len(sides))) for n, side in enumerate(sides)])


def information(a: Arrays, b: Arrays, *, sides: Sequence[int], seed: int, progress: Progress) -> Arrays:
    def shared(side: int) -> Arrays:
        units = a[f"units_{side}"], b[f"units_{side}"]
        bits = spatial_mutual_information(*units, side, seed=seed)
        return asdict(shared_information(*units)) | {"spatial_bits": bits}

    return _stacked([shared(side) for side in sides])


def _stacked(rows: Sequence[Arrays]) -> Arrays:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
