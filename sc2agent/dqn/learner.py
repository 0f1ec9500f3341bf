"""The learner: one compiled call does target, loss, gradient step and soft target update."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from sc2agent.core.errors import RunError
from sc2agent.dqn import backend
from sc2agent.dqn.losses import Objective, Tensor, best_value, chosen, widened
from sc2agent.models.network import QNetwork
from sc2agent.replay.memory import Recipe, Sample
from sc2agent.replay.slots import ACTION, DISCOUNT, RETURN, SPAN, WEIGHT


class Rules(NamedTuple):
    recipe: Recipe
    double: bool
    objective: Objective
    soft_update: float
    """The share of the way that the target moves on each update; 0 for hard copies."""


class _Inputs(NamedTuple):
    """A Sample as tensors."""

    windows: Sequence[Tensor]
    table: Tensor
    legal: Tensor | None
    continues: Tensor | None = None
    state: Tensor | None = None


class _Outputs(NamedTuple):
    """Of the networks on a batch, with time as the first axis."""

    trained: Callable[[], Tensor]
    legal: Tensor | None
    """The masks that go with them."""
    later: Tensor
    """What each trained step bootstraps from."""


class Learner:
    def __init__(
        self,
        online: QNetwork,
        target: QNetwork,
        optimizer: keras.Optimizer,
        metrics: Sequence[Any],
        rules: Rules,
    ) -> None:
        self.online, self.target, self.optimizer, self.rules = online, target, optimizer, rules
        self._metrics = [keras.metrics.get(metric) for metric in metrics]
        self.metrics_names = ["loss", *map(_metric_name, metrics), "mean_q"]
        self.nb_updates = 0
        self.metric_totals = np.zeros(len(self.metrics_names))
        """Summed over all updates, so that a logger can average any stretch for free."""
        if not optimizer.built:
            optimizer.build(online.model.trainable_variables)
        variables = list(self._variables().values())
        self._update = backend.Compiled(self._update_graph, online.model, variables)
        self.copy_to_target = backend.Compiled(
            lambda: self._move_target(1.0), online.model, target.model.weights
        )

    def start_update(self, sample: Sample, windows: list[Any]) -> Any:
        """Begins to learn from a sample, on another core. Updates run in the order begun."""
        extras = [sample.continues, sample.recurrent_state, sample.illegal_bits]
        return self._update.start(sample.table, *windows, *[a for a in extras if a is not None])

    def finish_update(self, started: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        """Waits for an update. Returns its metrics, and the error of each trained step."""
        result = self._update.result(started)
        metrics, errors = result[: len(self.metric_totals)], result[len(self.metric_totals) :]
        if not math.isfinite(metrics[0]):
            raise RunError(
                f"The loss became {metrics[0]} at update {self.nb_updates + 1:,}. Lower the "
                "learning rate, set delta_clip, or scale down the rewards and observations."
            )
        self.nb_updates += 1
        self.metric_totals += metrics
        return metrics, errors

    def _update_graph(self, table: Tensor, *arrays: Tensor) -> Tensor:
        batch, objective, model = (
            self._unpack(table, arrays),
            self.rules.objective,
            self.online.model,
        )
        evaluate = self._over_sequences if self.online.state_size else self._over_pairs
        trained, legal, later = evaluate(batch)

        def loss_of_weights() -> tuple[Tensor, Any]:
            outputs = trained()
            comparison = objective.compare(
                chosen(outputs, table[ACTION]),
                returns=table[RETURN],
                discounts=table[DISCOUNT],
                later=ops.stop_gradient(later),
            )
            loss = ops.mean(table[WEIGHT] * comparison.losses)
            return loss + sum(model.losses), (outputs, comparison)

        loss, (outputs, comparison), gradients = backend.value_and_gradients(loss_of_weights, model)
        self.optimizer.apply(gradients, model.trainable_variables)
        if self.rules.soft_update:
            self._move_target(self.rules.soft_update)

        real = ops.cast(table[WEIGHT] > 0, "float32")
        _, errors, *pair = (ops.reshape(each * real, (-1, 1)) for each in comparison)
        best = best_value(values=objective.q_values(outputs), preferences=None, legal=legal)
        metrics = [loss, *(_measure(metric, *pair) for metric in self._metrics)]
        metrics.append(ops.sum(best * real) / ops.sum(real))
        return ops.concatenate([ops.stack(metrics), errors[:, 0]])

    def _unpack(self, table: Tensor, arrays: Sequence[Tensor]) -> _Inputs:
        nb_windows, nb_recurrent = len(self.online.windows), 2 * bool(self.online.state_size)
        windows, rest = arrays[:nb_windows], arrays[nb_windows:]
        legal = None
        if len(rest) > nb_recurrent:
            bit_values = np.array([128, 64, 32, 16, 8, 4, 2, 1], np.uint8)
            bits = ops.bitwise_and(rest[-1][..., None], bit_values)
            nb_actions = self.online.model.outputs[0].shape[1]
            legal = ops.equal(ops.reshape(bits, (*bits.shape[:2], -1))[..., :nb_actions], 0)
        return _Inputs(windows, table, legal, *rest[:nb_recurrent])

    def _over_pairs(self, batch: _Inputs) -> _Outputs:
        now, later = ([window[time] for window in batch.windows] for time in (0, 1))
        following = self.rules.objective.bootstrap(
            target=self.target(later, None)[0],
            online=self.online(later, None)[0] if self.rules.double else None,
            legal=None if batch.legal is None else batch.legal[1],
        )
        legal = None if batch.legal is None else batch.legal[:1]
        return _Outputs(
            lambda: self.online(now, None, training=True)[0][None], legal, following[None]
        )

    def _over_sequences(self, batch: _Inputs) -> _Outputs:
        """For a recurrent network. Burn-in refreshes the stored state, with no loss."""
        begin, length = self.rules.recipe.burn_in, self.rules.recipe.sequence_length
        end = begin + length + self.rules.recipe.n_step

        def unroll(network: QNetwork, times: range, state: Tensor, training: bool = False) -> Any:
            assert batch.continues is not None
            q_values = []
            for time in times:
                state = ops.where(batch.continues[time][:, None], state, 0.0)
                q, state = network([window[time] for window in batch.windows], state, training)
                q_values.append(q)
            return q_values, state

        _, warm = unroll(self.online, range(begin), batch.state)
        double = self.rules.double
        values = self.rules.objective.bootstrap(
            target=ops.stack(unroll(self.target, range(end), batch.state)[0][begin:]),
            online=ops.stack(unroll(self.online, range(begin, end), warm)[0]) if double else None,
            legal=None if batch.legal is None else batch.legal[begin:],
        )
        reached = ops.cast(batch.table[SPAN], "int32") + ops.arange(length, dtype="int32")[:, None]
        trained = range(begin, begin + length)
        return _Outputs(
            lambda: ops.stack(unroll(self.online, trained, warm, training=True)[0]),
            None if batch.legal is None else batch.legal[begin : begin + length],
            ops.take_along_axis(values, widened(reached, like=values), axis=0),
        )

    def _move_target(self, share: float) -> Tensor:
        pairs = zip(self.target.model.weights, self.online.model.weights, strict=True)
        for target, online in pairs:
            target.assign(online if share == 1 else target + share * (online - target))
        return ops.zeros(())

    def _variables(self) -> dict[str, keras.Variable]:
        # A model's variables, unlike its weights, include the random streams of its dropout.
        groups = {
            "online": self.online.model.variables,
            "target": self.target.model.weights,
            "optimizer": self.optimizer.variables,
        }
        return {
            f"{group}_{index}": variable
            for group, variables in groups.items()
            for index, variable in enumerate(variables)
        }

    def get_state(self) -> dict[str, Any]:
        variables = {name: np.array(each.numpy()) for name, each in self._variables().items()}
        if not all(np.isfinite(value).all() for value in variables.values()):
            raise RunError("The network's weights became NaN. Lower the learning rate.")
        return {"variables": variables, "updates": self.nb_updates, "totals": self.metric_totals}

    def set_state(self, state: dict[str, Any]) -> None:
        for name, variable in self._variables().items():
            variable.assign(state["variables"][name])
        self.nb_updates, self.metric_totals[:] = state["updates"], state["totals"]


def _metric_name(metric: Any) -> str:
    return metric if isinstance(metric, str) else getattr(metric, "name", None) or metric.__name__


def _measure(metric: Any, targets: Tensor, predictions: Tensor) -> Tensor:
    if isinstance(metric, keras.Metric):
        metric.reset_state()
    return ops.mean(ops.cast(metric(targets, predictions), "float32"))
