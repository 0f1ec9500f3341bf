"""What Stable-Baselines3 and SBX share: our games as a VecEnv, and our settings as their own."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from plan import ENDLESS, Job
from playing import repeat_step
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from sc2agent.core.from_gymnasium import LockstepGames
from sc2agent.experiment.environments import make_games
from sc2agent.experiment.settings import Settings

DEFAULT_HIDDEN_UNITS = (128, 128)  # of our dense builder


class BatchVecEnv(VecEnv):
    """The batch that we train on, stepped in one call. Grey frames stack channels first."""

    def __init__(self, settings: Settings) -> None:
        self._games = games = make_games(settings, settings.num_envs)
        assert not isinstance(games, LockstepGames), "Games must restart when they are told to."
        if limit := settings.nb_max_episode_steps * settings.action_repetition:
            games.max_episode_steps = min(limit, games.max_episode_steps or limit)
        self._repetition, self._scale = settings.action_repetition, settings.reward_scale
        self._all = np.ones(games.num_games, bool)
        self._no_news: list[dict[str, Any]] = [{}] * games.num_games
        space: Any = games.observation_space
        self._frames: Any = None
        if settings.window_length > 1:
            space = spaces.Box(0, 255, (settings.window_length, *space.shape[:2]), np.uint8)
            self._frames = np.zeros((games.num_games, *space.shape), np.uint8)
        super().__init__(games.num_games, space, games.action_space)

    def reset(self) -> Any:
        self._games.reset(self._all, self._seeds)
        self._reset_seeds()
        return self._observe(self._all)

    def step_async(self, actions: Any) -> None:
        self._actions = np.asarray(actions, np.int64)

    def step_wait(self) -> Any:
        outcome = repeat_step(self._games, self._actions, self._all, self._repetition)
        ended, infos = outcome.terminated | outcome.truncated, self._no_news
        # Only an episode that was cut short is bootstrapped from its last observation.
        if outcome.truncated.any():
            last, infos = self._window(), infos.copy()
            for game in (outcome.truncated & ~outcome.terminated).nonzero()[0]:
                infos[game] = {"TimeLimit.truncated": True, "terminal_observation": last[game]}
        if ended.any():
            self._games.reset(ended)
        return self._observe(ended), outcome.reward * self._scale, ended, infos

    def _window(self) -> Any:
        seen = self._games.observe()
        if self._frames is None:
            return seen
        return np.concatenate([self._frames[:, 1:], seen.reshape(self._frames[:, :1].shape)], 1)

    def _observe(self, begun: Any) -> Any:
        window = self._window()
        if self._frames is not None:
            window[begun, :-1] = 0
            self._frames = window
        return window

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._games, attr_name, None)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def set_attr(self, *arguments: Any, **options: Any) -> Any:
        raise NotImplementedError("The games are one batch, and no objects of their own.")

    env_method = set_attr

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
        "env": BatchVecEnv(settings),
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
