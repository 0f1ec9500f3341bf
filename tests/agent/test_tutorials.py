"""The programs that keras-rl's users copy most, after the Keras 3 edits in docs/keras-rl.md."""

import json

import gymnasium
import keras
import numpy as np
import pytest
from keras import layers
from PIL import Image

from sc2agent import (
    BoltzmannQPolicy,
    DQNAgent,
    EpsGreedyQPolicy,
    FileLogger,
    LinearAnnealedPolicy,
    ModelIntervalCheckpoint,
    Processor,
    SequentialMemory,
)
from tests.agent.support import OldStyle

pytestmark = pytest.mark.filterwarnings("ignore:Do not pass an `input_shape`")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cartpole_agent(model, actions):
    memory = SequentialMemory(limit=50000, window_length=1)
    dqn = DQNAgent(
        model=model, memory=memory, policy=BoltzmannQPolicy(), nb_actions=actions,
        nb_steps_warmup=10, target_model_update=1e-2,
    )  # fmt: skip
    dqn.compile(keras.optimizers.Adam(learning_rate=1e-3), metrics=["mae"])
    return dqn


def test_cartpole_shown_while_training_then_rebuilt_and_loaded():
    class Shown(OldStyle):
        frames = 0

        def render(self, mode="human"):
            self.frames += mode == "human"

    def build():
        model = keras.Sequential()
        model.add(layers.Flatten(input_shape=(1, 4)))
        for units, activation in ((16, "relu"), (2, "linear")):
            model.add(layers.Dense(units))
            model.add(layers.Activation(activation))
        return cartpole_agent(model, np.int64(2))

    env, dqn = Shown(gymnasium.make("CartPole-v1")), build()
    env.seed(123)
    history = dqn.fit(env, nb_steps=1e2, visualize=True, verbose=2)
    assert env.frames == 100
    assert list(history.history) == ["episode_reward", "nb_episode_steps", "nb_steps"]
    assert history.history["nb_steps"] == np.cumsum(history.history["episode_reward"]).tolist()
    dqn.save_weights("dqn_weights.h5f", overwrite=True)

    rebuilt, scores = build(), []
    rebuilt.load_weights("dqn_weights.h5f")
    for agent in (dqn, rebuilt):
        env.seed(5)
        scores.append(agent.test(env, nb_episodes=3).history["episode_reward"])
    assert scores[0] == scores[1]
    np.testing.assert_equal(rebuilt.target_model.get_weights(), dqn.model.get_weights())


def test_custom_game_that_returns_a_bare_integer():
    class Shower(gymnasium.Env):
        action_space = gymnasium.spaces.Discrete(3)
        observation_space = gymnasium.spaces.Box(np.float32([0]), np.float32([100]))

        def reset(self):
            self.state, self.left = 38, 20
            return self.state

        def step(self, action):
            self.state, self.left = self.state + action - 1, self.left - 1
            return self.state, 1 if 37 <= self.state <= 39 else -1, self.left <= 0, {}

        def render(self):
            pass

    model = keras.Sequential([layers.Dense(24, "relu", input_shape=(1,)), layers.Dense(3)])
    dqn = cartpole_agent(model, 3)
    assert dqn.fit(Shower(), nb_steps=40, verbose=1).history["nb_steps"] == [20, 40]
    assert dqn.learner.nb_updates == 29
    assert dqn.test(Shower(), nb_episodes=2).history["nb_steps"] == [20, 20]


class Television:
    """Stands in for an Atari game: byte frames, large rewards and lives in `info`."""

    def reset(self):
        self.time = 0
        return np.full((42, 32, 3), 255, np.uint8)

    def step(self, action):
        self.time += 1
        return np.full((42, 32, 3), self.time, np.uint8), 30.0, self.time == 10, {"ale.lives": 3}


def test_atari_with_a_processor_checkpoints_and_a_log(tmp_path):
    class AtariProcessor(Processor):
        def process_observation(self, observation):
            return np.array(Image.fromarray(observation).resize((12, 12)).convert("L"))

        def process_state_batch(self, batch):
            assert (batch.dtype, batch.shape[1:]) == (np.uint8, (4, 12, 12))
            return batch.astype("float32") / 255.0

        def process_reward(self, reward):
            return np.clip(reward, -1.0, 1.0)

    model = keras.Sequential()
    model.add(layers.Permute((2, 3, 1), input_shape=(4, 12, 12)))
    model.add(layers.Convolution2D(4, (4, 4), strides=(2, 2), activation="relu"))
    model.add(layers.Flatten())
    model.add(layers.Dense(4))
    policy = LinearAnnealedPolicy(
        EpsGreedyQPolicy(), attr="eps", value_max=1.0, value_min=0.1, value_test=0.05, nb_steps=1e6
    )
    dqn = DQNAgent(
        model=model, nb_actions=4, policy=policy, memory=SequentialMemory(1e3, window_length=4),
        processor=AtariProcessor(), nb_steps_warmup=15, gamma=0.99, target_model_update=1e4,
        train_interval=4, delta_clip=1.0,
    )  # fmt: skip
    dqn.compile(keras.optimizers.Adam(learning_rate=0.00025), metrics=["mae"])
    callbacks = [ModelIntervalCheckpoint("w_{step}.h5f", interval=15), FileLogger("log.json", 100)]
    dqn.fit(Television(), callbacks=callbacks, nb_steps=30, log_interval=10)

    assert {path.name for path in tmp_path.iterdir()} == {"w_15.h5f", "w_30.h5f", "log.json"}
    log = json.loads((tmp_path / "log.json").read_text())
    assert list(log) == [
        "loss", "mae", "mean_q", "mean_eps", "episode_reward", "nb_episode_steps", "nb_steps",
        "episode", "duration",
    ]  # fmt: skip
    assert [loss is None for loss in log["loss"]] == [True, False, False]
    assert log["episode_reward"] == [300] * 3  # The game's score, while replay holds it clipped.
    assert {each.reward for each in dqn.memory.sample(50)} == {1}


def test_space_invaders_on_raw_bytes_with_dueling():
    convolution = layers.TimeDistributed(layers.Convolution2D(2, 8, 4, activation="relu"))
    head = [layers.Flatten(), layers.Dense(8, "tanh"), layers.Dense(6, "linear")]
    model = keras.Sequential([keras.Input((3, 42, 32, 3)), convolution, *head])
    before = model.get_weights()[-1]
    dqn = DQNAgent(
        model=model, memory=SequentialMemory(limit=1000, window_length=3), nb_actions=6,
        enable_dueling_network=True, dueling_type="avg", nb_steps_warmup=10,
    )  # fmt: skip
    dqn.compile(keras.optimizers.SGD(1e-3))
    dqn.fit(Television(), nb_steps=20, visualize=False, verbose=2)
    assert (model.get_weights()[-1] != before).all()
    assert dqn.test(Television(), visualize=False).history["episode_reward"] == [300]
