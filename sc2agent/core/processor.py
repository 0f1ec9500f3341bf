"""The Processor and its hooks, under keras-rl's names."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces

from sc2agent.core.spaces import Counts, FeatureLayers, parts_of
from sc2agent.core.trees import Tree, named_leaves, row, stack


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
        sampled = copy.deepcopy(space)
        sampled.seed(0)
        sample = sampled.sample()
        processed = copy.deepcopy(self).process_observation(sample)
        if processed is sample:
            return space
        return _space_of(stack([processed]), "", named_leaves(parts_of(space)))

    def get_state(self) -> dict[str, Any]:
        """What the processor has learned, as arrays and numbers, for checkpoints."""
        return {}

    def set_state(self, state: dict[str, Any]) -> None:
        """Takes back what `get_state` gave."""


def _space_of(tree: Tree, name: str, before: dict[str, Any]) -> spaces.Space[Any]:
    """Feature layers and counts that keep their shape and stay whole numbers keep their meaning."""
    if isinstance(tree, dict):
        return spaces.Dict({key: _space_of(part, key, before) for key, part in tree.items()})
    if isinstance(tree, tuple):
        return spaces.Tuple(_space_of(part, "", before) for part in tree)
    for part in (before.get(name), *before.values()) if tree.dtype.kind == "i" else ():
        if isinstance(part, FeatureLayers | Counts) and tree.shape[1:] == part.shape:
            return part
    if tree.dtype == np.uint8:
        return spaces.Box(0, 255, tree.shape[1:], np.uint8)
    return spaces.Box(-np.inf, np.inf, tree.shape[1:], np.float32)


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
