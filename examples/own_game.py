"""A game of your own in the old gym convention, with a processor of your own.

python examples/own_game.py [--nb_steps=N]
sc2agent train --env=examples.own_game:Greenhouse --processor=examples.own_game:Centred
"""

import argparse
import random

import numpy as np
from gymnasium import spaces

from sc2agent import Processor

IDEAL = 22


class Greenhouse:
    """Vent, wait or heat, for 50 minutes. A minute within a degree of 22 earns a point."""

    action_space = spaces.Discrete(3)
    observation_space = spaces.Box(-100, 150, shape=(1,))

    def __init__(self):
        self.weather = random.Random()

    def seed(self, seed):
        self.weather.seed(seed)

    def reset(self):
        self.degrees, self.minutes = IDEAL + self.weather.randint(-5, 5), 0
        return self.degrees  # A bare number will do.

    def step(self, action):
        self.degrees += action - 1 + self.weather.choice([-1, 0, 0, 0, 0, 1])
        self.minutes += 1
        reward = float(abs(self.degrees - IDEAL) <= 1)
        done = self.minutes == 50
        # This key says that only the clock ended the episode.
        return self.degrees, reward, done, {"TimeLimit.truncated": done}


class Centred(Processor):
    """Networks learn best from small numbers around zero."""

    def process_observation(self, observation):
        return (np.ravel(observation) - IDEAL) / 3


def main():
    import keras

    from sc2agent import DQNAgent, EpsGreedyQPolicy, LinearAnnealedPolicy, SequentialMemory

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nb_steps", type=float, default=3000)
    nb_steps = parser.parse_args().nb_steps

    keras.utils.set_random_seed(0)
    layers = [keras.Input((1,)), keras.layers.Dense(32, "relu"), keras.layers.Dense(3)]
    agent = DQNAgent(
        model=keras.Sequential(layers),
        nb_actions=3,
        memory=SequentialMemory(limit=10_000, window_length=1),
        policy=LinearAnnealedPolicy(EpsGreedyQPolicy(), "eps", 1.0, 0.2, 0.0, nb_steps / 2),
        processor=Centred(),
        gamma=0.8,
        nb_steps_warmup=100,
        target_model_update=0.05,
        seed=0,
    )
    agent.compile(keras.optimizers.Adam(learning_rate=1e-2))
    agent.fit(Greenhouse(), nb_steps, log_interval=1000)
    return agent.test(Greenhouse(), nb_episodes=5, visualize=False)


if __name__ == "__main__":
    history = main()
