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
    sim.advance(1)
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

    minimap = dict(zip(MINIMAP_LAYERS, sim.layers("minimap", MINIMAP_LAYERS), strict=True))
    assert np.argwhere(minimap["player_relative"]).tolist() == [[29, 24], [41, 40]]


def box(layer):
    """The top, bottom, left and right of what is lit, if that is a full rectangle."""
    rows, columns = np.nonzero(layer)
    assert len(rows) == (np.ptp(rows) + 1) * (np.ptp(columns) + 1)
    return rows.min(), rows.max(), columns.min(), columns.max()


@pytest.mark.parametrize(
    ("surface", "size", "name", "expected"),
    [
        # A MoveToBeacon observation in E-tanok/ReinforcementLearning_starcraft_2_pysc2
        ("screen", 32, "visibility_map", (1, 22, 1, 30)),
        ("minimap", 32, "visibility_map", (14, 21, 11, 21)),
        ("minimap", 32, "camera", (13, 24, 10, 21)),
        # Plots in the notebooks of nicoladainese96/SC2-RL
        ("screen", 64, "visibility_map", (3, 44, 3, 60)),
        ("screen", 64, "pathable", (0, 63, 0, 63)),
        ("screen", 64, "buildable", (0, 63, 0, 63)),
        ("minimap", 64, "camera", (27, 50, 21, 44)),
        ("minimap", 64, "pathable", (20, 54, 11, 53)),
    ],
)
def test_the_ground_looks_as_in_the_real_game(surface, size, name, expected):
    sim = Simulator("MoveToBeacon", 0, (size, size), (size, size))
    layer, height = sim.layers(surface, [name, "height_map"])
    assert box(layer) == expected
    assert not height.any()


def test_a_base_is_lit_as_in_a_plot_of_the_real_game():
    sim = Simulator("CollectMineralsAndGas", 0, (64, 64))
    assert box(sim.layers("screen", ["visibility_map"])[0]) == pytest.approx((3, 44, 3, 61), abs=1)
    assert box(sim.layers("minimap", ["visibility_map"])[0]) == (28, 43, 22, 43)


def test_structures_block_paths_but_leave_the_ground_buildable():
    pathable, buildable = Simulator("BuildMarines", 0).layers("minimap", ["pathable", "buildable"])
    assert buildable.sum() - pathable.sum() == 21 + 8 * 2
    assert box(buildable) == (20, 54, 11, 53)


def test_the_hunt_opens_as_in_a_plot_of_the_real_game():
    """From the same notebooks."""
    sim = Simulator("FindAndDefeatZerglings", 0, (64, 64))
    marines = sim.layers("screen", ["player_relative"])[0] == 1
    assert box(marines[:23]) == (20, 21, 31, 32)
    assert box(marines[23:, :32]) == (1, 2, 29, 30)
    assert box(sim.layers("minimap", ["visibility_map"])[0][25:26]) == (0, 0, 29, 35)


def test_smooth_density_is_the_share_of_each_pixel_that_is_covered():
    """The beacon sums to 316 sixteenths in the MoveToBeacon observation, and the Marine to 11."""
    density = Simulator("MoveToBeacon", 0, (32, 32)).layers("screen", ["unit_density_aa"])[0]
    assert density.sum() == pytest.approx(316 + 11, abs=5)
    assert density.max() == 16


def test_density_counts_units_that_overlap(stage):
    sim = stage("DefeatRoaches").clear()
    for _ in range(3):
        sim.add(MARINE, 30, 30)
    assert sim.layers("screen", ["unit_density"]).max() == 3


def test_a_wide_screen_keeps_its_pixels_square():
    sim = Simulator("CollectMineralsAndGas", 0, screen=(96, 64))
    rows, columns = np.nonzero(sim.layers("screen", ["unit_type"])[0] == 18)
    assert np.ptp(rows) == np.ptp(columns) == 21
