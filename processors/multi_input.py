"""Observations that are lists of inputs. Dicts and tuples of arrays need no processor."""

from typing import Any

import numpy as np

from sc2agent.core.errors import UsageError, check_count
from sc2agent.core.processor import Processor
from sc2agent.core.trees import stack


class MultiInputProcessor(Processor):
    """Feeds each item of an observation to the model input in the same position."""

    def __init__(self, nb_inputs: int) -> None:
        self.nb_inputs = check_count("nb_inputs", nb_inputs)

    def process_observation(self, observation: Any) -> Any:
        if len(observation) != self.nb_inputs:
            raise UsageError(
                f"The observation has {len(observation)} parts, but MultiInputProcessor was given "
                f"nb_inputs={self.nb_inputs}. Make the two agree."
            )
        if isinstance(observation, dict):
            return observation
        return tuple(np.atleast_1d(part) for part in observation)

    def process_state_batch(self, batch: Any) -> Any:
        if isinstance(batch, np.ndarray) and batch.dtype == object:  # keras-rl's layout
            frames = [[*map(tuple, state)] if batch.ndim == 3 else state for state in batch]
            batch = stack([stack(each) for each in frames])
        if isinstance(batch, np.ndarray):  # A subclass gave lists of like items, which stack.
            return list(np.moveaxis(batch, 2, 0))
        return batch if isinstance(batch, dict) else list(batch)
