"""The maths of Q-learning. Q-values end in an axis of actions; a distribution adds one of atoms."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
from keras import ops
from numpy.typing import NDArray

type Tensor = Any
_WORST = -3e38


def chosen(outputs: Tensor, actions: Tensor) -> Tensor:
    """What the outputs say of one action per row."""
    axis = len(actions.shape)
    picks = ops.one_hot(ops.cast(actions, "int32"), outputs.shape[axis], dtype=outputs.dtype)
    return ops.sum(outputs * widened(picks, like=outputs), axis=axis)


def widened(tensor: Tensor, like: Tensor) -> Tensor:
    """With an axis for atoms, if `like` has one."""
    return tensor[..., None] if len(like.shape) > len(tensor.shape) else tensor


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
    if legal is None:
        return best
    return ops.where(widened(ops.any(legal, axis=-1), like=best), best, 0.0)


def huber(errors: Tensor, delta_clip: float) -> Tensor:
    """Half the squared error, continued as a straight line beyond `delta_clip`."""
    if math.isinf(delta_clip):
        return 0.5 * ops.square(errors)
    size = ops.abs(errors)
    quadratic = ops.minimum(size, delta_clip)
    return 0.5 * ops.square(quadratic) + delta_clip * (size - quadratic)


class Comparison(NamedTuple):
    """Of a prediction with its target, an entry per transition."""

    losses: Tensor
    errors: Tensor
    """Never negative. Prioritized replay goes by them."""
    targets: Tensor
    predictions: Tensor
    """Both as Q-values."""


class Objective(Protocol):
    """What a network's outputs mean, and how they are trained."""

    def q_values(self, outputs: Tensor) -> Tensor: ...

    def bootstrap(self, *, target: Tensor, online: Tensor | None, legal: Tensor | None) -> Tensor:
        """What the target network says of the best action, as ranked by `online` if given."""

    def compare(
        self, predicted: Tensor, *, returns: Tensor, discounts: Tensor, later: Tensor
    ) -> Comparison:
        """The outputs for the actions taken, against their returns and what `bootstrap` gave."""


class MeanReturn(NamedTuple):
    """DQN: an output is a Q-value."""

    delta_clip: float

    def q_values(self, outputs: Tensor) -> Tensor:
        return outputs

    def bootstrap(self, *, target: Tensor, online: Tensor | None, legal: Tensor | None) -> Tensor:
        return best_value(values=target, preferences=online, legal=legal)

    def compare(
        self, predicted: Tensor, *, returns: Tensor, discounts: Tensor, later: Tensor
    ) -> Comparison:
        targets = returns + discounts * later
        errors = predicted - targets
        return Comparison(huber(errors, self.delta_clip), ops.abs(errors), targets, predicted)


class ReturnDistribution(NamedTuple):
    """C51 (Bellemare et al. 2017): the outputs are logits of evenly spaced returns, the atoms."""

    atoms: NDArray[np.float32]

    def q_values(self, outputs: Tensor) -> Tensor:
        return self._mean(ops.softmax(outputs))

    def bootstrap(self, *, target: Tensor, online: Tensor | None, legal: Tensor | None) -> Tensor:
        ranks = self.q_values(target if online is None else online)
        return best_value(values=ops.softmax(target), preferences=ranks, legal=legal)

    def compare(
        self, predicted: Tensor, *, returns: Tensor, discounts: Tensor, later: Tensor
    ) -> Comparison:
        # With no legal action there are no chances, and nothing follows the return.
        stuck = ops.sum(later, axis=-1, keepdims=True) == 0
        later = ops.where(stuck, 1 / len(self.atoms), later)
        following = ops.where(stuck, 0.0, discounts[..., None] * self.atoms)
        wanted = self.project(values=returns[..., None] + following, chances=later)
        log_ratios = ops.log(ops.maximum(wanted, 1e-12)) - ops.log_softmax(predicted)
        divergence = ops.sum(wanted * log_ratios, axis=-1)
        return Comparison(
            divergence, ops.relu(divergence), self._mean(wanted), self.q_values(predicted)
        )

    def project(self, *, values: Tensor, chances: Tensor) -> Tensor:
        """Shares each value's chance between the two atoms beside it, which keeps the mean."""
        low, second, high = self.atoms[[0, 1, -1]].tolist()
        distances = ops.abs(ops.clip(values, low, high)[..., None] - self.atoms) / (second - low)
        return ops.sum(chances[..., None] * ops.relu(1 - distances), axis=-2)

    def _mean(self, chances: Tensor) -> Tensor:
        return ops.sum(chances * self.atoms, axis=-1)
