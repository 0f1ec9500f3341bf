"""Proximal policy optimization (Schulman et al. 2017), with generalized advantage estimates.

The model has a dueling head, so one set of outputs holds both halves: their softmax over the
legal actions is the policy, and their mean is the state's value.
"""

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from sc2agent.core.spaces import Commands, Orders
from sc2agent.core.step import Step
from sc2agent.learning.rules import timeline
from sc2agent.learning.rules.on_policy import OnPolicyRule
from sc2agent.learning.rules.rule import Loss, Tensor
from sc2agent.learning.rules.values import chosen, team_mean, weighted_mean, widened
from sc2agent.models import heads
from sc2agent.replay.batch import Batch

_ILLEGAL = -1e9


@dataclass(eq=False, kw_only=True)
class PPO(OnPolicyRule):
    clip_ratio: float
    entropy_bonus: float
    value_weight: float
    carry_on_bias: float

    samples_its_policy = True
    metrics_names = ("mean_value", "entropy", "approximate_kl")

    def loss(self, batch: Batch, targets: Tensor) -> Loss:
        """With an order for each unit, each has its own ratio, and all share the advantage."""
        outputs = timeline.outputs_now(self.network, batch)
        legal = timeline.legal_now(batch, self.network.nb_actions)
        log_chances = ops.log_softmax(
            outputs if legal is None else ops.where(legal, outputs, _ILLEGAL)
        )
        log_ratios = chosen(log_chances, batch.actions) - batch.extras["log_chances"]
        log_ratios *= widened(batch.weights, like=log_ratios)
        ratios, entropies = ops.exp(log_ratios), -ops.sum(ops.exp(log_chances) * log_chances, -1)

        advantages = widened(self._standardized(targets - batch.extras["values"], batch), ratios)
        clipped = ops.clip(ratios, 1 - self.clip_ratio, 1 + self.clip_ratio)
        gains = ops.minimum(ratios * advantages, clipped * advantages)
        values = ops.mean(outputs, axis=tuple(range(2, len(outputs.shape))))

        def mean(per_order: Tensor) -> Tensor:
            return weighted_mean(team_mean(per_order, legal), batch.weights)

        value_loss, entropy = mean(0.5 * ops.square(values - targets)), mean(entropies)
        loss = self.value_weight * value_loss - mean(gains) - self.entropy_bonus * entropy
        metrics = [mean(values), entropy, mean(ratios - 1 - log_ratios)]
        return Loss(loss, ops.abs(values - targets), metrics)

    @staticmethod
    def _standardized(advantages: Tensor, batch: Batch) -> Tensor:
        centred = advantages - weighted_mean(advantages, batch.weights)
        return centred / (ops.sqrt(weighted_mean(ops.square(centred), batch.weights)) + 1e-6)

    def notes(self, step: Step) -> dict[str, NDArray[Any]]:
        outputs = step.outputs
        assert outputs is not None
        logits = outputs if step.masks is None else np.where(step.masks, outputs, _ILLEGAL)
        logits = logits - logits.max(axis=-1, keepdims=True)
        taken = np.take_along_axis(logits, step.actions[..., None], axis=-1)[..., 0]
        return {
            "values": outputs.reshape(len(outputs), -1).mean(axis=1),
            "log_chances": taken - np.log(np.exp(logits).sum(axis=-1)),
        }

    def with_head(self, model: keras.Model, action_space: Any = None) -> keras.Model:
        """An untrained policy clicks as random play does, or gives all orders alike."""
        if isinstance(action_space, Orders):
            # Orders with no target get half of the bias, or those with many would drown them.
            shares = np.zeros(len(action_space.weights))
            shares[: len(action_space.plain)], shares[0] = 0.5, 1
            model = heads.with_prior(model, np.exp(self.carry_on_bias * shares))
        elif isinstance(action_space, Commands):
            model = heads.with_prior(model, action_space.weights)
        return heads.dueling(model, "avg")

    # The value's loss must stay in proportion to the policy's, whatever the game pays. So rewards
    # are divided by the root mean square of the discounted sums that have been seen.

    def __post_init__(self) -> None:
        super().__post_init__()
        self._sums: Any = 0.0
        self._squares, self._count = 0.0, 0

    def scale_of_rewards(self, step: Step) -> float:
        self._sums = self.gamma * self._sums * (step.ages > 0) + step.rewards
        self._squares += float(np.square(self._sums[step.moved]).sum())
        self._count += int(np.count_nonzero(step.moved))
        return self.reward_scale / self.typical_return

    @property
    def typical_return(self) -> float:
        return (self._squares / self._count) ** 0.5 if self._squares else 1.0

    def get_state(self) -> dict[str, Any]:
        return {"sums": self._sums, "squares": self._squares, "count": self._count}

    def set_state(self, state: dict[str, Any]) -> None:
        self._sums, self._squares, self._count = state["sums"], state["squares"], state["count"]
