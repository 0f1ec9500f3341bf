"""Maths that rules share. Outputs end in an axis of actions; a distribution adds one of atoms."""

import math
from typing import Any

import keras
import numpy as np
from keras import ops

from sc2agent.learning.rules.rule import Tensor

_WORST = -3e38


def chosen(outputs: Tensor, actions: Tensor) -> Tensor:
    """What the outputs say of one action per row."""
    axis = len(actions.shape)
    picks = ops.one_hot(ops.cast(actions, "int32"), outputs.shape[axis], dtype=outputs.dtype)
    return ops.sum(outputs * widened(picks, like=outputs), axis=axis)


def widened(tensor: Tensor, like: Tensor) -> Tensor:
    """With a last axis of length 1, if `like` has one more."""
    return tensor[..., None] if len(like.shape) > len(tensor.shape) else tensor


def best_value(*, values: Tensor, preferences: Tensor | None, legal: Tensor | None) -> Tensor:
    """The value of the legal action that ranks highest, and 0 where none is legal.

    With `preferences`, they do the ranking in place of the values: that is double DQN.
    """
    ranks = values if preferences is None else preferences
    if legal is not None:
        ranks = ops.where(legal, ranks, _WORST)
    if preferences is None or preferences is values:
        best = ops.max(ranks, axis=-1)
    else:
        best = chosen(values, ops.argmax(ranks, axis=-1))
    if legal is None:
        return best
    return ops.where(widened(ops.any(legal, axis=-1), like=best), best, 0.0)


def team_mean(values: Tensor, legal: Tensor | None, rank: int = 2, xp: Any = ops) -> Tensor:
    """Where a step holds an order for each unit: the mean over those that have a choice.

    Such values have an axis of units after the first `rank`. Any others are returned as they are.
    `xp` is `keras.ops` for tensors, and NumPy for arrays.
    """
    if legal is None or len(legal.shape) != rank + 2 or len(values.shape) == rank:
        return values
    # Units with no choice keep a tiny share, so that a step in which none has any has a value.
    shares = xp.where(xp.any(legal[..., 1:], axis=-1), np.float32(1), np.float32(1e-6))
    return xp.sum(values * shares, axis=-1) / xp.sum(shares, axis=-1)


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return ops.sum(values * weights) / ops.maximum(ops.sum(weights), 1.0)


def huber(errors: Tensor, delta_clip: float) -> Tensor:
    """Half the squared error, continued as a straight line beyond `delta_clip`."""
    if math.isinf(delta_clip):
        return 0.5 * ops.square(errors)
    size = ops.abs(errors)
    quadratic = ops.minimum(size, delta_clip)
    return 0.5 * ops.square(quadratic) + delta_clip * (size - quadratic)


def measure(metric: Any, targets: Tensor, predictions: Tensor) -> Tensor:
    """A Keras metric, on this batch alone."""
    if isinstance(metric, keras.Metric):
        metric.reset_state()
    columns = (ops.reshape(each, (-1, 1)) for each in (targets, predictions))
    return ops.mean(ops.cast(metric(*columns), "float32"))


def metric_name(metric: Any) -> str:
    return metric if isinstance(metric, str) else getattr(metric, "name", None) or metric.__name__
