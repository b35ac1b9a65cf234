"""Nearest units: nearby ones for training, and the exact ones for everything that is reported."""

from dataclasses import dataclass, replace

import numpy as np

from somviz.compute.parallel import Cores, Progress, all_cores, chunks, quiet, stage
from somviz.compute.som import scans
from somviz.compute.som.frame import Frame, fit_frame, frozen
from somviz.compute.som.lattice import LANES, Lattice

UNDERFLOW = 2.0**-55  # a distance whose square float32 may lose
SLAB_CELLS = 1 << 24  # of new rows, turned into points at a time
PIECE_WORK = 1 << 19  # tile coordinates that a piece of the nearby search reads: enough to be worth a thread
BATCH_WORK = 1 << 28  # and that a batch of the exact search may read: few enough to report often


@dataclass(frozen=True)
class Rows:
    """The rows of X beside their points in a frame."""

    X: np.ndarray
    frame: Frame
    points: np.ndarray
    gaps: bool
    """Some values are missing."""

    @classmethod
    def place(cls, X: np.ndarray, frame: Frame, cores: Cores, progress: Progress = quiet) -> "Rows":
        """Places the rows in the frame, or in the frame without its axes if they have gaps."""
        X = frozen(X)
        points, gaps = frame.points(X, cores, progress)
        if gaps and frame.axes is not None:
            return cls.place(X, replace(frame, axes=None), cores)
        return cls(X, frame, points, gaps)


def out_of_reach(X: np.ndarray, codebook: np.ndarray) -> np.ndarray:
    """Returns the rows that are so far out that rounding makes all units equally near."""
    return np.flatnonzero(np.fmax.reduce(np.abs(X), axis=1).astype(float) > 1e12 * float(np.abs(codebook).max()))


def nearest_units(X: np.ndarray, codebook: np.ndarray, lattice: Lattice, *, progress: Progress = quiet) -> np.ndarray:
    """Returns the unit nearest to each row, over the columns that it has; of several, the one with the lowest index."""
    if X.ndim != 2 or codebook.shape != (lattice.size, X.shape[1]):
        raise ValueError(
            f"Rows of shape {X.shape} do not fit a {codebook.shape} codebook on a {lattice.shape} lattice."
        )
    frame = fit_frame(codebook, np.random.default_rng(0).permutation(len(codebook)))
    units = np.empty(len(X), np.int64)
    with all_cores() as cores:
        searches: dict[bool, ExactSearch] = {}
        for slab in chunks(len(X), max(1, SLAB_CELLS // X.shape[1])):
            report = stage(progress, slab.start / len(X), slab.stop / len(X))
            rows = Rows.place(X[slab], frame, cores)
            if rows.gaps not in searches:
                searches[rows.gaps] = ExactSearch(codebook, lattice, rows, cores)
            units[slab], _ = searches[rows.gaps].nearest(rows, progress=report)
    return units


class NearbySearch:
    """Looks no farther than the tiles around a row's last unit."""

    def __init__(self, unit_points: np.ndarray, lattice: Lattice, cores: Cores, *, gaps: bool) -> None:
        self.gaps: scans.Gaps = gaps or None
        self.tiling = lattice.tiling
        self.tiles = _packed(unit_points, self.tiling.members)
        self._cores = cores

    def centres(self) -> np.ndarray:
        return self.tiles @ np.full(LANES, 1 / LANES, np.float32)

    def homes(self, points: np.ndarray, rows: np.ndarray, last: np.ndarray, progress: Progress) -> np.ndarray:
        """The tile of each row's `last` unit. Rows whose last unit is -1 get the tile with the nearest centre."""
        if len(self.tiles) == 1:
            return np.zeros(len(rows), np.int64)
        homes = self.tiling.homes[last]
        new = np.flatnonzero(last < 0)
        if len(new):
            groups = _groups(len(self.tiles))
            everywhere = np.arange(len(groups))[None]
            slots = self._scan(
                points, rows[new], np.zeros_like(new), everywhere, _packed(self.centres(), groups), progress
            )
            homes[new] = groups.ravel()[slots]
        return homes

    def nearest(self, points: np.ndarray, rows: np.ndarray, last: np.ndarray, progress: Progress) -> np.ndarray:
        """A unit for each of `points[rows]`: usually the nearest, and the nearest of those around its home."""
        homes = self.homes(points, rows, last, stage(progress, 0, 0.5))
        order = _by_home(homes)
        slots = self._scan(points, rows[order], homes[order], self.tiling.windows, self.tiles, stage(progress, 0.5, 1))
        units = np.empty_like(slots)
        units[order] = self.tiling.members.ravel()[slots]
        return units

    def _scan(
        self,
        points: np.ndarray,
        rows: np.ndarray,
        homes: np.ndarray,
        windows: np.ndarray,
        tiles: np.ndarray,
        progress: Progress,
    ) -> np.ndarray:
        slots = np.empty(len(rows), np.int64)
        work = min(windows.shape[1], len(tiles)) * (tiles.shape[1] + 8)
        self._cores.map(
            lambda part: scans.scan_windows(points, rows[part], homes[part], windows, tiles, slots[part], self.gaps),
            chunks(len(rows), max(scans.RUN, PIECE_WORK // work)),
            progress,
        )
        return slots


class ExactSearch:
    """Rules units out by distances between points, which never exceed the true ones, and measures the rest.

    It serves rows that have the frame of `like`, and gaps only if `like` has them.
    """

    def __init__(
        self, codebook: np.ndarray, lattice: Lattice, like: Rows, cores: Cores, progress: Progress = quiet
    ) -> None:
        codebook, frame = frozen(np.asarray(codebook, np.float64)), like.frame
        self._cores = cores
        points, incomplete = frame.points(codebook, cores, progress)
        if incomplete:
            raise ValueError("A codebook needs finite values, and this one holds NaN.")
        self._nearby = NearbySearch(points, lattice, cores, gaps=like.gaps)
        tiles, centres = self._nearby.tiles, self._nearby.centres()
        groups = _groups(len(tiles))
        # Points are rounded in proportion to their lengths, and their distances in proportion to the terms summed.
        stretch = 1 + frame.rounding + (tiles.shape[1] + 16) * 2.0**-22
        slack = 2 * frame.rounding * _longest(tiles) * stretch + UNDERFLOW
        radii = (_longest(tiles - centres[:, :, None]) + slack) * stretch
        self._index = scans.Index(
            codebook,
            frame.scale,
            lattice.tiling.members,
            tiles,
            _packed(centres, groups),
            radii[groups],
            stretch,
            slack,
        )

    def nearest(
        self, rows: Rows, last: np.ndarray | None = None, *, other_than_last: bool = False, progress: Progress = quiet
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's nearest unit and its distance. A `last` unit near it (-1 for none) saves time.

        With `other_than_last` that unit is passed over, which finds the second nearest from the nearest.
        """
        count, index = len(rows.X), self._index
        last = np.full(count, -1) if last is None else last
        homes = self._nearby.homes(rows.points, np.arange(count), last, stage(progress, 0, 0.2))
        order = _by_home(homes)
        barred = last[order] if other_than_last else np.full(count, -1)
        units, distances = np.empty(count, np.int64), np.empty(count)

        def search(part: slice) -> None:
            chosen = order[part]
            size = len(chosen)
            batch = scans.Batch(
                X=rows.X,
                rows=chosen,
                points=rows.points[part] if len(index.tiles) == 1 else rows.points.take(chosen, axis=0),
                barred=barred[part],
                units=np.empty(size, np.int64),
                squares=np.empty(size),
                reach=np.empty(size, np.float32),
            )
            scans.scan_all(batch, homes[chosen], index, self._nearby.gaps)
            units[chosen], distances[chosen] = batch.units, np.sqrt(batch.squares) / index.scale

        size = min(max(BATCH_WORK // (len(index.tiles) * rows.X.shape[1]), 32), 2_048)
        self._cores.map(search, chunks(count, size), stage(progress, 0.2, 1))
        return units, distances


def _groups(count: int) -> np.ndarray:
    """The numbers below `count` in rows of `LANES`, the last repeated to fill up."""
    return np.arange(count + -count % LANES).clip(max=count - 1).reshape(-1, LANES)


def _packed(points: np.ndarray, members: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points.take(members, axis=0).transpose(0, 2, 1))


def _longest(tiles: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("tkl,tkl->tl", tiles, tiles).max(axis=1))


def _by_home(homes: np.ndarray) -> np.ndarray:
    order = np.empty_like(homes)
    scans.group_by_home(homes, np.bincount(homes).cumsum(), order)
    return order
