"""Other people's games, by id and with no flags."""

import numpy as np
import pytest

import sc2agent
from sc2agent.experiment import recipes
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.settings import Settings

RECIPES = {"ALE/Pong-v5": "frames", "MinAtar/Freeway-v1": "grids", "MiniGrid-Empty-5x5-v0": "grids"}
BRIEFLY = {
    "nb_steps": 24, "num_envs": 2, "nb_steps_warmup": 16, "train_interval": 4, "batch_size": 4,
    "memory_limit": 200, "nb_max_episode_steps": 9, "eval_episodes": 2, "model": "dense",
    "hidden_units": (4,),
}  # fmt: skip


@pytest.mark.parametrize(("env", "recipe"), RECIPES.items())
def test_the_spaces_pick_a_recipe_and_it_trains_and_is_drawn(env, recipe, tmp_path):
    assert [path.stem for path in recipes.recipe_files(Settings(env))] == [recipe]
    run = sc2agent.train(env=env, run_dir=tmp_path / "run", **BRIEFLY)
    assert (run.step, len(run.fresh.scores)) == (24, 2)
    assert "Wrote" in sc2agent.load(run).watch(tmp_path / "clip.gif", seconds=0.2)


def test_atari_scores_are_the_games_own_and_a_seed_repeats_them():
    games, results = make_games(Settings("ALE/SpaceInvaders-v5"), 2), []
    for _ in range(2):
        games.reset(both := np.ones(2, bool), [3, 4])
        rewards = sum(games.step(np.array([1, 0]), both).reward for _ in range(200))
        results.append(games.observe())
        assert games.scores()[0] >= 5 * rewards[0] > 0, "each alien is worth 5 or more"
        assert games.scores()[1] == 0, "it never fired"
    assert results[0].shape == (2, 84, 84)
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(
    ("env", "extra"), [*zip(RECIPES, ("atari", "minatar", "minigrid"), strict=True)]
)
def test_a_missing_collection_names_its_extra(env, extra, monkeypatch):
    monkeypatch.setattr("sc2agent.core.optional.find_spec", lambda name: None)
    with pytest.raises(sc2agent.UsageError, match=rf"\[{extra}\]"):
        make_games(Settings(env), 1)
