import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from somviz.compute.relevance import rank, relevance_field
from somviz.compute.som.lattice import Lattice, map_lattices
from somviz.compute.som.tree import train_tree


def test_marks_share_a_weight_of_one_under_the_papers_mask():
    mask, expected = np.outer([1, 2, 1], [1, 2, 1]) / 16, np.zeros((4, 4))
    expected[:3, :3] += mask * 2 / 3
    expected[:3, 1:] += mask / 3
    expected[1:, 1:] -= mask
    np.testing.assert_allclose(relevance_field([5, 5, 6], [10], Lattice((4, 4))), expected, atol=1e-15)


@pytest.mark.parametrize(("relevant", "rejected", "total"), [([0, 7], [], 1), ([], [3], -1), ([], [], 0)])
def test_either_kind_of_mark_may_be_missing(relevant, rejected, total):
    assert relevance_field(relevant, rejected, Lattice((16, 12), "hex")).sum() == pytest.approx(total)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 100), st.lists(st.integers(0, 29)), st.integers(0, 40))
def test_the_best_unseen_come_first(seed, seen, count):
    rng = np.random.default_rng(seed)
    maps = [(side, rng.integers(side**2, size=30)) for side in (2, 3)]
    fields = [rng.normal(size=(side, side)) for side, _ in maps]
    expected = {
        index: sum(field[divmod(units[index], side)] for (side, units), field in zip(maps, fields, strict=True))
        for index in set(range(30)) - set(seen)
    }
    indices, scores = rank(maps, fields, seen, count)
    assert list(scores) == [expected[index] for index in indices] == sorted(expected.values(), reverse=True)[:count]
    assert len(set(indices)) == len(indices)
    np.testing.assert_array_equal(indices, rank(maps, fields, seen, 30)[0][:count])


def test_ties_favour_no_part_of_the_rows():
    indices, _ = rank([(4, np.zeros(4_000, np.uint8))], [relevance_field([0], [], 4)], [], 400)
    assert np.bincount(indices // 1_000) == pytest.approx([100] * 4, abs=30)


def test_feedback_finds_the_descriptor_that_matters(views):
    descriptors, labels = views
    maps = [
        (side, m.units)
        for name in ("sharp", "noise")
        for side, m in train_tree(descriptors[name], map_lattices((4, 8)), seed=0).items()
    ]

    def found(example, rounds):
        seen = np.array([example])
        for _ in range(rounds):
            right = labels[seen] == labels[example]
            fields = [relevance_field(units[seen[right]], units[seen[~right]], side) for side, units in maps]
            seen = np.r_[seen, rank(maps, fields, seen, 60 // rounds)[0]]
        return np.mean(labels[seen[1:]] == labels[example])

    without, with_feedback = (np.mean([found(example, rounds) for example in range(0, 240, 12)]) for rounds in (1, 6))
    assert with_feedback > 0.9 > 0.8 > without > 0.5
