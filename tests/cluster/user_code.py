"""A user's games and processors. The tests copy this file into the working folder as mine.py."""

import os
import time
from pathlib import Path

import gymnasium
import numpy as np

from processors import BatchProcessor, Processor
from sc2agent.core.errors import RunError

LENGTH = 10


class Counting(gymnasium.Env):
    """Shows which episode it is in, and how far, so that a made-up transition stands out."""

    observation_space = gymnasium.spaces.Box(0, LENGTH, (2,), np.float32)
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, crashes=False):
        self._crashes = crashes

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._name, self._age = self.np_random.random(), 0
        return self._show()

    def step(self, action):
        if self._crashes:
            os._exit(1)
        self._age += 1
        observation, info = self._show()
        return observation, 1.0, self._age == LENGTH, False, info

    def _show(self):
        info = {"action_mask": np.arange(3) != self._age % 3, "age": self._age}
        return np.array([self._name, self._age], np.float32), info


class PaidByAge(Processor):
    def process_step(self, observation, reward, done, info):
        return observation, float(info["age"]), done, info


def snake():
    return gymnasium.make("arcade/Snake-v0", size=5)


class Stalling(BatchProcessor):
    """Hangs in mid-run on the node that the file "victim" names. Elsewhere it waits for that."""

    def __init__(self):
        self._calls = 0

    def process_observations(self, observations):
        self._calls += 1
        if self._calls == 90 and Path("victim").exists():
            import ray

            if ray.get_runtime_context().get_node_id() == Path("victim").read_text():
                Path("stalled").touch()
                time.sleep(600)
            while not Path("stalled").exists():
                time.sleep(0.05)
        return observations


class Failing(Stalling):
    def process_observations(self, observations):
        self._calls += 1
        if self._calls == 10:
            raise RunError("The lens is cracked.")
        return observations
