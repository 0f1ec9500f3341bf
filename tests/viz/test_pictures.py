"""Bars and maps point at the right action."""

import numpy as np
import pytest
from PIL import Image, ImageColor

from sc2agent.starcraft.env import Minigames
from sc2agent.viz import minigames, panel
from sc2agent.viz.camera import Decision, Scene
from sc2agent.viz.frames import Composer

SCREEN, MINIMAP = 16, 8
FIRST_ON_SCREEN, FIRST_ON_MINIMAP = 2, 2 + SCREEN**2


@pytest.fixture(scope="module")
def hunt():
    """Its commands are no_op, select_army, Attack_screen, Attack_minimap and move_camera."""
    return Minigames("FindAndDefeatZerglings", screen=SCREEN, minimap=MINIMAP)


def decision(games, action, peaks):
    q_values = np.zeros(games.action_space.n)
    q_values[list(peaks)] = list(peaks.values())
    return Decision(action, np.ones(len(q_values), bool), q_values)


def test_each_surface_shows_the_command_taken_or_else_its_best_legal_one(hunt):
    camera = FIRST_ON_MINIMAP + MINIMAP**2

    def shown(decision):
        return [(each.command, each.chosen) for each in minigames.q_maps(hunt, decision)]

    explored = decision(hunt, FIRST_ON_MINIMAP + 2 * MINIMAP + 5, {camera: 9})
    assert shown(explored) == [("Attack_screen", None), ("Attack_minimap", (5, 2))]
    assert shown(explored._replace(action=0)) == [("Attack_screen", None), ("move_camera", None)]
    assert shown(explored._replace(q_values=None)) == [("Attack_minimap", (5, 2))]
    explored.legal[FIRST_ON_SCREEN:camera] = False
    assert shown(explored._replace(action=0)) == [("move_camera", None)]


def test_maps_and_the_mark_lie_over_the_pixels_that_they_belong_to(hunt):
    peaks = {FIRST_ON_SCREEN + 3 * SCREEN + 12: 1, FIRST_ON_MINIMAP + 6 * MINIMAP + 1: 1}
    maps = minigames.q_maps(hunt, decision(hunt, FIRST_ON_SCREEN + 9 * SCREEN + 7, peaks))
    minigames.overlay(picture := Image.new("RGB", (480, 512)), hunt, maps)
    pixels = np.array(picture)
    hot = (pixels == pixels[32 + 100, 370]).all(axis=2)
    expected = np.zeros_like(hot)
    expected[32 + 90 : 32 + 120, 360:390] = expected[384 + 96 : 384 + 112, 16:32] = True
    np.testing.assert_array_equal(hot, expected)
    mark = np.argwhere((pixels == 255).all(axis=2)).mean(axis=0)
    assert mark == pytest.approx((32 + 9.5 * 30, 7.5 * 30), abs=1)


def bar_lengths(decision, count=4):
    """Of each row from the top: how far it is filled, and whether as the chosen one."""
    commands = [panel.Command(" ", start) for start in range(count)]
    drawn = panel.Panel("", "", commands, panel.HEIGHT, 1).draw(Scene(None, decision, 0, 0, 1), [])
    lines = np.array(drawn)[145 : 145 + 34 * 4 : 34]
    plain, chosen = (
        (lines == ImageColor.getrgb(colour)).all(axis=2).sum(axis=1)
        for colour in (panel._BAR, panel._CHOSEN)
    )
    return plain + chosen, chosen.nonzero()[0].tolist()


def test_bars_follow_the_q_values_and_mark_the_choice_and_the_mask():
    q_values = np.array([-1, -np.inf, -3, -2])
    (best, masked, worst, middling), chosen = bar_lengths(Decision(3, q_values > -9, q_values))
    assert (masked, chosen) == (0, [3])
    assert best > middling > worst > 0
    assert middling == pytest.approx((best + worst) / 2, abs=1)
    lengths, chosen = bar_lengths(Decision(2, None))
    assert lengths.nonzero()[0].tolist() == chosen == [2]


def test_frames_have_even_sides_and_keep_their_size(hunt):
    composer = Composer("Hunt", "a very long name " * 20, hunt, 320, height=161)
    pictures = [np.zeros(shape, np.uint8) for shape in ((99, 77, 3), (50, 300, 3))]
    sizes = {composer.compose(Scene(p, decision(hunt, 0, {}), 0, 0, 1)).size for p in pictures}
    ((width, height),) = sizes
    assert (width % 2, height) == (0, 162)


def test_a_sketch_shows_the_units_and_asks_for_no_ground(monkeypatch):
    games = Minigames("MoveToBeacon")
    games.reset(np.ones(1, bool), [0])
    whole = games.render(0).astype(int)
    assert np.abs(minigames.paint(games, 320, is_sketch=False) - whole).mean() < 1
    monkeypatch.setattr("sc2agent.starcraft.sim.drawing._draw_ground", None)
    is_beacon = [
        (picture == (246, 190, 66)).all(axis=2)
        for picture in (whole, minigames.paint(games, 320, is_sketch=True))
    ]
    assert np.logical_and(*is_beacon).sum() > 0.8 * is_beacon[0].sum() > 0
