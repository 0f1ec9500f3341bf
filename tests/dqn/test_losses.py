import math

import numpy as np
import pytest

from sc2agent.dqn.losses import ReturnDistribution, best_value, chosen, huber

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


C51 = ReturnDistribution(np.array([-2, 0, 2, 4], np.float32))


def test_projection_shares_chances_between_neighbours_and_clips():
    values, chances = np.float32([-9, 0.5, 2, 9]), np.float32([0.1, 0.4, 0.3, 0.2])
    projected = np.array(C51.project(values=values, chances=chances))
    assert projected == pytest.approx([0.1, 0.3, 0.4, 0.2])


def test_a_distribution_bootstraps_from_the_best_legal_action_or_from_nothing():
    chances = np.float32([[0.7, 0.1, 0.1, 0.1], [0.1, 0.1, 0.1, 0.7], [0.1, 0.1, 0.7, 0.1]])
    later = C51.bootstrap(target=np.log([chances, chances]), online=None, legal=LEGAL)
    result = C51.compare(
        np.zeros((2, 4), np.float32),
        returns=np.float32([1, 2]),
        discounts=np.float32([0.5, 0.5]),
        later=later,
    )
    assert np.array(result.targets) == pytest.approx([1 + 0.5 * 1.6, 2])
    assert np.array(result.losses)[1] == pytest.approx(math.log(4))
