"""Small games and agents. An agent that never updates is the cheapest, so that is the default."""

import gymnasium
import keras
import numpy as np
from gymnasium import spaces

from sc2agent import Callback, DQNAgent, SequentialMemory


class Counter(gymnasium.Env):
    """Shows 10 * episode + time, pays the action, and ends after `length` steps."""

    observation_space = spaces.Box(0, np.inf, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, length=4):
        self.length, self.episode, self.actions = length, 0, []

    def reset(self, *, seed=None, options=None):
        self.episode, self.time = self.episode + 1, 0
        return self.observe(), self.info()

    def step(self, action):
        self.time += 1
        self.actions.append(action)
        return self.observe(), float(action), self.time == self.length, False, self.info()

    def observe(self):
        return np.array([10 * self.episode + self.time], np.float32)

    def info(self):
        return {}


class OldStyle:
    """A Gymnasium game in the convention of gym before 0.26, with no declared spaces."""

    def __init__(self, env):
        self.env, self.next_seed = env, None

    def seed(self, seed):
        self.next_seed = seed

    def reset(self):
        seed, self.next_seed = self.next_seed, None
        return self.env.reset(seed=seed)[0]

    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        if truncated:
            info["TimeLimit.truncated"] = not terminated
        return observation, reward, terminated or truncated, info


class Hooks(Callback):
    """A callback made of functions, each of which gets the agent first."""

    def __init__(self, **hooks):
        for name, hook in hooks.items():
            setattr(self, name, lambda *arguments, hook=hook: hook(self.model, *arguments))


def linear(shape=(1, 1), nb_actions=2):
    start = keras.initializers.RandomNormal(stddev=0.01, seed=0)
    head = keras.layers.Dense(nb_actions, kernel_initializer=start)
    return keras.Sequential([keras.Input(shape), keras.layers.Flatten(), head])


def make_agent(model=None, window=1, optimizer=None, metrics=(), **settings):
    model = model or linear((window, 1))
    defaults = {
        "nb_actions": 2,
        "memory": SequentialMemory(5000, window_length=window),
        "nb_steps_warmup": 1e6,
        "batch_size": 4,
        "seed": 0,
    }
    agent = DQNAgent(model, **defaults | settings)
    agent.compile(optimizer or keras.optimizers.SGD(1e-5), metrics)
    return agent


def transitions(agent):
    """All that replay can serve, as (newest frame, next frame, terminal)."""
    return {
        (each.state0[-1].item(), each.state1[-1].item(), each.terminal1)
        for each in agent.memory.sample(2000)
    }
