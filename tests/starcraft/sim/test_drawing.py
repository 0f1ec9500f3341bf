import numpy as np
import pytest

from sc2agent.starcraft.layers import MINIMAP_LAYERS, SCREEN_LAYERS
from sc2agent.starcraft.sim.kinds import MARINE, ROACH
from sc2agent.starcraft.sim.simulator import Simulator


@pytest.mark.parametrize("seed", range(5))
def test_at_32_px_the_beacon_and_marine_look_as_in_a_frame_of_the_real_game(seed):
    """That frame, from Niels-vv/Safe-RL-With-DR, has a 5x5 beacon without corners."""
    sides = Simulator("MoveToBeacon", seed, (32, 32)).layers("screen", ["player_relative"])[0]
    rows, columns = np.nonzero(sides == 3)
    assert (len(rows), np.ptp(rows), np.ptp(columns), (sides == 1).sum()) == (21, 4, 4, 1)


def test_a_click_targets_the_centre_of_its_pixel():
    """A real replay at 84 px holds the target (36.2856, 35.1428)."""
    sim = Simulator("DefeatRoaches", 0)
    sim.command(16, screen=(53, 6))
    assert sim.selection()[0].orders[0].point == pytest.approx((36.2856, 35.1428), abs=1e-3)


def test_layers_hold_pysc2s_values_with_north_at_the_top(stage):
    sim = stage("DefeatRoaches").clear()
    sim.add(MARINE, 24.1, 34.1, health=15)
    sim.add(ROACH, 40.1, 22.1)
    sim.call(7, 0)
    screen = dict(zip(SCREEN_LAYERS, sim.layers("screen", SCREEN_LAYERS), strict=True))
    expected = {
        "player_relative": (1, 4),
        "player_id": (1, 2),
        "unit_type": (48, 110),
        "selected": (1, 0),
        "unit_hit_points": (15, 145),
        "unit_hit_points_ratio": (85, 255),
        "unit_density": (1, 1),
        "unit_density_aa": (16, 16),
        "visibility_map": (2, 2),
        "creep": (0, 0),
    }
    assert {name: (screen[name][11, 12], screen[name][59, 76]) for name in expected} == expected
    assert screen["pathable"].sum() == 22 * 16 * 4**2

    minimap = dict(zip(MINIMAP_LAYERS, sim.layers("minimap", MINIMAP_LAYERS), strict=True))
    assert np.argwhere(minimap["player_relative"]).tolist() == [[29, 24], [41, 40]]
    assert minimap["camera"].sum() == 24 * 24


def test_density_counts_units_that_overlap(stage):
    sim = stage("DefeatRoaches").clear()
    for _ in range(3):
        sim.add(MARINE, 30, 30)
    assert sim.layers("screen", ["unit_density"]).max() == 3


def test_a_wide_screen_keeps_its_pixels_square():
    sim = Simulator("CollectMineralsAndGas", 0, screen=(96, 64))
    rows, columns = np.nonzero(sim.layers("screen", ["unit_type"])[0] == 18)
    assert np.ptp(rows) == np.ptp(columns) == 22
