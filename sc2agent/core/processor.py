"""The Processor and its hooks, under keras-rl's names."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces

from sc2agent.core.trees import Tree, row, stack


class Processor:
    """Stands between a game and the agent. Override only the hooks you need; the rest are free.

    Replay holds processed observations and rewards. `process_state_batch` runs after storage,
    on windows, just before the network.
    """

    training = True
    """False while the agent is being tested."""

    def process_step(
        self, observation: Any, reward: float, done: bool, info: dict[str, Any]
    ) -> tuple[Any, float, bool, dict[str, Any]]:
        return (
            self.process_observation(observation),
            self.process_reward(reward),
            done,
            self.process_info(info),
        )

    def process_observation(self, observation: Any) -> Any:
        return observation

    def process_reward(self, reward: float) -> float:
        return reward

    def process_info(self, info: dict[str, Any]) -> dict[str, Any]:
        return info

    def process_action(self, action: Any) -> Any:
        return action

    def process_state_batch(self, batch: Any) -> Any:
        return batch

    @property
    def metrics(self) -> list[float]:
        return []

    @property
    def metrics_names(self) -> list[str]:
        return []

    def process_space(self, space: spaces.Space[Any]) -> spaces.Space[Any]:
        """The space of processed observations, from which the model builders work.

        By default it is told from one sample. Override it to declare bounds or categories.
        """
        sample = copy.deepcopy(space).sample()
        processed = copy.deepcopy(self).process_observation(sample)
        return space if processed is sample else _space_of(stack([processed]))

    def get_state(self) -> dict[str, Any]:
        """What the processor has learned, as arrays and numbers, for checkpoints."""
        return {}

    def set_state(self, state: dict[str, Any]) -> None:
        """Takes back what `get_state` gave."""


def _space_of(batch: Tree) -> spaces.Space[Any]:
    if isinstance(batch, dict):
        return spaces.Dict({key: _space_of(part) for key, part in batch.items()})
    if isinstance(batch, tuple):
        return spaces.Tuple(map(_space_of, batch))
    if batch.dtype == np.uint8:
        return spaces.Box(0, 255, batch.shape[1:], np.uint8)
    return spaces.Box(-np.inf, np.inf, batch.shape[1:], np.float32)


class BatchProcessor(Processor):
    """A processor that packs the observations of all games in one call."""

    def process_observations(self, observations: Any) -> Any:
        """From a row per game to a row per game: an array, or a dict of arrays."""
        raise NotImplementedError

    def process_observation(self, observation: Any) -> Any:
        return row(self.process_observations(stack([observation])), 0)


def overrides(instance: object, base: type, *hooks: str) -> bool:
    """Whether an object has its own version of any of a base class's hooks."""
    return any(
        getattr(method, "__func__", method) is not getattr(base, hook)
        for hook in hooks
        if (method := getattr(instance, hook, None)) is not None
    )
