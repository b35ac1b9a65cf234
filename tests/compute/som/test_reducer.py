import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from somviz.compute.knn import knn_accuracy
from somviz.compute.som.reducer import som_layout, train_joined


def coordinates(X, d):
    return train_joined(X, som_layout(X.shape[1], d), seed=0)[1]


def test_the_lattices_are_the_papers():
    shapes = [[lattice.shape for _, lattice in som_layout(10, d)] for d in range(1, 6)]
    assert shapes == [[(2_500,)], [(50, 50)], [(15, 15, 15)], [(7, 7, 7, 7)], [(50, 50), (50, 50), (50,)]]


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.integers(5, 60), st.integers(0, 200))
def test_the_split_gives_each_column_to_one_map_and_each_axis_its_share(d, spare):
    columns = np.arange(d + spare)
    layout = som_layout(len(columns), d)
    assert np.array_equal(np.concatenate([columns[group] for group, _ in layout]), columns)
    assert [len(lattice.shape) for _, lattice in layout] == [2] * (d // 2) + [1] * (d % 2)
    assert all(abs(len(columns[group]) - len(lattice.shape) * len(columns) / d) < 1 for group, lattice in layout)


@pytest.mark.parametrize("d", [1, 2, 3, 4, 5, 10])
def test_a_few_coordinates_keep_the_digits_apart(d):
    X, y = load_digits(return_X_y=True)
    assert cross_val_score(KNeighborsClassifier(5), coordinates(X, d), y).mean() > 0.85


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_few_objects_on_many_units_keep_their_neighbours(d):
    X, y = load_iris(return_X_y=True)
    assert knn_accuracy(coordinates(X, d), y) > 0.91


def test_a_chain_sorts_one_column():
    values = np.random.default_rng(0).random((5_000, 1))
    assert np.corrcoef(values[:, 0], coordinates(values, 1)[:, 0])[0, 1] > 0.999
