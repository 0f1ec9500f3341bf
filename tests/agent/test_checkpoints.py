"""The Checkpointer through the Python API."""

import random

import gymnasium
import keras
import numpy as np
import pytest

import arcade_envs  # noqa: F401
from sc2agent import (
    Callback,
    Checkpointer,
    DQNAgent,
    EpsGreedyQPolicy,
    LinearAnnealedPolicy,
    SequentialMemory,
    UsageError,
)
from sc2agent.agent import checkpoints
from sc2agent.core.checkpoints import list_checkpoints, step_of


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def snake():
    return gymnasium.make("arcade/Snake-v0", size=5, obs="classic")


def new_agent(weights_seed=0, **options):
    keras.utils.set_random_seed(weights_seed)
    layers = [keras.layers.Flatten(), keras.layers.Dropout(0.1), keras.layers.Dense(3)]
    agent = DQNAgent(
        keras.Sequential([keras.Input((2, *snake().observation_space.shape)), *layers]),
        LinearAnnealedPolicy(EpsGreedyQPolicy(), "eps", 1, 0.1, 0, 300),
        nb_actions=3,
        memory=SequentialMemory(150, window_length=2),
        **{"nb_steps_warmup": 20, "train_interval": 4, "target_model_update": 50, "seed": 3}
        | options,
    )
    agent.compile("adam")
    return agent


class Meddler(Callback):
    """Draws random numbers, and tests the agent on the very game that it is training on."""

    def on_episode_end(self, episode, logs):
        random.random(), np.random.rand()
        self.model.test(self.env, 1, visualize=False, verbose=0)


def test_a_new_agent_finishes_what_another_began_in_mid_episode():
    whole = new_agent()
    history = whole.fit(snake(), 400, verbose=0).history
    middle = next(step for step in range(177, 400) if step not in history["nb_steps"])

    new_agent().fit(snake(), middle, callbacks=[Checkpointer("saves"), Meddler()], verbose=0)
    resumed = new_agent(weights_seed=1)
    callbacks = [Checkpointer("saves", interval=50)]
    assert resumed.fit(snake(), 400, callbacks=callbacks, verbose=0).history == history
    np.testing.assert_equal(resumed.get_state(), whole.get_state())
    assert [step_of(path) for path in list_checkpoints(callbacks[0].folder)] == [350, 400]


def test_other_settings_are_listed_and_refused():
    new_agent().fit(snake(), 5, callbacks=[Checkpointer("saves", settings={"size": 5})], verbose=0)
    with pytest.raises(UsageError, match=r"gamma: was 0.99, is now 0.5\n  batch_size: was 32"):
        new_agent(gamma=0.5, batch_size=4).fit(snake(), 9, callbacks=[Checkpointer("saves")])
    with pytest.raises(UsageError, match="size: was 5, is now 6"):
        new_agent().fit(snake(), 9, callbacks=[Checkpointer("saves", settings={"size": 6})])
    larger = gymnasium.make("arcade/Snake-v0", size=9, obs="classic")
    with pytest.raises(UsageError, match="do not fit this game"):
        new_agent().fit(larger, 9, callbacks=[Checkpointer("saves")])


@pytest.mark.parametrize("save_seconds, saves", [(0.1, 17), (10, 4)])
def test_by_default_slow_saves_come_less_often(monkeypatch, save_seconds, saves):
    """On a made-up clock on which a step takes 10 s."""
    agent, made = new_agent(nb_steps_warmup=1000), []

    class Clock:
        def monotonic(self):
            return 10 * agent.step + save_seconds * len(made)

    monkeypatch.setattr(checkpoints, "time", Clock())
    monkeypatch.setattr(checkpoints.files, "write_state", lambda *_: made.append(agent.step))
    agent.fit(snake(), 100, callbacks=[Checkpointer("saves")], verbose=0)
    assert (len(made[:-1]), made[0], made[-1]) == (saves, 1, 100)
