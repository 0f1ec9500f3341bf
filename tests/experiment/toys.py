"""Small games whose right answers are known."""

import gymnasium
import numpy as np
from gymnasium import spaces

import sc2agent


class Lamp(gymnasium.Env):
    """One step. The lamp shows `off` or `on`, and naming its state pays 1. Guessing earns 0.5."""

    action_space = spaces.Discrete(2)

    def __init__(self, space=None, off=0, on=1):
        self.observation_space, self.values = space or spaces.Box(0, 1, (1,)), (off, on)

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.rng = np.random.RandomState(seed)
        self.state = self.rng.randint(2)
        return np.full(self.observation_space.shape, self.values[self.state]), {}

    def step(self, action):
        shown = np.full(self.observation_space.shape, self.values[0])
        return shown, float(action == self.state), True, False, {}


class Treadmill(gymnasium.Env):
    """It pays 1 a step, for ever."""

    observation_space, action_space = spaces.Box(0, 1, (1,)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), 1.0, False, False, {}


class CopiesAndClips(sc2agent.Processor):
    def process_observation(self, observation):
        return {key: part.copy() for key, part in observation.items()}

    def process_reward(self, reward):
        return np.clip(reward, -1, 1)


def tenfold(env):
    return gymnasium.wrappers.TransformReward(env, lambda reward: 10 * reward)
