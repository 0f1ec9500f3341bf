"""These need the `sb3` extra, which `dev` leaves out."""

import gymnasium
import numpy as np
import pytest

from sc2agent import UsageError

sb3_contrib = pytest.importorskip("sb3_contrib")

from stable_baselines3 import DQN  # noqa: E402
from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize  # noqa: E402

from sc2agent.sb3 import make_vec_env  # noqa: E402

GAMES = [
    ("arcade/Snake-v0", {"size": 6}),
    ("sc2/DefeatRoaches-v0", {"actions": "compact"}),
    ("sc2/Custom-v0", {"file": "Skirmish", "interface": "units"}),
]


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_it_plays_as_their_own_vec_env_does(env_id, options):
    options = options | {"max_episode_steps": 25}
    ours = make_vec_env(env_id, 3, seed=4, **options)
    theirs = DummyVecEnv([lambda: Monitor(gymnasium.make(env_id, **options))] * 3)
    theirs.seed(4), ours.action_space.seed(0)
    np.testing.assert_equal(ours.reset(), theirs.reset())
    for _ in range(60):
        actions = np.array([ours.action_space.sample() for _ in range(3)])
        (*got, infos), (*wanted, their_infos) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(got, wanted)
        masks = np.reshape(theirs.env_method("action_masks"), (3, -1))
        np.testing.assert_equal(ours.env_method("action_masks"), list(masks))
        for game in np.flatnonzero(got[2]):
            info, their_info = infos[game], their_infos[game]
            info["episode"]["t"] = their_info["episode"]["t"]
            np.testing.assert_equal(info, {key: their_info[key] for key in info})
            assert len(info) == 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("env_id", "options"), GAMES[1:])
def test_maskable_ppo_trains_and_reloads(env_id, options, tmp_path):
    from sb3_contrib.common.maskable.evaluation import evaluate_policy

    env = make_vec_env(env_id, 4, max_episode_steps=5, step_mul=4, **options)
    model = sb3_contrib.MaskablePPO("MultiInputPolicy", env, n_steps=16, n_epochs=1).learn(64)
    assert [each["l"] for each in model.ep_info_buffer] == [5] * 12
    model.save(tmp_path / "model")
    model = sb3_contrib.MaskablePPO.load(tmp_path / "model", env)
    assert evaluate_policy(model, env, 4, return_episode_rewards=True)[1] == [5] * 4


def test_dqn_trains_under_their_wrappers_and_games_can_be_drawn():
    env = VecNormalize(make_vec_env("arcade/FlappyBird-v0", 4, render_mode="rgb_array"))
    model = DQN("MlpPolicy", env, buffer_size=1000, learning_starts=16).learn(400)
    assert model._n_updates and model.ep_info_buffer
    assert env.render().ndim == 3


def test_someone_else_s_game_is_refused():
    with pytest.raises(UsageError, match="own make_vec_env"):
        make_vec_env("CartPole-v1", 2)
