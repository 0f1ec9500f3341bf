"""What a sweep's flags mean, and what is refused before Ray starts."""

import random
import re

import pytest

import sc2agent
from sc2agent.cli import main
from sc2agent.cli.variants import list_variants
from sc2agent.experiment import layering
from sc2agent.experiment.flagfiles import Assignment


def variants(*flags, env="Snake"):
    pairs = [flag.split("=", 1) for flag in (f"env={env}", *flags)]
    vary = [value for name, value in pairs if name == "vary"]
    given = layering.parse(Assignment(*pair) for pair in pairs if pair[0] != "vary")
    return {each.name: each.settings for each in list_variants(vary, "", given, 1)}


def test_every_combination_has_one_name_however_it_is_spelt():
    grid = variants("vary=n_step=1,3", "vary=enable_double_dqn=true,false", "n_step=9")
    assert {name: (each.enable_double_dqn, each.n_step) for name, each in grid.items()} == {
        "enable_double_dqn=true+n_step=1": (True, 1),
        "enable_double_dqn=true+n_step=3": (True, 3),
        "enable_double_dqn=false+n_step=1": (False, 1),
        "enable_double_dqn=false+n_step=3": (False, 3),
    }
    assert variants("vary=enable-double-dqn=OFF, yes", "vary=n_step=3e0,1") == grid


def test_values_may_be_lists_unset_or_game_options():
    sizes = variants("vary=hidden_units=[64, 64],128,")
    assert [each.hidden_units for each in sizes.values()] == [(64, 64), (128,), None]
    options = variants("vary=env_option=size=6,size=8", "vary=env_option=obs=classic")
    assert list(options) == [f"env_option.obs=classic+env_option.size={n}" for n in (6, 8)]
    assert [each.env_option["size"] for each in options.values()] == [6, 8]


def test_a_variant_has_the_settings_that_train_would_give_it():
    models = variants("vary=model=dense,auto", env="MoveToBeacon")
    for model in ("dense", "auto"):
        alone = sc2agent.train(env="MoveToBeacon", model=model, dry_run=True)
        assert models[f"model={model}"] == alone
    presets = variants("vary=preset=,snake-article", "gamma=0.5")
    assert presets["preset="] == variants("gamma=0.5")[""]
    assert presets["preset=snake-article"].env_option["obs"] == "classic"
    assert presets["preset=snake-article"].gamma == 0.5


def test_any_values_get_safe_and_distinct_folders():
    rng = random.Random(0)
    pieces = ["..", "/", "\\", ":", "*", "a", "é", "x" * 200, "_"]
    values = {"".join(rng.choices(pieces, k=3)) for _ in range(40)}
    names = variants(f"vary=initial_weights={','.join(values)}")
    assert len(names) == len(values)
    assert all(re.fullmatch(r"initial_weights=[\w.-]{0,130}[\w-]", n, re.ASCII) for n in names)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--vary=gama=0.9,0.99", "Did you mean gamma?"),
        ("--vary=gamma=0.9,2", "--gamma=2: It must be a number from 0 to 1"),
        ("--vary=gamma=0.9,9e-1", "both mean gamma=0.9"),
        ("--vary=gamma=0.9 --vary=gamma=0.8", "given twice"),
        ("--vary=gamma", "lists no values"),
        ("--vary=hidden_units=[8,8", "lists no values"),
        ("--vary=nb_steps=100,000", "lists no values"),
        ("--vary=seed=1,2", "--seeds=N"),
        ("--vary=memory_limit=3,100000", "memory_limit=3: "),
        ("--vary=env_option=size=8,1", "env_option.size=1: "),
        ("--vary=env=Snake,Snak", "There is no game 'Snak'"),
        ("--seeds=1e9", "Vary less"),
        ("--seed=4294967295", "The last seed"),
        ("--run_dir=", "Name a folder"),
    ],
)
def test_a_bad_variant_stops_the_sweep_before_anything_is_made(flags, message, tmp_path, capsys):
    assert main(["sweep", "--env=Snake", f"--run_dir={tmp_path}/sweep", *flags.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
