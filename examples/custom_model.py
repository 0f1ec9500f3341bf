"""A model builder of your own: a residual network, here on sixteen games of Snake.

python examples/custom_model.py [--nb_steps=N]
sc2agent train --env=Snake --model=examples.custom_model:residual --hidden_units=64,64
"""

import argparse

import gymnasium
import keras
from keras import layers

import arcade_envs  # noqa: F401 (registers arcade/Snake-v0)
from sc2agent import (
    DQNAgent,
    EpsGreedyQPolicy,
    LinearAnnealedPolicy,
    SequentialMemory,
    Task,
    encode,
)


def residual(task, hidden_units=(64, 64)):
    """A builder takes a Task and any size flags, and returns a model with a linear head."""
    encoded = encode(task)  # Inputs for any observation space, scaled and one-hot encoded.
    trunk = layers.Dense(hidden_units[0])(encoded.flat())
    for units in hidden_units:
        branch = layers.Dense(units, "relu")(layers.LayerNormalization()(trunk))
        trunk = trunk + layers.Dense(hidden_units[0])(branch)
    return encoded.model(layers.Dense(task.nb_actions)(trunk))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nb_steps", type=float, default=1e5)
    nb_steps = parser.parse_args().nb_steps

    envs = gymnasium.make_vec("arcade/Snake-v0", 16, size=10, obs="features")
    task = Task(envs.single_observation_space, envs.single_action_space.n)
    agent = DQNAgent(
        model=residual(task),
        nb_actions=task.nb_actions,
        memory=SequentialMemory(limit=100_000),
        policy=LinearAnnealedPolicy(EpsGreedyQPolicy(), "eps", 1.0, 0.01, 0.0, nb_steps / 5),
        enable_double_dqn=True,
        enable_dueling_network=True,
        gamma=0.95,
        n_step=3,
        batch_size=128,
        train_interval=16,
        target_model_update=0.02,
    )
    agent.compile(keras.optimizers.Adam(learning_rate=5e-4))
    agent.fit(envs, nb_steps, log_interval=20_000)
    return agent.test(envs, nb_episodes=5, visualize=False)


if __name__ == "__main__":
    history = main()
