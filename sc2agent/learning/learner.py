"""The learner: it compiles a rule's update into one call, and runs it while the games move.

DQN learns from older steps, so its updates run on the backend's own thread, and end before any
callback runs. The schedule is keras-rl's, and a sample only lacks the newest transition. Several
updates queue up without a pause, which leaves nothing to gain from fusing them into one call.
Updates and target copies are the multiples of their interval that a vector step passes, so the
updates per sample do not depend on the number of games.
"""

import math
from collections import deque
from contextlib import suppress
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from sc2agent.core.errors import RunError
from sc2agent.core.ram import Needs
from sc2agent.core.step import Step
from sc2agent.core.trees import named_leaves
from sc2agent.learning import backend
from sc2agent.learning.predictor import Feed
from sc2agent.learning.progress import Progress
from sc2agent.learning.rules.rule import Rule, Tensor
from sc2agent.replay.batch import Batch

_MOST_RUNNING = 8  # Each holds a batch.
_COPIES_OF_WEIGHTS = 8  # target, gradient, the optimizer's two, and a checkpoint's four
_ARRAYS = (
    "illegal_bits", "actions", "returns", "discounts", "weights", "spans", "continues",
    "recurrent_state",
)  # fmt: skip


def training_needs(model: keras.Model, batch_size: int) -> Needs:
    tensors = keras.tree.flatten([layer.output for layer in model.layers])
    floats = sum(math.prod(side or 1 for side in tensor.shape) for tensor in tensors)
    return {
        f"Training a model of {model.count_params():,} weights": (
            4.0 * _COPIES_OF_WEIGHTS * model.count_params(),
            "Use a smaller model or observation.",
        ),
        f"An update on a batch of {batch_size:,}": (
            4.0 * floats * batch_size,
            "Lower --batch_size, or use a smaller model or observation.",
        ),
    }


class Learner:
    """Updates run in the order begun. The rule hears of them only in `finish`, so a run does not
    depend on their timing."""

    def __init__(
        self, rule: Rule, optimizer: keras.Optimizer, feed: Feed, progress: Progress
    ) -> None:
        self.rule, self.optimizer, self._feed, self._progress = rule, optimizer, feed, progress
        self.metrics_names = ["loss", *rule.metrics_names]
        self.nb_updates = 0
        self.metric_totals = np.zeros(len(self.metrics_names))
        """Summed over all updates, so that a logger can average any stretch for free."""
        self.latest_metrics: NDArray[Any] | None = None
        """Of the last update that the latest step earned, if it earned any."""
        if not optimizer.built:
            optimizer.build(rule.network.model.trainable_variables)
        self.graphs: dict[tuple[str, ...], backend.Compiled] = {}
        """An update for each set of arrays that batches have had."""
        self._running: deque[tuple[Batch, Any, Any]] = deque()
        self._done: list[tuple[Batch, NDArray[Any]]] = []

    def store(self, step: Step) -> None:
        for frames in named_leaves(step.observations).values():
            if frames.dtype.kind == "f" and not np.isfinite(frames).all():
                raise RunError("An observation holds NaN or infinity. Observations must be finite.")
        self.rule.remember(step)

    def cut(self) -> None:
        self.rule.memory.cut()

    def start(self, nb_steps: int) -> None:
        """Begins the updates that the next steps earn, as far as the rule has batches for them."""
        earned = self.rule.updates_earned(self._next(nb_steps))
        for _ in range(earned - len(self._running) - len(self._done)):
            if (batch := self.rule.draw()) is None:
                return
            batch.windows = self._feed.over_time(batch.windows)
            self._begin(batch)
            self.wait(leaving=_MOST_RUNNING)

    def finish(self, nb_steps: int) -> None:
        """Once those steps are stored."""
        self.start(nb_steps)
        self.wait()
        if not self._done:
            self.latest_metrics = None
        for batch, errors in self._done:
            self.rule.memory.learned(batch, errors)
        self._done.clear()
        self.rule.after_steps(self._next(nb_steps))

    def update(self, batch: Batch) -> Any:
        """Learns at once from a batch whose windows are the model's inputs. Gives its metrics."""
        self._begin(batch)
        self.wait()
        self._done.clear()
        return self.latest_metrics

    def wait(self, leaving: int = 0) -> None:
        """After this, anything may look at the weights."""
        while len(self._running) > leaving:
            batch, graph, started = self._running.popleft()
            result, count = graph.result(started), len(self.metric_totals)
            if not math.isfinite(result[0]):
                raise RunError(
                    f"The loss became {result[0]} at update {self.nb_updates + 1:,}. Lower the "
                    "learning rate, set delta_clip, or scale down the rewards and observations."
                )
            self.nb_updates, self.latest_metrics = self.nb_updates + 1, result[:count]
            self.metric_totals += self.latest_metrics
            batch.windows = batch.illegal_bits = None  # Many may be done before `finish`.
            self._done.append((batch, result[count:].reshape(batch.weights.shape)))

    def abandon(self) -> None:
        """After a failure: lets the running updates end, and tells the rule nothing of them."""
        while self._running:
            with suppress(Exception):
                self.wait()
        self._done.clear()

    def _next(self, nb_steps: int) -> range:
        return range(self._progress.step, self._progress.step + nb_steps)

    def _begin(self, batch: Batch) -> None:
        arrays = {name: each for name in _ARRAYS if (each := getattr(batch, name)) is not None}
        names = (*arrays, *batch.extras)
        if names not in self.graphs:
            update = partial(self._update, names, batch.burn_in)
            variables = list(self._variables().values())
            self.graphs[names] = backend.Compiled(update, self.rule.network.model, variables)
        graph = self.graphs[names]
        started = graph.start(*arrays.values(), *batch.extras.values(), *batch.windows)
        self._running.append((batch, graph, started))

    def _update(self, names: tuple[str, ...], burn_in: int, *tensors: Tensor) -> Tensor:
        """Target, loss, gradient and step. Gives the metrics, then each trained step's error."""
        rule, model, optimizer = self.rule, self.rule.network.model, self.optimizer
        named = dict(zip(names, tensors, strict=False))
        fields = {name: named.pop(name, None) for name in _ARRAYS}
        batch = Batch(list(tensors[len(names) :]), **fields, burn_in=burn_in, extras=named)
        targets = rule.targets(batch)

        def scaled_loss() -> tuple[Tensor, Any]:
            loss = rule.loss(batch, targets)
            total = loss.value + sum(model.losses)
            return optimizer.scale_loss(total), (total, loss.errors, loss.metrics)

        (total, errors, metrics), gradients = backend.gradients(scaled_loss, model)
        backend.apply_gradients(optimizer, gradients, model.trainable_variables)
        rule.after_update()
        return ops.concatenate([ops.stack([total, *metrics]), ops.reshape(errors, (-1,))])

    def _variables(self) -> dict[str, keras.Variable]:
        # A model's variables, unlike its weights, include the random streams of its dropout.
        groups = {"online": self.rule.network.model.variables} | self.rule.variables()
        return {
            f"{group}_{index}": variable
            for group, variables in (groups | {"optimizer": self.optimizer.variables}).items()
            for index, variable in enumerate(variables)
        }

    def get_state(self) -> dict[str, Any]:
        variables = {name: np.array(each.numpy()) for name, each in self._variables().items()}
        if not all(np.isfinite(value).all() for value in variables.values()):
            raise RunError("The network's weights became NaN. Lower the learning rate.")
        counts = {"updates": self.nb_updates, "totals": self.metric_totals}
        return {"variables": variables, "rule": self.rule.get_state()} | counts

    def set_state(self, state: dict[str, Any]) -> None:
        for name, variable in self._variables().items():
            variable.assign(state["variables"][name])
        self.rule.set_state(state.get("rule", {}))
        self.nb_updates, self.metric_totals[:] = state["updates"], state["totals"]
