import numpy as np
import pytest

from sc2agent.reports import intervals
from sc2agent.reports.curves import recent_means


@pytest.mark.parametrize(
    "freedom, tabled", [(1, 12.7062), (2, 4.3027), (4, 2.7764), (30, 2.0423), (1000, 1.9623)]
)
def test_critical_values_match_the_t_table(freedom, tabled):
    assert intervals.critical_t(freedom) == pytest.approx(tabled, abs=1e-4)


def test_intervals_from_three_seeds_cover_the_truth_95_times_in_100():
    samples = np.random.default_rng(0).normal(7, 2, (3, 20_000))
    covered = np.abs(samples.mean(axis=0) - 7) <= intervals.margins(samples)
    assert covered.mean() == pytest.approx(0.95, abs=0.005)


def test_welchs_interval_by_hand():
    # Variances of the means are 1/3 and 1/3, so there are 4 degrees of freedom.
    assert intervals.difference([1, 2, 3], [5, 6, 7]) == pytest.approx((-4, 2.7764 * 0.8165), 1e-4)
    # With no spread on one side, it is the other side's own interval.
    assert intervals.difference([1, 2, 3], [9, 9]) == pytest.approx((-7, 4.3027 / 3**0.5), 1e-4)
    assert intervals.difference([1, 1], [9, 9]) == (-8, 0)
    assert intervals.difference([1], [9, 8]) == (-7.5, None)


def test_a_point_is_the_mean_of_its_window_or_else_of_the_last_ten_games():
    places = np.arange(1.0, 101)
    assert recent_means(places, places, np.array([3, 100]), width=20).tolist() == [2, 90.5]
    assert recent_means(places, places, np.array([50]), width=2).tolist() == [45.5]
    assert recent_means(np.ones(100), places, np.array([9]), width=2).tolist() == [50.5]
