"""Returns as distributions over evenly spaced values, the atoms (C51; Bellemare et al. 2017).

The loss, and the priority in replay, is a KL divergence. With more than 64 actions, all share one
shape of distribution, tilted for each action. The saved model still gives one Q-value per action.
"""

import math
from typing import Any

import numpy as np
from keras import ops
from numpy.typing import NDArray

from sc2agent.core.errors import UsageError, check_count, check_number
from sc2agent.core.step import Step
from sc2agent.learning.rules.rule import Tensor


def mean_of(chances: Tensor, atoms: Tensor) -> Tensor:
    return ops.sum(chances * atoms, axis=-1)


def shifted(chances: Tensor, atoms: Tensor, returns: Tensor, discounts: Tensor) -> Tensor:
    """The distribution of `returns + discounts * value`, where the value has these chances."""
    # With no legal action there are no chances, and nothing follows the return.
    stuck = ops.sum(chances, axis=-1, keepdims=True) == 0
    chances = ops.where(stuck, 1 / atoms.shape[0], chances)
    following = ops.where(stuck, 0.0, discounts[..., None] * atoms)
    return project(values=returns[..., None] + following, chances=chances, atoms=atoms)


def project(*, values: Tensor, chances: Tensor, atoms: Tensor) -> Tensor:
    """Shares each value's chance between the two atoms beside it, which keeps the mean."""
    values = ops.minimum(ops.maximum(values, atoms[0]), atoms[-1])
    distances = ops.abs(values[..., None] - atoms) / (atoms[1] - atoms[0])
    return ops.sum(chances[..., None] * ops.relu(1 - distances), axis=-2)


def divergence(*, wanted: Tensor, logits: Tensor) -> Tensor:
    log_ratios = ops.log(ops.maximum(wanted, 1e-12)) - ops.log_softmax(logits)
    return ops.sum(wanted * log_ratios, axis=-1)


class Support:
    """The atoms. Their range doubles whenever the game pays a return that lies outside it."""

    def __init__(self, count: int, v_min: float, v_max: float) -> None:
        if not 0 < check_number("v_max", v_max) - check_number("v_min", v_min) < math.inf:
            raise UsageError(f"v_min is {v_min} and v_max is {v_max}. Make v_max the higher.")
        self._first = np.linspace(v_min, v_max, check_count("nb_atoms", count, 2), dtype=np.float32)
        self.scale: Any = None
        """The model's last layer, which maps the first atoms onto the present ones."""
        self._returns: Any = 0.0

    @property
    def atoms(self) -> NDArray[np.float32]:
        return self._first * self.scale.scale + self.scale.offset if self.scale else self._first

    def widen_for(self, step: Step, gamma: float, reward_scale: float) -> None:
        """A return is known only afterwards, so the discounted sum of past rewards stands in."""
        earlier = self._returns if np.shape(self._returns) == step.ages.shape else 0.0
        self._returns = gamma * earlier * (step.ages > 0) + step.rewards * reward_scale
        seen = self._returns[step.moved]
        while self.scale and len(seen):
            low, high = self.atoms[[0, -1]].tolist()
            if low <= seen.min() and seen.max() <= high:
                return
            fixed = low if seen.max() > high else high
            self.scale.scale, self.scale.offset = (
                2 * self.scale.scale,
                2 * self.scale.offset - fixed,
            )

    def get_state(self) -> dict[str, Any]:
        scale = self.scale and (self.scale.scale, self.scale.offset)
        return {"returns": self._returns, "scale": scale}

    def set_state(self, state: dict[str, Any]) -> None:
        self._returns = state["returns"]
        if self.scale and state["scale"]:
            self.scale.scale, self.scale.offset = state["scale"]
