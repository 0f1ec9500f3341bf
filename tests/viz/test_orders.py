"""Orders by unit are heard and drawn."""

import numpy as np
from PIL import Image

from sc2agent.learning.policies import Choice, GreedyQPolicy
from sc2agent.starcraft.env import Minigames
from sc2agent.viz import orders
from sc2agent.viz.camera import Decision, Listener, Scene
from sc2agent.viz.frames import Composer


def test_the_listener_hears_every_unit_of_the_first_game():
    listener, q_values = Listener(GreedyQPolicy(), (2,)), np.eye(4)[::-1]
    listener.select_actions(Choice((4, 4), np.random.default_rng(0), evaluate=lambda: q_values))
    assert listener.decision.action.tolist() == [3, 2]
    assert orders.first_unit(listener.decision).q_values.tolist() == [0, 0, 0, 1]


def test_a_line_runs_from_the_unit_to_where_it_is_sent():
    games = Minigames("MoveToBeacon", interface="units")
    games.reset(np.ones(1, bool), [0])
    marine = games.engine.world.games[0]["units"][0]
    marine["x"], marine["y"] = games.minigame.camera
    games.units.look(np.ones(1, bool))
    east = games.action_space.starts[games.action_names.index("Move:direction")]
    decision = Decision(np.array([east]), games.action_masks()[0])

    orders.overlay(picture := Image.new("RGB", (480, 512)), games, decision)
    y, x = np.nonzero((np.array(picture) == (0x58, 0xD6, 0xA0)).all(axis=2))
    assert (x.min(), x.max(), y.min(), y.max()) == (240, 240 + 80 + 3, 272 - 3, 272 + 3)
    composer = Composer("MoveToBeacon", "random", games, 200)
    assert composer.compose(Scene(composer.draw_game(True), decision, 0, 0, 1)).height == 200
