"""PQN (Gallici et al. 2024): Q-learning from many games at once, with no replay and no target
network. Its targets are Q(lambda) returns, and `--layer_norm` keeps it steady."""

from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from sc2agent.core.step import Step
from sc2agent.learning.rules import timeline
from sc2agent.learning.rules.on_policy import OnPolicyRule
from sc2agent.learning.rules.rule import Loss, Tensor
from sc2agent.learning.rules.values import chosen, huber, team_mean, weighted_mean
from sc2agent.models import heads
from sc2agent.replay.batch import Batch


@dataclass(eq=False, kw_only=True)
class PQN(OnPolicyRule):
    delta_clip: float
    enable_dueling_network: bool
    dueling_type: str

    metrics_names = ("mean_q",)

    def notes(self, step: Step) -> dict[str, NDArray[Any]]:
        """A state's value is that of its best legal action, as the network saw it while acting."""
        assert step.outputs is not None
        if step.masks is None:
            return {"values": step.outputs.max(axis=-1)}
        best = step.outputs.max(axis=-1, where=step.masks, initial=-np.inf)
        return {"values": team_mean(np.where(step.masks.any(axis=-1), best, 0), step.masks, 1, np)}

    def loss(self, batch: Batch, targets: Tensor) -> Loss:
        outputs = timeline.outputs_now(self.network, batch)
        legal = timeline.legal_now(batch, self.network.nb_actions)
        errors = team_mean(chosen(outputs, batch.actions), legal) - targets
        loss = weighted_mean(huber(errors, self.delta_clip), batch.weights)
        return Loss(loss, ops.abs(errors), [weighted_mean(batch.extras["values"], batch.weights)])

    def with_head(self, model: keras.Model, action_space: Any = None) -> keras.Model:
        return heads.dueling(model, self.dueling_type) if self.enable_dueling_network else model
