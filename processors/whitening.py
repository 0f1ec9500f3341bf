"""Observations shifted and scaled by their running mean and deviation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.processor import Processor

_SMALLEST_DEVIATION = 1e-2


class WhiteningNormalizerProcessor(Processor):
    """Adapts while the agent trains, stands still in tests, and is saved with the weights."""

    def __init__(self) -> None:
        self.count = 0
        self.mean: Any = 0.0
        self.variance: Any = 1.0

    def process_state_batch(self, batch: NDArray[Any]) -> NDArray[np.float32]:
        if self.training:
            share = len(batch) / (self.count + len(batch))
            shift = batch.mean(axis=0, dtype=np.float64) - self.mean
            spread = batch.var(axis=0, dtype=np.float64) + (1 - share) * shift**2
            self.count += len(batch)
            self.mean = self.mean + share * shift
            self.variance = (1 - share) * self.variance + share * spread
        deviation = np.maximum(np.sqrt(self.variance), _SMALLEST_DEVIATION)
        return ((batch - self.mean) / deviation).astype(np.float32)

    def get_state(self) -> dict[str, Any]:
        return {"count": self.count, "mean": self.mean, "variance": self.variance}

    def set_state(self, state: dict[str, Any]) -> None:
        self.count, self.mean, self.variance = int(state["count"]), state["mean"], state["variance"]
