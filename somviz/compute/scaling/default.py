"""The scaling that a table's values suggest, and the others that are worth a trial."""

import numpy as np

from somviz.compute.matrices import Matrix
from somviz.compute.scaling.profile import ColumnProfile, Floats, profile_columns
from somviz.compute.scaling.scaler import STAGES, fences, fitting_rows

SPARSE_SHARE = 0.8
SIMILAR = 3  # spreads within this factor are alike
MANY_COLUMNS = 16
WIDE = 32  # columns, from which few tables are of separate measurements


def default_scaling(values: Matrix, profile: ColumnProfile) -> str:
    """Returns the scaling for a table when no labels can choose.

    Columns that share one unit keep their relative sizes, and others are standardised. Wild values that would
    drown the rest are clipped first. Mostly-zero data gets unit rows, since standardising would blow up its rarest
    columns.
    """
    if profile.zero_share > SPARSE_SHARE:
        return "unit"
    if profile.constant.all():
        return "none"
    sample = np.asarray(fitting_rows(values))[:, ~profile.constant]
    tame, whole = profile_columns(np.clip(sample, *fences(sample).T)), profile_columns(sample)
    if tame.constant.all():
        return "standard"
    size = tame.spread.max()
    with np.errstate(over="ignore"):
        swamped = np.sum((whole.spread / size) ** 2) > 2 * np.sum((tame.spread / size) ** 2)
    spreads, floors = tame.spread[~tame.constant] / size, tame.low[~tame.constant]
    offsets = np.abs(tame.mean[~tame.constant]) / tame.spread[~tame.constant]
    if _are_counts(spreads, floors) or _are_alike(spreads) or _are_components(spreads, offsets):
        return "clipped" if swamped else "none"
    return "robust" if (whole.spread > 1.5 * tame.spread).any() else "standard"


def candidate_scalings(first: str, profile: ColumnProfile) -> list[str]:
    """Returns the scalings to try on a table: `first`, and then the others that suit it, plainest first."""
    varying = ~profile.constant

    def suits(name: str) -> bool:
        stages = STAGES[name]
        if varying.sum() == 1:  # there is nothing to weigh, and a row has no direction
            return False
        if stages.values == "clip":  # or else it would only repeat another
            return STAGES[first].values == "clip"
        return stages.values != "root" or bool((profile.low[varying] >= 0).all())

    return [first, *(name for name in STAGES if name != first and suits(name))]


def _are_alike(spreads: Floats) -> bool:
    """Tells whether the spreads are of one size. A wide table, such as an embedding, may have a few that are not."""
    if len(spreads) < WIDE:
        return bool(spreads.max() <= SIMILAR * spreads.min())
    low, high = np.quantile(spreads, [0.1, 0.9])
    return bool(high <= SIMILAR**2 * low) and not _one_dominates(spreads)


def _are_counts(spreads: Floats, floors: Floats) -> bool:
    """Tells whether many columns rise from one floor, as pixels, counts and histograms do."""
    shared = np.unique(floors, return_counts=True)[1].max() / len(floors)
    return len(spreads) >= MANY_COLUMNS and shared >= 0.9 and not _one_dominates(spreads)


def _are_components(spreads: Floats, offsets: Floats) -> bool:
    """Tells whether the columns are centred and their spreads fall steadily, as principal components' do."""
    if len(spreads) < 2 or np.median(offsets) > 0.2:
        return False
    falling = spreads[1:] <= 1.1 * spreads[:-1]
    return bool(falling.mean() >= 0.9 and spreads.argmax() <= 1 and spreads[0] <= 30 * spreads[1])


def _one_dominates(spreads: Floats) -> bool:
    return bool(2 * spreads.max() ** 2 > np.sum(spreads**2))
