"""What the tasks about classification and dimensions compute. Each that votes is given the `voters`."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somviz.compute.folds import score_held_out
from somviz.compute.fractal import correlation_curve
from somviz.compute.knn import Score, score_classes
from somviz.compute.parallel import Progress
from somviz.compute.ranking import interval, join, p_value
from somviz.compute.reducers import fit_reducer
from somviz.compute.scaling import fit_scaler
from somviz.compute.selection import select_for_classes
from somviz.model import Scaling
from somviz.study.storage.arrays import Arrays

Matrix = NDArray[np.floating]


def voters(
    labelling: Arrays, groups: Arrays | None = None, *, overlapping: bool, k: int, seed: int, **_: Any
) -> Arrays:
    """Who votes and how, as the arguments that every scoring function takes."""
    classes = {"starts": labelling["starts"], "members": labelling["members"], "overlapping": overlapping}
    return classes | {"groups": groups["codes"] if groups else None, "k": k, "seed": seed}


def sample_voters(everyone: Arrays, sample: Arrays, **_: Any) -> Arrays:
    """The same classes, even those that the sample misses, among its objects."""
    objects, groups = sample["objects"], everyone["groups"]
    inside = np.isin(everyone["members"], objects)
    starts = np.append(0, np.cumsum(inside))[everyone["starts"]]
    members = np.searchsorted(objects, everyone["members"][inside])
    return {**everyone, "starts": starts, "members": members, "groups": None if groups is None else groups[objects]}


def score(data: Arrays, voters: Arrays, *, progress: Progress) -> Arrays:
    return asdict(score_classes(data["features"], **voters, progress=progress))


def pair_score(a: Arrays, b: Arrays, voters: Arrays, *, progress: Progress) -> Arrays:
    return score({"features": join(a["features"], b["features"])}, voters, progress=progress)


def held_out_score(
    descriptor: Arrays, voters: Arrays, *, scaling: Scaling, reducer: dict[str, Any] | None, progress: Progress
) -> Arrays:
    """The scaling, too, sees only the training folds. With no reducer, all columns are scored."""

    def fit(training: Matrix, progress: Progress) -> Callable[[Matrix], Matrix]:
        scaler = fit_scaler(training, scaling)
        scaled = scaler.apply(training)
        if not scaled.shape[1]:
            return lambda values: np.zeros((len(values), 1))
        if not reducer:
            return scaler.apply
        # A column may vary only outside these folds.
        fitted = fit_reducer(scaled, **reducer | {"d": min(reducer["d"], scaled.shape[1])}, progress=progress)
        return lambda values: fitted.transform(scaler.apply(values))

    return asdict(score_held_out(descriptor["values"], fit=fit, **voters, progress=progress))


def point(scored: Arrays, full: Arrays, *, progress: Progress) -> Arrays:
    """What a curve shows of a score: the per-object values are needed only to compare it with all columns."""
    reached, target = Score(**scored), Score(**full)
    low, high = interval(reached)
    return {
        **{name: scored[name] for name in ("score", "recall", "chance")},
        "low": low,
        "high": high,
        "scored": len(reached.objects),
        "all_columns": target.score,
        "p": p_value(reached, target),
    }


def reduced(data: Arrays, *, progress: Progress, **reducer: Any) -> Arrays:
    start = time.perf_counter()
    fitted = fit_reducer(data["features"], **reducer, progress=progress)
    seconds = time.perf_counter() - start
    return {"features": fitted.features, "seconds": seconds, "losses": fitted.losses, "converged": fitted.converged}


def selection(data: Arrays, voters: Arrays, *, most: int, progress: Progress) -> Arrays:
    """Its `columns` count the descriptor's constant ones too."""
    start = time.perf_counter()
    found = select_for_classes(data["features"], **voters, max_features=most, progress=progress)
    columns = np.where(found.columns < 0, -1, data["kept"][found.columns])
    return asdict(found) | {"columns": columns, "seconds": time.perf_counter() - start}


def fractal(data: Arrays, *, seed: int, progress: Progress) -> Arrays:
    return asdict(correlation_curve(data["features"], seed=seed))
