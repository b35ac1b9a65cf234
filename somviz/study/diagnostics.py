"""What a user should know about a descriptor before trusting its maps."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from somviz.compute.scaling import ColumnProfile, default_scaling, profile_columns
from somviz.model import Collection, Descriptor, Scaling

DOMINANT_SHARE = 0.8
NAMES_SHOWN = 6


@dataclass(frozen=True)
class Survey:
    missing: int
    mean: float | None
    varying_columns: int
    default_scaling: Scaling
    warnings: tuple[str, ...]
    unscaled_warning: str | None
    """Applies if the user fixes a scaling that keeps the columns' sizes."""


def survey(descriptor: Descriptor) -> Survey:
    profile = profile_columns(descriptor.values)
    present = len(descriptor.values) - profile.missing
    return Survey(
        missing=int(profile.missing.sum()),
        mean=float(np.nansum(profile.mean * (present / present.sum()))) if present.any() else None,
        varying_columns=int((~profile.constant).sum()),
        default_scaling=descriptor.scaling or cast(Scaling, default_scaling(descriptor.values, profile)),
        warnings=tuple(_warnings(descriptor, profile)),
        unscaled_warning=None if descriptor.scaling else _dominance(descriptor, profile),
    )


def _warnings(descriptor: Descriptor, profile: ColumnProfile) -> Iterator[str]:
    if profile.constant.all():
        yield "All its rows are the same, so there is nothing to map."
        return
    if descriptor.scaling:  # made by somviz, so the user has nothing to mend in it
        return
    if missing := profile.missing.sum():
        columns = _named(descriptor, profile.missing > 0)
        yield f"Missing values take their column’s mean: {missing:,} in {columns}."
    if profile.constant.any():
        yield f"Constant columns contribute nothing: {_named(descriptor, profile.constant)}."
    if repeats := _repeated_rows(descriptor.values):
        yield f"Rows that repeat an earlier one, and are kept: {repeats:,}."


def _dominance(descriptor: Descriptor, profile: ColumnProfile) -> str | None:
    spread = np.where(profile.constant, 0, profile.spread)
    if np.count_nonzero(spread) < 2 or (share := 1 / np.sum((spread / spread.max()) ** 2)) <= DOMINANT_SHARE:
        return None
    column = descriptor.columns[spread.argmax()]
    return f"“{column}” holds {share:.0%} of the variance. Standardise the columns, or it drowns out the rest."


def _named(descriptor: Descriptor, which: NDArray[np.bool_]) -> str:
    indices = np.flatnonzero(which)
    names = ", ".join(f"“{descriptor.columns[index]}”" for index in indices[:NAMES_SHOWN])
    return names + (f" and {len(indices) - NAMES_SHOWN:,} more" if len(indices) > NAMES_SHOWN else "")


def _repeated_rows(values: NDArray[np.floating]) -> int:
    # 64-bit hashes stand in for the rows, where sorting them would copy the whole matrix.
    return len(values) - len({hash(row.tobytes()) for row in values})


def describe(collection: Collection) -> dict[str, Any]:
    """What was read, before any scaling or filling. `classes` are those of the first labelling."""
    surveys = {descriptor: survey(descriptor) for descriptor in collection.descriptors}
    labellings = {
        labelling.name: dict(zip(labelling.classes, labelling.sizes.tolist(), strict=True))
        for labelling in collection.labellings
    }
    return {
        "objects": len(collection.ids),
        "descriptors": {
            descriptor.name: {"columns": len(descriptor.columns), "missing": found.missing, "mean": found.mean}
            for descriptor, found in surveys.items()
        },
        "pictures": int((collection.pictures.rows >= 0).sum()) if collection.pictures else 0,
        "classes": next(iter(labellings.values()), {}),
        "labellings": list(labellings),
        "notes": [
            *collection.notes,
            *(f"{descriptor.name}: {text}" for descriptor, found in surveys.items() for text in found.warnings),
        ],
    }
