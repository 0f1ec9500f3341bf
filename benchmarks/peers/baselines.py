"""What Stable-Baselines3 and SBX share: our games as a VecEnv, and our settings as their own."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from plan import ENDLESS, Job
from playing import repeat_step
from stable_baselines3.common.callbacks import BaseCallback

from sc2agent.core.from_gymnasium import LockstepGames
from sc2agent.core.game_batch import Actions, Flags, GameBatch, Outcome
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.settings import Settings
from sc2agent.sb3 import BatchVecEnv

DEFAULT_HIDDEN_UNITS = (128, 128)  # of our dense builder


class AsTrained(GameBatch):
    """With our action repetition, reward scale and window. Frames stack channels first."""

    def __init__(self, settings: Settings) -> None:
        self._games = games = make_games(settings, settings.num_envs)
        assert not isinstance(games, LockstepGames), "Games must restart when they are told to."
        super().__init__(games.num_games, settings.nb_max_episode_steps or None)
        self._repetition, self._scale = settings.action_repetition, settings.reward_scale
        self.observation_space, self.action_space = games.observation_space, games.action_space
        self._frames: Any = None
        if settings.window_length > 1:
            shape = settings.window_length, *games.observation_space.shape[:2]
            self.observation_space = spaces.Box(0, 255, shape, np.uint8)
            self._frames = np.zeros((games.num_games, *shape), np.uint8)

    def _reset(self, which: Flags, seeds: Any) -> None:
        self._games.reset(which, seeds)
        if self._frames is not None:
            self._frames = self._frames.copy()  # The learner may still hold the old ones.
            self._frames[which, :-1] = 0
            self._frames[which, -1:] = self._newest()[which]

    def _step(self, actions: Actions, active: Flags) -> Outcome:
        outcome = repeat_step(self._games, actions, active, self._repetition)
        if self._frames is not None:
            self._frames = np.concatenate([self._frames[:, 1:], self._newest()], 1)
        return outcome._replace(reward=outcome.reward * self._scale)

    def _newest(self) -> Any:
        return self._games.observe().reshape(self._frames[:, :1].shape)

    def observe(self) -> Any:
        return self._games.observe() if self._frames is None else self._frames

    def close(self) -> None:
        self._games.close()


def dqn_arguments(job: Job) -> dict[str, Any]:
    """Those that both libraries take."""
    settings = job.settings
    games, interval = settings.num_envs, settings.train_interval
    train_freq = job.train_freq or interval // math.gcd(games, interval)
    gradient_steps = train_freq * games // interval
    tau, target_interval = 1.0, int(settings.target_model_update)
    if settings.target_model_update < 1:  # Theirs moves once for a burst of updates.
        tau = 1 - (1 - settings.target_model_update) ** gradient_steps
        target_interval = train_freq * games
    # They explore by epsilon alone, so in place of anything else they get our usual schedule.
    by_epsilon = settings.policy == "eps_greedy" and not settings.enable_noisy_network
    epsilon = settings if by_epsilon else Settings()
    return {
        "env": BatchVecEnv(AsTrained(settings)),
        "buffer_size": settings.memory_limit,
        "learning_starts": settings.nb_steps_warmup,
        "batch_size": settings.batch_size,
        "gamma": settings.gamma,
        "n_steps": settings.n_step,
        "train_freq": train_freq,
        "gradient_steps": gradient_steps,
        "tau": tau,
        "target_update_interval": target_interval,
        "exploration_initial_eps": epsilon.value_max,
        "exploration_final_eps": epsilon.value_min,
        "exploration_fraction": epsilon.anneal_steps / ENDLESS,
        "seed": settings.seed,
        "device": "cpu",
    }


def final_rate(settings: Settings) -> float:
    rate = settings.learning_rate
    return min(rate, settings.learning_rate_final) if settings.learning_rate_steps else rate


class Ticking(BaseCallback):
    def __init__(self, tick: Callable[[], None]) -> None:
        super().__init__()
        self._tick = tick

    def _on_step(self) -> bool:
        self._tick()
        return True


class BaselinesTrainer:
    model: Any

    def train(self, tick: Callable[[], None]) -> None:
        self.model.learn(ENDLESS, Ticking(tick), log_interval=None)

    def counts(self) -> tuple[int, int]:
        return self.model.num_timesteps, self.model._n_updates

    def act(self, observations: Any) -> Any:
        return self.model.predict(observations, deterministic=True)[0]
