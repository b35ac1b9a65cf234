import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from somviz.compute.som.reducer import som_features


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
