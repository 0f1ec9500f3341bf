"""Our games for Stable-Baselines3 and sb3-contrib: a `VecEnv` straight over a batch."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

import arcade_envs  # noqa: F401
from sc2agent.core.errors import UsageError
from sc2agent.core.foreign_spaces import count_actions
from sc2agent.core.game_batch import Flags, GameBatch, Outcome
from sc2agent.core.to_gymnasium import GameVectorEnv, check_render_mode, checked_rows
from sc2agent.core.trees import map_leaves


def make_vec_env(
    env_id: str, n_envs: int = 1, seed: int | None = None, **options: Any
) -> BatchVecEnv:
    """`env_id` is one of our Gymnasium ids, and `options` are its game's, or `render_mode`."""
    envs = gymnasium.make_vec(env_id, n_envs, **options)
    if not isinstance(envs, GameVectorEnv):
        envs.close()
        raise UsageError(
            f"{env_id} is not one of sc2agent's games. Use Stable-Baselines3's own make_vec_env."
        )
    vec_env = BatchVecEnv(envs.games, envs.render_mode)
    if seed is not None:
        vec_env.seed(seed)
    return vec_env


class BatchVecEnv(VecEnv):
    """All games move in one call. One that ends restarts at once, as Stable-Baselines3 expects.

    Only then is its `info` filled. It holds `score`, and the `episode` that a `Monitor` would add.
    """

    def __init__(self, games: GameBatch, render_mode: str | None = None) -> None:
        self.games, self.render_mode = games, check_render_mode(render_mode)
        super().__init__(games.num_games, games.observation_space, games.action_space)
        self.metadata: dict[str, Any] = self.metadata | {"render_fps": games.render_fps}
        self._all = np.ones(games.num_games, bool)
        self._returns = np.zeros(games.num_games)
        self._began: float | None = None

    def reset(self) -> Any:
        self.games.reset(self._all, self._seeds)
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._began = 0, self._began or time.time()
        return self.games.observe()

    def step_async(self, actions: Any) -> None:
        if self._began is None:
            raise UsageError("No episode is under way. Call reset() before step().")
        self._actions = checked_rows(actions, self.games)

    def step_wait(self) -> Any:
        outcome = self.games.step(self._actions, self._all)
        self._returns += outcome.reward
        ended = outcome.terminated | outcome.truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if ended.any():
            self._describe_endings(ended, outcome, infos)
            self._returns[ended] = 0
            self.games.reset(ended)
        return self.games.observe(), outcome.reward.astype(np.float32), ended, infos

    def _describe_endings(self, ended: Flags, outcome: Outcome, infos: list[Any]) -> None:
        last, scores = self.games.observe(), self.games.scores()
        scores = self._returns if scores is None else scores
        seconds = round(time.time() - (self._began or 0), 6)
        for game in np.flatnonzero(ended).tolist():
            info = infos[game]
            info["terminal_observation"] = map_leaves(lambda rows, at=game: rows[at].copy(), last)
            info["TimeLimit.truncated"] = not outcome.terminated[game]
            if outcome.broken is None or not outcome.broken[game]:  # A crash has no score.
                length = int(self.games.episode_steps[game])
                info["episode"] = {"r": float(self._returns[game]), "l": length, "t": seconds}
                info["score"] = float(scores[game])

    def action_masks(self) -> Flags:
        """A flat row for each game, as MaskablePPO takes them."""
        masks = self.games.action_masks()
        if masks is None:
            return np.ones((self.num_envs, count_actions(self.action_space)), bool)
        return masks.reshape(self.num_envs, -1)

    def env_method(
        self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"The games are one batch, and have no method {method_name!r}.")
        return list(self.action_masks()[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """The games share their attributes."""
        owner = self if hasattr(self, attr_name) else self.games
        return [getattr(owner, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError(f"The games are one batch. Give {attr_name} to make_vec_env.")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        return [self.games.render(game) for game in range(self.num_envs)]

    def close(self) -> None:
        self.games.close()
