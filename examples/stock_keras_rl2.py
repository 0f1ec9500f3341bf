"""Snake and MoveToBeacon (in the simulator) on stock keras-rl2.

pip install '.[keras-rl2]'
python examples/stock_keras_rl2.py [--nb_steps=N]
"""

import argparse

import gymnasium

import arcade_envs  # noqa: F401 (registers arcade/Snake-v0)
from sc2agent import keras_rl2

keras_rl2.enable()  # Before TensorFlow, Keras and rl are imported.

from rl.agents import DQNAgent  # noqa: E402
from rl.memory import SequentialMemory  # noqa: E402
from rl.policy import EpsGreedyQPolicy, LinearAnnealedPolicy  # noqa: E402
from tensorflow import keras  # noqa: E402


def build_model(env):
    """A dense network over every part of the observation."""
    inputs = [keras.Input(shape, name=name) for name, shape in env.input_shapes().items()]
    flat = [keras.layers.Flatten()(part) for part in inputs]
    hidden = keras.layers.concatenate(flat) if len(flat) > 1 else flat[0]
    for _ in range(2):
        hidden = keras.layers.Dense(128, activation="relu")(hidden)
    return keras.Model(inputs, keras.layers.Dense(env.action_space.n)(hidden))


def train(game, nb_steps):
    env = keras_rl2.KerasRLEnv(game, seed=0)
    agent = DQNAgent(
        model=build_model(env),
        nb_actions=env.action_space.n,
        memory=SequentialMemory(limit=50_000, window_length=1),
        policy=LinearAnnealedPolicy(EpsGreedyQPolicy(), "eps", 1.0, 0.05, 0.0, nb_steps / 2),
        processor=env.processor,
        enable_double_dqn=True,
        enable_dueling_network=True,
        gamma=0.9,
        nb_steps_warmup=100,
        train_interval=4,
        target_model_update=1e-2,
    )
    agent.compile(keras.optimizers.Adam(learning_rate=1e-3))
    agent.fit(env, nb_steps, verbose=0)
    return agent.test(env, nb_episodes=2, visualize=False)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nb_steps", type=int, default=40_000)
options = parser.parse_args()

print("Snake")
snake = train(gymnasium.make("arcade/Snake-v0", size=10, obs="classic"), options.nb_steps)
print("MoveToBeacon (simulator)")
beacon = train(
    gymnasium.make("sc2/MoveToBeacon-v0", screen=16, actions="compact"), options.nb_steps
)
