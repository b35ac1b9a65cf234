"""The scalings. Each is a map of single values, then a shift and a divisor per column, then a factor per row."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from somviz.compute.matrices import Matrix, SparseMatrix, squared_lengths, with_values
from somviz.compute.parallel import kernel
from somviz.compute.sampling import seeded_rows
from somviz.compute.scaling.profile import ColumnProfile, Floats, map_chunks, profile_columns

M = TypeVar("M", bound=Matrix)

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
    """Of the mapped values. A missing value takes it."""
    spread: Floats
    """What standardising divides the mapped values by."""

    @property
    def stages(self) -> Stages:
        return STAGES[self.scaling]

    def apply(self, values: M) -> M:
        """Drops the constant columns, gives each missing value its column's mean, and scales.

        The arithmetic is in float64. The result is float32 only if `values` is: the vote allows for
        rounding by dtype, so distances that tie in `values` still tie.
        """
        if values.ndim != 2 or values.shape[1] != len(self.profile.mean):
            raise ValueError(f"Expected a table of {len(self.profile.mean)} columns, not one of shape {values.shape}.")
        return cast(M, self._sparse(values) if isinstance(values, SparseMatrix) else self._dense(values))

    def _dense(self, values: NDArray[np.floating]) -> NDArray[np.floating]:
        is_whole = len(self.kept) == values.shape[1] and values.flags.c_contiguous and values.dtype in ("f4", "f8")
        if self.scaling == "none" and is_whole and not np.isnan(values.max(initial=0)):
            return values
        scaled = np.empty((len(values), len(self.kept)), np.float32 if values.dtype == np.float32 else np.float64)

        def scale(rows: slice) -> None:
            block = self.map_values(values[rows])
            if np.isnan(values[rows].max()):
                np.copyto(block, self.mean, where=np.isnan(block))
            if self.stages.centred:
                block -= self.mean
            if self.stages.standardised:
                block /= self.spread
            scaled[rows] = _unit_rows(block) if self.stages.unit_rows else block

        map_chunks(scale, values)
        return scaled

    def _sparse(self, values: SparseMatrix) -> SparseMatrix:
        """Scales the stored values. What would fill the zeros goes into the shift."""
        mapped = self.map_values(values)
        cells, columns, shift = mapped.stored.data, mapped.stored.indices, mapped.shift
        cells[np.isnan(cells)] = (self.mean + shift)[columns[np.isnan(cells)]]
        if self.stages.centred:
            shift = shift + self.mean
        if self.stages.standardised:
            cells /= self.spread[columns]
            shift = shift / self.spread
        scaled = replace(mapped, shift=shift)
        if not self.stages.unit_rows:
            return scaled.scaled(1, values.dtype)
        scaled = scaled.scaled(1 / scaled.largest)  # so that no square overflows
        lengths = np.sqrt(squared_lengths(scaled))
        return scaled.scaled(1 / np.where(lengths > 0, lengths, 1), values.dtype)

    def map_values(self, values: Matrix) -> Any:
        """Returns a copy of the kept columns after the first stage, in float64 and in the same form. NaN stays so."""
        kept, columns = values if len(self.kept) == values.shape[1] else values[:, self.kept], np.arange(len(self.kept))
        if not isinstance(kept, SparseMatrix):
            return self._mapped(kept, columns)
        (zeros,), stored = self._mapped(np.zeros((1, len(columns))), columns), kept.stored
        (cells,) = self._mapped(stored.data[None], stored.indices.astype(np.int64))
        return SparseMatrix(with_values(stored, cells - zeros[stored.indices]), -zeros, kept.factors)

    def _mapped(self, values: NDArray[np.floating], columns: NDArray[np.int64]) -> Floats:
        """Returns values of these kept columns after the first stage."""
        block = np.array(values, np.float64, order="C")
        if self.stages.values == "clip":
            np.clip(block, self.knots[columns, 0], self.knots[columns, 1], out=block)
        elif self.stages.values == "root":
            np.copysign(np.sqrt(np.abs(block)), block, out=block)
        elif self.stages.values == "rank":
            _rank(block, columns, self.knots)
        return block


def fit_scaler(
    values: Matrix, scaling: str, profile: ColumnProfile | None = None, weights: Floats | None = None
) -> Scaler:
    """Fits one of `STAGES` to a table in which NaN marks a missing value. `profile` is its own, if that is at hand.

    A standardised column gets its entry of `weights` as its spread, in place of 1.
    """
    if scaling not in STAGES:
        raise ValueError(f"There is no scaling {scaling!r}. Choose from {', '.join(STAGES)}.")
    scaler = _fitted(values, scaling, profile or profile_columns(values))
    return scaler if weights is None else replace(scaler, spread=scaler.spread / weights[scaler.kept])


def _fitted(values: Matrix, scaling: str, profile: ColumnProfile) -> Scaler:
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


def fitting_rows(values: M) -> M:
    """Returns the seeded rows that quantiles and other statistics of a long table are taken from."""
    return cast(M, values[seeded_rows(len(values), FITTING_ROWS, 0)])


def quantiles(values: Matrix, shares: Floats) -> Floats:
    """Returns a row per column: the values that it has nearest to these quantiles, or zeros if it has none."""
    if isinstance(values, SparseMatrix):
        return _sparse_quantiles(values, shares)
    rising = np.sort(np.ascontiguousarray(values.T))
    last = np.maximum(np.count_nonzero(~np.isnan(rising), axis=1) - 1, 0)
    return np.nan_to_num(np.take_along_axis(rising, np.rint(last[:, None] * shares).astype(np.int64), 1)).astype(float)


def _sparse_quantiles(values: SparseMatrix, shares: Floats) -> Floats:
    """Returns the same from each column's stored values, with its zeros counted between the negative and the rest."""
    cells, count = values.stored.data, values.shape[1]
    columns, known = values.stored.indices, ~np.isnan(cells)
    stored, negative, missing = (np.bincount(columns[which], minlength=count) for which in (known, cells < 0, ~known))
    rising = np.append(cells[known][np.lexsort((cells[known], columns[known]))], 0)
    starts, zeros, found = np.cumsum(stored) - stored, len(values) - stored - missing, np.empty((count, len(shares)))
    for turn, share in enumerate(shares):
        place = np.rint((len(values) - missing - 1).clip(min=0) * share).astype(np.int64)
        is_zero = ((negative <= place) & (place < negative + zeros)) | (stored == 0)
        found[:, turn] = rising[np.where(is_zero, -1, starts + place - zeros * (place >= negative))]
    return found


def fences(values: Matrix) -> Floats:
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
def _rank(block: Floats, columns: NDArray[np.int64], knots: Floats) -> None:
    """Replaces each value by its place among its column's knots, from 0 to 1. Equal knots share their mean place."""
    last = knots.shape[1] - 1
    for column in range(block.shape[1]):
        own = knots[columns[column]]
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
