import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import vector

from arcade_envs import GAMES

CASES = [(game.id, {}) for game in GAMES.values()]
CASES += [
    ("sc2/MoveToBeacon-v0", {}),
    ("sc2/Custom-v0", {"file": "Skirmish", "interface": "units"}),
]


@pytest.mark.parametrize(("env_id", "options"), CASES)
def test_vector_wrappers_do_to_a_batch_what_they_do_to_single_games(env_id, options):
    def play(mode):
        envs = gymnasium.make_vec(env_id, 2, mode, max_episode_steps=4, **options)
        envs = vector.NormalizeObservation(vector.FlattenObservation(envs))
        envs = vector.NormalizeReward(vector.RecordEpisodeStatistics(envs))
        envs = vector.DictInfoToList(envs)
        envs.reset(seed=0)
        steps = [envs.step(np.ones(envs.action_space.shape, int)) for _ in range(9)]
        lengths = [info["episode"]["l"] for step in steps for info in step[4] if "episode" in info]
        return [step[:4] for step in steps], lengths

    np.testing.assert_equal(play("vector_entry_point"), (play("sync")[0], [4] * 4))


@pytest.mark.parametrize(("env_id", "options"), CASES)
def test_frames_suit_a_video(env_id, options):
    """RecordVideo needs MoviePy, which cannot be installed beside today's Pillow."""
    envs = gymnasium.make_vec(env_id, 2, render_mode="rgb_array", **options)
    envs.reset(seed=0)
    frames = envs.render()
    envs.step(envs.action_space.sample())
    height, width, channels = {frame.shape for frame in (*frames, *envs.render())}.pop()
    assert np.array([*frames, *envs.render()]).dtype == np.uint8
    assert (height % 2, width % 2, channels) == (0, 0, 3) and envs.metadata["render_fps"] > 0
