import gymnasium
import numpy as np
import pytest
from flappy_bird_gymnasium.envs.flappy_bird_env import FlappyBirdEnv

from arcade_envs.envs import ArcadeEnv, make_games


def copy_gaps(reference, bird):
    """Gives our bird the reference's random gaps."""
    bird["gap_top"][:] = [pipe["y"] + 320 for pipe in reference._upper_pipes]


@pytest.mark.parametrize(("difficulty", "gap"), [("hard", 100), ("medium", 130), ("easy", 160)])
def test_matches_flappy_bird_gymnasium_frame_by_frame(difficulty, gap):
    reference = FlappyBirdEnv(use_lidar=False, pipe_gap=gap, score_limit=12)
    env = ArcadeEnv("FlappyBird", difficulty=difficulty, max_pipes=12)
    bird, script = env.games.records[0], env.games.scripted_policy()
    rng, endings, rewards = np.random.default_rng(0), set(), set()
    for seed in range(60):
        reference.reset(seed=seed)
        env.reset()
        blunders, flaps = [(0, 0), (0.03, 0.5), (0.1, 0.5), (1, 0.9), (1, 0.02)][seed % 5]
        ended = False
        while not ended:
            copy_gaps(reference, bird)
            blunder = rng.random() < blunders
            action = int(rng.random() < flaps if blunder else script(None, None, None)[0])
            _, *expected, expected_info = reference.step(action)
            _, reward, terminated, truncated, info = env.step(action)
            assert [reward, terminated] == expected[:2]
            assert truncated == (expected[2] and not terminated)
            assert info["score"] == expected_info["score"]
            assert bird["y"] == int(reference._player_y)
            assert terminated or bird["velocity"] == reference._player_vel_y
            assert bird["pipe_x"].tolist() == [pipe["x"] // 1 for pipe in reference._upper_pipes]
            rewards.add(reward)
            ended = terminated or truncated
        endings.add("cap" if truncated else "ground" if bird["y"] == 380 else "pipe")
    assert endings == {"cap", "ground", "pipe"}
    assert rewards == {0.1, 1, -0.5, -1}


def test_gaps_are_uniform_over_eight_heights():
    games = make_games("FlappyBird", 2000)
    games.reset(np.ones(2000, bool), range(2000))
    tops, counts = np.unique(games.records["gap_top"], return_counts=True)
    assert tops.tolist() == list(range(100, 171, 10))
    np.testing.assert_allclose(counts, 750, rtol=0.12)


def test_script_reaches_the_cap_of_a_thousand_pipes():
    envs = gymnasium.make_vec("arcade/FlappyBird-v0", 8)
    envs.reset(seed=0)
    script, truncated = envs.games.scripted_policy(), np.zeros(8, bool)
    while not truncated.any():
        _, _, terminated, truncated, info = envs.step(script(None, None, None))
        assert not terminated.any()
    assert info["score"].tolist() == [1000] * 8


def test_rewards_are_adjustable():
    rewards = {"pipe_reward": 7, "alive_reward": 2, "ceiling_reward": -3, "death_reward": -9}
    env = ArcadeEnv("FlappyBird", **rewards)
    env.reset(seed=0)
    script, seen, terminated = env.games.scripted_policy(), set(), False
    while not terminated:
        _, reward, terminated, _, info = env.step(script(None, None, None)[0])
        seen.add(reward)
        if info["score"] == 1 and -3 not in seen:
            env.games.records["y"], env.games.records["pipe_x"] = -30, (150, 294, 438)
        elif info["score"] == 1:
            env.games.records["y"] = 390
    assert seen == set(rewards.values())


def test_features_describe_the_next_two_gaps():
    games = make_games("FlappyBird", 1)
    bird = games.records[0]
    bird["y"], bird["velocity"] = 190, 5
    bird["pipe_x"][:], bird["gap_top"][:] = (270, -38, 106), (160, 100, 125)
    expected = [0.5, 0, 15 / 120, 0.5, 1, 27 / 120, 35 / 40, 1 / 20, -8 / 120, 0.5, 0.5]
    # A glide sinks 6 at once and 30 by the pipe's mouth. A flap rises 30 by then, and 45 in all.
    expected += [5 / 10, 1, 1, 1, 35 / 150]
    np.testing.assert_allclose(games.observe()[0], expected, atol=1e-6)


def test_features_project_the_arcs_that_the_bird_then_flies():
    for feature, first_action in ((13, 0), (14, 1)):
        env = ArcadeEnv("FlappyBird")
        env.reset(seed=0)
        bird = env.games.records[0]
        bird["y"], bird["velocity"] = 90 if first_action else -45, 3
        bird["pipe_x"][0], bird["gap_top"][0] = 160, 100
        projected = env.games.observe()[0, feature]
        env.step(first_action)
        while bird["pipe_x"][0] >= 91:
            env.step(0)
        assert 0 < abs(projected) < 1
        assert projected == pytest.approx(np.clip((bird["y"] - 100) / 30, -1, 1))


def test_classic_frame_shows_a_move_of_one_pixel():
    games = make_games("FlappyBird", 2, obs="classic")
    games.reset(np.ones(2, bool), [0, 0])
    games.records["y"] = 200, 201
    frames = games.observe()
    assert frames.shape == (2, 84, 84)
    column = frames[:, :80, 20].astype(float)  # through the bird, above the ground
    centres = column @ (np.arange(80) + 0.5) / column.sum(axis=1)
    np.testing.assert_allclose(centres * 5, (212, 213), atol=0.15)
