"""Orders by unit are heard and drawn."""

import numpy as np
import pytest

from sc2agent.learning.policies import Choice, GreedyQPolicy
from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.picture.canvas import Canvas
from sc2agent.viz import orders
from sc2agent.viz.camera import Decision, Listener, Scene
from sc2agent.viz.frames import Composer


def test_the_listener_hears_every_unit_of_the_first_game():
    listener, q_values = Listener(GreedyQPolicy(), (2,)), np.eye(4)[::-1]
    listener.select_actions(Choice((4, 4), np.random.default_rng(0), evaluate=lambda: q_values))
    assert listener.decision.action.tolist() == [3, 2]
    assert orders.first_unit(listener.decision).q_values.tolist() == [0, 0, 0, 1]


def test_an_arrow_runs_from_the_unit_to_where_it_is_sent():
    games = Minigames("MoveToBeacon", interface="units")
    games.reset(np.ones(1, bool), [0])
    marine = games.engine.world.games[0]["units"][0]
    marine["x"], marine["y"] = games.minigame.camera
    games.units.look(np.ones(1, bool))
    east = games.action_space.starts[games.action_names.index("Move:direction")]
    decision = Decision(np.array([east]), games.action_masks()[0])

    composer = Composer("MoveToBeacon", "random", games, 384)
    plain, marked = (composer.draw_game(each).astype(int) for each in (None, decision))
    canvas = Canvas(games.minigame.playable, 384)
    start, end = (canvas.spot(complex(*games.minigame.camera) + cells) for cells in (0, 4))
    y, x = np.nonzero(np.abs(marked - plain)[50:, round(start.real) + 20 :].sum(2) > 60)
    assert x.max() + round(start.real) + 20 == pytest.approx(end.real, abs=2)
    assert y.mean() + 50 == pytest.approx(end.imag, abs=1)
    assert orders.tally(orders.new_orders(games, decision)) == "move (1)"
    assert composer.compose(Scene(marked.astype(np.uint8), decision, 0, 0, 1)).height == 384
