"""The helpers of keras-rl's `rl.util` and `rl.core` that DQN programs use."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from sc2agent.learning.learner import Learner
from sc2agent.learning.rules.rule import Tensor
from sc2agent.learning.rules.values import huber
from sc2agent.models.network import copy_model
from sc2agent.replay.batch import Batch


def clone_model(model: keras.Model, custom_objects: Mapping[str, Any] | None = None) -> keras.Model:
    return copy_model(model, custom_objects or {})


def clone_optimizer(optimizer: keras.Optimizer | str) -> keras.Optimizer:
    optimizer = keras.optimizers.get(optimizer)
    return type(optimizer).from_config(optimizer.get_config())


def get_object_config(part: Any) -> dict[str, Any] | None:
    return (
        None if part is None else {"class_name": type(part).__name__, "config": part.get_config()}
    )


def huber_loss(y_true: Tensor, y_pred: Tensor, clip_value: float) -> Tensor:
    return huber(ops.subtract(y_true, y_pred), clip_value)


def mean_q(y_true: Tensor, y_pred: Tensor) -> Tensor:
    return ops.mean(ops.max(y_pred, axis=-1))


class TrainableModel:
    """For a `backward` of the user's, which works out its own targets."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self.optimizer = learner, learner.optimizer
        self.metrics_names = [*learner.metrics_names[:1], "", "", *learner.metrics_names[1:]]

    def train_on_batch(
        self, inputs: Sequence[Any], outputs: Any = None, sample_weight: Any = None
    ) -> list[float]:
        """`inputs` is the model's, then the targets, then a mask of the actions to train.

        As in keras-rl, the result has two more losses after the first, which callers drop, and
        only the first output, named "loss", heeds its `sample_weight`.
        """
        *states, targets, masks = inputs
        targets, masks = np.asarray(targets), np.asarray(masks)
        if isinstance(sample_weight, Mapping):
            sample_weight = sample_weight.get("loss")
        elif isinstance(sample_weight, list | tuple) and np.ndim(sample_weight[0]):
            sample_weight = sample_weight[0]
        masks = masks * (1 if sample_weight is None else np.reshape(sample_weight, (-1, 1)))
        # A row for each action to train, and at least one for each state.
        chosen = masks != 0
        chosen[:, 0] |= ~chosen.any(axis=1)
        rows, actions = chosen.nonzero()
        returns, weights = targets[chosen], masks[chosen] * len(rows) / len(masks)
        columns = np.array([[returns], [0 * returns], [weights]], np.float32)
        parts = self._learner.rule.network.arrange(states[0] if len(states) == 1 else states)
        windows = [np.asarray(each, np.float32)[np.stack([rows, rows])] for each in parts]
        # With a discount of 0, the rule's target is the return.
        batch = Batch(windows, None, actions.astype(np.int32)[None], *columns)
        loss, *metrics = self._learner.update(batch).tolist()
        return [loss, loss, 0.0, *metrics]
