"""Deep Q-learning (Mnih et al. 2015), with the parts of Rainbow (Hessel et al. 2018) as options."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import keras
from keras import ops

from sc2agent.core.errors import UsageError, check_choice, check_count, check_number
from sc2agent.core.ram import Needs
from sc2agent.core.step import Step
from sc2agent.learning import backend
from sc2agent.learning.rules import timeline
from sc2agent.learning.rules.distribution import Support, divergence, mean_of, shifted
from sc2agent.learning.rules.rule import Loss, Rule, Tensor, multiples
from sc2agent.learning.rules.values import (
    best_value,
    chosen,
    huber,
    measure,
    metric_name,
    team_mean,
    weighted_mean,
)
from sc2agent.models import heads, noise
from sc2agent.models.network import Network, copy_model
from sc2agent.replay.batch import Batch
from sc2agent.replay.replay import Request


@dataclass(eq=False)
class DQN(Rule):
    """`sc2agent train --help` describes each setting."""

    memory: Any
    _: KW_ONLY
    gamma: float
    batch_size: int
    nb_steps_warmup: float
    train_interval: int
    memory_interval: int
    target_model_update: float
    delta_clip: float
    enable_double_dqn: bool
    enable_dueling_network: bool
    dueling_type: str
    n_step: int
    sequence_length: int
    burn_in: int
    reward_scale: float
    nb_atoms: int
    v_min: float
    v_max: float
    enable_noisy_network: bool
    custom_model_objects: Mapping[str, Any] = field(default_factory=dict)

    # What it learns.

    def targets(self, batch: Batch) -> Tensor:
        """r + gamma * Q_target(s', a'), where a' is the best legal action in s'.

        Double DQN lets the online network say which is best. With atoms, Q is a distribution.
        """
        values = timeline.outputs_later(self.target, batch)
        ranks = timeline.outputs_later(self.network, batch) if self.enable_double_dqn else values
        legal = timeline.legal_later(batch, self._nb_actions)
        later = best_value(
            values=ops.softmax(values) if self.nb_atoms else values,
            preferences=self._q_values(ranks, batch),
            legal=legal,
        )
        if self.nb_atoms:
            return shifted(later, batch.extras["atoms"], batch.returns, batch.discounts)
        return batch.returns + batch.discounts * team_mean(later, legal)

    def loss(self, batch: Batch, targets: Tensor) -> Loss:
        """The Huber loss of Q(s, a) against the target; with atoms, their divergence."""
        outputs = timeline.outputs_now(self.network, batch)
        legal = timeline.legal_now(batch, self._nb_actions)
        predicted = team_mean(chosen(outputs, batch.actions), legal)
        if self.nb_atoms:
            losses = divergence(wanted=targets, logits=predicted)
            errors, targets = ops.relu(losses), mean_of(targets, batch.extras["atoms"])
        else:
            losses, errors = huber(predicted - targets, self.delta_clip), abs(predicted - targets)

        real = ops.cast(batch.weights > 0, "float32")
        pair = targets * real, self._q_values(predicted, batch) * real
        best = best_value(values=self._q_values(outputs, batch), preferences=None, legal=legal)
        mean_q = weighted_mean(team_mean(best, legal), real)
        metrics = [*(measure(metric, *pair) for metric in self._metrics), mean_q]
        return Loss(ops.mean(batch.weights * losses), errors * real, metrics)

    def _q_values(self, outputs: Tensor, batch: Batch) -> Tensor:
        return mean_of(ops.softmax(outputs), batch.extras["atoms"]) if self.nb_atoms else outputs

    # The target network follows the online one, a little on each update or wholly now and then.

    def after_update(self) -> None:
        if self.target_model_update < 1:
            self._move_target(self.target_model_update)

    def after_steps(self, steps: range) -> None:
        if self.target_model_update >= 1 and multiples(int(self.target_model_update), steps):
            self.at_target_interval()

    def after_loading(self) -> None:
        self._copy_to_target()

    def _move_target(self, share: float) -> Tensor:
        pairs = zip(self.target.model.weights, self.network.model.weights, strict=True)
        for target, online in pairs:
            target.assign(online if share == 1 else target + share * (online - target))
        return ops.zeros(())

    # What it samples.

    def remember(self, step: Step) -> None:
        self.memory.add_step(step, self.memory_interval, self.reward_scale)
        if self.support:
            self.support.widen_for(step, self.gamma, self.reward_scale)

    def updates_earned(self, steps: range) -> int:
        first = max(steps.start, int(self.nb_steps_warmup) + 1)
        return multiples(self.train_interval, range(first, steps.stop))

    def draw(self) -> Batch | None:
        batch = self.memory.draw_batch(self._request())
        if batch and self.support:
            batch.extras["atoms"] = self.support.atoms
        return batch

    def needs(self, example: Step) -> Needs:
        return self.memory.needs(example, self._request())

    def steps_per_update(self, nb_games: int) -> float:
        return self.train_interval

    def _request(self) -> Request:
        if not self.network.state_size:
            return Request(self.batch_size, self.gamma, self.n_step)
        count = math.ceil(self.batch_size / self.sequence_length)
        return Request(count, self.gamma, self.n_step, self.sequence_length, self.burn_in)

    # Setting up.

    def __post_init__(self) -> None:
        for name in (
            "batch_size",
            "train_interval",
            "memory_interval",
            "n_step",
            "sequence_length",
        ):
            setattr(self, name, check_count(name, getattr(self, name)))
        for name in ("nb_steps_warmup", "burn_in", "nb_atoms"):
            setattr(self, name, check_count(name, getattr(self, name), low=0))
        for name in ("target_model_update", "delta_clip", "reward_scale"):
            if check_number(name, getattr(self, name)) <= 0:
                raise UsageError(f"{name} must be above 0, not {getattr(self, name)}.")
        if self.target_model_update >= 1:
            self.target_model_update = int(self.target_model_update)
        self.gamma = check_number("gamma", self.gamma, 0, 1)
        check_choice("dueling_type", self.dueling_type, heads.DUELING_TYPES)
        self.support = Support(self.nb_atoms, self.v_min, self.v_max) if self.nb_atoms else None

    def with_head(self, model: keras.Model, action_space: Any = None) -> keras.Model:
        if self.enable_dueling_network:
            model = heads.dueling(model, self.dueling_type)
        if self.support:
            if len(model.outputs[0].shape) > 2:
                raise UsageError("nb_atoms needs one action a step, not an order for each unit.")
            model = heads.distributional(model, self.support.atoms)
        return noise.noisy(model) if self.enable_noisy_network else model

    def attach(self, model: keras.Model, metrics: Sequence[Any] = ()) -> None:
        """Metrics compare the target with the Q-value of the action that was taken."""
        if self.support:
            self.support.scale = heads.return_scale(model)
        self._nb_actions = model.outputs[0].shape[-1]
        self.network = Network(heads.logits_of(model) if self.support else model)
        self.target = Network(copy_model(self.network.model, self.custom_model_objects))
        self.at_target_interval: Callable[[], Any] = self.after_loading
        self._copy_to_target = backend.Compiled(
            lambda: self._move_target(1.0), self.network.model, self.target.model.weights
        )
        self._metrics = [keras.metrics.get(metric) for metric in metrics]
        self.metrics_names = [*map(metric_name, metrics), "mean_q"]

    def variables(self) -> dict[str, list[keras.Variable]]:
        return {"target": self.target.model.weights}

    def get_state(self) -> dict[str, Any]:
        return self.support.get_state() if self.support else {}

    def set_state(self, state: dict[str, Any]) -> None:
        if self.support and state:
            self.support.set_state(state)
