from dataclasses import replace

import numpy as np
import pytest

from somviz.compute.supervised.nested import Choosers
from somviz.compute.supervised.scalings import choose_scaling, score_scaled
from tests.compute.small_studies import target_of

Y = np.arange(300) % 3


def scored(values, target):
    choice = choose_scaling(values, target, "none")
    score = score_scaled(values, target, choice.candidates, choice.held_out)
    return choice, score.score


@pytest.mark.parametrize(
    ("spoil", "unfair"),
    [
        (lambda X, rng: X * [1, 1, 1, 1e4], "none"),
        (lambda X, rng: (X + 5) * rng.lognormal(0, 3, (300, 1)), "none"),
        (lambda X, rng: np.exp(3 * X) * [1, 1, 1, 1e9], "none"),
        (lambda X, rng: np.c_[X, 0.01 * rng.normal(size=(300, 200))], "standard"),
    ],
)
def test_a_scaling_that_undoes_the_damage_is_chosen(spoil, unfair):
    rng = np.random.default_rng(0)
    choice, score = scored(spoil(3.5 * np.eye(4)[Y] + rng.normal(size=(300, 4)), rng), target_of(Y))
    assert choice.scores[choice.candidates.index(unfair)] < 0.92
    assert min(score, choice.scores[choice.chosen]) > 0.95


@pytest.mark.parametrize("first", ["none", "unit"])
def test_of_scalings_that_tie_the_first_is_chosen(first):
    choice = choose_scaling(50 * np.eye(3)[Y] + np.random.default_rng(0).random((300, 3)), target_of(Y), first)
    assert (choice.candidates[choice.chosen], choice.scores[choice.chosen]) == (first, 1)
    assert not choice.held_out.any()


def test_on_noise_the_best_scaling_flatters_itself_and_the_score_does_not():
    rng, target = np.random.default_rng(0), target_of(np.arange(100) % 2)
    runs = [scored(rng.random((100, 8)), target) for _ in range(60)]
    assert np.mean([choice.scores.max() for choice, _ in runs]) > 0.525
    assert np.mean([score for _, score in runs]) < 0.51


def test_no_group_takes_part_in_the_choice_that_scores_it():
    groups = np.arange(3_000) // 7
    choosers = Choosers(target_of(np.arange(3_000) % 2, groups=groups), groups[:, None] * 1.0)
    takers = choosers.choose(lambda trial: set(groups[choosers.rows[trial.target.voters]]), set())
    assert all(group not in takers[choice] for group, choice in zip(groups, choosers.choice_of, strict=True))
    assert min(map(len, takers)) > 300


def test_objects_too_few_to_choose_keep_the_first():
    target = target_of(np.arange(4) % 2, groups=np.arange(4) // 2)
    assert not choose_scaling(np.eye(4), target, "rank").held_out.any()
    assert choose_scaling(np.eye(4), replace(target, groups=np.zeros(4, int)), "rank").chosen == 0
