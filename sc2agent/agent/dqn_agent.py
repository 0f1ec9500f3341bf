"""DQNAgent: keras-rl's arguments, attributes and methods, over the DQN rule."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from sc2agent.agent.agent import Agent, forwarded
from sc2agent.agent.callbacks import Logs
from sc2agent.agent.hooks import CallbackLoop
from sc2agent.agent.manual import ManualPlay, ThroughMethods
from sc2agent.agent.memory import Memory
from sc2agent.agent.states import EitherLayout, as_windows, frames_of, from_objects
from sc2agent.agent.util import TrainableModel, clone_optimizer
from sc2agent.core.errors import UsageError, check_count
from sc2agent.core.game_batch import GameBatch
from sc2agent.core.processor import Processor, overrides
from sc2agent.core.step import Step
from sc2agent.core.trees import Tree, count_rows, row
from sc2agent.learning.actor import Actor
from sc2agent.learning.loop import Learns
from sc2agent.learning.policies import EpsGreedyQPolicy, GreedyQPolicy, LinearAnnealedPolicy, Policy
from sc2agent.learning.rules.dqn import DQN
from sc2agent.models import heads
from sc2agent.processors.multi_input import MultiInputProcessor

_STEP_METHODS = ("forward", "backward", "reset_states")
_Q_METHODS = ("compute_q_values", "compute_batch_q_values")


class DQNAgent(Agent):
    """Deep Q-learning. `sc2agent train --help` describes each argument that is also a flag.

    - `model` maps windows, (batch, window_length, *observation), to `nb_actions` linear Q-values.
      Axes of length 1 may be left out. `custom_model_objects` names what it takes to copy it.
    - `policy` picks actions in `fit`. By default it is EpsGreedyQPolicy(0.1), or greedy with a
      noisy network. `test_policy` is greedy by default, or an annealed `policy` at its
      `value_test`.
    - `enable_noisy_network` copies the dense layers, so save `agent.model` and not the given model.
    - `seed` fixes exploration, replay and the games. `keras.utils.set_random_seed` fixes the
      weights.

    Assigning `agent.model` makes the new model act and learn, with a fresh optimizer. It must be
    the whole network, with any dueling head.

    A subclass may override `forward`, `backward`, `reset_states`, `compute_q_values`,
    `compute_batch_q_values`, `process_state_batch` and `update_target_model_hard`. It may use
    `model`, `target_model`, `trainable_model.train_on_batch`, `recent_observation`,
    `recent_action`, `step`, `training`, and settings such as `gamma`. The stock loggers report
    updates made by our `backward` or by `trainable_model`. Any other metrics that its `backward`
    returns are in `logs["metrics"]`.
    """

    rule: DQN
    target_model: keras.Model = property(
        lambda self: self.learner.rule.target.model,
        lambda self, model: self.target_model.set_weights(model.get_weights()),
    )

    def __init__(
        self,
        model: keras.Model,
        policy: Policy | None = None,
        test_policy: Policy | None = None,
        enable_double_dqn: bool = False,
        enable_dueling_network: bool = False,
        dueling_type: str = "avg",
        nb_actions: int = 0,
        memory: Any = None,
        gamma: float = 0.99,
        batch_size: int = 32,
        nb_steps_warmup: float = 1000,
        train_interval: int = 1,
        memory_interval: int = 1,
        target_model_update: float = 10000,
        delta_range: Sequence[float] | None = None,
        delta_clip: float = math.inf,
        custom_model_objects: Mapping[str, Any] | None = None,
        *,
        processor: Processor | None = None,
        n_step: int = 1,
        sequence_length: int = 8,
        burn_in: int = 4,
        reward_scale: float = 1.0,
        nb_atoms: int = 0,
        v_min: float = -10.0,
        v_max: float = 10.0,
        enable_noisy_network: bool = False,
        seed: int | None = None,
    ) -> None:
        if not isinstance(memory, Memory):
            raise UsageError("Give the agent a memory, such as memory=SequentialMemory(50_000).")
        delta_clip = delta_range[1] if delta_range else delta_clip
        custom_model_objects = custom_model_objects or {}
        given = locals()
        rule = DQN(**{each.name: given[each.name] for each in dataclasses.fields(DQN)})
        model = heads.checked(model, check_count("nb_actions", nb_actions))
        policy = policy or (GreedyQPolicy() if enable_noisy_network else EpsGreedyQPolicy())
        annealed = policy if isinstance(policy, LinearAnnealedPolicy) else None
        task = getattr(model.inputs[0], "task", None)
        self._layout = EitherLayout()
        super().__init__(
            rule.with_head(model), rule, policy, test_policy or annealed or GreedyQPolicy(),
            processor, seed, task,
        )  # fmt: skip
        self._manual = ManualPlay(self.progress, self.new_actor, task)
        self._recent: Any = self._manual
        """Whichever part chose the latest action."""
        self._methods: ThroughMethods | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "model" and hasattr(self, "_methods") and value is not self.model:
            self._replace_model(value)
        else:
            super().__setattr__(name, value)
        if name == "memory":
            vars(self).pop("_has_own_q_values", None)

    def _replace_model(self, model: keras.Model) -> None:
        """The new model, head and all, acts and learns. The optimizer starts afresh."""
        if self._fitting:
            raise UsageError("The model cannot be replaced during fit. Use agent.set_weights.")
        model, before = heads.checked(model, self.nb_actions), self._learner
        vars(self)["model"], self._learner = model, None
        self._build_predictors()
        self._feed.hook = self._state_hook()
        if before:
            self.compile(clone_optimizer(before.optimizer), self._given_metrics)

    def compile(self, optimizer: keras.Optimizer | str, metrics: Sequence[Any] = ()) -> None:
        """Metrics compare the target with the Q-value of the action that was taken."""
        super().compile(optimizer, metrics)
        self._given_metrics = metrics
        if type(self) is not DQNAgent:  # A subclass finds the model as keras-rl leaves it.
            if not hasattr(self.model, "input"):  # A Sequential has none until it is called.
                self.model(self.model.inputs[0])
            if not self.model.compiled:
                self.model.compile("sgd", "mse")
        vars(self).pop("trainable_model", None)
        self.rule.at_target_interval = self.update_target_model_hard

    def update_target_model_hard(self) -> None:
        self.learner.rule.after_loading()

    @cached_property
    def trainable_model(self) -> TrainableModel:
        return TrainableModel(self.learner)

    # Q-values.

    def process_state_batch(self, batch: Any) -> Any:
        batch = as_windows(batch) if isinstance(batch, list) else from_objects(batch)
        if not self.processor or not overrides(self.processor, Processor, "process_state_batch"):
            return batch
        if overrides(self.processor, MultiInputProcessor, "process_state_batch"):
            return self._layout(self.processor.process_state_batch, batch)
        return self.processor.process_state_batch(batch)

    def compute_batch_q_values(self, state_batch: Sequence[Any]) -> NDArray[Any]:
        """Each state is a whole window: a sequence of observations, or a dict of stacked parts."""
        windows = as_windows(state_batch)
        return self._predictor(self.task.packing(windows) if self.task else windows)[0]

    def compute_q_values(self, state: Any) -> NDArray[Any]:
        return self.compute_batch_q_values([state])[0]

    def run_network(self, windows: Tree, state: Any = None) -> tuple[NDArray[Any], Any]:
        if not self._has_own_q_values:
            return super().run_network(windows, state)
        states = [frames_of(row(windows, game)) for game in range(count_rows(windows))]
        if overrides(self.memory, Memory, "get_recent_state"):
            states = [self.memory.get_recent_state(states[0][-1])]
        return np.array([self.compute_q_values(each) for each in states]), None

    # One step at a time, for a loop or a subclass of the user's.

    recent_observation: Any = property(
        lambda self: self._recent.recent[0], lambda self, new: self._remember(0, new)
    )
    recent_action: Any = property(
        lambda self: self._recent.recent[1], lambda self, new: self._remember(1, new)
    )

    def forward(self, observation: Any, action_mask: Any = None) -> int:
        """Adds a processed observation to the window, and picks an action."""
        self._recent = self._manual
        return self._manual.forward(observation, action_mask)

    def backward(self, reward: float, terminal: bool) -> list[float]:
        """Tells the agent what came of its action. While `training`, it stores and learns."""
        if not self.training:
            self._manual.backward(reward, terminal, self.memory, None)
            return [math.nan] * (len(self.metrics_names) if self.compiled else 0)
        self._manual.backward(reward, terminal, self.memory, self.learner)
        return self.list_metrics(self.learner.latest_metrics)

    def reset_states(self) -> None:
        """Begins a new episode for `forward`."""
        self._recent = self._manual
        self._manual.reset()

    def _remember(self, index: int, value: Any) -> None:
        self._recent = self._manual
        self._manual.recent[index] = value

    # A subclass's methods are called as keras-rl calls them. Without any, the loop is direct.

    @cached_property
    def _has_own_q_values(self) -> bool:
        is_own = overrides(self, DQNAgent, *_Q_METHODS)
        is_own |= overrides(self.memory, Memory, "get_recent_state")
        if is_own and self.network.state_size:
            raise UsageError("compute_q_values carries no recurrent state. Override forward.")
        return is_own

    def _state_hook(self) -> Callable[[Any], Any] | None:
        if overrides(self, DQNAgent, "process_state_batch"):
            return partial(self._layout, self.process_state_batch)
        return super()._state_hook() and self.process_state_batch

    def _parts(self, games: GameBatch) -> tuple[Actor, Learns | None]:
        own = [name for name in _STEP_METHODS if overrides(self, DQNAgent, name)]
        trained = vars(self).get("trainable_model")
        if (
            self.training
            and "backward" not in own
            and not isinstance(trained, TrainableModel | None)
        ):
            raise UsageError("Only a backward of your own can train your own trainable_model.")
        own += self.memory.own_step_methods()
        if not own:
            parts = super()._parts(games)
            self._recent, self._methods = parts[0], None
            return parts
        if games.num_games > 1:
            raise UsageError(
                f"Your own {own[0]} follows one game, as in keras-rl, and here there are "
                f"{games.num_games}. Pass one environment, or move that code to a Policy, a "
                "Processor or a Callback."
            )
        methods = ThroughMethods(self._manual, self)
        self._methods = methods
        return methods, methods

    @contextmanager
    def testing_loop(self, *arguments: Any, **options: Any) -> Iterator[CallbackLoop]:
        """A test in a callback leaves the step under way as it was."""
        kept, step = (self._manual, self._recent, self._methods), self.step
        recent = self.memory.recent_observations, self.memory.recent_terminals
        frames = [list(each) for each in recent]
        self._manual = ManualPlay(self.progress, self.new_actor, self.task)
        try:
            with super().testing_loop(*arguments, **options) as loop:
                yield loop
        finally:
            self.step = step
            if self._fitting:
                self._manual, self._recent, self._methods = kept
                for held, before in zip(recent, frames, strict=True):
                    held.clear()
                    held.extend(before)

    def _step_logs(self, step: Step) -> Logs:
        if self._methods:
            return {"metrics": self._methods.metrics} if self.training else {}
        if len(step.ages) == 1:  # A callback may ask the memory for the recent state.
            ended = bool(step.episodes)
            Memory.append(self.memory, row(step.observations, 0), 0, 0.0, ended)
        return super()._step_logs(step)


for _field in dataclasses.fields(DQN):
    setattr(DQNAgent, _field.name, forwarded("rule", _field.name))
