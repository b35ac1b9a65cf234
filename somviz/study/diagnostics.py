"""What a user should know about a descriptor before trusting its maps."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from somviz.compute.matrices import row_hashes
from somviz.compute.scaling import ColumnProfile, default_scaling, profile_columns
from somviz.model import Collection, Descriptor, Scaling

DOMINANT_SHARE = 0.8
NAMES_SHOWN = 6


@dataclass(frozen=True)
class Survey:
    """A descriptor's gaps, mean and default scaling, and the warnings on its columns."""

    missing: int
    mean: float | None
    varying_columns: int
    default_scaling: Scaling
    warnings: tuple[str, ...]
    unscaled_warning: str | None
    """Applies if the user fixes a scaling that keeps the columns' sizes."""
    profile: ColumnProfile


def survey(descriptor: Descriptor) -> Survey:
    """Returns what one pass over a descriptor's columns shows."""
    profile = profile_columns(descriptor.values)
    present = len(descriptor.values) - profile.missing
    return Survey(
        missing=int(profile.missing.sum()),
        mean=float(np.nansum(profile.mean * (present / present.sum()))) if present.any() else None,
        varying_columns=int((~profile.constant).sum()),
        default_scaling=descriptor.scaling or cast(Scaling, default_scaling(descriptor.values, profile)),
        warnings=tuple(_warnings(descriptor, profile)),
        unscaled_warning=None if descriptor.scaling else _dominance(descriptor, profile),
        profile=profile,
    )


def _warnings(descriptor: Descriptor, profile: ColumnProfile) -> Iterator[str]:
    if profile.constant.all():
        yield "All its rows are the same, so there is nothing to map."
        return
    if descriptor.scaling:  # made by somviz, so the user has nothing to mend in it
        return
    if missing := profile.missing.sum():
        columns = _named(descriptor, profile.missing > 0)
        yield f"Missing values: {missing:,} in {columns}. Maps pass over them, and scores take the column’s mean."
    if profile.constant.any():
        yield f"Constant columns contribute nothing: {_named(descriptor, profile.constant)}."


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


def describe(collection: Collection) -> dict[str, Any]:
    """Returns what was read, before any scaling or filling, with every note.

    `classes` are those of the first labelling. The other labellings are shown as annotations are, and listed with them.
    """
    surveys = {descriptor: survey(descriptor) for descriptor in collection.descriptors}
    labellings = {
        labelling.name: dict(zip(labelling.classes, labelling.sizes.tolist(), strict=True))
        for labelling in collection.labellings
    }
    target, groups = next(iter(collection.labellings), None), collection.groups
    warnings = [note for note in collection.notes if note not in collection.details]
    warnings += [f"{descriptor.name}: {text}" for descriptor, found in surveys.items() for text in found.warnings]
    repeats = [
        f"{descriptor.name}: Rows that repeat an earlier one, and are kept: {count:,}."
        for descriptor in collection.descriptors
        if not descriptor.scaling and (count := len(descriptor.values) - len(set(row_hashes(descriptor.values))))
    ]
    return {
        "objects": len(collection.ids),
        "descriptors": {
            descriptor.name: {"columns": len(descriptor.columns), "missing": found.missing, "mean": found.mean}
            for descriptor, found in surveys.items()
        },
        "pictures": int((collection.pictures.rows >= 0).sum()) if collection.pictures else 0,
        "classes": next(iter(labellings.values()), {}),
        "labellings": list(labellings),
        "target": target and ("classes" if target.quantity is None else "quantity"),
        "group": groups.name if groups and not (target and target.name in groups.unfit) else None,
        "annotations": [*(annotation.name for annotation in collection.annotations), *list(labellings)[1:]],
        "warnings": warnings,
        "notes": [*warnings, *collection.details, *repeats],
    }
