"""The record of one decision in all games. The driver, the actor and the driver again fill it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.game_batch import Actions, Flags
from sc2agent.core.trees import Tree

_NOT_YET: Any = None


class Episode(NamedTuple):
    number: int
    """Counted in the order in which episodes begin."""
    score: float
    """The game's own, or else the return."""
    reward: float
    """The return, before any processor."""
    length: int
    capped: bool
    """Cut short by a limit, and not ended by the game."""


@dataclass(slots=True)
class Step:
    """Each array has a row per game."""

    # What the games show.
    observations: Tree
    masks: Flags | None
    ages: NDArray[np.int64]
    """Decisions so far in each episode."""
    active: Flags
    """The games that await an action. The others rest, and show a final observation."""

    # What the actor made of it.
    actions: Actions = _NOT_YET
    outputs: NDArray[np.float32] | None = None
    """The network's, if it ran."""
    recurrent_state: NDArray[np.float32] | None = None
    """As it was before the network saw these observations."""

    # What came of the actions.
    rewards: NDArray[Any] = _NOT_YET
    moved: Flags = _NOT_YET
    """The active games, less any that crashed. Only these make a transition."""
    terminated: Flags = _NOT_YET
    episodes: list[Episode] = field(default_factory=list)
    """Those that ended."""
