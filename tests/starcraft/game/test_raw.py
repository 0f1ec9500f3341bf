"""Orders by unit through PySC2, against the stand-in."""

import numpy as np
import pytest

from sc2agent.starcraft.env import Minigames
from sc2agent.starcraft.game.raw import raw_pb2, read_scene
from sc2agent.starcraft.minigames import MINIGAMES
from sc2agent.starcraft.sim.kinds import NOTHING, REFINERY
from sc2agent.starcraft.unit_types import UnitType
from sc2agent.starcraft.units.record import new_scenes
from sc2agent.starcraft.units.table import COLUMNS

ONE = np.ones(1, bool)


def choose(games, rng):
    """At random, except that workers mine and mostly stay at it, so that there is money."""
    masks, seen = games.action_masks(), games.observe()
    actions = (rng.random(masks.shape) ** (1 / games.action_weights) * masks).argmax(2)
    if "SCV" in games.units.type_names:
        table = dict(zip(COLUMNS, seen["units"][0].T, strict=True))
        click = games.action_space.starts[games.action_names.index("Smart:unit")]
        is_idle = table["idle"][: actions.shape[1]] > 0
        settled = rng.random(actions.shape) < 0.9
        mine = click + rng.choice(np.flatnonzero(table["resources"])[:8], actions.shape)
        actions = np.where(settled, mine * is_idle, actions)
    return actions


@pytest.mark.parametrize("name", MINIGAMES)
def test_both_engines_agree_exactly(inline_stand_in, name):
    options = {"interface": "units", "damage_reward": 0.25, "step_mul": MINIGAMES[name].loops // 60}
    direct, remote = Minigames(name, **options), Minigames(name, engine="pysc2", **options)
    assert remote.observation_space == direct.observation_space
    rng, rewards = np.random.default_rng(0), 0
    for games in (direct, remote):
        games.reset(ONE, [5])
    for _ in range(62):
        actions = choose(direct, rng)
        expected, outcome = direct.step(actions, ONE), remote.step(actions, ONE)
        np.testing.assert_equal(outcome[:3], expected[:3])
        np.testing.assert_equal(remote.one_by_one([0]), direct.one_by_one([0]))
        rewards += abs(outcome.reward[0])
        if outcome.terminated[0] or outcome.truncated[0]:
            last = direct.observe()["unit_type"]
            direct.reset(ONE)
            remote.reset(ONE)
    if "SCV" in direct.units.type_names:
        assert direct.units.type_names.index("SupplyDepot") in last
    else:
        assert rewards > 0
    remote.close()


def test_damage_is_the_same_by_the_screen(inline_stand_in):
    options = {"damage_reward": 1, "actions": "select_army+Attack_screen:weakest_enemy"}
    totals = []
    for engine in ("sim", "pysc2"):
        games = Minigames("DefeatRoaches", engine=engine, **options)
        games.reset(ONE, [5])
        rewards = [games.step(np.zeros(1, np.int64), ONE).reward[0] for _ in range(10)]
        totals.append((rewards, games.scores()[0]))
        games.close()
    assert totals[0] == totals[1]
    assert sum(rewards) - totals[0][1] >= 145  # a whole Roach


def test_what_only_the_real_game_sends_is_read_right():
    raw, scene = raw_pb2.ObservationRaw(), new_scenes(MINIGAMES["BuildMarines"], 1)[0]
    for tag, unit_type, x, display in [
        (9, UnitType.Refinery, 26.5, raw_pb2.Visible),
        (2, UnitType.VespeneGeyser, 26.5, raw_pb2.Visible),
        (3, UnitType.MineralField, 23, raw_pb2.Snapshot),
        (4, 1999, 30, raw_pb2.Visible),
    ]:
        raw.units.add(tag=tag, unit_type=unit_type, display_type=display, pos={"x": x, "y": 20.5})
    read_scene(raw, scene)
    assert scene["units"][["tag", "kind"]][: scene["count"]].tolist() == [
        (4, NOTHING),
        (9, REFINERY),
    ]
