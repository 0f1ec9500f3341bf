"""The Processor and its hooks, under keras-rl's names."""

from typing import Any

from gymnasium import spaces

from processors.batching import row, stack


class Processor:
    """Stands between a game and the agent. Override only the hooks you need; the rest are free.

    Replay holds processed observations and rewards. `process_state_batch` runs after storage,
    on windows, just before the network.
    """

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
        """The space of processed observations, from which the model builders work."""
        return space

    def get_state(self) -> dict[str, Any]:
        """What the processor has learned, as arrays and numbers, for checkpoints."""
        return {}

    def set_state(self, state: dict[str, Any]) -> None:
        """Takes back what `get_state` gave."""


class BatchProcessor(Processor):
    """A processor that packs the observations of all games in one call."""

    def process_observations(self, observations: Any) -> Any:
        """From a row per game to a row per game: an array, or a dict of arrays."""
        raise NotImplementedError

    def process_observation(self, observation: Any) -> Any:
        return row(self.process_observations(stack([observation])), 0)
