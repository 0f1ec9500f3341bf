"""`--initial_weights=pretrained`."""

import numpy as np
import pytest

import sc2agent
from sc2agent.cli.variants import list_variants
from sc2agent.experiment.environments import BUILT_IN_IDS
from sc2agent.experiment.player import PRETRAINED

SHIPPED = [name for name in BUILT_IN_IDS if (PRETRAINED / name.lower()).is_dir()]
BRIEFLY = {"nb_steps": 8, "num_envs": 2, "eval_episodes": 2, "nb_max_episode_steps": 150}


@pytest.mark.parametrize("env", SHIPPED)
def test_the_shipped_agents_settings_take_the_recipes_place(env):
    shipped = sc2agent.load(env=env).settings
    ours = sc2agent.train(env=env, initial_weights="pretrained", gamma=0.5, dry_run=True)
    for name in ("env_option", "algorithm", "model", "hidden_units", "action_repetition"):
        assert getattr(ours, name) == getattr(shipped, name)
    assert (ours.gamma, ours.seed, ours.learning_rate) == (0.5, 0, shipped.learning_rate / 2)
    given = {"env": env, "initial_weights": "pretrained", "gamma": 0.5}
    assert list_variants([], "", given, 1)[0].settings == ours


def test_a_run_starts_with_its_weights_keeps_them_until_beaten_and_continues():
    start = {"env": "Snake", "initial_weights": "pretrained", "memory_limit": 500} | BRIEFLY
    run = sc2agent.train(run_dir="run", **start, verbose=False)
    assert run.settings.value_max == run.settings.value_min
    assert run.fresh.mean > 3  # Random play eats less than one.
    shipped = sc2agent.load(env="Snake").model.get_weights()
    np.testing.assert_equal(sc2agent.load(run).model.get_weights(), shipped)
    assert sc2agent.train(run_dir="run", **start | {"nb_steps": 12}, verbose=False).step == 12


def test_learning_that_does_harm_leaves_the_start_as_the_best():
    seen = []

    class Ruin(sc2agent.Callback):
        def on_progress(self):
            if self.model.step > 2:
                self.model.set_weights([0 * each for each in self.model.get_weights()])
                seen.append(self.model.step)

    run = sc2agent.train(
        env="Snake", initial_weights="pretrained", memory_limit=500, callbacks=[Ruin()],
        verbose=False, **BRIEFLY,
    )  # fmt: skip
    assert (seen[-1], run.best_step) == (8, 2)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--env=Snake --algorithm=pqn", "has --algorithm=dqn, and its weights fit nothing else"),
        ("--env=Snake --model=cnn_lstm --window_length=2", "Leave out --model and --window_length"),
        ("--env=CartPole-v1", "CartPole-v1 has no pretrained agent"),
        ("--env=Snake --env_option=obs=classic", "obs=classic"),
    ],
)
def test_what_its_weights_cannot_fit_is_refused(command, flags, message, tmp_path):
    status, _, err = command("train --initial_weights=pretrained --run_dir=run", flags)
    assert status == 2
    assert message in err
    assert not (tmp_path / "run").exists()
