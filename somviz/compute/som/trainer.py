"""The one trainer: a batch SOM that grows from a few units to its lattice, doubling at each level."""

import math
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import DTypeLike

from somviz.compute.parallel import Cores, Progress, all_cores, chunks, quiet, stage
from somviz.compute.pca import principal_axes
from somviz.compute.som.frame import Frame, fit_frame, frozen
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.search import ExactSearch, NearbySearch, Rows
from somviz.compute.som.update import Neighbourhood, interpolate

# By longest side; see `final_width`. A hexagon has six neighbours, not eight, so needs a wider pull to keep order.
FINAL_WIDTHS = {"square": {4: 0.45, 16: 0.6, 64: 1.35, 256: 1.5}, "hex": {4: 0.7, 16: 0.87, 64: 1.35, 256: 1.5}}
BRIDGE, WIDEST_BRIDGE = 0.75, 16  # a share of the gap between objects, and units; see `bridging_width`
# The width of each epoch, as a multiple of its lattice's final width.
ORDERING = (3.0, 2.0, 1.4)  # on the coarsest level
GROWING = (1.7, 1.4, 1.2)  # on each finer one
SETTLING = (1.1, 1.0)  # afterwards, on a copy of a level that was asked for
WIDENING = {0.15: 1.3, 0.3: 1.0}  # by the share of the variance that a map holds; see `_widening`
OVERSHOOT = 0.7  # batch epochs creep, so a unit goes this share of its move past the mean
ROWS_PER_UNIT = 25  # enough to order a map
LAST_ROWS_PER_UNIT = 100  # enough that more would hardly move a unit
FEWEST_ROWS = 500
JUDGED_ROWS = 128
CROWDED = 4  # rows to a unit; with fewer, a row's second unit is a neighbour that it has pulled along
ERROR_SAMPLE = 10_000


@dataclass(frozen=True, eq=False)
class TrainedMap:
    """A codebook in the coordinates of X, and the exact nearest unit of each row of X."""

    lattice: Lattice
    codebook: np.ndarray
    units: np.ndarray
    distances: np.ndarray
    """From each row to its unit, over the columns that the row has."""
    _X: np.ndarray = field(repr=False)
    _frame: Frame = field(repr=False)
    _sample: np.ndarray = field(repr=False)

    @property
    def quantisation_error(self) -> float:
        """The mean distance from a row to its unit."""
        return float(self.distances.mean())

    @cached_property
    def topographic_error(self) -> float:
        """The share of rows whose two nearest units are not adjacent, among at most `ERROR_SAMPLE` seeded rows."""
        if self.lattice.size == 1:
            return 0.0
        first = self.units[self._sample]
        with all_cores() as cores:
            rows = Rows.place(self._X[self._sample], self._frame, cores)
            search = ExactSearch(self.codebook, self.lattice, rows, cores)
            second, _ = search.nearest(rows, first, other_than_last=True)
        return float(np.mean(~self.lattice.adjacent(first, second)))


def train_maps(
    X: np.ndarray,
    lattices: list[Lattice],
    *,
    seed: int,
    as_features: bool = False,
    dtype: DTypeLike = np.float64,
    progress: Progress = quiet,
) -> list[TrainedMap]:
    """Trains a map on each lattice. They share the levels that they have in common, and none depends on the others.

    NaN marks a missing value. With `as_features`, a map that has few rows for its units gives up a close fit to keep
    near rows near. `dtype` is that of the codebooks.
    """
    if X.ndim != 2 or not X.size:
        raise ValueError(f"A map needs a matrix with at least one row and one column, not shape {X.shape}.")
    # Roughly the shares of the time: placing the rows, then each map.
    marks = [0, *accumulate([4, *(math.sqrt(lattice.size) for lattice in lattices)])]
    placing, *training = (stage(progress, start / marks[-1], stop / marks[-1]) for start, stop in pairwise(marks))
    with all_cores() as cores:
        trainer = _Trainer(frozen(X), seed, as_features, cores, placing)
        maps = [trainer.train(lattice, dtype, report) for lattice, report in zip(lattices, training, strict=True)]
    progress(1.0)
    return maps


@cache
def final_width(lattice: Lattice) -> float:
    """Returns the Gaussian's last deviation, in units. Wider keeps neighbours together; narrower fits rows closer."""
    widths = FINAL_WIDTHS[lattice.grid]
    return float(np.interp(math.log2(max(lattice.shape)), np.log2([*widths]), [*widths.values()]))


def bridging_width(lattice: Lattice, objects: int) -> float:
    """Returns a deviation that reaches from one object to the next. A narrower one lets each settle anywhere."""
    gap = (lattice.size / objects) ** (1 / len(lattice.shape))
    return min(BRIDGE * gap, max(lattice.shape) / 5, WIDEST_BRIDGE)


@dataclass(frozen=True)
class _Level:
    lattice: Lattice
    points: np.ndarray  # of the units, in the frame
    last: np.ndarray  # each row's latest unit, or -1 if it has not been drawn yet

    def refined(self, fine: Lattice) -> "_Level":
        heirs = np.append(self.lattice.units_on(fine), -1)  # so that -1 stays -1
        return _Level(fine, interpolate(self.points, self.lattice, fine), heirs[self.last])


class _Trainer:
    def __init__(self, X: np.ndarray, seed: int, as_features: bool, cores: Cores, progress: Progress) -> None:
        self._seed, self._as_features, self._cores = seed, as_features, cores
        self._order = np.random.default_rng([seed, 1]).permutation(len(X))
        frame = fit_frame(X, self._order, stage(progress, 0, 0.5))
        self._rows = Rows.place(X, frame, cores, stage(progress, 0.5, 1))
        self._frame, self._gaps = self._rows.frame, self._rows.gaps
        self._levels: dict[Lattice, _Level] = {}
        self._latest: TrainedMap | None = None

    def train(self, lattice: Lattice, dtype: DTypeLike, progress: Progress) -> TrainedMap:
        X, frame = self._rows.X, self._frame
        codebook, last = self._settle(self._grow(lattice, stage(progress, 0, 0.3)), stage(progress, 0.3, 0.55))
        codebook = codebook.astype(dtype, copy=False)
        search = ExactSearch(codebook, lattice, self._rows, self._cores, stage(progress, 0.55, 0.6))
        if self._latest and self._latest.lattice == lattice.coarser().coarser():
            # Any start gives the same units, and this one is free for the rows that training never drew.
            last = np.where(last < 0, self._latest.lattice.units_on(lattice)[self._latest.units], last)
        units, distances = search.nearest(self._rows, last, progress=stage(progress, 0.6, 1))
        sample = self._sample(ERROR_SAMPLE)
        self._latest = TrainedMap(lattice, codebook, units, distances, X, frame, sample)
        return self._latest

    def _settle(self, level: _Level, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """Returns the level's final codebook, in the coordinates of X, and each row's latest unit."""
        X, frame = self._rows.X, self._frame
        wider = self._widening(level)
        level = self._epochs(level, tuple(wider * width for width in SETTLING), OVERSHOOT, stage(progress, 0, 0.4))
        # The last epoch averages the rows themselves, where the others had only their points.
        last, rule = self._assign(level, wider, LAST_ROWS_PER_UNIT, stage(progress, 0.4, 0.6))
        codebook = rule.means(X, frame, np.float64, self._cores, stage(progress, 0.6, 0.9), gaps=self._gaps)
        if self._gaps:
            np.copyto(codebook, frame.rows(level.points), where=np.isnan(codebook))

        def keep(part: slice) -> None:
            codebook[rule.unreached[part]] = frame.rows(level.points[rule.unreached[part]])

        self._cores.map(keep, chunks(len(rule.unreached), 256), stage(progress, 0.9, 1))
        return codebook, last

    def _widening(self, level: _Level) -> float:
        """Returns a factor on the last widths. Where no map fits the rows, order costs little and is easily lost."""
        if self._as_features or len(self._order) < max(CROWDED * level.lattice.size, FEWEST_ROWS):
            return 1.0
        rows, width = self._order[:JUDGED_ROWS], self._frame.width
        points, units = self._rows.points[rows].astype(np.float64), level.points[level.last[rows]]
        rest = np.square(points[:, width:]).sum(axis=1)
        near, far = (
            np.median(np.nansum((points[:, :width] - to) ** 2, 1) + rest) for to in (units, units.mean(axis=0))
        )
        return float(np.interp(1 - near / far, [*WIDENING], [*WIDENING.values()])) if far else 1.0

    def _grow(self, lattice: Lattice, progress: Progress) -> _Level:
        if lattice in self._levels:
            return self._levels[lattice]
        if lattice.coarser() == lattice:
            # So wide a Gaussian shrinks the map, and overshooting would turn it inside out.
            level = self._epochs(self._principal_plane(lattice), ORDERING, 0, progress)
        else:
            coarse = self._grow(lattice.coarser(), stage(progress, 0, 0.4))
            level = self._epochs(coarse.refined(lattice), GROWING, OVERSHOOT, stage(progress, 0.4, 1))
        self._levels[lattice] = level
        return level

    def _principal_plane(self, lattice: Lattice) -> _Level:
        """Lays units evenly along the principal axes, the longest side along the first, and shakes them a little."""
        frame, shape = self._frame, np.array(lattice.shape)
        sample = self._rows.points[self._order[:500], : frame.width].clip(-frame.fence, frame.fence)
        found = principal_axes(np.nan_to_num(sample), len(shape))  # gaps lie at the centre, for this start alone
        places = lattice.coordinates(np.arange(lattice.size)) + 0.5
        places += np.random.default_rng(self._seed).uniform(-0.1, 0.1, places.shape)
        deviations = (3 * (places / shape - 0.5))[:, np.argsort(-shape, kind="stable")[: len(found.axes)]]
        points = found.mean + deviations * np.sqrt(found.variances) @ found.axes
        return _Level(lattice, points.astype(np.float32), np.full(len(self._order), -1))

    def _epochs(self, level: _Level, widths: tuple[float, ...], overshoot: float, progress: Progress) -> _Level:
        as_they_are = Frame(np.zeros(self._frame.width), 1.0, self._frame.fence)  # points need no more placing
        for epoch, width in enumerate(widths):
            report = stage(progress, epoch / len(widths), (epoch + 1) / len(widths))
            last, rule = self._assign(level, width, ROWS_PER_UNIT, stage(report, 0, 0.7))
            averaging = stage(report, 0.7, 1)
            points = rule.means(self._rows.points, as_they_are, np.float32, self._cores, averaging, gaps=self._gaps)
            if self._gaps:
                np.copyto(points, level.points, where=np.isnan(points))
            points[rule.unreached] = level.points[rule.unreached]
            # A unit without hits only follows its neighbours, and between far clusters would swing to and fro.
            points += np.float32(overshoot) * (rule.hits > 0)[:, None] * (points - level.points)
            level = _Level(level.lattice, points, last)
        return level

    def _assign(
        self, level: _Level, width: float, per_unit: int, progress: Progress
    ) -> tuple[np.ndarray, Neighbourhood]:
        rows = self._sample(max(FEWEST_ROWS, per_unit * level.lattice.size))
        search = NearbySearch(level.points, level.lattice, self._cores, gaps=self._gaps)
        last = level.last.copy()
        last[rows] = units = search.nearest(self._rows.points, rows, last[rows], progress)
        least = bridging_width(level.lattice, len(last)) if self._as_features else 0
        return last, Neighbourhood(level.lattice, width * max(final_width(level.lattice), least), rows, units)

    def _sample(self, size: int) -> np.ndarray:
        """Returns seeded rows, in the order that is quickest to read. Each sample holds the smaller ones."""
        return np.sort(self._order[:size]) if size < len(self._order) else np.arange(len(self._order))
