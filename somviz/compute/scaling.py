"""From values as they were read to values fit for Euclidean distance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from somviz.compute.parallel import all_cores, chunks

R = TypeVar("R")
Floats = NDArray[np.float64]

SPARSE_SHARE = 0.8
CHUNK_CELLS = 2**17


def rounding(dtype: DTypeLike) -> float:
    """The relative difference that rounding alone explains: a change in the 8th digit of float32, or else the 16th."""
    return 2.0**-22 if np.dtype(dtype) == np.float32 else 1e-14


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """Statistics of each column over the values that are present. A column with none has mean and spread 0."""

    mean: Floats
    spread: Floats
    """The standard deviation."""
    missing: NDArray[np.int64]
    constant: NDArray[np.bool_]
    """Constant, varying only by rounding, or wholly missing."""
    zero_share: float


def profile_columns(values: NDArray[np.floating]) -> ColumnProfile:
    """Describe the columns of a table in which NaN marks a missing value."""

    def survey(rows: slice) -> tuple[NDArray, NDArray, NDArray, np.integer]:
        block = values[rows]
        return np.fmin.reduce(block), np.fmax.reduce(block), np.isnan(block).sum(axis=0), np.count_nonzero(block == 0)

    lows, highs, gaps, zeros = zip(*_map_chunks(survey, values), strict=True)
    low, high = (np.nan_to_num(end).astype(np.float64) for end in (np.fmin.reduce(lows), np.fmax.reduce(highs)))
    missing = np.sum(gaps, axis=0)
    present = len(values) - missing

    # Measured from its lowest value in units of its largest, a column neither overflows nor drowns in an offset.
    size = np.ldexp(0.5, np.frexp(np.maximum(-low, high))[1])
    low, high = low / size, high / size

    def moment(origin: Floats, power: int) -> Floats:
        def total(rows: slice) -> Floats:
            block = values[rows] / size - origin
            if missing.any():
                block[np.isnan(block)] = 0
            return np.einsum("ij->j", block**power)

        return np.sum(_map_chunks(total, values), axis=0) / np.maximum(present, 1)

    mean = low + moment(low, 1)
    return ColumnProfile(
        mean=mean * size,
        spread=np.sqrt(moment(mean, 2)) * size,
        missing=missing,
        constant=high - low <= rounding(values.dtype) * np.maximum(-low, high),
        zero_share=float(sum(zeros) / max(present.sum(), 1)),
    )


def default_scaling(profile: ColumnProfile) -> Literal["standard", "unit"]:
    """Standardising mostly-zero data blows up its rarest columns, so such data gets unit rows."""
    return "unit" if profile.zero_share > SPARSE_SHARE else "standard"


@dataclass(frozen=True, eq=False)
class Scaler:
    """A scaling with the statistics that it was fitted to, so that new objects can be given the same."""

    scaling: str
    profile: ColumnProfile

    def apply(self, values: NDArray[np.floating]) -> NDArray[np.floating]:
        """Drop the constant columns, give each missing value its column's mean, and scale.

        The arithmetic is in float64. The result is float32 only if `values` is: the vote allows for
        rounding by dtype, so distances that tie in `values` still tie.
        """
        if values.ndim != 2 or values.shape[1] != len(self.profile.mean):
            raise ValueError(f"Expected a table of {len(self.profile.mean)} columns, not one of shape {values.shape}.")
        kept = np.flatnonzero(~self.profile.constant)
        mean, spread = self.profile.mean[kept], self.profile.spread[kept]
        scaled = np.empty((len(values), len(kept)), np.float32 if values.dtype == np.float32 else np.float64)

        def scale(rows: slice) -> None:
            block = values[rows].take(kept, axis=1).astype(np.float64, copy=False)
            np.copyto(block, mean, where=np.isnan(block))
            if self.scaling == "standard":
                block = (block - mean) / spread
            elif self.scaling == "unit":
                block = _unit_rows(block)
            scaled[rows] = block

        _map_chunks(scale, values)
        return scaled


def fit_scaler(values: NDArray[np.floating], scaling: str) -> Scaler:
    """`standard` gives each column mean 0 and variance 1, `unit` gives each row length 1, and `none` does neither."""
    if scaling not in ("standard", "unit", "none"):
        raise ValueError(f"There is no scaling {scaling!r}. Choose from standard, unit, none.")
    return Scaler(scaling, profile_columns(values))


def _unit_rows(block: Floats) -> Floats:
    """x / ‖x‖, and a row of zeros as it is."""
    largest = np.abs(block).max(axis=1, keepdims=True, initial=0)
    block = block / np.where(largest > 0, largest, 1)  # so that no square overflows, and only a zero row is below 1
    return block / np.maximum(np.linalg.norm(block, axis=1, keepdims=True), 1)


def _map_chunks(work: Callable[[slice], R], values: NDArray[np.floating]) -> list[R]:
    with all_cores() as cores:
        return cores.map(work, chunks(len(values), max(64, CHUNK_CELLS // max(values.shape[1], 1))))
