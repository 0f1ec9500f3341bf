"""Bars and maps point at the right action."""

import gymnasium
import numpy as np
import pytest
from PIL import ImageColor

from sc2agent.core.from_gymnasium import as_games
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.minigames import Area
from sc2agent.starcraft.picture.canvas import Canvas
from sc2agent.starcraft.picture.sight import look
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
        return [each.command for each in minigames.q_maps(hunt, decision)]

    explored = decision(hunt, FIRST_ON_MINIMAP + 2 * MINIMAP + 5, {camera: 9})
    assert shown(explored) == ["attack", "attack by minimap"]
    assert shown(explored._replace(action=0)) == ["attack", "move camera"]
    assert shown(explored._replace(q_values=None)) == []
    explored.legal[FIRST_ON_SCREEN:camera] = False
    assert shown(explored._replace(action=0)) == ["move camera"]


def test_maps_and_the_mark_lie_over_the_ground_that_they_belong_to(hunt):
    screen = Area(20, 16, 44, 40)
    on_screen, on_minimap = FIRST_ON_SCREEN + 3 * SCREEN + 12, FIRST_ON_MINIMAP + 5 * MINIMAP + 1
    assert minigames.chosen_point(hunt, on_screen, screen) == 38.75 + 34.75j
    assert minigames.chosen_point(hunt, on_minimap, screen) == 12 + 20j
    assert minigames.chosen_point(hunt, 1, screen) is None

    canvas, hot = Canvas(Area(4, 12, 54, 44), 384), np.zeros((384, 480), bool)
    maps = minigames.q_maps(hunt, decision(hunt, on_screen, {on_screen: 1, on_minimap: 1}))
    minigames.paint_maps(canvas, maps, screen)
    for area in (Area(38, 34, 39.5, 35.5), Area(8, 16, 16, 24)):
        start, end = canvas.corners(area)
        hot[round(start.imag) : round(end.imag), round(start.real) : round(end.real)] = True
    drawn = np.array(canvas.finish())[..., 0] > 80
    assert (drawn != hot).sum() < 0.03 * hot.sum()
    assert drawn[:192].sum() == pytest.approx(hot[:192].sum(), rel=0.2)


def test_an_aim_is_marked_where_it_clicks():
    games = Minigames("MoveToBeacon", actions="no_op,select_army,Move_screen:Beacon")
    games.reset(everyone := np.ones(1, bool), [0])
    games.step(np.array([1]), everyone)
    sight = look(games.engine, 0, games.minigame)
    (beacon,) = (unit for unit in sight.units if unit.name == "Beacon")
    assert abs(minigames.chosen_point(games, 2, sight.screen) - beacon.place) < beacon.radius


def bar_lengths(decision, count=4):
    """Of each row from the top: how far it is filled, and whether as the chosen one."""
    commands = [panel.Command(" ", start) for start in range(count)]
    drawn = panel.Panel("", "", commands, panel.HEIGHT, 1).draw(Scene(None, decision, 0, 0, 1), [])
    lines = np.array(drawn)[145 : 145 + 34 * 4 : 34]
    plain, chosen = (
        (lines == ImageColor.getrgb(colour)).all(axis=2).sum(axis=1)
        for colour in (panel._BAR, panel.CHOSEN)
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


def test_a_small_grid_keeps_square_cells():
    games = as_games(gymnasium.make("CartPole-v1"))
    grid = (255 * (np.indices((7, 7, 3))[:2].sum(0) % 2)).astype(np.uint8)
    frame = Composer("Grid", "", games, 320).compose(Scene(grid, Decision(0, None), 0, 0, 1))
    assert np.unique(np.array(frame)[:, :320]).tolist() == [0, 255]
