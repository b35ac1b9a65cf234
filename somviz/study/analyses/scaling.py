"""Scales each descriptor for the analyses that follow. Scaled values are never saved."""

import numpy as np

from somviz.compute.parallel import Progress, quiet
from somviz.compute.scaling import Scaler, fit_scaler
from somviz.model import Scaling
from somviz.study.analyses.base import AnalysisSpec, Plan
from somviz.study.execution.tasks import Step, Task
from somviz.study.results import Results
from somviz.study.storage.arrays import Arrays


def _scale(descriptor: Arrays, *, scaling: Scaling, progress: Progress) -> Arrays:
    scaler = fit_scaler(descriptor["values"], scaling)
    return {"features": scaler.apply(descriptor["values"]), "kept": np.flatnonzero(~scaler.profile.constant)}


SCALE = Step("scaled", 1, _scale)


def scaled_task(plan: Plan, descriptor: str) -> Task:
    """Returns the task that gives a descriptor's scaled `features`, and which columns were `kept` for them."""
    stored = plan.manifest.studied[descriptor]
    return Task(SCALE, (stored.part,), {"scaling": plan.manifest.scaling(stored)})


def scaled(results: Results, descriptor: str) -> Arrays:
    """Returns the `features` that the maps were trained on, and which columns were `kept` for them."""
    return _scale(results.values(descriptor), scaling=_scaling(results, descriptor), progress=quiet)


def scaler_of(results: Results, descriptor: str) -> Scaler:
    """Returns the scaler that takes new rows to the maps' space."""
    return fit_scaler(results.values(descriptor)["values"], _scaling(results, descriptor))


def _scaling(results: Results, descriptor: str) -> Scaling:
    return results.manifest.scaling(results.manifest.studied[descriptor])


ANALYSIS = AnalysisSpec("scaling", 1, lambda plan: None, (SCALE,))
