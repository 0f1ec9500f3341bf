"""One contract for every built-in game, the arcade's too."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

from arcade_envs import GAMES
from sc2agent.starcraft import MINIGAMES

CASES = [(f"sc2/{name}-v0", {"actions": "compact", "step_mul": 24}) for name in MINIGAMES]
CASES += [("sc2/DefeatRoaches-v0", {"actions": "Move_screen,select_army+Attack_screen:selected"})]
CASES += [(game.id, {}) for game in GAMES.values()]


def play(env, steps):
    """A vector env restarts its own games."""
    env.action_space.seed(steps)
    seen = []
    for _ in range(steps):
        seen.append(env.step(env.action_space.sample()))
        if isinstance(env, gymnasium.Env) and any(seen[-1][2:4]):
            seen.append(env.reset())
    return seen


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize(("name", "options"), CASES)
def test_a_copy_plays_on_like_the_original_across_resets(name, options, make):
    env = make(name, max_episode_steps=12, **options)
    env.reset(seed=0)
    play(env, 5)
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = play(env, 30)
    for each in copies:
        np.testing.assert_equal(play(each, 30), expected)
