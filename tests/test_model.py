import numpy as np

from somviz.model import Labelling


def test_classes_may_overlap_be_empty_and_leave_objects_out():
    labelling = Labelling.from_pairs("keywords", ["sky", "sand", "sea"], np.array([4, 0, 0]), np.array([2, 2, 0]))
    assert [labelling.members_of(index).tolist() for index in range(3)] == [[0], [], [0, 4]]
