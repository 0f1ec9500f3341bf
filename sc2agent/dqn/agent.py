"""DQNAgent, with keras-rl's arguments and methods."""

import math
import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from sc2agent.core.errors import RunError, UsageError, check_choice, check_count, check_number
from sc2agent.core.processor import Processor, overrides
from sc2agent.core.seeds import Purpose
from sc2agent.core.trees import Tree, count_rows, map_leaves, named_leaves, row, stack
from sc2agent.dqn import weights
from sc2agent.dqn.core import Agent
from sc2agent.dqn.learner import Learner, Rules
from sc2agent.dqn.losses import MeanReturn, Objective, ReturnDistribution
from sc2agent.dqn.manual import ManualPlay
from sc2agent.dqn.policies import (
    EpsGreedyQPolicy,
    GreedyQPolicy,
    LinearAnnealedPolicy,
    Policy,
    describe,
)
from sc2agent.dqn.predictor import Predictor
from sc2agent.dqn.updates import Updates
from sc2agent.models import heads, noise
from sc2agent.models.network import QNetwork
from sc2agent.replay.memory import Recipe, SequentialMemory
from sc2agent.replay.store import Moment

_SETTINGS = (
    "nb_actions", "gamma", "batch_size", "nb_steps_warmup", "train_interval", "memory_interval",
    "target_model_update", "delta_clip", "enable_double_dqn", "enable_dueling_network",
    "dueling_type", "n_step", "sequence_length", "burn_in", "reward_scale", "seed",
)  # fmt: skip
_BYPASSED = {
    "forward", "backward", "reset_states", "process_state_batch", "compute_q_values",
    "compute_batch_q_values",
}  # fmt: skip


class DQNAgent(Agent):
    """Deep Q-learning. docs/python.md describes each argument.

    Those that shape an update (gamma, batch size, n-step, loss) are read by `compile`.
    """

    def __init__(
        self,
        model: keras.Model,
        policy: Policy | None = None,
        test_policy: Policy | None = None,
        enable_double_dqn: bool = False,
        enable_dueling_network: bool = False,
        dueling_type: str = "avg",
        *,
        nb_actions: int,
        memory: SequentialMemory,
        gamma: float = 0.99,
        batch_size: int = 32,
        nb_steps_warmup: float = 1000,
        train_interval: int = 1,
        memory_interval: int = 1,
        target_model_update: float = 10000,
        delta_range: Sequence[float] | None = None,
        delta_clip: float = math.inf,
        custom_model_objects: Mapping[str, Any] | None = None,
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
        super().__init__(processor, seed)
        self.nb_actions = check_count("nb_actions", nb_actions)
        self.gamma = check_number("gamma", gamma, 0, 1)
        self.batch_size = check_count("batch_size", batch_size)
        self.nb_steps_warmup = check_count("nb_steps_warmup", nb_steps_warmup, low=0)
        self.train_interval = check_count("train_interval", train_interval)
        self.memory_interval = check_count("memory_interval", memory_interval)
        self.target_model_update = _check_positive("target_model_update", target_model_update)
        if target_model_update >= 1:
            self.target_model_update = int(target_model_update)
        self.delta_clip = _check_positive(
            "delta_clip", delta_range[1] if delta_range else delta_clip
        )
        self.enable_double_dqn = enable_double_dqn
        self.enable_dueling_network = enable_dueling_network
        self.dueling_type = check_choice("dueling_type", dueling_type, heads.DUELING_TYPES)
        self.n_step = check_count("n_step", n_step)
        self.sequence_length = check_count("sequence_length", sequence_length)
        self.burn_in = check_count("burn_in", burn_in, low=0)
        self.reward_scale = _check_positive("reward_scale", reward_scale)
        self.atoms = _atoms(nb_atoms, v_min, v_max)
        self.enable_noisy_network = enable_noisy_network
        self.custom_model_objects = dict(custom_model_objects or {})

        model = heads.with_graph(model)
        if (shape := tuple(model.outputs[0].shape[1:])) != (self.nb_actions,):
            raise UsageError(
                f"The model's output has shape {shape}, and must be ({self.nb_actions},): one "
                f"Q-value per action. Flatten the window, and end in Dense({self.nb_actions})."
            )
        heads.check_linear_head(model)
        if enable_dueling_network:
            model = heads.dueling(model, dueling_type)
        if self.atoms is not None:
            model = heads.distributional(model, self.atoms)
        self.model = noise.noisy(model) if enable_noisy_network else model
        self.network = QNetwork(self.model)
        self._predictor = self._explorer = Predictor(self.network)
        if enable_noisy_network:
            self._explorer = Predictor(QNetwork(noise.with_noise_on(self.model)))
        self._fitted_shapes: set[Any] = set()
        self._learner: Learner | None = None

        self.memory = memory
        if (replay_seed := self._derive(Purpose.REPLAY)) is not None:
            memory.seed(replay_seed)
        self.policy = policy or (GreedyQPolicy() if enable_noisy_network else EpsGreedyQPolicy())
        annealed = policy if isinstance(policy, LinearAnnealedPolicy) else None
        self.test_policy = test_policy or annealed or GreedyQPolicy()
        self.updates = Updates(self)
        self._manual = ManualPlay(self)

    def __init_subclass__(cls) -> None:
        if bypassed := vars(cls).keys() & _BYPASSED:
            warnings.warn(
                f"{cls.__name__} overrides {' and '.join(sorted(bypassed))}, which fit and test "
                "never call. Move that code to a Policy, a Processor or a Callback; to forbid "
                "actions, give info['action_mask'].",
                stacklevel=2,
            )

    def compile(self, optimizer: keras.Optimizer | str, metrics: Sequence[Any] = ()) -> None:
        """Metrics compare the target with the Q-value of the action that was taken."""
        recipe = Recipe(self.batch_size, self.gamma, self.n_step)
        if self.network.state_size:
            count = math.ceil(self.batch_size / self.sequence_length)
            recipe = Recipe(count, self.gamma, self.n_step, self.sequence_length, self.burn_in)
        soft_update = self.target_model_update if self.target_model_update < 1 else 0.0
        objective: Objective = MeanReturn(self.delta_clip)
        trained = self.network
        if self.atoms is not None:
            objective, trained = (
                ReturnDistribution(self.atoms),
                QNetwork(heads.logits_of(self.model)),
            )
        self._learner = Learner(
            trained,
            trained.copy(self.custom_model_objects),
            keras.optimizers.get(optimizer),
            metrics,
            Rules(recipe, self.enable_double_dqn, objective, soft_update),
        )

    @property
    def compiled(self) -> bool:
        return self._learner is not None

    @property
    def learner(self) -> Learner:
        if self._learner is None:
            raise UsageError("The agent is not compiled. Call agent.compile(optimizer) first.")
        return self._learner

    @property
    def target_model(self) -> keras.Model:
        return self.learner.target.model

    @property
    def optimizer(self) -> keras.Optimizer:
        return self.learner.optimizer

    @property
    def layers(self) -> list[keras.Layer]:
        return self.model.layers

    @property
    def metrics_names(self) -> list[str]:
        extra = self.processor.metrics_names if self.processor else []
        return [*self.learner.metrics_names, *self.policy.metrics_names, *extra]

    def list_metrics(self, learned: NDArray[Any] | None) -> list[float]:
        """The values that go with `metrics_names`; all NaN if nothing was learned."""
        if learned is None:
            return [math.nan] * len(self.metrics_names)
        extra = self.processor.metrics if self.processor else []
        return [*learned.tolist(), *self.policy.metrics, *extra]

    # Choosing.

    def predict(self, states: Tree, recurrent_state: Any = None) -> tuple[NDArray[Any], Any]:
        """Q-values for a batch of windows, and the next recurrent state if there is one."""
        predictor = self._explorer if self.training else self._predictor
        return predictor(self._model_inputs(states), recurrent_state)

    def compute_batch_q_values(self, state_batch: Sequence[Any]) -> NDArray[Any]:
        """Each state is a whole window: a sequence of observations, or a dict of stacked parts."""
        windows = [each if isinstance(each, Mapping) else stack(each) for each in state_batch]
        return self._predictor(self._model_inputs(stack(windows)), None)[0]

    def compute_q_values(self, state: Any) -> NDArray[Any]:
        return self.compute_batch_q_values([state])[0]

    def _model_inputs(self, states: Tree) -> list[Any]:
        if self.processor and overrides(self.processor, Processor, "process_state_batch"):
            # A copy, since the hook may work in place on frames that are yet to be stored.
            states = self.processor.process_state_batch(map_leaves(np.copy, states))
        windows = self.network.arrange(states)
        if (shapes := tuple([window.shape[1:] for window in windows])) not in self._fitted_shapes:
            self.network.check_fit(windows, self.memory.window_length)
            self._fitted_shapes.add(shapes)
        return windows

    def check_ready(self, observations: Tree, masks: Any) -> None:
        """Refuses, before the first step, a model or a replay that cannot take these games."""
        length, training = self.memory.window_length, self.training
        self.training = False  # A processor that adapts must not learn from this.
        try:
            self._model_inputs(map_leaves(lambda o: o[:1, None].repeat(length, 1), observations))
        finally:
            self.training = training
        if training:
            games, size = count_rows(observations), self.network.state_size
            zeros = np.zeros(games, bool)
            state = np.zeros((games, size), np.float32) if size else None
            example = Moment(observations, zeros, zeros, zeros, zeros, zeros, masks, state)
            self.memory.reserve(example, self.learner.rules.recipe)

    # Learning.

    def remember(self, moment: Moment) -> None:
        for frames in named_leaves(moment.observations).values():
            if frames.dtype.kind == "f" and not np.isfinite(frames).all():
                raise RunError("An observation holds NaN or infinity. Observations must be finite.")
        if self.reward_scale != 1:
            moment = moment._replace(rewards=moment.rewards * self.reward_scale)
        self.memory.add(moment, self.memory.nb_moments % self.memory_interval == 0)

    def replayed_inputs(self, states: Tree) -> list[Any]:
        """The model's inputs for a sample's windows, which have time as their first axis."""
        if not overrides(self.processor, Processor, "process_state_batch"):
            return self.network.arrange(states)
        by_time = [self._model_inputs(row(states, time)) for time in range(count_rows(states))]
        return [np.stack(part) for part in zip(*by_time, strict=True)]

    def update_target_model_hard(self) -> None:
        self.learner.copy_to_target()

    # Hand-written loops.

    def forward(self, observation: Any, action_mask: Any = None) -> int:
        """Adds a processed observation to the window, and picks an action."""
        return self._manual.forward(observation, action_mask)

    def backward(self, reward: float, terminal: bool) -> list[float]:
        """Tells the agent what came of its action. While `training`, it stores and learns."""
        return self.list_metrics(self._manual.backward(reward, terminal))

    def reset_states(self) -> None:
        """Begins a new episode for `forward`."""
        self._manual.reset()
        self.recent = None

    # Files and state.

    def save_weights(self, filepath: str | PathLike[str], overwrite: bool = False) -> None:
        if Path(filepath).exists() and not overwrite:
            raise UsageError(f"{filepath} exists. Pass overwrite=True, or pick another name.")
        weights.save_weights(self.model, self.processor, Path(filepath))

    def load_weights(self, filepath: str | PathLike[str]) -> None:
        weights.load_weights(self.model, self.processor, Path(filepath))
        if self.compiled:
            self.update_target_model_hard()

    def get_config(self) -> dict[str, Any]:
        config = {name: getattr(self, name) for name in _SETTINGS}
        if self.atoms is not None:
            config["v_min"], config["v_max"] = self.atoms[[0, -1]].tolist()
        if self.compiled:
            optimizer = self.optimizer.get_config()
            config["optimizer"] = optimizer | {"name": type(self.optimizer).__name__}
        return config | {
            "weight_shapes": [list(weight.shape) for weight in self.model.weights],
            "memory": self.memory.get_config(),
            "policy": describe(self.policy),
            "test_policy": describe(self.test_policy),
        }

    def _stateful_parts(self) -> dict[str, Any]:
        parts = {"learner": self.learner, "memory": self.memory, "policy": self.policy}
        return parts | {"processor": self.processor or Processor()}

    def get_state(self) -> dict[str, Any]:
        state = {name: part.get_state() for name, part in self._stateful_parts().items()}
        return state | {"step": self.step, "rng": self.rng.bit_generator.state}

    def set_state(self, state: dict[str, Any]) -> None:
        for name, part in self._stateful_parts().items():
            part.set_state(state[name])
        self.step, self.rng.bit_generator.state = state["step"], state["rng"]


def _atoms(count: int, v_min: float, v_max: float) -> NDArray[np.float32] | None:
    if not count:
        return None
    if not 0 < check_number("v_max", v_max) - check_number("v_min", v_min) < math.inf:
        raise UsageError(
            f"v_min is {v_min} and v_max is {v_max}. "
            "Give the lowest and the highest discounted return that the game can pay."
        )
    return np.linspace(v_min, v_max, check_count("nb_atoms", count, low=2), dtype=np.float32)


def _check_positive(name: str, value: float) -> float:
    if not check_number(name, value):
        raise UsageError(f"{name} must be above 0, not {value}.")
    return check_number(name, value, 0)
