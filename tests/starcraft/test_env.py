import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from sc2agent.core.errors import UsageError
from sc2agent.core.spaces import FeatureLayer
from sc2agent.starcraft import MINIGAMES
from sc2agent.starcraft.env import Minigames


def random_actions(games, steps, seed=0):
    chances = games.action_weights / games.action_weights.sum()
    return np.random.default_rng(seed).choice(len(chances), (steps, games.num_games), p=chances)


def play(games, actions):
    """Everything that comes out of each step, with games restarted as they end."""
    history = []
    for row in actions:
        outcome = games.step(row, np.ones(games.num_games, bool))
        history.append([*games.observe().values(), games.action_masks(), *outcome[:3]])
        games.reset(outcome.terminated | outcome.truncated)
    return history


@pytest.mark.parametrize("name", MINIGAMES)
def test_every_map_passes_gymnasiums_checker(name):
    check_env(gymnasium.make(f"sc2/{name}-v0").unwrapped, skip_render_check=True)


@pytest.mark.parametrize("actions", ["spatial", "compact"])
@pytest.mark.parametrize("name", MINIGAMES)
def test_a_game_in_a_batch_plays_as_it_does_alone(name, actions):
    batch, alone = Minigames(name, 3, actions=actions), Minigames(name, actions=actions)
    batch.reset(np.ones(3, bool), [5, 6, 7])
    alone.reset(np.ones(1, bool), [6])
    chosen = random_actions(batch, 250)
    middle_rows = [[part[1:2] for part in step] for step in play(batch, chosen)]
    assert data_equivalence(middle_rows, play(alone, chosen[:, 1:2]), exact=True)


@pytest.mark.parametrize("name", MINIGAMES)
def test_restored_games_go_on_exactly(name):
    games, restored = Minigames(name, 2), Minigames(name, 2)
    games.reset(np.ones(2, bool))
    actions = random_actions(games, 300)
    play(games, actions[:100])
    restored.set_state(games.get_state())
    assert data_equivalence(restored.observe(), games.observe(), exact=True)
    assert data_equivalence(play(restored, actions[100:]), play(games, actions[100:]), exact=True)


@pytest.mark.parametrize("name", MINIGAMES)
def test_the_score_is_the_sum_of_the_rewards(name):
    envs = gymnasium.make_vec(f"sc2/{name}-v0", 3)
    observations, info = envs.reset(seed=0)
    script, begun = envs.games.scripted_policy(), np.ones(3, bool)
    returns, ended, best = np.zeros(3), np.zeros(3, bool), 0
    for _ in range(500):
        actions = script(observations, info["action_mask"], begun)
        observations, rewards, terminated, truncated, info = envs.step(actions)
        returns = np.where(ended, 0, returns + rewards)
        begun, ended, best = ended, terminated | truncated, max(best, returns.max())
        assert np.array_equal(returns, info["score"])
    assert best > 0


@pytest.mark.parametrize(("step_mul", "steps"), [(8, 240), (100, 20)])
def test_the_timer_truncates(step_mul, steps):
    env = gymnasium.make("sc2/DefeatRoaches-v0", step_mul=step_mul)
    env.reset(seed=0)
    endings = [env.step(0)[2:4] for _ in range(steps)]
    assert endings == [(False, False)] * (steps - 1) + [(False, True)]


@pytest.mark.parametrize("step_mul", [8, 1920])
def test_losing_the_last_unit_terminates_even_as_the_timer_ends(step_mul):
    env = gymnasium.make("sc2/DefeatRoaches-v0", step_mul=step_mul).unwrapped
    env.reset(seed=0)
    env.games.engine.world.games[0]["units"]["health"][:9] = 0
    assert env.step(0)[1:4] == (-9, True, False)


def test_inactive_games_stand_still():
    games = Minigames("BuildMarines", 2)
    games.reset(np.ones(2, bool), [0, 0])
    before = games.get_state()["games"]
    games.step(np.array([2, 10**9]), np.array([True, False]))
    assert (games.get_state()["games"] == before).all(1).tolist() == [False, True]


def test_a_seeded_game_skips_a_first_episode_that_is_unlike_the_rest():
    observation, _ = gymnasium.make("sc2/HallucinIce-v0").reset(seed=2**40)
    assert observation["player"][8] == 2


def test_layers_are_chosen_by_name():
    games = Minigames(
        "DefeatRoaches", layers="unit_type, minimap:camera,unit_hit_points", minimap=16
    )
    assert games.feature_layers == {
        "screen": (FeatureLayer("unit_type", (48, 110)), FeatureLayer("unit_hit_points", (), 1600)),
        "minimap": (FeatureLayer("camera", (1,)),),
    }
    shapes = {name: space.shape for name, space in games.observation_space.items()}
    assert shapes == {"screen": (2, 32, 32), "minimap": (1, 16, 16), "player": (11,)}


def test_the_picture_shows_both_sides():
    env = gymnasium.make("sc2/DefeatRoaches-v0", render_mode="rgb_array")
    env.reset(seed=0)
    env.step(0)
    picture = env.render()
    red, green, blue = picture.astype(int).transpose(2, 0, 1)
    assert (picture.shape, picture.dtype) == ((384, 480, 3), np.uint8)
    assert (red > blue + 100).sum() > 400 and (blue > red + 100).sum() > 400
    assert (green > np.maximum(red, blue) + 80).sum() > 200  # the selection rings


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("MoveToBacon", {}, "Did you mean MoveToBeacon"),
        ("MoveToBeacon", {"engine": "real"}, "sim, pysc2"),
        ("MoveToBeacon", {"screen": 0}, "screen must be"),
        ("MoveToBeacon", {"step_mul": 1.5}, "step_mul must be"),
        ("MoveToBeacon", {"scren": 64}, "Did you mean screen"),
        ("MoveToBeacon", {"layers": "camera"}, "screen layer must be"),
        ("MoveToBeacon", {"map_file": "a.SC2Map"}, "need engine=pysc2"),
        ("MoveToBeacon", {"timer_loops": 100}, "max_episode_steps"),
        ("MoveToBeacon", {"unit_types": 51}, "describes a map_file"),
        ("CustomMap", {"map_file": "a.SC2Map", "unit_types": "51,Hydra"}, "An id in unit_types"),
        ("CustomMap", {}, "map_file"),
    ],
)
def test_bad_options_name_the_cure(name, options, message):
    with pytest.raises(UsageError, match=message):
        Minigames(name, **options)


def test_registering_the_ids_loads_nothing_heavy():
    program = (
        "import sys, sc2agent.starcraft; print({'numba', 'pysc2', 'keras'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_the_following_view_keeps_the_selected_unit_in_the_middle():
    fixed, following = (
        Minigames("MoveToBeacon", 3, actions="compact", screen=20, view=view)
        for view in ("fixed", "following")
    )
    everyone = np.ones(3, bool)
    for games in (fixed, following):
        games.reset(everyone, [1, 2, 3])
        games.step(np.ones(3, int), everyone)
    for plain, centred in zip(*(g.observe()["screen"] for g in (fixed, following)), strict=True):
        ((y, x),) = np.argwhere(plain[1])
        assert centred.shape == (2, 39, 39) and centred.sum() == plain.sum()
        assert np.array_equal(centred[:, 19 - y : 39 - y, 19 - x : 39 - x], plain)
    with pytest.raises(UsageError, match="actions=compact"):
        Minigames("MoveToBeacon", view="following")
