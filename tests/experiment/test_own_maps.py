"""Training and playing on a map's file."""

import shutil

import numpy as np
import pytest

import sc2agent
from sc2agent import UsageError
from sc2agent.cli.variants import list_variants
from sc2agent.experiment import recipes
from sc2agent.experiment.comparability import game_title
from sc2agent.experiment.layering import changed
from sc2agent.experiment.settings import Settings

MAP = 'base = "DefeatRoaches"\nseconds = 3\nplayer.units.Marine = {}\nenemy.units.{} = 2\n'
BRIEFLY = {
    "algorithm": "ppo", "env_option": {"interface": "units"}, "filters": 4, "nb_steps": 8,
    "num_envs": 2, "rollout_length": 4, "batch_size": 8, "eval_episodes": 1, "verbose": False,
}  # fmt: skip


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """It has been moved, and its map's file is gone."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "duel.toml").write_text(MAP.format(3, "Roach"))
    sc2agent.train(env=folder / "duel.toml", run_dir=folder / "first", **BRIEFLY)
    (folder / "duel.toml").unlink()
    return shutil.move(folder / "first", folder / "moved")


def write(path, *blanks):
    path.write_text(MAP.format(*blanks))
    return path


def test_a_run_opens_and_can_be_repeated_without_the_original(run):
    player = sc2agent.load(run)
    assert player.make_env().reset(seed=0)[0]["units"][:, 2:4].sum(0).tolist() == [3, 2]
    again = sc2agent.train(flagfile=run / "flags.cfg", dry_run=True)
    assert (again.env, again.env.text) == ("duel.toml", MAP.format(3, "Roach"))


def test_a_run_does_not_continue_on_an_edited_map(run, tmp_path):
    path = write(tmp_path / "duel.toml", "3  # as before", "ROACH")
    assert sc2agent.train(env=path, run_dir=run, dry_run=True).nb_steps == 8
    with pytest.raises(UsageError, match=r"duel\.toml differs from the run's"):
        sc2agent.train(env=write(path, 4, "Roach"), run_dir=run)


@pytest.mark.parametrize("other", ["file", "DefeatZerglingsAndBanelings"])
def test_a_pointer_agent_plays_another_map_with_its_own_weights(run, tmp_path, other):
    env = write(tmp_path / "more.toml", 20, "Zergling") if other == "file" else other
    at_home, away = sc2agent.load(run), sc2agent.load(run, env=env, nb_max_episode_steps=3)
    assert len(away.test(1).scores) == 1
    assert away.model.output_shape[1] > at_home.model.output_shape[1]
    np.testing.assert_equal(away.model.get_weights(), at_home.model.get_weights())


def test_other_orders_are_refused(run):
    with pytest.raises(UsageError, match="other actions"):
        sc2agent.load(run, env_option={"orders": "Stop"}).test(1)


def test_a_stranger_s_run_reads_no_map_outside_its_folder(run, tmp_path):
    copy, outside = shutil.copytree(run, tmp_path / "run"), write(tmp_path / "x.toml", 3, "Roach")
    flags = copy / "flags.cfg"
    flags.write_text(flags.read_text().replace("duel.toml", str(outside)))
    with pytest.raises(UsageError, match=r"no map file .*run/x\.toml"):
        sc2agent.load(copy)


@pytest.mark.parametrize("algorithm", ["dqn", "pqn", "ppo"])
def test_a_file_gets_its_base_s_recipe_without_aims(tmp_path, algorithm):
    def recipe(env, *option):
        task = changed(Settings(), {"env": env, "algorithm": algorithm, "env_option": option})
        return recipes.recipe_files(task)

    path, units = str(write(tmp_path / "a.toml", 3, "Roach")), ("interface", "units")
    assert recipe(path) == recipe("DefeatRoaches", ("actions", "spatial"))
    assert recipe(path, units) == recipe("DefeatRoaches", units)


def test_sweeps_vary_the_file_and_reports_tell_its_versions_apart(tmp_path):
    one, other = write(tmp_path / "a.toml", 3, "Roach"), write(tmp_path / "b.toml", 4, "Roach")
    variants = list_variants([f"env={one},{other}"], "", {}, 1)
    assert [each.name for each in variants] == ["env=a.toml", "env=b.toml"]
    edited = changed(Settings(), {"env": str(write(one, 5, "Roach"))})
    assert game_title(edited, "sim") != game_title(variants[0].settings, "sim")


@pytest.mark.parametrize("setting", ["", "fog = true", "area = [40, 30]"])
@pytest.mark.parametrize("others", ["enemy.units.Zergling = 1", "pickups.units.Beacon = 2"])
def test_the_scripted_baseline_scores_on_any_sort_of_map(tmp_path, setting, others):
    (path := tmp_path / "a.toml").write_text(
        f"seconds = 20\nplayer.units.Marine = 4\n{setting}\n{others}"
    )
    assert sc2agent.load(env=path, agent="scripted").test(2).mean >= 1
