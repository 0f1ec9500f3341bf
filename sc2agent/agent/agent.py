"""The Agent: a model, the rule that trains it, and keras-rl's `fit` and `test` on the loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from sc2agent.agent import weights
from sc2agent.agent.callbacks import Callback, CallbackList, History, Logs
from sc2agent.agent.curves import TensorBoardLogger
from sc2agent.agent.hooks import CallbackLoop, has_step_hooks, open_port
from sc2agent.agent.intake import Intake
from sc2agent.agent.loggers import TestLogger, TrainEpisodeLogger, TrainIntervalLogger, Visualizer
from sc2agent.core.errors import UsageError, check_count
from sc2agent.core.foreign_spaces import count_actions
from sc2agent.core.from_gymnasium import LockstepGames, SerialGames, as_games
from sc2agent.core.game_batch import Actions, GameBatch
from sc2agent.core.processor import Processor, overrides
from sc2agent.core.ram import check_all_fit
from sc2agent.core.seeds import Purpose, derive, streams_for_testing
from sc2agent.core.spaces import action_weights
from sc2agent.core.step import Step
from sc2agent.core.trees import Tree
from sc2agent.learning.actor import Actor, NetworkActor, Windows
from sc2agent.learning.driver import Driver, PlayOptions
from sc2agent.learning.learner import Learner, training_needs
from sc2agent.learning.loop import Learns
from sc2agent.learning.policies import Choice, Policy, choose, describe
from sc2agent.learning.predictor import Feed, Predictor
from sc2agent.learning.progress import Progress
from sc2agent.learning.rules.rule import Rule
from sc2agent.models import noise
from sc2agent.models.network import Network
from sc2agent.models.task import Task


def forwarded(part: str, name: str) -> Any:
    """An attribute of the agent that is really one of a part's."""
    return property(
        lambda self: getattr(getattr(self, part), name),
        lambda self, value: setattr(getattr(self, part), name, value),
    )


class Agent:
    """Builds the loop's parts for any rule, and runs them. `model` has the rule's head already."""

    step: int = forwarded("progress", "step")
    training: bool = forwarded("progress", "training")
    rng: np.random.Generator = forwarded("progress", "rng")
    memory: Any = forwarded("rule", "memory")
    optimizer: keras.Optimizer = forwarded("learner", "optimizer")
    layers: list[keras.Layer] = forwarded("model", "layers")
    processor: Processor | None = None

    def __init__(
        self,
        model: keras.Model,
        rule: Rule,
        policy: Policy,
        test_policy: Policy,
        processor: Processor | None = None,
        seed: int | None = None,
        task: Task | None = None,
    ) -> None:
        """`task` is what the model was built from, if it was."""
        self.model, self.rule, self.task = model, rule, task
        self.seed = None if seed is None else check_count("seed", seed, low=0)
        self.progress = Progress(np.random.default_rng(self._derive(Purpose.ACTING)))
        if (replay_seed := self._derive(Purpose.REPLAY)) is not None:
            rule.memory.seed(replay_seed)
        self._build_predictors()
        self.processor, self.policy, self.test_policy = processor, policy, test_policy
        self.stop_training = False
        self._learner: Learner | None = None
        self._fitting: tuple[Any, CallbackLoop] | None = None

    def _build_predictors(self) -> None:
        self.network = Network(self.model)
        self.nb_actions, self._feed = self.network.nb_actions, Feed(self.network)
        self._predictor = self._explorer = Predictor(self.network, self._feed)
        if (exploring := noise.with_noise_on(self.model)) is not self.model:
            self._explorer = Predictor(Network(exploring), self._feed)

    def __setattr__(self, name: str, value: Any) -> None:
        """Programs assign these parts at any time."""
        super().__setattr__(name, value)
        if name in ("policy", "test_policy"):
            value._set_agent(self)
        elif name == "processor":
            self._feed.hook = self._state_hook()
        if name in ("processor", "training") and self.processor is not None:
            self.processor.training = self.training

    def compile(self, optimizer: keras.Optimizer | str, metrics: Sequence[Any] = ()) -> None:
        check_all_fit(training_needs(self.model, self.rule.batch_size))
        self.rule.attach(self.model, metrics or ())
        optimizer = keras.optimizers.get(optimizer)
        self._learner = Learner(self.rule, optimizer, self._feed, self.progress)

    @property
    def compiled(self) -> bool:
        return self._learner is not None

    @property
    def learner(self) -> Learner:
        if self._learner is None:
            raise UsageError("The agent is not compiled. Call agent.compile(optimizer) first.")
        return self._learner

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

    def run_network(self, windows: Tree, state: Any = None) -> tuple[NDArray[Any], Any]:
        """A number for each action of each window, and the next recurrent state if there is one."""
        return (self._explorer if self.training else self._predictor)(windows, state)

    # Running.

    def fit(
        self,
        env: Any,
        nb_steps: float,
        action_repetition: int = 1,
        callbacks: Sequence[Any] | None = None,
        verbose: int = 1,
        visualize: bool = False,
        nb_max_start_steps: int = 0,
        start_step_policy: Callable[[Any], int] | None = None,
        log_interval: float = 10000,
        nb_max_episode_steps: int | None = None,
        *,
        keep_history: bool = True,
    ) -> History:
        """Trains for `nb_steps` more decisions, counted over all the games of `env`.

        `env` is a Gymnasium or old-style gym environment, a list of them, or a vector environment.
        Without `keep_history` the History stays empty, and memory level however long the run.
        """
        options = PlayOptions(
            self.nb_actions, action_repetition, nb_max_episode_steps, nb_max_start_steps,
            start_step_policy,
        )  # fmt: skip
        history = History()
        built_in = [
            verbose == 1 and TrainIntervalLogger(log_interval),
            verbose > 1 and TrainEpisodeLogger(),
            visualize and Visualizer(),
            keep_history and history,
        ]
        callbacks = [*map(_own_tensorboard, callbacks or ()), *filter(None, built_in)]
        with self.training_loop(env, nb_steps, options, callbacks) as loop:
            self._on_train_begin()
            with loop.running():
                while self.step < loop.last_step and not self.stop_training:
                    loop.tick()
        self.optimizer.finalize_variable_values(self.model.trainable_variables)  # for `use_ema`
        self._on_train_end()
        return history

    def test(
        self,
        env: Any,
        nb_episodes: int = 1,
        action_repetition: int = 1,
        callbacks: Sequence[Any] | None = None,
        visualize: bool = True,
        nb_max_episode_steps: int | None = None,
        nb_max_start_steps: int = 0,
        start_step_policy: Callable[[Any], int] | None = None,
        verbose: int = 1,
        *,
        seed: int | None = None,
    ) -> History:
        """Plays episodes with the test policy. It changes nothing, so a callback may call it.

        `seed`, or else the agent's, fixes the games. They are never those of training.
        """
        options = PlayOptions(
            self.nb_actions, action_repetition, nb_max_episode_steps, nb_max_start_steps,
            start_step_policy, check_count("nb_episodes", nb_episodes),
        )  # fmt: skip
        if unfit := [each for each in callbacks or () if overrides(each, Callback, "on_restore")]:
            raise UsageError(f"{type(unfit[0]).__name__} follows training. Give it to fit alone.")
        history = History()
        built_in = [verbose and TestLogger(), visualize and Visualizer(), history]
        callbacks = [*(callbacks or ()), *filter(None, built_in)]
        with self.testing_loop(
            env, options, callbacks, self.seed if seed is None else seed
        ) as loop:
            self._on_test_begin()
            with loop.running():
                while not loop.driver.finished:
                    loop.tick()
            self._on_test_end()
        return history

    def _on_train_begin(self) -> None: ...
    def _on_train_end(self) -> None: ...
    def _on_test_begin(self) -> None: ...
    def _on_test_end(self) -> None: ...

    @contextmanager
    def training_loop(
        self, env: Any, nb_steps: float, options: PlayOptions, callbacks: Sequence[Any]
    ) -> Iterator[CallbackLoop]:
        """A loop that learns, for the caller to tick."""
        nb_steps, hooks = check_count("nb_steps", nb_steps, low=0), CallbackList(callbacks)
        hooks.introduce(self, env, {"nb_steps": nb_steps})
        self.training, self.stop_training = True, False

        def seed_of(episode: int) -> int:
            return derive(self.seed or 0, Purpose.TRAINING, self.step, episode)

        driver = self.drive(env, options, hooks, self.rng, None if self.seed is None else seed_of)
        actor, learner = self._parts(driver.games)
        loop = CallbackLoop(driver, actor, hooks, learner, self.progress, self._step_logs)
        loop.last_step = self.step + nb_steps
        loop.overlaps = not hooks.watch_games  # Callbacks must see finished weights.
        # A processor must see a step before it sees the update that the step earns.
        loop.starts_early = not (self._feed.hook and has_step_hooks(self.processor))
        self._fitting = env, loop
        try:
            with loop.cleanup:
                hooks.dispatch("on_restore", loop)
                yield loop
        finally:
            self._fitting = None

    @contextmanager
    def testing_loop(
        self,
        env: Any,
        options: PlayOptions,
        callbacks: Sequence[Any],
        seed: int | None,
        purpose: Purpose = Purpose.TESTING,
    ) -> Iterator[CallbackLoop]:
        """A loop that only plays. If it borrows the games in training, they are put back."""
        hooks = CallbackList(callbacks)
        hooks.introduce(self, env, {"nb_episodes": options.nb_episodes})
        rng, seed_of = streams_for_testing(seed, purpose)
        lender = self._fitting[1] if self._fitting and self._fitting[0] is env else None
        borrowed = lender and lender.driver.games.get_state()
        own_rng, self.rng, self.training = self.rng, rng, False
        try:
            driver = self.drive(env, options, hooks, rng, seed_of)
            actor, learner = self._parts(driver.games)
            yield CallbackLoop(driver, actor, hooks, learner, None, self._step_logs)
        finally:
            self.rng, self.training = own_rng, self._fitting is not None
            if lender and borrowed:
                lender.driver.games.set_state(borrowed)
            elif lender:
                lender.abandon_episodes()

    # Building the parts.

    def drive(
        self,
        env: Any,
        options: PlayOptions,
        hooks: CallbackList,
        rng: np.random.Generator,
        seed_of: Callable[[int], int | None] | None,
    ) -> Driver:
        games = as_games(env)
        space = games.action_space
        is_declared = hasattr(space, "shape") or hasattr(space, "n")
        is_translated = overrides(self.processor, Processor, "process_action")
        if is_declared and not is_translated and count_actions(space) < self.nb_actions:
            raise UsageError(
                f"The agent has nb_actions={self.nb_actions} and the game has "
                f"{count_actions(space)} actions. Build the model and the agent from "
                "env.action_space.n."
            )
        port, task = open_port(games, self.processor, hooks), self.task
        if port.is_hooked or isinstance(games, SerialGames | LockstepGames):
            is_new = self.training and not self.step and task is not None and task.samples is None
            return Driver(port, options, rng, seed_of, Intake(task, judges_bounds=is_new))
        return Driver(port, options, rng, seed_of, task.packing if task else None)

    def new_actor(self, games: GameBatch | None = None) -> NetworkActor:
        memory = self.memory
        return NetworkActor(
            lambda windows, state: self.run_network(windows, state),
            self._choose,
            Windows(memory.window_length, memory.ignore_episode_boundaries),
            self.progress,
            nb_actions=self.nb_actions,
            state_size=self.network.state_size,
            weights=action_weights(games and games.action_space),
            always_predicts=bool(self._feed.hook) or (self.training and self.rule.reads_outputs),
            check=self._check_first_step,
        )

    def _parts(self, games: GameBatch) -> tuple[Actor, Learns | None]:
        return self.new_actor(games), self.learner if self.training else None

    def _check_first_step(self, step: Step, windows: Tree) -> None:
        """Refuses, before any game moves, a model or a memory that cannot take these games."""
        if not self._feed.hook:  # With one, the network runs on every step, and that checks.
            self._feed(windows)
        if self.training and self.compiled:
            check_all_fit(training_needs(self.model, self.rule.batch_size) | self.rule.needs(step))

    def _choose(self, choice: Choice) -> Actions:
        return choose(self.policy if self.training else self.test_policy, choice)

    def _state_hook(self) -> Callable[[Any], Any] | None:
        is_own = self.processor and overrides(self.processor, Processor, "process_state_batch")
        return self.processor.process_state_batch if self.processor and is_own else None

    def _step_logs(self, step: Step) -> Logs:
        return {"metrics": self.list_metrics(self.learner.latest_metrics)} if self.training else {}

    def _derive(self, purpose: Purpose) -> int | None:
        return None if self.seed is None else derive(self.seed, purpose)

    # Files and state. Keras's ModelCheckpoint and EarlyStopping call the first three.

    def get_weights(self) -> list[NDArray[Any]]:
        return self.model.get_weights()

    def set_weights(self, arrays: Sequence[NDArray[Any]]) -> None:
        self.model.set_weights(arrays)
        if self.compiled:
            self.rule.after_loading()

    def save(self, filepath: str | PathLike[str], overwrite: bool = True, **options: Any) -> None:
        self.model.save(filepath, overwrite=overwrite, **options)

    def save_weights(self, filepath: str | PathLike[str], overwrite: bool = False) -> None:
        if Path(filepath).exists() and not overwrite:
            raise UsageError(f"{filepath} exists. Pass overwrite=True, or pick another name.")
        weights.save_weights(self.model, self.processor, Path(filepath))

    def load_weights(self, filepath: str | PathLike[str]) -> None:
        weights.load_weights(self.model, self.processor, Path(filepath))
        if self.compiled:
            self.rule.after_loading()

    def get_config(self) -> dict[str, Any]:
        config = self.rule.get_config() | {"nb_actions": self.nb_actions, "seed": self.seed}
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

    def check_sound(self) -> None:
        """Raises RunError if the network has diverged on what the games in training show."""
        actor = self._fitting[1].actor if self._fitting else None
        if isinstance(actor, NetworkActor) and actor.windows.frames is not None:
            self.training = False  # A processor that adapts must not learn from this.
            try:
                self.run_network(actor.windows.frames)
            finally:
                self.training = True


def _own_tensorboard(callback: Any) -> Any:
    """Keras's TensorBoard callback takes episodes for epochs, so ours writes to its folder."""
    is_stock = type(callback) is keras.callbacks.TensorBoard
    return TensorBoardLogger(callback.log_dir) if is_stock else callback
