"""What every game promises, under every observation."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from arcade_envs import GAMES
from arcade_envs.envs import ArcadeEnv, make_games
from sc2agent.core.errors import UsageError

CASES = [(name, obs) for name in GAMES for obs in ("classic", "features", "pixels")]
CASES.append(("Snake", "grid"))
every_case = pytest.mark.parametrize(("name", "obs"), CASES)
every_game = pytest.mark.parametrize("name", GAMES)


def random_actions(games, steps):
    return np.random.default_rng(0).integers(games.action_space.n, size=(steps, games.num_games))


def rollout(games, actions):
    everyone, seen = np.ones(games.num_games, bool), []
    for row in actions:
        outcome = games.step(row, everyone)
        seen.append((games.observe(), *outcome[:3], games.scores()))
        games.reset(outcome.terminated | outcome.truncated)
    return seen


@every_case
@pytest.mark.filterwarnings("error")
def test_passes_gymnasiums_checker(name, obs):
    check_env(gymnasium.make(GAMES[name].id, obs=obs).unwrapped)


@every_case
def test_game_i_of_a_batch_equals_its_seed_played_alone(name, obs):
    options = {"obs": obs, "max_episode_steps": 70}
    native = gymnasium.make_vec(GAMES[name].id, 3, **options)
    alone = [gymnasium.make(GAMES[name].id, **options) for _ in range(3)]
    observations, _ = native.reset(seed=7)
    for game, env in enumerate(alone):
        np.testing.assert_array_equal(env.reset(seed=7 + game)[0], observations[game])
    ended, episodes = [False] * 3, 0
    for actions in random_actions(native.games, 200):
        observations, rewards, terminated, truncated, info = native.step(actions)
        assert observations in native.observation_space
        for game, env in enumerate(alone):
            if ended[game]:
                observation, details = env.reset()
                reward, dead, cut = 0, False, False
            else:
                observation, reward, dead, cut, details = env.step(actions[game])
            np.testing.assert_array_equal(observation, observations[game])
            assert (reward, dead, details["score"]) == (
                rewards[game],
                terminated[game],
                info["score"][game],
            )
            assert (cut and not dead) == truncated[game]
            ended[game] = dead or cut
        episodes += sum(ended)
    assert episodes >= 6


@every_game
def test_restored_state_continues_exactly(name):
    games = make_games(name, 4, max_episode_steps=90)
    games.reset(np.ones(4, bool), range(4))
    actions = random_actions(games, 300)
    rollout(games, actions[:100])
    restored = make_games(name, 4, max_episode_steps=90)
    restored.set_state(games.get_state())
    np.testing.assert_equal(rollout(restored, actions[100:]), rollout(games, actions[100:]))


@every_game
def test_inactive_games_are_untouched(name):
    games = make_games(name, 2)
    games.reset(np.ones(2, bool), [1, 2])
    before, first_only = games.get_state(), np.array([True, False])
    outcome = games.step(np.array([1, 1]), first_only)
    games.reset(first_only, [3, 4])
    assert outcome.reward[1] == 0
    for key, array in games.get_state().items():
        np.testing.assert_array_equal(array[1], before[key][1])


@every_game
def test_unseeded_games_differ(name):
    games = make_games(name, 32)
    games.reset(np.ones(32, bool))
    final = rollout(games, np.zeros((8, 32), np.int64))[-1][0]
    assert len(np.unique(final, axis=0)) > 8


@every_game
def test_a_step_limit_truncates_a_bare_env(name):
    env = ArcadeEnv(name, max_episode_steps=3)
    env.reset(seed=0)
    assert [env.step(0)[2:4] for _ in range(3)] == [(False, False), (False, False), (False, True)]
    with pytest.raises(UsageError, match="reset"):
        env.step(0)


@every_game
def test_script_does_not_depend_on_the_observation(name):
    played = []
    for obs in ("features", "pixels"):
        games, everyone = make_games(name, 2, obs=obs), np.ones(2, bool)
        games.reset(everyone, [0, 1])
        script = games.scripted_policy()
        for _ in range(100):
            assert not games.step(
                script(games.observe(), None, ~everyone), everyone
            ).terminated.any()
        played.append(games.get_state())
    np.testing.assert_equal(*played)


@every_game
def test_render_follows_the_game(name):
    env = gymnasium.make(GAMES[name].id, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    np.testing.assert_array_equal(first, env.render())
    env.step(2 if name == "Jet" else 1)
    second = env.render()
    assert (first.dtype, first.ndim, second.shape) == (np.uint8, 3, first.shape)
    assert (first != second).any()


@every_game
@pytest.mark.parametrize(("grey", "shape"), [(True, (30, 50)), (False, (30, 50, 3))])
def test_pixels_come_in_any_size(name, grey, shape):
    env = gymnasium.make(GAMES[name].id, obs="pixels", width=50, height=30, grey=grey)
    frame, _ = env.reset(seed=0)
    assert frame.shape == env.observation_space.shape == shape
    assert frame.any()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Snake", {"size": 1}, "size must be a whole number from 2"),
        ("Snake", {"size": 7.5}, "size must be a whole number"),
        ("Snake", {"sise": 9}, "Did you mean size.*Its options are obs, size,"),
        ("Snake", {"obs": "gird"}, "Did you mean grid"),
        ("Snake", {"view": 4}, "view must be odd"),
        ("Snake", {"hunger_limit": 0}, "hunger_limit"),
        ("Snake", {"obs": "pixels", "width": 10}, "at least 22"),
        ("Snake", {"food_reward": float("nan")}, "food_reward must be a number"),
        ("FlappyBird", {"obs": "grid"}, "obs must be one of classic, features, pixels"),
        ("FlappyBird", {"difficulty": "brutal"}, "easy, medium, hard"),
        ("FlappyBird", {"obs": "classic", "width": 40}, "use obs=pixels"),
        ("Jet", {"obs": "pixels", "height": 0}, "height"),
        ("Jet", {"grey": "maybe"}, "grey must be True or False"),
        ("Jet", {"size": 10}, "Jet has no option 'size'"),
    ],
)
def test_bad_options_name_the_cause(name, options, message):
    with pytest.raises(UsageError, match=message):
        gymnasium.make(GAMES[name].id, **options)
    with pytest.raises(UsageError, match=message):
        gymnasium.make_vec(GAMES[name].id, 2, **options)


def test_a_batch_that_cannot_fit_is_refused():
    with pytest.raises(UsageError, match="GB of memory"):
        make_games("Snake", 1_000_000, size=1000)
    with pytest.raises(UsageError, match="GB of memory"):
        make_games("Jet", 100_000, obs="pixels", width=4096, height=4096)


@every_game
@pytest.mark.parametrize("action", [-1, 5, 2**70, 0.5, "up", None, [0, 1]])
def test_bad_actions_are_refused(name, action):
    env = gymnasium.make(GAMES[name].id).unwrapped
    env.reset()
    with pytest.raises(UsageError, match="action"):
        env.step(action)
    envs = gymnasium.make_vec(GAMES[name].id, 1)
    envs.reset()
    with pytest.raises(UsageError, match="action"):
        envs.step([action])


def test_reset_mask_restarts_only_the_chosen_games():
    envs = gymnasium.make_vec("arcade/Jet-v0", 2)
    envs.reset(seed=0)
    envs.step([0, 0])
    _, info = envs.reset(options={"reset_mask": np.array([True, False])})
    assert info["score"].tolist() == [0, 1]


def test_imports_stay_light():
    program = """
import sys, gymnasium, arcade_envs
assert not {"numba", "pygame"} & set(sys.modules)
env = gymnasium.make("arcade/Jet-v0", obs="classic", render_mode="rgb_array")
env.reset(), env.render()
assert not {"keras", "tensorflow", "pygame"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
