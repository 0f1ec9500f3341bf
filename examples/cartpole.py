"""CartPole, written as for keras-rl: only the import line is new.

python examples/cartpole.py [--nb_steps=N]
"""

import argparse

import gymnasium
import keras
from keras.layers import Dense, Flatten

from sc2agent import BoltzmannQPolicy, DQNAgent, SequentialMemory

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nb_steps", type=float, default=5e4)
options = parser.parse_args()

env = gymnasium.make("CartPole-v1")
nb_actions = env.action_space.n

model = keras.Sequential(
    [
        keras.Input((1, *env.observation_space.shape)),  # A window of one observation.
        Flatten(),
        Dense(16, activation="relu"),
        Dense(16, activation="relu"),
        Dense(16, activation="relu"),
        Dense(nb_actions),
    ]
)
agent = DQNAgent(
    model=model,
    nb_actions=nb_actions,
    memory=SequentialMemory(limit=50_000, window_length=1),
    policy=BoltzmannQPolicy(),
    nb_steps_warmup=10,
    target_model_update=1e-2,
)
agent.compile(keras.optimizers.Adam(learning_rate=1e-3), metrics=["mae"])
agent.fit(env, nb_steps=options.nb_steps, log_interval=5000)
agent.save_weights("cartpole.h5f", overwrite=True)
history = agent.test(env, nb_episodes=5, visualize=False)
