import threading
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.linear_model import LinearRegression

from somviz.compute.som.lattice import map_lattices
from somviz.compute.som.tree import default_sides, train_tree

DIGITS = load_digits().data
RNG = np.random.default_rng(0)
WIDE = DIGITS @ RNG.normal(size=(64, 150)) + RNG.normal(size=(len(DIGITS), 150))
AWKWARD = {
    "digits": DIGITS,
    "wide": WIDE.astype(np.float32),
    "noise": RNG.normal(size=(800, 100)),
    "short": RNG.poisson(0.1, size=(300, 900)),
    "sparse": RNG.random((600, 200)) < 0.01,
    "duplicates": RNG.normal(size=(7, 5))[RNG.integers(7, size=3_000)],
    "mostly zero": np.pad(RNG.normal(size=(3, 4)), ((0, 2_000), (0, 0))),
    "mixed scales": RNG.normal(size=(800, 9)) * 10.0 ** np.arange(-8, 10, 2),
    "one row": DIGITS[:1],
    "identical rows": np.full((30, 70), 0.1),
    "more units than rows": DIGITS[:5],
}


def tree(X, sides, grid="square", **options):
    return {lattice.side: trained for lattice, trained in train_tree(X, map_lattices(sides, grid), **options).items()}


def train(X, side=16, seed=0, grid="square"):
    return tree(X, [side], grid, seed=seed)[side]


def mean_distance(X, codebook):
    return cdist(X, codebook).min(axis=1).mean()


@pytest.mark.parametrize(
    ("objects", "sides"),
    [(1, (2,)), (14, (2,)), (15, (4,)), (150, (4, 8)), (2_000, (4, 16, 32)), (60_000, (4, 16, 64, 256))],
)
def test_default_sides(objects, sides):
    assert default_sides(objects) == sides


@pytest.mark.parametrize("name", AWKWARD)
def test_every_unit_is_the_nearest_on_a_finite_map(name):
    X = AWKWARD[name]
    for side, trained in tree(X, (2, 5, 16, 37), seed=0).items():
        assert trained.codebook.shape == (side**2, X.shape[1])
        assert np.isfinite(trained.codebook).all()
        distances = cdist(X, trained.codebook)
        assert np.allclose(distances[np.arange(len(X)), trained.units], distances.min(axis=1), rtol=1e-13, atol=0)
        assert trained.quantisation_error == pytest.approx(distances.min(axis=1).mean())


@pytest.mark.parametrize("X", [DIGITS, WIDE])
@pytest.mark.parametrize("side", [2, 4, 21])
def test_topographic_error_follows_its_definition(X, side):
    trained = train(X, side)
    first, second = np.argsort(cdist(X, trained.codebook), axis=1)[:, :2].T
    apart = np.maximum(abs(first // side - second // side), abs(first % side - second % side)) > 1
    assert trained.topographic_error == pytest.approx(apart.mean())


@pytest.mark.parametrize("X", [DIGITS, WIDE])
def test_a_map_is_ordered_and_fits_nearly_as_well_as_k_means(X):
    trained = train(X, 8)
    free = KMeans(64, n_init=1, random_state=0).fit(X).cluster_centers_
    assert trained.quantisation_error < 1.15 * mean_distance(X, free)
    assert trained.topographic_error < 0.15


def test_a_map_of_noise_keeps_its_order():
    X = np.random.default_rng(0).normal(size=(6_000, 100))
    trained = train(X, 32)
    assert trained.topographic_error < 0.05
    assert trained.quantisation_error < 0.98 * np.linalg.norm(X, axis=1).mean()


@pytest.mark.parametrize("side", [7, 16, 40])
def test_a_map_unfolds_evenly_over_a_square(side):
    trained = train(np.random.default_rng(0).random((20_000, 2)), side)
    assert trained.topographic_error < 0.02
    assert trained.quantisation_error < 1.15 * 0.3826 / side  # that of a regular grid


@pytest.mark.parametrize("grid", ["square", "hex"])
@pytest.mark.parametrize("shape", [(8, 10), (6, 24), (30, 9)])
def test_an_oblong_map_unfolds_along_oblong_data(shape, grid):
    X = np.random.default_rng(0).random((8_000, 2)) * shape
    trained = train(X, "{}x{}".format(*shape), grid=grid)
    places = trained.lattice.positions(trained.units)
    first, second = trained.lattice.positions(np.argsort(cdist(X, trained.codebook), axis=1)[:, :2].T)
    apart = np.linalg.norm(first - second, axis=1) > (1.01 if grid == "hex" else 1.42)
    assert trained.topographic_error == pytest.approx(apart.mean())
    assert trained.topographic_error < 0.03
    assert min(abs(np.corrcoef(places[:, axis], X[:, axis])[0, 1]) for axis in (0, 1)) > 0.95


def with_gaps(X, share):
    return np.where(np.random.default_rng(0).random(X.shape) < share, np.nan, X)


@pytest.mark.parametrize(
    "X",
    [
        with_gaps(DIGITS[:600], 0.3),
        with_gaps(WIDE[:600] + 1e8, 0.7),
        with_gaps(WIDE[:1_200].astype(np.float32), 1e-5),
        np.pad(DIGITS[:300], ((0, 2), (0, 1)), constant_values=np.nan),
        np.full((5, 3), np.nan),
    ],
    ids=["many", "most, far from 0", "one or two", "a whole column and whole rows", "all"],
)
def test_a_row_with_gaps_is_on_the_unit_nearest_to_the_values_that_it_has(X):
    trained = train(X, 9, grid="hex")
    distances = np.array([np.sqrt(np.nansum((X - unit) ** 2, axis=1)) for unit in trained.codebook]).T
    assert np.isnan(X).any()
    assert np.isfinite(trained.codebook).all()
    assert np.allclose(distances[np.arange(len(X)), trained.units], distances.min(axis=1), rtol=1e-12, atol=0)
    assert trained.quantisation_error == pytest.approx(distances.min(axis=1).mean())
    assert 0 <= trained.topographic_error <= 1


def test_gaps_do_not_shrink_a_map_toward_the_means():
    X = with_gaps(DIGITS, 0.4)
    filled = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    whole, kept, shrunk = (mean_distance(DIGITS, train(each, 10).codebook) for each in (DIGITS, X, filled))
    assert kept < 1.05 * whole < shrunk


@pytest.mark.parametrize("factors", [[1], [1, -3]])
def test_a_line_gives_an_ordered_map(factors):
    values = np.random.default_rng(0).normal(size=2_000)
    trained = train(values[:, None] * factors)
    assert np.isfinite(trained.codebook).all()
    places = np.column_stack(np.divmod(trained.units, 16))
    assert LinearRegression().fit(places, rankdata(values)).score(places, rankdata(values)) > 0.75
    grid = trained.codebook[:, 0].reshape(16, 16)
    assert max(abs(np.diff(grid, axis=axis)).mean() for axis in (0, 1)) < 0.25 * grid.std()


@pytest.mark.parametrize("X", [DIGITS, WIDE])
@pytest.mark.parametrize("wobble", [0, 2.0**-52])
def test_a_constant_column_changes_nothing(X, wobble):
    column = 1 + wobble * (np.arange(len(X)) % 2)
    plain, padded = train(X), train(np.column_stack([X, column]))
    assert np.array_equal(padded.units, plain.units)
    assert np.allclose(padded.codebook, np.column_stack([plain.codebook, np.ones(256)]), atol=1e-3)


@pytest.mark.parametrize("X", [DIGITS, WIDE])
@pytest.mark.parametrize(("factor", "offset"), [(1, 1e8), (1e-30, 0), (1e30, 0), (1e-200, 0), (1e200, 0)])
def test_offset_and_scale_cost_no_precision(X, factor, offset):
    moved = train(X * factor + offset)
    expected = pytest.approx(train(X).quantisation_error, rel=0.01)
    assert mean_distance(X, (moved.codebook - offset) / factor) == expected
    assert moved.quantisation_error / factor == expected


@pytest.mark.parametrize("X", [DIGITS, WIDE])
@pytest.mark.parametrize("far", [1e6, 1e30])
def test_far_outliers_leave_the_map_to_the_rest(X, far):
    trained = train(np.vstack([X, X[:2] * far]))
    assert mean_distance(X, trained.codebook) < 1.05 * train(X).quantisation_error


def test_clusters_far_apart_are_each_mapped_in_detail():
    X = DIGITS + 1e5 * (np.arange(len(DIGITS)) % 2)[:, None]
    assert train(X).quantisation_error < 1.1 * train(DIGITS, 8).quantisation_error


@pytest.mark.parametrize("X", [DIGITS, WIDE])
def test_threads_change_nothing(X, monkeypatch):
    maps = []
    for threads in "12":
        monkeypatch.setenv("SOMVIZ_THREADS", threads)
        maps.append(train(X, 80))
    assert np.array_equal(maps[0].codebook, maps[1].codebook)
    assert np.array_equal(maps[0].units, maps[1].units)


def test_a_map_depends_on_its_seed_and_not_on_the_other_sides():
    among_others = tree(DIGITS, (32, 4, 16, 11), seed=0)
    assert list(among_others) == [4, 11, 16, 32]
    assert np.array_equal(among_others[32].codebook, train(DIGITS, 32).codebook)
    assert not np.array_equal(train(DIGITS[:100]).codebook, train(DIGITS[:100], seed=1).codebook)


def test_any_layout_in_memory_gives_the_same_map(tmp_path):
    np.save(tmp_path / "X.npy", DIGITS)
    for X in (np.load(tmp_path / "X.npy", mmap_mode="r"), np.asfortranarray(DIGITS), DIGITS.astype(np.float32)):
        assert np.array_equal(train(X).codebook, train(DIGITS).codebook)


def test_memory_stays_near_the_data_and_the_codebook(monkeypatch):
    monkeypatch.setenv("SOMVIZ_THREADS", "2")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 3)) @ rng.normal(size=(3, 32))
    train(X[:100])  # compiling is not to be counted
    tracemalloc.start()
    trained = train(X, 256)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * (X.nbytes + trained.codebook.nbytes)
    assert np.array_equal(trained.units[:100], cdist(X[:100], trained.codebook).argmin(axis=1))


def test_progress_rises_to_one_in_the_calling_thread():
    reports = []
    tree(WIDE, (4, 16, 64), seed=0, progress=lambda share: reports.append((share, threading.get_ident())))
    shares, threads = zip(*reports, strict=True)
    assert set(threads) == {threading.get_ident()}
    assert (shares[0], shares[-1]) == (0, 1)
    assert -1e-12 < np.diff(shares).min() < np.diff(shares).max() < 0.3


def test_progress_cancels_by_raising():
    def cancel(share):
        if share > 0.5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        tree(DIGITS, [16], seed=0, progress=cancel)


@pytest.mark.parametrize("sides", [(1,), (4, 513), (4.5,), ("10x1",), ("10x14x3",), ((4, 5, 6),), ("ten",)])
def test_bad_sides_are_refused(sides):
    with pytest.raises(ValueError, match="from 2 to 512"):
        tree(DIGITS, sides, seed=0)


@pytest.mark.parametrize("rows", [1_234, slice(None)])
def test_infinite_values_are_refused(rows):
    X = DIGITS.copy()
    X[rows, 5] = np.inf
    with pytest.raises(ValueError, match="finite"):
        train(X)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (3,)])
def test_nothing_to_map_is_refused(shape):
    with pytest.raises(ValueError, match="at least one row"):
        train(np.zeros(shape))
