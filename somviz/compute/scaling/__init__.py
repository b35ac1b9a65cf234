"""From values as they were read to values fit for Euclidean distance."""

from somviz.compute.scaling.default import candidate_scalings, default_scaling
from somviz.compute.scaling.profile import ColumnProfile, profile_columns, rounding
from somviz.compute.scaling.scaler import STAGES, Scaler, fit_scaler

__all__ = [
    "STAGES",
    "ColumnProfile",
    "Scaler",
    "candidate_scalings",
    "default_scaling",
    "fit_scaler",
    "profile_columns",
    "rounding",
]
