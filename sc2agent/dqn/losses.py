"""The maths of Q-learning, on tensors whose last axis is the action."""

import math
from typing import Any

from keras import ops

Tensor = Any
_WORST = -3e38


def chosen(q_values: Tensor, actions: Tensor) -> Tensor:
    picks = ops.one_hot(ops.cast(actions, "int32"), q_values.shape[-1], dtype=q_values.dtype)
    return ops.sum(q_values * picks, axis=-1)


def best_value(*, values: Tensor, preferences: Tensor | None, legal: Tensor | None) -> Tensor:
    """The value of the legal action that ranks highest, and 0 where none is legal.

    With `preferences`, they do the ranking in place of the values: that is double DQN.
    """
    ranks = values if preferences is None else preferences
    if legal is not None:
        ranks = ops.where(legal, ranks, _WORST)
    if preferences is None:
        best = ops.max(ranks, axis=-1)
    else:
        best = chosen(values, ops.argmax(ranks, axis=-1))
    return best if legal is None else ops.where(ops.any(legal, axis=-1), best, 0.0)


def huber(errors: Tensor, delta_clip: float) -> Tensor:
    """Half the squared error, continued as a straight line beyond `delta_clip`."""
    if math.isinf(delta_clip):
        return 0.5 * ops.square(errors)
    size = ops.abs(errors)
    quadratic = ops.minimum(size, delta_clip)
    return 0.5 * ops.square(quadratic) + delta_clip * (size - quadratic)
