"""Principal component analysis: exact where a matrix is long or short, and by iteration where it is sparse or vast."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import eigh, lu, qr

from somviz.compute.matrices import Matrix, SparseMatrix, column_means, squared_lengths
from somviz.compute.parallel import Cores, Progress, all_cores, chunks, quiet, stage

BLOCK_CELLS = 1 << 18  # centred in float64 at a time
PARTIAL_SUM_CELLS = 1 << 23  # of products that wait to be added up
LANCZOS_SIZE = 1_000  # above this, a few eigenvectors come much sooner by iteration
LARGEST_EXACT = 2_048  # rows or columns, whichever are fewer
ITERATIONS, SPARE_AXES = 3, 16  # of the subspace iteration
WEAKEST = 1e-5  # of the first variance; axes that come from the rows' products are orthogonal down to this
STRIP = 32  # axes that are multiplied with a sparse matrix at a time


@dataclass(frozen=True)
class PrincipalAxes:
    """Orthonormal `axes`, one to a row, by falling variance. The largest entry of each is positive."""

    mean: np.ndarray
    axes: np.ndarray
    variances: np.ndarray
    total_variance: float
    """Along all axes, found or not."""

    def project(self, X: Matrix, dtype: DTypeLike = np.float64) -> np.ndarray:
        """Returns the coordinates of each row along the axes."""
        scores, axes = (
            np.empty((len(X), len(self.axes)), dtype),
            self.axes if isinstance(X, SparseMatrix) else self.axes.astype(dtype),
        )

        def project_block(rows: slice) -> None:
            scores[rows] = (X[rows] - self.mean).astype(dtype, copy=False) @ axes.T

        def project_strip(some: slice) -> None:
            scores[:, some] = X @ axes[some].T.astype(dtype, order="C") - axes[some] @ self.mean

        with all_cores() as cores:
            if isinstance(X, SparseMatrix):
                cores.map(project_strip, chunks(len(axes), STRIP))
            else:
                cores.map(project_block, _blocks(*X.shape))
        return scores


def is_exact(X: Matrix) -> bool:
    """Tells whether `principal_axes` solves for this matrix's axes, rather than approach them by iteration."""
    return not isinstance(X, SparseMatrix) and min(X.shape) <= LARGEST_EXACT


def principal_axes(X: Matrix, count: int, *, progress: Progress = quiet) -> PrincipalAxes:
    """Returns the `count` directions in which the rows of X vary most, or as many as X has columns.

    Iteration gives no more than X has rows, in float32, and zeros for those past the rank of X.
    """
    objects, columns = X.shape
    count = min(count, columns)
    with all_cores() as cores:
        mean = column_means(X) if isinstance(X, SparseMatrix) else _column_means(X, cores)
        if isinstance(X, SparseMatrix) or not is_exact(X):
            spreads, axes, total = _axes_by_iteration(X, mean, min(count, objects), cores, progress)
        elif objects >= columns:
            scatter = _sum_of_squares(lambda rows: X[rows] - mean, objects, columns, cores, progress)
            (spreads, axes), total = _leading_eigenvectors(scatter, count), scatter.trace()
        else:
            spreads, axes, total = _axes_of_wide_data(X, mean, count, cores, progress)
    axes = np.ascontiguousarray(axes)
    for axis in axes:
        axis *= np.sign(axis[np.abs(axis).argmax()])
    return PrincipalAxes(mean, axes, spreads / max(objects - 1, 1), total / max(objects - 1, 1))


def _axes_by_iteration(
    X: Matrix, mean: np.ndarray, count: int, cores: Cores, progress: Progress
) -> tuple[np.ndarray, np.ndarray, float]:
    """Returns the sums of squares along the axes, the axes, and the whole sum, by randomised subspace iteration."""
    rows, size = _single_precision(X, mean)

    def mixed(weights: np.ndarray) -> np.ndarray:
        """Returns the sum of the centred rows by each column of weights. Centring either does the same."""
        return (weights - weights.mean(axis=0)).T @ rows

    def times_gram(weights: np.ndarray) -> np.ndarray:
        strips = chunks(weights.shape[1], STRIP)
        image = np.hstack(cores.map(lambda some: rows @ mixed(weights[:, some]).T, strips))
        return image - image.mean(axis=0)

    basis = np.random.default_rng(0).standard_normal((len(X), min(count + SPARE_AXES, len(X))), np.float32)
    for turn in range(ITERATIONS):
        progress(turn / (ITERATIONS + 2))
        image = times_gram(basis)
        # LU keeps the columns apart, for a third of the cost of making them orthogonal.
        basis = lu(image, permute_l=True)[0] if turn < ITERATIONS - 1 else qr(image, mode="economic")[0]
    spreads, mixtures = _leading_eigenvectors((basis.T @ times_gram(basis)).astype(np.float64), count)
    spreads[spreads <= 1e-7 * spreads[0]] = 0
    weights = basis @ (mixtures.T / np.sqrt(np.where(spreads > 0, spreads, np.inf))).astype(np.float32)
    axes = np.empty((count, X.shape[1]), np.float32)
    cores.map(lambda some: np.copyto(axes[some], mixed(weights[:, some])), chunks(count, STRIP))
    total = squared_lengths(rows).sum(dtype=np.float64) - len(X) * np.sum(column_means(rows) ** 2)
    return spreads * size**2, axes, total * size**2


def _single_precision(X: Matrix, mean: np.ndarray) -> tuple[Matrix, float]:
    """Returns X in float32 and in units of its largest value, with that value. A dense X is centred too."""
    if isinstance(X, SparseMatrix):
        return X.scaled(1 / X.largest, np.float32), X.largest
    size, rows = float(max(X.max(), -X.min())) or 1.0, np.empty(X.shape, np.float32)
    for block in _blocks(*X.shape):
        rows[block] = (X[block] - mean) / size
    return rows, size


def _column_means(X: np.ndarray, cores: Cores) -> np.ndarray:
    # Summing differences from one row loses no digits to an offset, and leaves a constant column exact.
    first = X[0].astype(np.float64)
    sums = cores.map(lambda rows: (X[rows] - first).sum(axis=0), _blocks(*X.shape))
    return first + np.sum(sums, axis=0) / len(X)


def _axes_of_wide_data(
    X: np.ndarray, mean: np.ndarray, count: int, cores: Cores, progress: Progress
) -> tuple[np.ndarray, np.ndarray, float]:
    """Returns the same from the rows' inner products, which have the columns' spectrum in a smaller matrix."""
    objects, columns = X.shape

    def centred_columns(part: slice) -> np.ndarray:
        return (X[:, part] - mean[part]).T

    gram = _sum_of_squares(centred_columns, columns, objects, cores, stage(progress, 0, 0.7))
    spreads, mixtures = _leading_eigenvectors(gram, min(count, objects))
    parts = _blocks(columns, objects)
    axes = np.vstack(cores.map(lambda part: centred_columns(part) @ mixtures.T, parts, stage(progress, 0.7, 1)))
    if len(spreads) == count and spreads[-1] > WEAKEST * spreads[0]:
        return spreads, (axes / np.sqrt(spreads)).T, gram.trace()
    # QR scales each axis to length 1, and supplies orthogonal ones where the data has run out of rank.
    missing = (0, count - len(spreads))
    return np.pad(spreads, missing), np.linalg.qr(np.pad(axes, ((0, 0), missing)))[0].T, gram.trace()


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
