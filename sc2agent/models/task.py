"""What a model builder is told."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from gymnasium import spaces

from sc2agent.core.packing import Packing
from sc2agent.core.spaces import Orders
from sc2agent.core.trees import Tree


@dataclass(frozen=True)
class Task:
    observation_space: spaces.Space[Any]
    """Of one processed observation. Feature layers in it are packed, as the agent packs them."""
    nb_actions: int
    window_length: int = 1
    spatial_commands: Mapping[str, int] = field(default_factory=dict)
    """How many commands aim at a pixel of "screen" and of "minimap". Their actions come last."""
    orders: Orders | None = None
    """If there is an order for each unit. Then `nb_actions` counts those of all the units."""
    samples: Tree = field(default=None, compare=False, repr=False)
    """Two rows: the least and the most that random play saw. They show up untrue bounds."""
    packing: Any = field(default=None, compare=False, repr=False)
    """Turns a batch of the game's observations into this space."""

    def __post_init__(self) -> None:
        if self.packing is None:
            object.__setattr__(self, "packing", packing := Packing(self.observation_space))
            object.__setattr__(self, "observation_space", packing.space)

    def commands_on(self, surfaces: Container[str]) -> dict[str, int]:
        """The spatial commands at the end of the list of actions, as far as they aim at these."""
        aimed = [(surface, count) for surface, count in self.spatial_commands.items() if count]
        return dict([*takewhile(lambda each: each[0] in surfaces, aimed[::-1])][::-1])

    @property
    def input_shape(self) -> tuple[int, ...]:
        """The window of an observation that is a single array."""
        return (self.window_length, *(self.observation_space.shape or ()))
