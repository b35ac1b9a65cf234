"""Chooses each descriptor's scaling, and scales it for the analyses that follow. Scaled values are never saved."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from somviz.compute.knn import prepare_target
from somviz.compute.parallel import Progress, quiet
from somviz.compute.scaling import ColumnProfile, Scaler, fit_scaler
from somviz.compute.scaling.gaps import gaps_in
from somviz.compute.supervised.scalings import choose_scaling
from somviz.model import Scaling
from somviz.study.analyses.base import AnalysisSpec, Plan, table
from somviz.study.analyses.voters import SAMPLE_VOTERS, VOTERS, WITH_COPIES, voters_task
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import Output, Results, require
from somviz.study.storage.arrays import Arrays

CHOICES = Output[str]("scaling_choices")
BY_USER, BY_TARGET, BY_VALUES = "user", "target", "values"


def fitted_scaler(descriptor: Arrays, scaling: Scaling) -> Scaler:
    """Fits a scaling to a stored descriptor."""
    return fit_scaler(descriptor["values"], scaling, **known_of(descriptor))


def known_of(descriptor: Arrays) -> dict[str, Any]:
    """Returns what a stored descriptor holds for `fit_scaler`. Only one of format 1 has no profile."""
    profile = ColumnProfile.unpacked(descriptor["profile"]) if "profile" in descriptor else None
    return {"profile": profile, "weights": descriptor.get("weights")}


def _choose(descriptor: Arrays, voters: Arrays, *, first: Scaling, progress: Progress) -> Arrays:
    values, target = descriptor["values"], prepare_target(len(descriptor["values"]), **voters)
    choice = choose_scaling(values, target, first, progress, weights=descriptor.get("weights"))
    return asdict(choice) | {"candidates": np.array(choice.candidates), "scaling": choice.candidates[choice.chosen]}


def _scale(descriptor: Arrays, *, scaling: Scaling, progress: Progress) -> Arrays:
    scaler = fitted_scaler(descriptor, scaling)
    gaps = gaps_in(scaler, descriptor["values"]) if scaler.profile.missing.any() else None
    return {"features": scaler.apply(descriptor["values"]), "kept": scaler.kept, "gaps": gaps}


CHOOSE = Step("scaling_choice", 1, _choose)
SCALE = Step("scaled", 2, _scale)


def _plan(plan: Plan) -> None:
    for name, stored in plan.manifest.studied.items():
        if not plan.manifest.fixed_scaling(stored) and (voters := voters_task(plan, name)):
            options = {"first": stored.default_scaling}
            plan.add(CHOICES, name, Task(CHOOSE, (stored.part, voters), options, f"{name}: choosing a scaling", 0.5))
    plan.results_of(list(plan[CHOICES].values()), "scaling")


def planned_scaling(plan: Plan, descriptor: str) -> Scaling:
    """Returns the scaling that a descriptor's tasks use. Until it is chosen, the plan has the default for now.

    Tasks hold its name and not the choice, so another target that chooses the same retrains no map.
    """
    stored, choice = plan.manifest.studied[descriptor], plan[CHOICES].get(descriptor)
    if choice and not plan.awaited:
        return plan.parts.load(choice.key, "scaling")["scaling"]
    return plan.manifest.fixed_scaling(stored) or stored.default_scaling


def scaled_task(plan: Plan, descriptor: str) -> Task:
    """Returns the task that gives a descriptor's scaled `features`, the columns `kept` for them, and their `gaps`."""
    return Task(SCALE, (plan.manifest.studied[descriptor].part,), {"scaling": planned_scaling(plan, descriptor)})


def scaling_of(results: Results, descriptor: str) -> Scaling:
    """Returns the scaling that a descriptor's maps were trained in."""
    require(descriptor, results.descriptors, "descriptor")
    if descriptor in results.finished(CHOICES):
        return results.part(CHOICES, descriptor, "descriptor", "scaling")["scaling"]
    stored = results.manifest.studied[descriptor]
    return results.manifest.fixed_scaling(stored) or stored.default_scaling


def scaled(results: Results, descriptor: str) -> Arrays:
    """Returns the `features` that the maps were trained on, and which columns were `kept` for them."""
    return _scale(results.values(descriptor), scaling=scaling_of(results, descriptor), progress=quiet)


def scaler_of(results: Results, descriptor: str) -> Scaler:
    """Returns the scaler that takes new rows to the maps' space."""
    return fitted_scaler(results.values(descriptor), scaling_of(results, descriptor))


@table("scalings", "The scalings tried on each descriptor, and the one chosen", stored=False)
def scalings(results: Results) -> pd.DataFrame:
    """Returns each scaling that was tried, with its score on the objects that chose.

    `chosen_by` is the `target`, the `values` if there is none, or the `user`. Only the target tries several.
    """
    choices, rows = dict(results.parts(CHOICES, "candidates", "scores")), []
    for name, stored in results.manifest.studied.items():
        if choice := choices.get(name):
            tried = zip(choice["candidates"].tolist(), choice["scores"], strict=True)
            rows += [(name, one, score, one == choice["scaling"], BY_TARGET) for one, score in tried]
        elif name not in results.planned(CHOICES):
            by = BY_USER if results.manifest.fixed_scaling(stored) else BY_VALUES
            rows.append((name, scaling_of(results, name), np.nan, True, by))
    return pd.DataFrame(rows, columns=["descriptor", "scaling", "score", "chosen", "chosen_by"])


ANALYSIS = AnalysisSpec("scaling", 2, _plan, (VOTERS, SAMPLE_VOTERS, WITH_COPIES, CHOOSE, SCALE), (scalings,))
