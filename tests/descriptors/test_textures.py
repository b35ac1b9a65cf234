from collections import Counter, defaultdict

import numpy as np
import pytest
from sklearn.preprocessing import scale

from somviz.compute.knn import knn_accuracy
from somviz.descriptors import textures
from somviz.descriptors.textures import colour_textures, grey_textures


@pytest.mark.parametrize(
    ("make", "shape", "columns", "classes", "accuracy"),
    [(grey_textures, (245, 64, 64), 39, 5, 0.9), (colour_textures, (1_024, 24, 24, 3), 48, 16, 0.68)],
)
def test_the_sets_have_the_papers_sizes_and_their_features_tell_the_classes(make, shape, columns, classes, accuracy):
    patches = make()
    assert (patches.pictures.shape, patches.pictures.dtype) == (shape, np.uint8)
    assert patches.features.shape == (shape[0], columns)
    assert list(Counter(patches.classes).values()) == [shape[0] // classes] * classes
    assert len({picture.tobytes() for picture in patches.pictures}) == shape[0]
    assert knn_accuracy(scale(patches.features.astype(float)), patches.classes) > accuracy


@pytest.mark.parametrize("sources", [textures.GREY, textures.COLOUR])
def test_no_pixel_belongs_to_two_regions(sources):
    uses = defaultdict(lambda: np.zeros((1_500, 1_500), np.uint8))
    for file, boxes in sources.values():
        for top, bottom, left, right in boxes:
            uses[file][top:bottom, left:right] += 1
    assert {counts.max() for counts in uses.values()} == {1}


def test_the_seed_picks_the_patches():
    first, again, other = (grey_textures(seed).pictures for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
