"""The scaling under which a descriptor predicts the target best."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from somviz.compute.knn.points import Floats
from somviz.compute.knn.scores import Score
from somviz.compute.knn.target import Target, take_rows
from somviz.compute.matrices import Matrix, SparseMatrix
from somviz.compute.parallel import Progress, quiet
from somviz.compute.scaling import ColumnProfile, candidate_scalings, fit_scaler, profile_columns
from somviz.compute.supervised.nested import Choosers, Trial, first_as_good, score_choices

TIED = 0.5  # standard errors


@dataclass(frozen=True, eq=False)
class ScalingChoice:
    candidates: list[str]
    scores: Floats
    """Of each candidate, on the objects that chose. NaN if they were too few."""
    chosen: int
    held_out: NDArray[np.int8]
    """For each object, the candidate that was chosen without it and its group."""
    chosen_on: int


def choose_scaling(
    values: Matrix, target: Target, first: str, progress: Progress = quiet, *, weights: Floats | None = None
) -> ScalingChoice:
    """Tries the scalings that suit the values, and takes the plainest that ties with the best.

    `first` counts as the plainest. `weights` are those of `fit_scaler`.
    """
    choosers = Choosers(target, values)
    sample = values[choosers.rows]
    profile = profile_columns(sample)
    candidates = candidate_scalings(first, profile)
    if isinstance(values, SparseMatrix):  # their quantiles would take more memory than all the values
        candidates = [name for name in candidates if name != "rank"]

    def scaled(name: str) -> Matrix:
        return fit_scaler(sample, name, profile, weights).apply(sample)

    distances = choosers.distances([partial(scaled, name) for name in candidates], [0.0] * len(candidates))

    def choose(trial: Trial) -> tuple[int, list[float]]:
        merits = [trial.merit(distances, only) for only in np.eye(len(candidates))]
        return first_as_good(merits, TIED), [merit.score for merit in merits]

    choices, scores = zip(*choosers.choose(choose, (0, [np.nan] * len(candidates)), progress), strict=True)
    held_out = np.array(choices, np.int8)[choosers.choice_of]
    return ScalingChoice(candidates, np.array(scores[-1]), choices[-1], held_out, len(sample))


def score_scaled(
    values: Matrix,
    target: Target,
    candidates: Sequence[str],
    held_out: NDArray[np.integer],
    progress: Progress = quiet,
    *,
    weights: Floats | None = None,
    profile: ColumnProfile | None = None,
) -> Score:
    """Scores each object by the exact vote under the scaling `candidates[held_out[object]]`."""
    profile = profile or profile_columns(values)

    def features(candidate: int) -> Matrix:
        return fit_scaler(values, candidates[candidate], profile, weights).apply(take_rows(values, target.voters))

    return score_choices(target, held_out, features, progress)
