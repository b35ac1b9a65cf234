"""Compare feature sets of the same objects on self-organizing maps."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line starts without numba, pandas or scikit-learn.
_HOMES = {
    "Analysis": "api",
    "Autoencoder": "compute.afn.estimator",
    "InputError": "model",
    "SOM": "compute.som.estimators",
    "Settings": "settings",
    "SplitSOM": "compute.som.estimators",
    "TreeSOM": "compute.som.estimators",
    "analyze": "api",
    "convolve": "compute.fields",
    "entropy": "compute.fields",
    "fractal_dimension": "compute.fractal",
    "knn_accuracy": "compute.knn",
    "open_study": "api",
    "relative_entropy": "compute.fields",
    "relative_mutual_information": "compute.information",
    "select_features": "compute.selection",
    "spatial_mutual_information": "compute.spatial",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("somviz")
    if name not in _HOMES:
        raise AttributeError(f"module 'somviz' has no attribute {name!r}")
    return getattr(import_module(f"somviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
