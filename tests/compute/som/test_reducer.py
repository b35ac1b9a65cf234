import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from somviz.compute.som.reducer import lattice_shape, som_features


def test_the_lattices_are_the_papers():
    assert [lattice_shape(d) for d in (1, 2, 3, 4)] == [(2_500,), (50, 50), (15, 15, 15), (7, 7, 7, 7)]
    with pytest.raises(ValueError, match="1 to 4"):
        lattice_shape(5)


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_a_few_coordinates_keep_the_digits_apart(d):
    X, y = load_digits(return_X_y=True)
    features = som_features(X, d, seed=0)
    assert features.shape == (len(X), d)
    assert features.dtype == float
    assert cross_val_score(KNeighborsClassifier(5), features, y).mean() > 0.85


def test_a_chain_sorts_one_column():
    values = np.random.default_rng(0).random((5_000, 1))
    assert np.corrcoef(values[:, 0], som_features(values, 1, seed=0)[:, 0])[0, 1] > 0.999
