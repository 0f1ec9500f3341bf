import gymnasium
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from sc2agent import UsageError
from sc2agent.pettingzoo import parallel_env

ROACHES, EAST = "sc2/DefeatRoaches-v0", 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("DefeatRoaches", {"nb_units": 4}),
        ("FindAndDefeatZerglings", {}),
        ("Custom", {"file": "Skirmish"}),
    ],
)
def test_it_passes_pettingzoo_s_own_tests(name, options):
    def make():
        return parallel_env(f"sc2/{name}-v0", max_episode_steps=30, **options)

    parallel_api_test(make())
    parallel_seed_test(make)
    env = make()
    observations, _ = env.reset(seed=0)
    assert env.state_space.contains(env.state())
    assert all(env.observation_space(agent).contains(seen) for agent, seen in observations.items())


def test_an_agent_keeps_its_unit_when_another_dies():
    env = parallel_env(ROACHES)
    before, first = env.reset(seed=0)
    units = env._env.games.engine.world.games[0]["units"]
    units[0]["health"] = 0
    env.step({})
    after, rewards, _, _, infos = env.step({"unit_5": EAST})
    assert [infos[f"unit_{n}"]["tag"] for n in range(9)] == [0, *range(2, 10)]
    assert first["unit_5"]["tag"] == 6 and set(rewards.values()) == {0}
    moved = {
        n: after[f"unit_{n}"]["observation"][0] - before[f"unit_{n}"]["observation"][0]
        for n in range(1, 9)
    }
    assert moved == pytest.approx(dict.fromkeys(range(1, 9), 0) | {5: 2.25 / 2 / 8})
    assert after["unit_0"]["action_mask"].nonzero()[0].tolist() == [0]


def test_the_team_gets_the_game_s_rewards():
    team, alone = parallel_env(ROACHES), gymnasium.make(ROACHES, interface="units")
    team.reset(seed=1), alone.reset(seed=1)
    at_first_enemy = alone.action_space.starts[-1] + 16
    while team.agents:
        _, rewards, ended, cut, infos = team.step(dict.fromkeys(team.agents, at_first_enemy))
        _, *expected, info = alone.step(np.full(16, at_first_enemy))
        assert [rewards["unit_3"], ended["unit_3"], cut["unit_3"]] == expected
    assert infos["unit_0"]["score"] == info["score"] != 0


def test_other_games_and_agents_are_refused():
    with pytest.raises(UsageError, match="takes a minigame"):
        parallel_env("arcade/Snake-v0")
    with pytest.raises(UsageError, match="no agent 'marine'"):
        parallel_env(ROACHES).step({"marine": 0})
