"""Observations shifted and scaled by their running mean and deviation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sc2agent.core.processor import Processor


class WhiteningNormalizer:
    """`eps` is the least deviation."""

    def __init__(self, shape: tuple[int, ...], eps: float = 1e-2, dtype: Any = np.float64) -> None:
        self.shape, self.eps, self.dtype, self.count = shape, eps, dtype, 0
        self.mean, self.variance = np.zeros(shape, dtype), np.ones(shape, dtype)

    @property
    def std(self) -> NDArray[Any]:
        return np.maximum(np.sqrt(self.variance), self.eps)

    def update(self, x: NDArray[Any]) -> None:
        """With one value, or a row of each."""
        rows = np.asarray(x, self.dtype)
        rows = rows[None] if rows.ndim == len(self.shape) else rows
        share, shift = len(rows) / (self.count + len(rows)), rows.mean(axis=0) - self.mean
        spread = rows.var(axis=0) + (1 - share) * shift**2
        self.count += len(rows)
        self.mean = self.mean + share * shift
        self.variance = (1 - share) * self.variance + share * spread

    def normalize(self, x: NDArray[Any]) -> NDArray[Any]:
        return (x - self.mean) / self.std

    def denormalize(self, x: NDArray[Any]) -> NDArray[Any]:
        return self.std * x + self.mean


class WhiteningNormalizerProcessor(Processor):
    """Adapts while the agent trains, stands still in tests, and is saved with the weights."""

    def __init__(self) -> None:
        self.normalizer = WhiteningNormalizer(())

    def process_state_batch(self, batch: NDArray[Any]) -> NDArray[np.float32]:
        self.normalizer.shape = batch.shape[1:]
        if self.training:
            self.normalizer.update(batch)
        return self.normalizer.normalize(batch).astype(np.float32)

    def get_state(self) -> dict[str, Any]:
        return {name: getattr(self.normalizer, name) for name in ("count", "mean", "variance")}

    def set_state(self, state: dict[str, Any]) -> None:
        vars(self.normalizer).update(state, count=int(state["count"]))
