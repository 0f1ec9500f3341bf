import math

import numpy as np
import pytest

from sc2agent.learning.rules.distribution import divergence, mean_of, project, shifted
from sc2agent.learning.rules.values import best_value, chosen, huber

VALUES = np.array([[1.0, 100.0, 3.0], [-5.0, -2.0, -9.0]], np.float32)
PREFERENCES = np.array([[7.0, 9.0, 2.0], [0.0, 0.0, 1.0]], np.float32)
LEGAL = np.array([[True, False, True], [False, False, False]])


@pytest.mark.parametrize(
    ("preferences", "legal", "expected"),
    [
        (None, None, [100, -2]),
        (PREFERENCES, None, [100, -9]),
        (None, LEGAL, [3, 0]),
        (PREFERENCES, LEGAL, [1, 0]),
    ],
)
def test_best_value(preferences, legal, expected):
    best = best_value(values=VALUES, preferences=preferences, legal=legal)
    assert np.array(best).tolist() == expected


def test_chosen_picks_one_value_per_row():
    assert np.array(chosen(VALUES, np.array([2.0, 0.0]))).tolist() == [3, -5]


def test_huber_is_quadratic_then_linear():
    errors = np.array([-3.0, 0.5, 2.0], np.float32)
    assert np.array(huber(errors, math.inf)).tolist() == [4.5, 0.125, 2]
    assert np.array(huber(errors, 1.0)).tolist() == [2.5, 0.125, 1.5]


ATOMS = np.float32([-2, 0, 2, 4])


def test_projection_shares_chances_between_neighbours_and_clips():
    values, chances = np.float32([-9, 0.5, 2, 9]), np.float32([0.1, 0.4, 0.3, 0.2])
    projected = np.array(project(values=values, chances=chances, atoms=ATOMS))
    assert projected == pytest.approx([0.1, 0.3, 0.4, 0.2])


def test_a_distribution_bootstraps_from_the_best_legal_action_or_from_nothing():
    chances = np.float32([[0.7, 0.1, 0.1, 0.1], [0.1, 0.1, 0.1, 0.7], [0.1, 0.1, 0.7, 0.1]])
    both = np.stack([chances, chances])
    later = best_value(values=both, preferences=mean_of(both, ATOMS), legal=LEGAL)
    wanted = shifted(later, ATOMS, returns=np.float32([1, 2]), discounts=np.float32([0.5, 0.5]))
    assert np.array(mean_of(wanted, ATOMS)) == pytest.approx([1 + 0.5 * 1.6, 2])
    losses = divergence(wanted=wanted, logits=np.zeros((2, 4), np.float32))
    assert np.array(losses)[1] == pytest.approx(math.log(4))
