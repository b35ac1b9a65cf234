"""Exact principal component analysis, of long data and of wide data, without a centred copy of either."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from somviz.compute.parallel import Cores, Progress, all_cores, chunks, quiet, stage

BLOCK_CELLS = 1 << 18  # centred in float64 at a time
PARTIAL_SUM_CELLS = 1 << 23  # of products that wait to be added up
LANCZOS_SIZE = 1_000  # above this, a few eigenvectors come much sooner by iteration


@dataclass(frozen=True)
class PrincipalAxes:
    """Orthonormal `axes`, one to a row, by falling variance. The largest entry of each is positive."""

    mean: np.ndarray
    axes: np.ndarray
    variances: np.ndarray

    def project(self, X: np.ndarray) -> np.ndarray:
        """The coordinates of each row along the axes, in float64."""
        scores = np.empty((len(X), len(self.axes)))

        def project_block(rows: slice) -> None:
            scores[rows] = (X[rows] - self.mean) @ self.axes.T

        with all_cores() as cores:
            cores.map(project_block, _blocks(*X.shape))
        return scores


def principal_axes(X: np.ndarray, count: int, *, progress: Progress = quiet) -> PrincipalAxes:
    """The `count` directions in which the rows of X vary most, or as many as X has columns."""
    objects, columns = X.shape
    count = min(count, columns)
    with all_cores() as cores:
        mean = _column_means(X, cores)
        if objects >= columns:
            scatter = _sum_of_squares(lambda rows: X[rows] - mean, objects, columns, cores, progress)
            spreads, axes = _leading_eigenvectors(scatter, count)
        else:
            spreads, axes = _axes_of_wide_data(X, mean, count, cores, progress)
    signs = np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])
    return PrincipalAxes(mean, np.ascontiguousarray(axes * signs[:, None]), spreads / max(objects - 1, 1))


def _column_means(X: np.ndarray, cores: Cores) -> np.ndarray:
    # Summing differences from one row loses no digits to an offset, and leaves a constant column exact.
    first = X[0].astype(np.float64)
    sums = cores.map(lambda rows: (X[rows] - first).sum(axis=0), _blocks(*X.shape))
    return first + np.sum(sums, axis=0) / len(X)


def _axes_of_wide_data(
    X: np.ndarray, mean: np.ndarray, count: int, cores: Cores, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The rows' inner products have the same spectrum as the columns', in a smaller matrix."""
    objects, columns = X.shape

    def centred_columns(part: slice) -> np.ndarray:
        return (X[:, part] - mean[part]).T

    gram = _sum_of_squares(centred_columns, columns, objects, cores, stage(progress, 0, 0.7))
    spreads, mixtures = _leading_eigenvectors(gram, min(count, objects))
    parts = _blocks(columns, objects)
    axes = np.vstack(cores.map(lambda part: centred_columns(part) @ mixtures.T, parts, stage(progress, 0.7, 1)))
    # QR scales each axis to length 1, and supplies orthogonal ones where the data has run out of rank.
    missing = (0, count - len(spreads))
    return np.pad(spreads, missing), np.linalg.qr(np.pad(axes, ((0, 0), missing)))[0].T


def _sum_of_squares(
    block: Callable[[slice], np.ndarray], length: int, width: int, cores: Cores, progress: Progress
) -> np.ndarray:
    """AᵀA for the length-by-width matrix A whose rows `block` gives, summed in a fixed order."""
    blocks = _blocks(length, width)
    total = np.zeros((width, width))

    def square(rows: slice) -> np.ndarray:
        part = block(rows)
        return part.T @ part

    for turn in chunks(len(blocks), max(2, PARTIAL_SUM_CELLS // width**2)):
        report = stage(progress, turn.start / len(blocks), turn.stop / len(blocks))
        for product in cores.map(square, blocks[turn], report):
            total += product
    return total


def _leading_eigenvectors(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    size = len(matrix)
    if count > size // 10:
        values, vectors = np.linalg.eigh(matrix)
    elif size > max(LANCZOS_SIZE, 20 * count) and matrix.trace() > 0:
        from scipy.sparse.linalg import eigsh  # slow to import, and seldom needed

        values, vectors = eigsh(matrix, count, which="LA", v0=np.random.default_rng(0).normal(size=size))
    else:
        values, vectors = eigh(matrix, subset_by_index=(size - count, size - 1))
    order = np.argsort(-values, kind="stable")[:count]
    return values[order].clip(min=0), vectors.T[order]


def _blocks(length: int, width: int) -> list[slice]:
    # A block much shorter than its width would spend its time adding up products, not forming them.
    return chunks(length, max(BLOCK_CELLS // width, min(width // 4, 1_024)))
