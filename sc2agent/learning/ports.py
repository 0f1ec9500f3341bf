"""Games seen through a processor, whole batches at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.game_batch import Actions, Flags, GameBatch, Outcome
from sc2agent.core.processor import BatchProcessor, Processor
from sc2agent.core.trees import Tree


class Port:
    """The fast way, with no Python per game. `agent.hooks.HookedPort` is the other."""

    is_hooked = False

    def __init__(self, games: GameBatch, processor: Processor | None = None) -> None:
        self.games, self.processor = games, processor or Processor()

    def announce(self, episodes: Sequence[int]) -> None:
        """Hears the numbers of the episodes that are about to begin."""

    def reset(self, which: Flags, seeds: Sequence[int | None] | None) -> None:
        self.games.reset(which, seeds)

    def translate(self, actions: Actions, which: Flags) -> Any:
        """Begins a decision: from the network's action indices to what the games take."""
        return actions

    def step(self, actions: Any, which: Flags) -> tuple[Outcome, NDArray[np.float64]]:
        """The outcome with the game's own reward, and the reward to learn from."""
        outcome = self.games.step(actions, which)
        return outcome, outcome.reward

    def observe(self) -> Tree:
        if isinstance(self.processor, BatchProcessor):
            return self.processor.process_observations(self.games.observe())
        return self.games.observe()

    def action_masks(self) -> Flags | None:
        return self.games.action_masks()

    def restore(self, observations: Tree) -> None:
        """Hears what `observe` gave when a checkpoint was saved."""
