"""What a model builder is told."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gymnasium import spaces


@dataclass(frozen=True)
class Task:
    observation_space: spaces.Space[Any]
    """Of one processed observation."""
    nb_actions: int
    window_length: int = 1
    spatial_commands: Mapping[str, int] = field(default_factory=dict)
    """How many commands aim at a pixel of "screen" and of "minimap". Their actions come last."""

    @property
    def input_shape(self) -> tuple[int, ...]:
        """The window of an observation that is a single array."""
        return (self.window_length, *(self.observation_space.shape or ()))
