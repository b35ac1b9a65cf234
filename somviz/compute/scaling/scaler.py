"""The scalings. Each is a map of single values, then a shift and a divisor per column, then a factor per row."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from somviz.compute.parallel import kernel
from somviz.compute.sampling import seeded_rows
from somviz.compute.scaling.profile import ColumnProfile, Floats, map_chunks, profile_columns

FITTING_ROWS = 4_096  # that quantiles are taken from
KNOTS = 129  # quantiles of a column, between which its ranks are interpolated
FENCE = 3  # a value is wild if it lies further outside the middle 80% of its column than this many times their range


class Stages(NamedTuple):
    values: Literal["clip", "root", "rank"] | None = None
    centred: bool = False
    standardised: bool = False
    unit_rows: bool = False


STAGES = {
    "clipped": Stages("clip"),
    "robust": Stages("clip", centred=True, standardised=True),
    "none": Stages(),
    "standard": Stages(centred=True, standardised=True),
    "unit": Stages(unit_rows=True),
    "centred": Stages(centred=True, unit_rows=True),
    "hellinger": Stages("root", unit_rows=True),
    "centred-hellinger": Stages("root", centred=True, unit_rows=True),
    "rank": Stages("rank"),
}
"""By name, in the order of preference among those that tie."""


@dataclass(frozen=True, eq=False)
class Scaler:
    """A scaling with the statistics that it was fitted to, so that new objects can be given the same.

    All but the profile have an entry for each kept column.
    """

    scaling: str
    profile: ColumnProfile
    kept: NDArray[np.int64]
    knots: Floats
    """A row per column: its two fences if values are clipped, its quantiles if they are ranked, or else nothing."""
    mean: Floats
    """Of the mapped values, as is `spread`. A missing value takes it."""
    spread: Floats

    @property
    def stages(self) -> Stages:
        return STAGES[self.scaling]

    def apply(self, values: NDArray[np.floating]) -> NDArray[np.floating]:
        """Drops the constant columns, gives each missing value its column's mean, and scales.

        The arithmetic is in float64. The result is float32 only if `values` is: the vote allows for
        rounding by dtype, so distances that tie in `values` still tie.
        """
        if values.ndim != 2 or values.shape[1] != len(self.profile.mean):
            raise ValueError(f"Expected a table of {len(self.profile.mean)} columns, not one of shape {values.shape}.")
        is_whole = len(self.kept) == values.shape[1] and values.flags.c_contiguous and values.dtype in ("f4", "f8")
        if self.scaling == "none" and is_whole and not np.isnan(values.max(initial=0)):
            return values
        scaled = np.empty((len(values), len(self.kept)), np.float32 if values.dtype == np.float32 else np.float64)

        def scale(rows: slice) -> None:
            block = self.map_values(values[rows])
            np.copyto(block, self.mean, where=np.isnan(block))
            if self.stages.centred:
                block -= self.mean
            if self.stages.standardised:
                block /= self.spread
            scaled[rows] = _unit_rows(block) if self.stages.unit_rows else block

        map_chunks(scale, values)
        return scaled

    def map_values(self, values: NDArray[np.floating]) -> Floats:
        """Returns a copy of the kept columns after the first stage. NaN stays so."""
        block = np.array(values if len(self.kept) == values.shape[1] else values[:, self.kept], np.float64, order="C")
        if self.stages.values == "clip":
            np.clip(block, self.knots[:, 0], self.knots[:, 1], out=block)
        elif self.stages.values == "root":
            np.copysign(np.sqrt(np.abs(block)), block, out=block)
        elif self.stages.values == "rank":
            _rank(block, self.knots)
        return block


def fit_scaler(values: NDArray[np.floating], scaling: str, profile: ColumnProfile | None = None) -> Scaler:
    """Fits one of `STAGES` to a table in which NaN marks a missing value. `profile` is its own, if that is at hand."""
    if scaling not in STAGES:
        raise ValueError(f"There is no scaling {scaling!r}. Choose from {', '.join(STAGES)}.")
    profile = profile or profile_columns(values)
    kept = np.flatnonzero(~profile.constant)
    scaler = Scaler(scaling, profile, kept, np.empty((len(kept), 0)), profile.mean[kept], profile.spread[kept])
    if not scaler.stages.values or not len(kept):
        return replace(scaler, knots=np.zeros((0, 2))) if scaler.stages.values else scaler
    sample = fitting_rows(values)
    if scaler.stages.values != "root":
        knots = fences(sample) if scaler.stages.values == "clip" else quantiles(sample, np.linspace(0, 1, KNOTS))
        scaler = replace(scaler, knots=knots[kept])
    mapped = profile_columns(scaler.map_values(sample))
    # A column may vary only outside the sample.
    return replace(scaler, mean=mapped.mean, spread=np.where(mapped.constant, scaler.spread, mapped.spread))


def fitting_rows(values: NDArray[np.floating]) -> NDArray[np.floating]:
    return values[seeded_rows(len(values), FITTING_ROWS, 0)]


def quantiles(values: NDArray[np.floating], shares: Floats) -> Floats:
    """Returns a row per column: the values that it has nearest to these quantiles, or zeros if it has none."""
    rising = np.sort(np.ascontiguousarray(values.T))
    last = np.maximum(np.count_nonzero(~np.isnan(rising), axis=1) - 1, 0)
    return np.nan_to_num(np.take_along_axis(rising, np.rint(last[:, None] * shares).astype(np.int64), 1)).astype(float)


def fences(values: NDArray[np.floating]) -> Floats:
    """Returns a row per column: the bounds beyond which a value is wild. A nearly constant column has none."""
    low, high = quantiles(values, np.array([0.1, 0.9])).T
    with np.errstate(over="ignore"):
        reach = np.where(high > low, FENCE * (high - low), np.inf)
        return np.column_stack([low - reach, high + reach])


def _unit_rows(block: Floats) -> Floats:
    """Returns x / ‖x‖ for each row, and a row of zeros as it is."""
    largest = np.abs(block).max(axis=1, keepdims=True, initial=0)
    block /= np.where(largest > 0, largest, 1)  # so that no square overflows, and only a zero row is below 1
    block /= np.maximum(np.sqrt(np.einsum("ij,ij->i", block, block)), 1)[:, None]
    return block


@kernel
def _rank(block: Floats, knots: Floats) -> None:
    """Replaces each value by its place among its column's knots, from 0 to 1. Equal knots share their mean place."""
    last = knots.shape[1] - 1
    for column in range(block.shape[1]):
        own = knots[column]
        for row in range(len(block)):
            value = block[row, column]
            if np.isnan(value):
                continue
            value, below, step = min(max(value, own[0]), own[last]), 0, last // 2
            while step:  # to the last knot that is not above the value, but short of the end
                below += step * (own[below + step] <= value)
                step //= 2
            if value == own[below] or value == own[last]:
                end = last if value == own[last] else below
                block[row, column] = (np.searchsorted(own, value) + end) / (2 * last)
            else:
                block[row, column] = (below + (value - own[below]) / (own[below + 1] - own[below])) / last
