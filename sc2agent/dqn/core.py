"""The Agent: keras-rl's `fit` and `test`, over the one loop."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np

from sc2agent.core.errors import UsageError, check_count
from sc2agent.core.from_gymnasium import as_games, count_actions
from sc2agent.core.game_batch import Actions
from sc2agent.core.processor import Processor, overrides
from sc2agent.core.seeds import Purpose, derive, streams_for_testing
from sc2agent.core.trees import Tree, row
from sc2agent.dqn.actor import NetworkActor
from sc2agent.dqn.callbacks import Callback, CallbackList, History
from sc2agent.dqn.curves import TensorBoardLogger
from sc2agent.dqn.driver import Driver, PlayRules
from sc2agent.dqn.loggers import TestLogger, TrainEpisodeLogger, TrainIntervalLogger, Visualizer
from sc2agent.dqn.loop import Loop
from sc2agent.dqn.ports import open_port
from sc2agent.dqn.training import TrainingLoop


class Agent:
    """Running an agent on environments. `DQNAgent` supplies the choosing and the learning."""

    nb_actions: int
    training = False

    def __init__(self, processor: Processor | None, seed: int | None) -> None:
        self.processor = processor
        self.seed = None if seed is None else check_count("seed", seed, low=0)
        self.rng = np.random.default_rng(self._derive(Purpose.ACTING))
        self.step = 0
        self.stop_training = False
        self.recent: tuple[Tree, Actions] | None = None
        """What all games showed at the latest choice, and the actions chosen."""
        self._fitting: tuple[Any, TrainingLoop] | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        """Programs assign these parts at any time, and each must know of the agent."""
        super().__setattr__(name, value)
        if name in ("policy", "test_policy"):
            value._set_agent(self)
        elif name in ("processor", "training") and self.processor is not None:
            self.processor.training = self.training

    @property
    def recent_observation(self) -> Any:
        return self.recent and row(self.recent[0], 0)

    @property
    def recent_action(self) -> int | None:
        return None if self.recent is None else int(self.recent[1][0])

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
        nb_steps = check_count("nb_steps", nb_steps, low=0)
        rules = PlayRules(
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
        hooks = CallbackList([*map(_own_tensorboard, callbacks or ()), *filter(None, built_in)])
        hooks.introduce(self, env, {"nb_steps": nb_steps})

        def seed_of(episode: int) -> int:
            return derive(self.seed or 0, Purpose.TRAINING, self.step, episode)

        driver = self._drive(env, rules, hooks, self.rng, None if self.seed is None else seed_of)
        actor = NetworkActor(self, self.rng, driver.games.action_weights)
        loop = TrainingLoop(self, driver, actor, hooks, self.step + nb_steps)
        self._fitting, self.training, self.stop_training = (env, loop), True, False
        try:
            with loop.cleanup:
                hooks.dispatch("on_restore", loop)
                loop.run()
        finally:
            self._fitting = None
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
        purpose: Purpose = Purpose.TESTING,
    ) -> History:
        """Plays episodes with the test policy. It changes nothing, so a callback may call it.

        `seed`, or else the agent's, fixes the games. They are never those of training.
        """
        nb_episodes = check_count("nb_episodes", nb_episodes)
        rules = PlayRules(
            self.nb_actions, action_repetition, nb_max_episode_steps, nb_max_start_steps,
            start_step_policy, nb_episodes,
        )  # fmt: skip
        if unfit := [each for each in callbacks or () if overrides(each, Callback, "on_restore")]:
            raise UsageError(f"{type(unfit[0]).__name__} follows training. Give it to fit alone.")
        history = History()
        built_in = [verbose and TestLogger(), visualize and Visualizer(), history]
        hooks = CallbackList([*(callbacks or ()), *filter(None, built_in)])
        hooks.introduce(self, env, {"nb_episodes": nb_episodes})
        rng, seed_of = streams_for_testing(self.seed if seed is None else seed, purpose)
        driver = self._drive(env, rules, hooks, rng, seed_of)
        with self._set_training_aside(env, rng):
            Loop(driver, NetworkActor(self, rng, driver.games.action_weights), hooks).run()
        return history

    def _derive(self, purpose: Purpose) -> int | None:
        return None if self.seed is None else derive(self.seed, purpose)

    def _drive(
        self,
        env: Any,
        rules: PlayRules,
        hooks: CallbackList,
        rng: np.random.Generator,
        seed_of: Callable[[int], int] | None,
    ) -> Driver:
        games = as_games(env)
        translated = overrides(self.processor, Processor, "process_action")
        if games.action_space is not None and not translated:
            is_declared = hasattr(games.action_space, "shape") or hasattr(games.action_space, "n")
            offered = count_actions(games) if is_declared else self.nb_actions
            if offered < self.nb_actions:
                raise UsageError(
                    f"The agent has nb_actions={self.nb_actions} and the game has {offered} "
                    "actions. Build the model and the agent from env.action_space.n."
                )
        return Driver(open_port(games, self.processor, hooks), rules, hooks, rng, seed_of)

    @contextmanager
    def _set_training_aside(self, env: Any, rng: np.random.Generator) -> Iterator[None]:
        """For a test. If it borrows the games in training, they are put back or begun anew."""
        loop = self._fitting[1] if self._fitting and self._fitting[0] is env else None
        borrowed = loop and loop.driver.games.get_state()
        own_rng, self.rng, self.training = self.rng, rng, False
        try:
            yield
        finally:
            self.rng, self.training = own_rng, self._fitting is not None
            if loop and borrowed:
                loop.driver.games.set_state(borrowed)
            elif loop:
                loop.abandon_episodes()


def _own_tensorboard(callback: Any) -> Any:
    """Keras's TensorBoard callback takes episodes for epochs, so ours writes to its folder."""
    is_stock = type(callback) is keras.callbacks.TensorBoard
    return TensorBoardLogger(callback.log_dir) if is_stock else callback
